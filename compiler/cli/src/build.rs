//! `dslc build`.

use std::path::PathBuf;

use dslc::build::files;
use dslc::build::rustc::{self, Product, Rustc};
use dslc::driver::Program;
use dslc::emit::interface::{self, Interface, names};
use dslc::options::Tiers;

use crate::arguments::{Build, Emit, Shared};
use crate::failure::Failure;
use crate::terminal;

pub fn build(options: &Build, shared: &Shared) -> Result<(), Failure> {
    let product = match options.emit {
        Emit::Asm => Some(Product::Assembly),
        Emit::Staticlib => Some(Product::StaticLibrary),
        Emit::Cdylib => Some(Product::DynamicLibrary),
        Emit::Rust | Emit::Ir | Emit::Header => None,
    };
    let stem = options.file.file_stem().unwrap_or_default().to_string_lossy();
    let library = product.filter(|&product| product != Product::Assembly);
    let usual_name = library.map(|product| PathBuf::from(rustc::file_name(&stem, product)));
    let output = options.output.as_deref().or(usual_name.as_deref());
    let program = shared.load_to_write(&options.file, output.as_slice())?;
    if options.dump_passes {
        program.watch_passes(&shared.tiers(), &mut |target, pass, function| {
            let tier = [&[target.tier], target.extensions].concat().join("+");
            terminal::note(&format!("// {tier}, after {pass}\n{function}\n"));
        });
    }
    let contents = match product {
        Some(product) => machine_code(&program, product, options, shared)?,
        None if options.emit == Emit::Ir => program.module.to_string().into_bytes(),
        None if options.emit == Emit::Header => interface::header(&program).into_bytes(),
        None => {
            let compilation = program.compile(&shared.tiers().with_scalar())?;
            Interface::new(&compilation, options.c_interface).rust(None).into_bytes()
        }
    };
    crate::warn(&program);
    match output {
        Some(path) => Ok(files::write(path, &contents)?),
        None => terminal::emit(&contents),
    }
}

fn machine_code(
    program: &Program,
    product: Product,
    options: &Build,
    shared: &Shared,
) -> Result<Vec<u8>, Failure> {
    let rustc = Rustc::new(shared.target.as_deref());
    let tiers = native_tiers(shared.tiers(), &rustc.arch()?)?;
    let root = if product == Product::Assembly && !options.c_interface {
        Interface::new(&program.compile(&tiers)?, false).native_crate()
    } else {
        Interface::new(&program.compile(&tiers.with_scalar())?, true).library()
    };
    Ok(rustc.compile(&names::ascii(&format!("dslc_{}", program.stem())), &root, product)?)
}

/// Those of the tiers that a bare `rustc` compiles for this architecture: at least one.
pub fn native_tiers(tiers: Tiers, arch: &str) -> Result<Tiers, Failure> {
    let on_arch = tiers.on(arch);
    if on_arch.targets().is_empty() {
        let message = format!("none of the chosen tiers exists on {arch}");
        return Err(Failure::usage(message, "name the other architecture with `--target`"));
    }
    Some(on_arch.native()).filter(|tiers| !tiers.targets().is_empty()).ok_or_else(|| {
        Failure::usage(
            "the portable tier needs the `wide` crate, so only cargo can build it",
            "use `dslc build --c-interface` in a crate that depends on dslc-runtime",
        )
    })
}
