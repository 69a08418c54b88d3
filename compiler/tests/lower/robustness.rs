//! Large and damaged input, on a test thread's ordinary stack.

use dslc::ir::FpFlags;
use fastrand::Rng;

use super::*;

#[test]
fn large_programs_lower() {
    let sum = vec!["n"; 10_000].join(" + ");
    check(&format!("kernel k(n: i32) -> i32 {{ {sum} }}"), &[&[3]], "30000");
    let body = "s += n;".repeat(5_000);
    check(
        &format!("kernel k(n: i32) -> i32 {{ let mut s = 0; for i in 0..2 {{ {body} }} s }}"),
        &[&[3]],
        "30000",
    );
    let kernels: String = (0..1_000).map(|k| format!("kernel k{k}() -> i32 {{ {k} }}")).collect();
    check(&kernels, &[], "999");
    let (open, close) = ("for i in 0..1 { if n < 0 { return 0; }".repeat(200), "}".repeat(200));
    check(&format!("kernel k(mut n: i32) -> i32 {{ {open} n += 1; {close} n }}"), &[&[3]], "4");
}

/// Words, numbers and single other characters.
fn tokens(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.chars().collect();
    let in_word = |c: &char| c.is_alphanumeric() || *c == '_';
    characters.chunk_by(|a, b| in_word(a) && in_word(b)).map(String::from_iter).collect()
}

#[test]
fn damaged_examples_give_diagnostics_or_valid_code() {
    let examples: Vec<_> = documented_examples().into_iter().map(tokens).collect();
    let all: Vec<_> = examples.concat().into_iter().filter(|token| token != " ").collect();
    let (mut rng, mut accepted) = (Rng::with_seed(1), 0);
    for _ in 0..3_000 {
        let mut tokens = examples[rng.usize(..examples.len())].clone();
        for _ in 0..rng.usize(1..3) {
            let at = rng.usize(..tokens.len());
            match rng.u32(..4) {
                0 => tokens[at].clear(),
                1 => tokens[at] = tokens[rng.usize(..tokens.len())].clone(),
                2 => tokens[at] = all[rng.usize(..all.len())].clone(),
                _ => tokens[at].push(rng.char('\0'..'\u{400}')),
            }
        }
        let text = tokens.concat();
        let mut no_files = |_: &str, _: &str| Err(String::new());
        let (module, sources, diagnostics) =
            dslc::lower::from_source("test.dsl", &text, FpFlags::all(), &mut no_files);
        let rendered = sources.render(&diagnostics, false);
        assert_eq!(
            module.is_none(),
            rendered.lines().any(|line| line.starts_with("error")),
            "{text}"
        );
        accepted += module.iter().flat_map(|module| &module.kernels).map(Kernel::expose).count();
    }
    assert!(accepted > 300);
}

#[test]
fn every_kind_of_nesting_fits_the_stack() {
    let nest = |open: &str, inside: &str, close: &str| {
        [&open.repeat(240), inside, &close.repeat(240)].concat()
    };
    let ladder = nest("(1 | 1 ^ 1 & 1 << 1 + 1 * ", "1", ")");
    let (parts, reversed) = (nest("", "x", "[0..]"), nest("", "(0..1)", ".rev()"));
    let text = format!(
        "const C: index = {ladder};
         kernel k(x: &[f32; {ladder}]) -> bool {{
             for i in {reversed} {{ require {parts}[i] == 0.0; }}
             x[{ladder} - C] != x[{ladder} - C]
         }}"
    );
    check(&text, &[&[0]], "false");
}
