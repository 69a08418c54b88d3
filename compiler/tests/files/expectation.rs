//! The comments of a test file.

use dslc::target::{self, Target};

pub struct Expectation<'a> {
    pub line: u32,
    pub text: &'a str,
    pub kind: Kind<'a>,
}

pub enum Kind<'a> {
    Lines(Lines<'a>),
    Run { arguments: &'a str, outcome: Option<&'a str> },
    Fast(&'a str),
    Needs(&'a str),
    Error(&'a str),
}

/// How many lines of a view match a pattern.
pub struct Lines<'a> {
    pub view: &'a str,
    tiers: Option<&'a str>,
    pattern: &'a str,
    /// `None` for at least one.
    count: Option<usize>,
}

pub fn parse(file: &str) -> Vec<Expectation<'_>> {
    let comments = file.lines().zip(1..).filter_map(|(line, number)| {
        let text = line.trim().strip_prefix("// ")?;
        let (head, body) = text.split_once(':')?;
        Some(Expectation { line: number, text, kind: kind(head, body.trim())? })
    });
    comments.collect()
}

fn kind<'a>(head: &'a str, body: &'a str) -> Option<Kind<'a>> {
    let (view, tiers) =
        head.split_once(" on ").map_or((head, None), |(view, tiers)| (view, Some(tiers)));
    Some(match view.trim_end_matches(" in loops") {
        "run" => match body.split_once("=>") {
            Some((arguments, outcome)) => Kind::Run { arguments, outcome: Some(outcome.trim()) },
            None => Kind::Run { arguments: body, outcome: None },
        },
        "fast" => Kind::Fast(body),
        "needs" => Kind::Needs(body),
        "error" => Kind::Error(body),
        "source" | "prepare" | "optimize" | "final" | "code" | "report" => {
            Kind::Lines(Lines::new(view, tiers, body))
        }
        _ => Kind::Lines(Lines::new(view.strip_prefix("after ")?, tiers, body)),
    })
}

impl<'a> Lines<'a> {
    fn new(view: &'a str, tiers: Option<&'a str>, body: &'a str) -> Self {
        let (count, pattern) = match body.split_once(' ') {
            Some(("lacks", pattern)) => (Some(0), pattern),
            Some(("has", rest)) => {
                let counted = rest
                    .split_once(" of ")
                    .and_then(|(n, pattern)| Some((n.parse().ok()?, pattern)));
                counted.map_or((None, rest), |(count, pattern)| (Some(count), pattern))
            }
            _ => panic!("`{body}` starts with neither `has` nor `lacks`"),
        };
        let lines = Self { view, tiers, pattern, count };
        assert!(
            target::ALL.iter().any(|target| lines.applies_to(target)),
            "no tier is among {tiers:?}"
        );
        lines
    }

    pub fn applies_to(&self, target: &Target) -> bool {
        let names = |word| match word {
            "vectors" => target.register_bits > 0,
            "fma" => target.has_fma,
            _ => target.tier == word,
        };
        self.tiers.is_none_or(|tiers| tiers.split_whitespace().any(names))
    }

    pub fn hold_in(&self, view: &str) -> bool {
        let found = view.lines().filter(|line| matches(line, self.pattern)).count();
        self.count.map_or(found > 0, |count| found == count)
    }
}

fn matches(mut line: &str, pattern: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let joins = |before: &str, after: &str| before.ends_with(is_word) && after.starts_with(is_word);
    let last = pattern.matches('*').count();
    pattern.split('*').enumerate().all(|(number, piece)| {
        let mut places =
            line.match_indices(piece).map(|(at, _)| (&line[..at], &line[at + piece.len()..]));
        let place = places.find(|(before, after)| {
            !(number == 0 && joins(before, piece) || number == last && joins(piece, after))
        });
        place.inspect(|(_, after)| line = after).is_some()
    })
}
