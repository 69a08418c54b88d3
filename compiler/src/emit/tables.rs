//! Constant tables. Each is a static that is named after its contents, so that every function of a
//! file, on every tier, shares one copy. It goes in the module around the tiers' modules.

use std::collections::BTreeMap;

use super::rust::{Code, untyped};
use crate::ir::{Array, Function, Number, Storage};

/// Vectors are loaded from tables, and should not straddle cache lines.
const WRAPPER: &str = "#[allow(dead_code)]\n#[repr(C, align(64))]\nstruct ConstantTable<T>(T);\n";

fn entries(array: &Array) -> Option<&[Number]> {
    if let Storage::Constant(entries) = &array.storage { Some(entries) } else { None }
}

/// The hash is spelled out so that the text is the same on every host.
fn name(array: &Array) -> Option<String> {
    let mix = |hash: u64, entry: &Number| {
        (hash.rotate_left(29) ^ entry.bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    let hash = entries(array)?.iter().fold(1, mix);
    Some(format!("{}_TABLE_{hash:016X}", array.elem.name().to_uppercase()))
}

/// An expression, in a tier's module, for the address of a constant array.
pub fn pointer(array: &Array) -> String {
    format!("super::{}.0.as_ptr()", name(array).expect("the array is constant"))
}

/// The tables that some functions use. Should two have one name, both are defined, and `rustc`
/// refuses the text.
#[derive(Clone, Default)]
pub struct Tables(BTreeMap<String, Vec<Array>>);

impl Tables {
    /// Those that `text`, which is `f` printed, points to.
    pub fn of(f: &Function, text: &str) -> Self {
        let named =
            f.with_tasks().flat_map(|f| &f.arrays).filter_map(|array| Some((name(array)?, array)));
        let mut tables = Self::default();
        named
            .filter(|(name, _)| text.contains(name))
            .for_each(|(name, array)| tables.add(name, array));
        tables
    }

    fn add(&mut self, name: String, array: &Array) {
        let namesakes = self.0.entry(name).or_default();
        if namesakes.iter().all(|known| known.storage != array.storage) {
            namesakes.push(array.clone());
        }
    }

    fn iter(&self) -> impl Iterator<Item = (&String, &Array)> {
        self.0.iter().flat_map(|(name, arrays)| arrays.iter().map(move |array| (name, array)))
    }

    pub fn definitions(&self) -> String {
        let define = |(name, array): (&String, &Array)| {
            let entries: Vec<_> =
                entries(array).into_iter().flatten().map(|&entry| untyped(entry)).collect();
            let mut code = Code::default();
            // Only the tiers of another architecture may use it.
            code.verbatim("#[allow(dead_code, clippy::all)]");
            let ty = format!("ConstantTable<[{}; {}]>", array.elem, entries.len());
            code.open(&format!("static {name}: {ty} = ConstantTable(["));
            code.fill(entries.iter().map(String::as_str));
            code.close("]);");
            code.finish()
        };
        let wrapper = (!self.0.is_empty()).then(|| WRAPPER.to_owned());
        wrapper.into_iter().chain(self.iter().map(define)).collect::<Vec<_>>().join("\n")
    }
}

impl<'a> FromIterator<&'a Tables> for Tables {
    fn from_iter<I: IntoIterator<Item = &'a Self>>(all: I) -> Self {
        let mut union = Self::default();
        all.into_iter()
            .flat_map(Self::iter)
            .for_each(|(name, array)| union.add(name.clone(), array));
        union
    }
}
