//! `dslc build`.

use std::path::{Path, PathBuf};

use dslc::build::files;
use dslc::build::rustc::{Product, Rustc};
use dslc::driver::{Callers, Program};
use dslc::emit::interface::{self, Interface, names};
use dslc::options::Tiers;
use dslc_host::SourceLines;

use crate::arguments::{Build, Emit, Shared};
use crate::failure::Failure;
use crate::terminal;

pub fn build(options: &Build, shared: &Shared) -> Result<(), Failure> {
    let emit = options.emit();
    if options.standalone && emit != Emit::Rust {
        return Err(Failure::usage("only Rust output can be `--standalone`", "leave that out"));
    }
    let product = match emit {
        Emit::Asm => Some(Product::Assembly),
        Emit::Staticlib => Some(Product::StaticLibrary),
        Emit::Cdylib => Some(Product::DynamicLibrary),
        Emit::Rust | Emit::Ir | Emit::Header => None,
    };
    let rustc = Rustc::new(shared.target.as_deref());
    let stem = options.file.file_stem().unwrap_or_default().to_string_lossy();
    let library =
        product.filter(|&product| product != Product::Assembly && options.output.is_none());
    let usual_name =
        library.map(|product| rustc.file_name(&stem, product)).transpose()?.map(PathBuf::from);
    let output = options.output.as_deref().or(usual_name.as_deref());
    let mut program = shared.load_to_write(&options.file, output.as_slice())?;
    let is_for_c = options.c_interface || matches!(emit, Emit::Staticlib | Emit::Cdylib);
    program.set_exclusive(shared.exclusive || !is_for_c);
    for (name, path) in &options.extern_type {
        if !program.set_extern_type(name, path)? {
            return Err(Failure::usage(
                format!("the file has no struct `{name}`"),
                "correct `--extern-type`",
            ));
        }
    }
    if options.dump_passes {
        program.watch_passes(&shared.tiers(), &mut |target, pass, function| {
            let tier = [&[target.tier], target.extensions].concat().join("+");
            terminal::note(&format!("// {tier}, after {pass}\n{function}\n"));
        });
    }
    let contents = match product {
        Some(product) => machine_code(&program, product, &rustc, output, options, shared)?,
        None if emit == Emit::Ir => program.module.to_string().into_bytes(),
        None if emit == Emit::Header => interface::header(&program).into_bytes(),
        None => rust(&program, options, shared)?.into_bytes(),
    };
    crate::warn(&program);
    match output {
        Some(path) => Ok(files::write(path, &contents)?),
        None => terminal::emit(&contents),
    }
}

fn rust(program: &Program, options: &Build, shared: &Shared) -> Result<String, Failure> {
    let tiers = if options.standalone { without_portable(shared.tiers())? } else { shared.tiers() };
    let compilation = program.compile(&tiers.with_scalar(), Callers::new(options.c_interface))?;
    let interface = Interface::new(&compilation);
    Ok(if options.standalone { interface.standalone() } else { interface.rust(None) })
}

/// The product's bytes. If it has an import library, that is written beside `output`.
fn machine_code(
    program: &Program,
    product: Product,
    rustc: &Rustc,
    output: Option<&Path>,
    options: &Build,
    shared: &Shared,
) -> Result<Vec<u8>, Failure> {
    let tiers = native_tiers(shared.tiers(), &rustc.cfg("target_arch")?)?;
    let root = if product == Product::Assembly && !options.c_interface {
        Interface::new(&program.compile(&tiers, Callers::Rust)?).native_crate()
    } else {
        let compilation = program.compile(&tiers.with_scalar(), Callers::RustAndC)?;
        match product {
            Product::DynamicLibrary => dslc_host::crate_root(&compilation, SourceLines::Withheld),
            _ => Interface::new(&compilation).library(),
        }
    };
    let name = names::ascii(&format!("dslc_{}", program.stem()));
    let Some((output, file_name)) = output.and_then(|path| Some((path, path.file_name()?))) else {
        return Ok(rustc.compile(&name, &root, product)?);
    };
    let (contents, import_library) =
        rustc.compile_as(&name, &root, product, &file_name.to_string_lossy())?;
    if let Some(library) = import_library {
        let path = output.with_file_name(library.name);
        let sources: Vec<_> =
            program.sources.names().map(PathBuf::from).chain([options.file.clone()]).collect();
        files::protect_sources(&path, &sources).map_err(Failure::input)?;
        files::write(&path, &library.contents)?;
    }
    Ok(contents)
}

/// Those of the tiers that a bare `rustc` compiles for this architecture: at least one.
pub fn native_tiers(tiers: Tiers, arch: &str) -> Result<Tiers, Failure> {
    let on_arch = tiers.on(arch);
    if on_arch.targets().is_empty() {
        let message = format!("none of the chosen tiers exists on {arch}");
        return Err(Failure::usage(message, "name the other architecture with `--target`"));
    }
    without_portable(on_arch)
}

fn without_portable(tiers: Tiers) -> Result<Tiers, Failure> {
    Some(tiers.native()).filter(|tiers| !tiers.targets().is_empty()).ok_or_else(|| {
        Failure::usage(
            "the portable tier needs the `wide` crate, so only cargo can build it",
            "put the output of a plain `dslc build` in a crate that depends on dslc-runtime",
        )
    })
}
