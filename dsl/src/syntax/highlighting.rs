//! Holds the editors' TextMate grammar to the parser, on every kernel file of the repository.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use pest::Parser;
use regex::{Captures, Regex};
use serde_json::Value;

use super::{Grammar, Rule};

/// As much of a TextMate engine as the grammar uses: `match`, `begin`, `end`, captures and `include`.
struct Highlighter<'g> {
    grammar: &'g Value,
    compiled: HashMap<&'g str, Regex>,
}

impl<'g> Highlighter<'g> {
    fn rules(&self, parent: &'g Value) -> Vec<&'g Value> {
        let listed = parent["patterns"].as_array().into_iter().flatten();
        let rules = listed.map(|rule| {
            rule["include"].as_str().map_or(rule, |name| &self.grammar["repository"][&name[1..]])
        });
        let is_group = |rule: &Value| rule["match"].is_null() && rule["begin"].is_null();
        rules.flat_map(|rule| if is_group(rule) { self.rules(rule) } else { vec![rule] }).collect()
    }

    fn match_at<'t>(
        &mut self,
        pattern: &'g Value,
        line: &'t str,
        at: usize,
    ) -> Option<Captures<'t>> {
        // Anchored for speed, which is sound because the names that `\b` guards are taken whole.
        let anchored = |pattern: &&str| Regex::new(&format!("^(?:{pattern})")).unwrap();
        self.compiled.entry(pattern.as_str()?).or_insert_with_key(anchored).captures(&line[at..])
    }

    /// The innermost scope of each byte.
    fn scopes(&mut self, text: &str) -> Vec<&'g str> {
        let (mut scopes, mut open) =
            (Vec::new(), vec![(self.grammar, self.rules(self.grammar), "")]);
        for line in text.split('\n') {
            let start = scopes.len();
            while let at = scopes.len() - start
                && at <= line.len()
            {
                let (parent, rules, outer) = open.last().unwrap();
                if let Some(end) = self.match_at(&parent["end"], line, at) {
                    scopes.extend(vec![*outer; end[0].len()]);
                    open.pop();
                    continue;
                }
                let found = rules.iter().find_map(|&rule| {
                    Some((
                        rule,
                        self.match_at(rule.get("match").unwrap_or(&rule["begin"]), line, at)?,
                    ))
                });
                let Some((rule, groups)) = found else {
                    scopes
                        .extend(vec![*outer; line[at..].chars().next().map_or(1, char::len_utf8)]);
                    continue;
                };
                let name = rule["name"].as_str().unwrap_or(outer);
                let mut token = vec![name; groups[0].len()];
                let captures = rule.get("captures").unwrap_or(&rule["beginCaptures"]);
                for (group, capture) in captures.as_object().into_iter().flatten() {
                    token[groups.get(group.parse().unwrap()).unwrap().range()]
                        .fill(capture["name"].as_str().unwrap());
                }
                scopes.extend(token);
                if rule["begin"].is_string() {
                    open.push((rule, self.rules(rule), name));
                }
            }
        }
        assert_eq!(open.len(), 1, "a rule is still open at the end");
        scopes
    }

    fn check(&mut self, text: &str, file: &str) {
        let (scopes, mut is_code) = (self.scopes(text), vec![false; text.len()]);
        for pair in Grammar::parse(Rule::file, text).unwrap().flatten() {
            let (token, bytes) = (pair.as_str(), pair.as_span().start()..pair.as_span().end());
            let allowed: &[&str] = match pair.as_rule() {
                Rule::number => {
                    &["constant.numeric", "punctuation"][..1 + usize::from(token.ends_with('.'))]
                }
                Rule::boolean => &["constant.language"],
                Rule::byte | Rule::byte_string | Rule::string => &["string", "constant.character"],
                Rule::label => &["entity.name.label"],
                Rule::infix | Rule::assign | Rule::range => &["keyword.operator"],
                Rule::name if !["require", "stride", "fp"].contains(&token) => {
                    &["variable", "entity", "storage.type"]
                }
                rule if format!("{rule:?}").starts_with("kw_") => &["keyword"],
                _ => continue,
            };
            is_code[bytes.clone()].fill(true);
            for scope in &scopes[bytes] {
                assert!(
                    allowed.iter().any(|start| scope.starts_with(start)),
                    "{file}:{}: `{token}` is {scope:?}",
                    pair.line_col().0
                );
            }
        }
        for (at, character) in
            text.char_indices().filter(|(_, character)| !character.is_whitespace())
        {
            assert_ne!(scopes[at], "", "{file}: `{character}` at byte {at} has no scope");
            let opens_comment =
                !is_code[at] && (text[at..].starts_with("//") || text[at..].starts_with("/*"));
            assert!(
                !opens_comment || scopes[at].starts_with("comment"),
                "{file}: a comment at byte {at}"
            );
        }
    }
}

fn kernel_files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| kernel_files(entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|end| end == "dsl").then_some(path)),
    }
}

const RARE_TOKENS: &str = r#"use "a//b.dsl"; /* a /* nested */ comment */
struct Größe { z: Complex<f32> }
kernel k(x: &[f16; n stride 2]) {
    #pragma specialize n 1..=4 | 0x10 // why
    'outer: loop { match b'\'' { c @ b'"' => break 'outer, _ => fp(fast) { b"\"//\x00"[1e-3 as u8] > 1. } } }
}"#;

#[test]
fn the_textmate_grammar_agrees_with_the_parser() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let grammar = fs::read_to_string(root.join("editors/vscode/dsl.tmLanguage.json")).unwrap();
    let grammar: Value = serde_json::from_str(&grammar).unwrap();
    let mut highlighter = Highlighter { grammar: &grammar, compiled: HashMap::new() };
    highlighter.check(RARE_TOKENS, "the sample");
    let folders = ["compiler/tests", "compiler/src/math", "kernels/kernels", "benches/benches"];
    let files: Vec<_> = folders.iter().flat_map(|folder| kernel_files(root.join(folder))).collect();
    assert!(files.len() > 50);
    for file in files {
        highlighter.check(&fs::read_to_string(&file).unwrap(), &file.display().to_string());
    }
}
