//! `dslc build`.

use std::path::{Path, PathBuf};

use dslc::build::files;
use dslc::build::rustc::{self, Product, Rustc};
use dslc::driver::Program;
use dslc::emit::interface::{self, Interface, names};
use dslc::options::Tiers;

use crate::arguments::{Build, Emit, Shared};
use crate::failure::Failure;
use crate::terminal;

pub fn build(options: &Build, shared: &Shared) -> Result<(), Failure> {
    if options.output.as_deref().is_some_and(|output| is_same_file(output, &options.file)) {
        return Err(Failure::usage("the output would replace the input", "give `-o` another file"));
    }
    let program = shared.load(&options.file)?;
    if options.dump_passes {
        program.watch_passes(&shared.tiers(), &mut |target, pass, function| {
            let tier = [&[target.tier], target.extensions].concat().join("+");
            terminal::note(&format!("// {tier}, after {pass}\n{function}\n"));
        });
    }
    let product = match options.emit {
        Emit::Asm => Some(Product::Assembly),
        Emit::Staticlib => Some(Product::StaticLibrary),
        Emit::Cdylib => Some(Product::DynamicLibrary),
        Emit::Rust | Emit::Ir | Emit::Header => None,
    };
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

    let library = product.filter(|&product| product != Product::Assembly);
    let usual_name =
        library.map(|product| PathBuf::from(rustc::file_name(program.stem(), product)));
    match options.output.as_ref().or(usual_name.as_ref()) {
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

fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
