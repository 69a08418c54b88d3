//! Text that carries the runtime with it, in place of depending on the crate.

use dslc_runtime::standalone::{MODULES, SUPPORT};

use super::text::block;
use super::tiers::Tier;

/// The first minor version of Rust that has all that the runtime and the helpers use.
const OLDEST_RUST: u32 = 88;
/// Features whose intrinsics became stable later than that.
const LATER_FEATURES: &[(&str, u32)] = &[("avx512f", 89), ("avxvnni", 89), ("gfni", 89)];

/// The oldest version of Rust that compiles these tiers.
pub fn oldest_rust<'a>(tiers: impl Iterator<Item = &'a Tier>) -> String {
    let features = tiers.flat_map(|tier| tier.target.all_features());
    let needs = features.filter_map(|used| LATER_FEATURES.iter().find(|(name, _)| *name == used));
    format!("1.{}", needs.map(|&(_, minor)| minor).fold(OLDEST_RUST, u32::max))
}

/// `text` without the runtime's entry for a feature that the oldest Rust cannot ask the CPU about.
/// It stays if a tier needs the feature, and so a later Rust.
pub fn without_needless_detection(text: &str) -> String {
    let stripped = text.replace("\"avxvnni\" AVXVNNI,", "");
    if stripped.contains("avxvnni") { text.to_owned() } else { stripped }
}

/// `items` followed by a module `dslc_runtime`, which they use where they named the crate.
pub fn with_runtime(items: &str, has_c_interface: bool, has_threads: bool) -> String {
    let mut support = SUPPORT.lines().collect::<Vec<_>>().join("\n") + "\n";
    for &(name, text) in MODULES {
        // `extern crate` lets the module stand in a crate that is otherwise `no_std`.
        let text = if name == "c" && !has_c_interface
            || matches!(name, "chunks" | "pool") && !has_threads
        {
            String::new()
        } else {
            format!("{text}\nextern crate std;\n")
        };
        support = support.replace(&format!("mod {name};\n"), &block(&format!("mod {name}"), &text));
    }
    let support = support
        .replace("feature = \"std\"", "true")
        .replace("feature = \"alloc\"", "true")
        .replace("#[macro_export]", "");

    // Imports will come first in each module, and no inner documentation may follow them.
    let support = support.replace("//!", "//");
    let runtime = "pub use self::support::{Error, Isa, UnknownIsa};\n\
        pub(crate) use self::support::dispatch::dispatch;\n\n"
        .to_owned()
        + &block("#[doc(hidden)]\npub mod support", &support);
    let head = "/// The tiers, and the errors of this file's kernels.\n\
        #[allow(unused_imports, unused_extern_crates, clippy::all)]\npub mod dslc_runtime";
    relative_paths(&format!("{items}\n{}", block(head, &runtime)))
}

/// The text may stand anywhere in a crate, so it has no absolute path. Each module imports the name
/// from the one around it.
fn relative_paths(text: &str) -> String {
    let mut changed = String::new();
    for line in text.lines() {
        let code = line.trim_start();
        let is_comment = code.starts_with("//");
        changed += &if is_comment {
            line.to_owned()
        } else {
            line.replace("::dslc_runtime::", "dslc_runtime::")
        };
        changed.push('\n');
        if opens_module(code) {
            let indent = &line[..line.len() - code.len()];
            changed += &format!("{indent}    #[allow(unused_imports)] use super::dslc_runtime;\n");
        }
    }
    changed
}

fn opens_module(code: &str) -> bool {
    matches!(
        code.split(' ').collect::<Vec<_>>()[..],
        ["mod", _, "{"] | ["pub" | "pub(crate)" | "pub(super)", "mod", _, "{"]
    )
}
