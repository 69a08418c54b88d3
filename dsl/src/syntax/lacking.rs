//! Recognises the syntax of Rust that the language lacks, and says what to write.

use std::ops::Range;

/// What the language lacks, where the text has it, and what to write instead.
pub struct Lack {
    pub what: String,
    pub bytes: Range<usize>,
    pub help: &'static str,
}

/// `token` starts at the byte `at`, and the grammar has no use for it there.
pub fn recognise(text: &str, at: usize, token: &str) -> Option<Lack> {
    let (before, after) = (&text[..at], &text[at + token.len()..]);
    let last_word = |text| -> &str {
        str::rsplit(text, |c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
    };
    let previous = last_word(before.trim_end());
    let (what, help) = match token {
        "!" if !last_word(before).is_empty() && after.starts_with(['(', '[']) => {
            let bytes = at - previous.len()..at + 1;
            return Some(Lack { what: "macros".into(), bytes, help: instead_of_macro(previous) });
        }
        "|" | "move" if before.trim_end().ends_with(['(', ',', '=']) => (
            "closures",
            "write a `fn`; for an iterator chain, write a loop: `for v in x { sum += v * v; }`",
        ),
        "let" if matches!(previous, "if" | "while") => {
            ("`if let` or `while let`", "test a `bool`, or write `match` on an integer")
        }
        "fn" if previous == "const" => {
            ("`const fn`", "leave out `const`: a constant may call any `fn`")
        }
        "[" | "!" if before.ends_with('#') => {
            ("attributes", "leave it out: every helper is inlined, and every struct has C's layout")
        }
        "<" | ":" if before.ends_with("::") || after.starts_with(":<") => {
            ("`::<T>`", "types follow from the arguments, or from the type that a `let` states")
        }
        ":" if after.starts_with(':') => {
            ("modules", "write `f32::PI` or `min(a, b)`, with no path before it")
        }
        "\"" => ("strings", "`b\"text\"` is an array of bytes"),
        "'" if after.chars().nth(1) == Some('\'') => ("`char`", "`b'a'` is a `u8`"),
        "enum" => (
            "`enum`",
            "name the cases with constants, as in `const RED: u8 = 0;`, and `match` on the integer",
        ),
        "impl" => {
            ("`impl`", "write a `fn` whose first parameter is the value: `x.f(y)` means `f(x, y)`")
        }
        "trait" => ("traits", "a type parameter lists its types, as in `<T: f32 | f64>`"),
        "type" if after.trim_start().starts_with(char::is_alphabetic) => {
            ("type aliases", "write the type itself, or a type parameter")
        }
        "mod" => ("modules", "put the items in a file, and `use \"file.dsl\";`"),
        "unsafe" => ("`unsafe`", "write `x[i]`: the compiler moves its check out of the loop"),
        _ => return None,
    };
    Some(Lack { what: what.into(), bytes: at..at + token.len(), help })
}

fn instead_of_macro(name: &str) -> &'static str {
    match name.trim_start_matches("debug_") {
        "assert" => "write `require condition;`",
        "assert_eq" => "write `require a == b;`",
        "assert_ne" => "write `require a != b;`",
        "panic" | "unreachable" | "todo" | "unimplemented" => {
            "to stop the kernel, write `require false;`"
        }
        "vec" => "write a local array, `[0; 16]`, or take a `&mut [T]` parameter",
        "matches" => "write `match x { 1 | 2 => true, _ => false }`",
        "print" | "println" | "eprint" | "eprintln" | "dbg" => {
            "a kernel cannot print; return the value, and see it with `dslc run`"
        }
        _ => "write a `fn`; every call is inlined",
    }
}
