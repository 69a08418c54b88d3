//! Makes a failing kernel smaller by edits to its text. Most edits break the syntax or the types;
//! the test turns those down like any other that loses the failure.

use std::ops::Range;

use crate::generate::indented;

/// Applies edits for as long as `still_fails` accepts one.
pub fn shrink(text: &str, mut still_fails: impl FnMut(&str) -> bool) -> String {
    let mut text = text.to_owned();
    loop {
        let before = text.len();
        for edits in [statements, list_items, expressions] {
            let mut tried = 0;
            while let Some((range, replacement)) = edits(&text).into_iter().nth(tried) {
                let edited = format!("{}{replacement}{}", &text[..range.start], &text[range.end..]);
                if edited.len() < text.len() && still_fails(&edited) {
                    text = edited;
                } else {
                    tried += 1;
                }
            }
        }
        if text.len() == before {
            return indented(&text);
        }
    }
}

type Edit = (Range<usize>, String);

/// The position of the bracket that closes the one at `open`.
fn closing(text: &str, open: usize) -> Option<usize> {
    let mut depth = 0;
    let length = text.bytes().skip(open).position(|byte| {
        depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
        depth == 0
    });
    Some(open + length?)
}

/// Deletes a line or a block, or puts a block's inside in its place.
fn statements(text: &str) -> Vec<Edit> {
    let (mut edits, mut start) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        let end = start + line.len();
        match line.ends_with("{\n").then(|| closing(text, end - 2)).flatten() {
            Some(close) if line.trim_start().starts_with('}') => {
                edits.push((start..close, String::new()))
            }
            Some(close) => {
                edits.push((start..close + 1, String::new()));
                edits.push((start..close + 1, text[end..close].to_owned()));
            }
            None => edits.push((start..end, String::new())),
        }
        start = end;
    }
    edits
}

/// The parts of `inside` between the separators that no bracket encloses.
fn parts(text: &str, inside: Range<usize>, separator: u8) -> Vec<Range<usize>> {
    let (mut parts, mut start, mut at) = (Vec::new(), inside.start, inside.start);
    while at < inside.end {
        match text.as_bytes()[at] {
            b'(' | b'[' | b'{' => at = closing(text, at).unwrap_or(inside.end),
            byte if byte == separator => parts.push(std::mem::replace(&mut start, at + 1)..at),
            _ => {}
        }
        at += 1;
    }
    parts.push(start..inside.end);
    parts
}

fn brackets(text: &str, open: char) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(open).filter_map(|(at, _)| Some(at + 1..closing(text, at)?))
}

/// Deletes a parameter, or one of the results from the signature and from every return.
fn list_items(text: &str) -> Vec<Edit> {
    let without = |list: Range<usize>, k: usize| {
        let mut items: Vec<_> =
            parts(text, list, b',').into_iter().map(|part| text[part].trim()).collect();
        (k < items.len()).then(|| items.remove(k));
        items.join(", ")
    };
    let Some(head) = text.find("kernel ") else { return Vec::new() };
    let Some(params) = brackets(text, '(').find(|list| list.start > head) else {
        return Vec::new();
    };
    let count = parts(text, params.clone(), b',').len();
    let mut edits: Vec<Edit> =
        (0..count).map(|k| (params.clone(), without(params.clone(), k))).collect();
    let rest = params.end..text.len();
    let types = text[rest.clone()]
        .lines()
        .next()
        .and_then(|line| line.strip_prefix(") ")?.strip_suffix(" {"));
    let values = text.lines().map(str::trim).rfind(|line| !matches!(*line, "" | "}"));
    let (Some(types), Some(values)) = (types, values) else { return edits };
    let items = |list: &str| -> Vec<String> {
        list.trim_matches(['-', '>', ' ', '(', ')']).split(", ").map(Into::into).collect()
    };
    let mut keep = |new_types: String, new_values: &str| {
        let body = text[rest.clone()]
            .replacen(types, &new_types, 1)
            .replace(&format!("return {values};"), &format!("return {new_values};"));
        let tail = body.rfind(values).unwrap_or(0);
        edits.push((rest.clone(), format!("{}{new_values}\n}}\n", &body[..tail])));
    };
    keep(String::new(), "");
    for (ty, value) in items(types).iter().zip(items(values)) {
        keep(format!("-> {ty}"), &value);
    }
    edits
}

/// Puts an operand or a constant in the place of an expression, and drops terms and options.
fn expressions(text: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    let name_start = |end: usize| {
        text[..end].trim_end_matches(|c: char| c.is_alphanumeric() || "_:".contains(c)).len()
    };
    for inside in brackets(text, '(').chain(brackets(text, '[')) {
        let whole = name_start(inside.start - 1)..inside.end + 1;
        edits.extend(["", "1", "1.0", "true"].map(|constant| (whole.clone(), constant.to_owned())));
        for word in parts(text, inside, b' ') {
            edits.push((whole.clone(), text[word].trim_matches([',', '{', '}', ' ']).to_owned()));
        }
    }
    let mut start = 0;
    let lines = text.split_inclusive('\n').map(|line| {
        start += line.len();
        start - line.len()..start - line.len() + line.trim_end_matches(['\n', ';', '{', ' ']).len()
    });
    for inside in lines.chain(brackets(text, '[')).chain(brackets(text, '(')) {
        let words = parts(text, inside, b' ');
        edits.extend(
            words
                .windows(3)
                .flat_map(|three| [three[0].end..three[2].end, three[0].start..three[2].start])
                .map(|range| (range, String::new())),
        );
    }
    edits
}
