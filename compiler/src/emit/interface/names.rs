//! From users' names to identifiers that mean nothing else in Rust, C or C++.

use dslc_dsl::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::Module;

/// In a pattern these are no new names.
pub(super) const RUST_VARIANTS: &[&str] = &["Ok", "Err", "Some", "None"];

/// Keywords of Rust that an IR file could still use as names.
const RUST_KEYWORDS: &str = "_ Self abstract as async await become box break const continue crate \
    do dyn else enum extern false final fn for gen if impl in let loop macro match mod move mut \
    override priv pub ref return self static struct super trait true try type typeof unsafe \
    unsized use virtual where while yield";

/// Keywords of C and C++, and the lower-case macros of their compilers and standard headers.
const C_WORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool case catch char \
    char8_t char16_t char32_t class co_await co_return co_yield compl complex concept const_cast \
    consteval constexpr constinit decltype default delete double dynamic_cast errno explicit export \
    far float friend goto i386 imaginary inline int linux long math_errhandling max_align_t \
    mutable namespace near new noexcept noreturn not not_eq nullptr nullptr_t operator or or_eq \
    private protected ptrdiff_t public register reinterpret_cast requires restrict short signed \
    size_t sizeof static_assert static_cast stderr stdin stdout switch template this thread_local \
    throw typedef typeid typename typeof_unqual union unix unsigned using void volatile wchar_t \
    wint_t xor xor_eq";

/// Items that generated code has in scope beside a kernel's parameters.
const GENERATED: &[&str] = &[
    "DSLC_SLOT",
    "choose_and_call",
    "dslc_fault",
    "dslc_import",
    "dslc_threads",
    "DSLC_SITES",
    "regions",
    "values",
];

fn is_among(words: &str, name: &str) -> bool {
    words.split(' ').any(|word| word == name)
}

fn means_something_in_c(name: &str) -> bool {
    let is_stdint = name.trim_start_matches('u').starts_with("int") && name.ends_with("_t");
    is_stdint || is_among(C_WORDS, name) || is_among(RUST_KEYWORDS, name)
}

/// An ASCII identifier: `my-kernels` gives `my_kernels`, and `σ` gives `u03c3`. Linkers and older C
/// compilers take nothing else, and rustc warns of Greek letters that look like Latin ones.
pub fn ascii(name: &str) -> String {
    let mut identifier = String::new();
    if name.chars().next().is_none_or(|first| first.is_ascii_digit()) {
        identifier.push('_');
    }
    for character in name.chars() {
        match character {
            _ if character.is_ascii_alphanumeric() => identifier.push(character),
            _ if character.is_ascii() => identifier.push('_'),
            _ => identifier += &format!("u{:04x}", u32::from(character)),
        }
    }
    identifier
}

/// The identifiers of one parameter list.
#[derive(Clone, Default)]
pub struct Scope(FxHashSet<String>);

impl Scope {
    /// An identifier as close to `name` as is free in Rust.
    pub fn rust(&mut self, name: &str) -> String {
        self.claim(ascii(name), |name| {
            is_among(RUST_KEYWORDS, name)
                || RUST_VARIANTS.contains(&name)
                || GENERATED.contains(&name)
        })
    }

    /// Likewise in C, where a name in capitals, or with underscores in front, may be a macro.
    pub fn c(&mut self, name: &str) -> String {
        let name = ascii(ascii(name).trim_start_matches('_'));
        self.claim(name, |name| {
            means_something_in_c(name) || !name.contains(char::is_lowercase) && !name.ends_with('_')
        })
    }

    fn claim(&mut self, mut name: String, is_reserved: impl Fn(&str) -> bool) -> String {
        while is_reserved(&name) || !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}

/// The C function of a kernel, or the C type of a struct.
pub fn c_function(stem: &str, kernel: &str) -> String {
    ascii(&format!("{stem}_{kernel}"))
}

/// A C function that is about the whole file.
pub fn c_service(stem: &str, service: &str) -> String {
    ascii(&format!("dslc_{stem}_{service}"))
}

/// Whether the text can only be a type, and cannot end the item that it stands in.
pub fn is_type(text: &str) -> bool {
    let depth = text.chars().try_fold(0_u32, |depth, c| match c {
        '[' => Some(depth + 1),
        ']' => depth.checked_sub(1),
        ';' => (depth > 0).then_some(depth),
        _ => (c.is_alphanumeric() || "_:<>, ".contains(c)).then_some(depth),
    });
    depth == Some(0) && !text.trim().is_empty()
}

/// An error for each struct and kernel whose public names cannot be what the interface promises.
pub fn check(stem: &str, module: &Module) -> Vec<Diagnostic> {
    let services = ["isa", "error", "deoptimizations", super::threads::SERVICE]
        .map(|name| c_service(stem, name));
    let mut owners = FxHashMap::default();
    let mut errors = Vec::new();
    for item in &module.structs {
        let (name, symbol) = (&item.name, c_function(stem, &item.name));
        let is_taken = is_among("usize dispatch nd tiers", name) || name.starts_with("dslc_");
        let problem = if is_taken || means_something_in_c(&symbol) || services.contains(&symbol) {
            "that means something else in generated code"
        } else if owners.insert(("C", symbol), name).is_some() {
            "callers would see two of that name"
        } else {
            continue;
        };
        let message = format!("a struct cannot be called `{name}`: {problem}");
        errors.push(Diagnostic::error(message).label(item.span, "").help("rename the struct"));
    }
    for kernel in module.kernels.iter().map(|kernel| &kernel.signature) {
        let name = &kernel.name;
        let symbol = c_function(stem, name);
        let is_identifier = !name.starts_with(|first: char| first.is_numeric())
            && !name.is_empty()
            && name.chars().all(|c| c == '_' || !c.is_ascii() || c.is_alphanumeric());
        let problem = if !is_identifier || is_among(RUST_KEYWORDS, name) {
            "that is no name for a Rust function".to_owned()
        } else if RUST_VARIANTS.contains(&name.as_str()) {
            format!("it would hide Rust's own `{name}`")
        } else if means_something_in_c(&symbol) || services.contains(&symbol) {
            format!("its C function would be `{symbol}`, which means something else there")
        } else {
            let functions = [name.clone(), format!("try_{name}")].map(|each| ("Rust", each));
            let mut claims = functions.into_iter().chain([("C", symbol)]);
            let clash = claims.find_map(|claim| Some((owners.insert(claim.clone(), name)?, claim)));
            let Some((other, (language, function))) = clash else { continue };
            format!("it and `{other}` would both give the {language} function `{function}`")
        };
        let message = format!("a kernel cannot be called `{name}`: {problem}");
        errors.push(Diagnostic::error(message).label(kernel.span, "").help("rename the kernel"));
    }
    errors
}
