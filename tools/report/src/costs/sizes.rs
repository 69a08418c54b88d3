//! The machine code of each kernel on each tier.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fmt, fs};

use anyhow::{Result, ensure};
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSymbol, SymbolKind};

/// Loops of one statement, with one or two arrays.
const SIMPLE: [&str; 5] = ["saxpy", "leaky_relu", "sum", "dot", "count_byte"];

/// Bytes, by tier and kernel.
pub struct Sizes(BTreeMap<String, BTreeMap<String, u64>>);

impl Sizes {
    pub fn read(rlib: &Path) -> Result<Self> {
        let (bytes, mut tiers) = (fs::read(rlib)?, BTreeMap::<_, BTreeMap<_, _>>::new());
        for member in ArchiveFile::parse(&*bytes)?.members() {
            let member = member?;
            if !member.name().ends_with(b".o") {
                continue;
            }
            let file = object::File::parse(member.data(&*bytes)?)?;
            for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text) {
                let path = format!("{:#}", rustc_demangle::demangle(symbol.name()?));
                let names =
                    path.split_once("::tiers::").and_then(|(_, end)| end.split_once("::run_"));
                if let Some((tier, kernel)) = names.filter(|_| symbol.is_definition()) {
                    let kernels = tiers.entry(tier.to_owned()).or_default();
                    // The parts of a kernel that have frames of their own are closures.
                    let name = kernel.split("::").next().unwrap_or(kernel);
                    *kernels.entry(name.to_owned()).or_default() += symbol.size();
                }
            }
        }
        ensure!(tiers.contains_key("scalar"), "{} has no kernels", rlib.display());
        Ok(Self(tiers))
    }

    pub fn kernels(&self) -> usize {
        self.0["scalar"].len()
    }
}

/// A variant has only the kernels that it changes, so it counts with its tier.
impl fmt::Display for Sizes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "| machine code | largest simple kernel (aim: 4 KB) | median | largest (aim: 64 KB) |"
        )?;
        writeln!(f, "|---|---|---|---|")?;
        let kilobytes = |bytes: u64| format!("{:.1} KB", bytes as f64 / 1024.0);
        let named = |&(bytes, name): &(u64, &str)| format!("{}, `{name}`", kilobytes(bytes));
        for tier in self.0.keys().filter(|name| !name.contains('_')) {
            let modules = self.0.iter().filter(|(name, _)| name.split('_').next() == Some(tier));
            let kernels = modules.flat_map(|(_, kernels)| kernels);
            let mut sizes: Vec<_> = kernels.map(|(name, &bytes)| (bytes, name.as_str())).collect();
            sizes.sort_unstable();
            let simple = sizes.iter().rfind(|(_, name)| SIMPLE.contains(name)).map(named);
            let (median, largest) = (kilobytes(sizes[sizes.len() / 2].0), &sizes[sizes.len() - 1]);
            let simple = simple.unwrap_or_default();
            writeln!(f, "| `{tier}` | {simple} | {median} | {} |", named(largest))?;
        }
        Ok(())
    }
}
