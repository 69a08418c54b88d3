//! Messages for the grammar's `missing_` and `stray_` matches, and for names and tuples that
//! are not allowed.

use super::lacking::{Lack, recognise};
use super::{Pair, Positions, Rule};
use crate::Diagnostic;
use crate::diagnostic::Diagnostics;
use crate::limits::{MAX_NAME_BYTES, MAX_TUPLE_PARTS};

/// Rust's keywords, strict and reserved.
pub const RESERVED: &[&str] = &[
    "Self", "abstract", "as", "async", "await", "become", "box", "break", "const", "continue",
    "crate", "do", "dyn", "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if",
    "impl", "in", "let", "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub",
    "ref", "return", "self", "static", "struct", "super", "trait", "true", "try", "type", "typeof",
    "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
];

/// Reports the syntax errors under `root`, and tells whether there were any.
pub fn report(root: Pair<'_>, positions: &Positions, diagnostics: &mut Diagnostics) -> bool {
    let text = root.get_input();
    // What follows an error in its statement or on its line is most likely its echo.
    let mut quiet_until = None;
    for pair in root.into_inner().flatten() {
        let (rule, at) = (pair.as_rule(), pair.as_span().start());
        if quiet_until.is_some_and(|end| at <= end) {
            continue;
        }
        let rest = &text[at..];
        let mut echo = rest.len();
        let is_reserved = rule == Rule::name && RESERVED.binary_search(&pair.as_str()).is_ok();
        let is_wrong = is_reserved || expectation(rule).is_some();
        let lack = is_wrong.then(|| recognise(text, at, first_token(rest))).flatten();
        let lack = lack.map(|Lack { what, bytes, help }| {
            Diagnostic::error(format!("the kernel language has no {what}"))
                .label(positions.span(bytes), "")
                .help(help)
        });
        let diagnostic = lack.or_else(|| {
            Some(match rule {
                Rule::name if is_reserved => {
                    let span = positions.span(at..pair.as_span().end());
                    Diagnostic::error(format!("`{}` is a reserved word", pair.as_str()))
                        .label(span, "cannot be used as a name")
                        .help(
                            instead_of(pair.as_str())
                                .unwrap_or("all of Rust's keywords are reserved"),
                        )
                }
                Rule::name if pair.as_str().len() > MAX_NAME_BYTES => Diagnostic::error(format!(
                    "a name is longer than the limit of {MAX_NAME_BYTES} bytes"
                ))
                .label(positions.span(at..at), "starts here"),
                Rule::tuple_type | Rule::tuple_pattern | Rule::parentheses
                    if is_long_tuple(&pair) =>
                {
                    Diagnostic::error(format!(
                        "a tuple has more than the limit of {MAX_TUPLE_PARTS} parts"
                    ))
                    .label(positions.span(at..at), "starts here")
                }
                _ if expectation(rule).is_none() && rule != Rule::unclosed_comment => return None,
                _ if rest.starts_with("/*") => Diagnostic::error("this comment is never closed")
                    .label(positions.span(at..at + 2), "no `*/` matches this"),
                _ => unexpected(rule, text, at, positions),
            })
        });
        let Some(diagnostic) = diagnostic else { continue };
        if !rest.starts_with("/*") {
            let statement = rest.find([';', '{', '}']).unwrap_or(echo);
            echo = statement + rest[statement..].find('\n').unwrap_or(echo - statement);
        }
        // After these the parser is back in step on the next line.
        let ends_line = rule == Rule::missing_semicolon && starts_line(text, at);
        if matches!(rule, Rule::stray_pragma | Rule::stray_directive) || ends_line {
            echo = pair.as_str().len();
        }
        diagnostics.push(diagnostic);
        quiet_until = Some(at + echo);
        if diagnostics.is_full() {
            break;
        }
    }
    quiet_until.is_some()
}

fn is_long_tuple(pair: &Pair) -> bool {
    let parts = pair.clone().into_inner();
    parts.filter(|part| part.as_rule() != Rule::comma).count() > MAX_TUPLE_PARTS
}

fn expectation(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::missing_angle => "`,` or `>`",
        Rule::missing_annotation => "`:` and a type",
        Rule::missing_field => "`,` or `}`",
        Rule::missing_parameters => "`(`",
        Rule::missing_block | Rule::stray_header => "`{`",
        Rule::missing_arrow => "`=>`",
        Rule::missing_case | Rule::stray_arm => "an integer or a range",
        Rule::missing_brace => "`}`",
        Rule::missing_bracket => "`]`",
        Rule::missing_expression => "an expression",
        Rule::missing_in => "`in`",
        Rule::missing_initializer => "`=` and a value",
        Rule::missing_name => "a name",
        Rule::missing_paren => "`,` or `)`",
        Rule::missing_path => "a path in double quotes",
        Rule::missing_semicolon => "`;`",
        Rule::missing_type => "a type",
        Rule::stray_directive => "`pragma` after `#`",
        Rule::stray_item => "`kernel`, `fn`, `struct`, `const`, `use` or `#pragma`",
        Rule::stray_pragma => "an option or the end of the line",
        Rule::stray_statement => "a statement",
        _ => return None,
    })
}

fn unexpected(rule: Rule, text: &str, at: usize, positions: &Positions) -> Diagnostic {
    let expected = expectation(rule).unwrap_or_default();
    let token = first_token(&text[at..]);
    let found = match token {
        "" => "the end of the file".to_owned(),
        "\n" | "\r" => "the end of the line".to_owned(),
        "'" | "\"" | "\\" => format!("`{token}`"),
        _ => format!("`{}`", token.escape_debug()),
    };
    let diagnostic = Diagnostic::error(format!("expected {expected}, found {found}"));
    if token.is_empty() || rule == Rule::missing_semicolon && starts_line(text, at) {
        let end = end_of_code(&text[..at]);
        return diagnostic.label(positions.span(end..end), format!("expected {expected} here"));
    }
    let span = positions.span(at..at + token.len());
    let diagnostic = diagnostic.label(span, format!("expected {expected}"));
    let help = match (rule, token) {
        (Rule::missing_block, "=") => Some("to compare, write `==`"),
        (Rule::missing_expression, "+") => Some("there is no `++` or unary `+`; write `i += 1`"),

        (Rule::missing_name, "(") => Some("a loop reads `for i in 0..n { .. }`"),
        (Rule::stray_pragma, ",") => Some("separate the values with `|`"),
        (Rule::stray_arm, _) => {
            Some("`match` takes one integer; its cases look like `0`, `1 | 2`, `3..=9` and `_`")
        }
        (Rule::stray_statement, "'") => Some("a label stands before `for`, `while` or `loop`"),
        (Rule::missing_initializer, ";") => Some("a variable needs a value from the start"),
        (Rule::missing_brace, _) => Some("a block before this is not closed"),
        (_, "~") => Some("`!` inverts the bits of an integer"),
        (_, "?") => Some("write `if condition { a } else { b }`"),
        _ => instead_of(token),
    };
    Diagnostic { help: help.map(str::to_owned), ..diagnostic }
}

/// What to write for a part of Rust that the language lacks.
fn instead_of(word: &str) -> Option<&'static str> {
    match word {
        "pub" => Some(
            "a `kernel` is always exported, and so is a `struct` with its fields; a `fn` never is",
        ),
        "struct" => Some("a `struct` stands outside functions"),
        "static" => Some("a table is a `const`"),
        _ => None,
    }
}

fn first_token(text: &str) -> &str {
    let is_word = |c: &char| c.is_alphanumeric() || *c == '_';
    let word: usize = text.chars().take(40).take_while(is_word).map(char::len_utf8).sum();
    &text[..word.max(text.chars().next().map_or(0, char::len_utf8))]
}

fn starts_line(text: &str, at: usize) -> bool {
    text[..at].trim_end_matches([' ', '\t']).ends_with('\n')
}

/// The end of `text` without its trailing space and line comments.
fn end_of_code(mut text: &str) -> usize {
    loop {
        text = text.trim_end();
        let line = text.rfind('\n').map_or(0, |at| at + 1);
        match text[line..].find("//") {
            Some(comment) => text = &text[..line + comment],
            None => return text.len(),
        }
    }
}
