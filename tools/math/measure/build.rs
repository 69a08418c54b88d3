//! Compiles a loop over each elementary function, in each type and version.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

const UNARY: &str = "exp exp2 exp10 exp_m1 ln log2 log10 ln_1p sin cos tan asin acos atan \
                     sinh cosh tanh asinh acosh atanh erf erfc cbrt";
const BINARY: &str = "atan2 hypot powf";

/// A setting that shortens the build while one function is being worked on.
fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok()
}

fn main() -> Result<(), Box<dyn Error>> {
    let unary = UNARY.split(' ').map(|name| (name, format!("{name}(x[i])")));
    let binary = BINARY.split(' ').map(|name| (name, format!("{name}(x[i], y[i])")));
    let pair = ("sin_cos", "{ let (s, c) = sin_cos(x[i]); if x[i] < 0.0 { c } else { s } }".into());
    let only = setting("DSLC_MATH_ONLY");
    let is_wanted = |name| only.as_ref().is_none_or(|list| list.split(',').any(|n| n == name));

    let (mut source, mut table) = (String::new(), String::new());
    for (name, call) in unary.chain(binary).chain([pair]).filter(|&(name, _)| is_wanted(name)) {
        for (version, flags) in [("precise", "strict"), ("afn", "strict afn")] {
            source += &format!(
                "kernel {name}_{version}<T: f32 | f64>(x: &[T], y: &[T], out: &mut [T]) {{
                    #pragma fp {flags}
                    for i in 0..out.len() {{ out[i] = {call}; }}
                }}\n"
            );
        }
        let versions = |ty| format!("[{name}_precise_{ty}, {name}_afn_{ty}]");
        table += &format!("({name:?}, {}, {}),\n", versions("f32"), versions("f64"));
    }

    let folder = env::var("OUT_DIR")?;
    fs::write(Path::new(&folder).join("table.rs"), format!("&[{table}]"))?;
    let path = Path::new(&folder).join("loops.dsl");
    fs::write(&path, source)?;
    let mut build = dslc::Build::new();
    if let Some(tiers) = setting("DSLC_MATH_ISA") {
        build.isa(&tiers);
    }
    Ok(build.file(path).file("screen.dsl").compile()?)
}
