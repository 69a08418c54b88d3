//! The options of loop pragmas, merged into [`LoopHints`].

use std::collections::HashMap;

use super::body::{Binding, Body};
use super::{Outcome, Reported, suggest};
use crate::syntax::ast::{Name, PragmaOption};
use crate::{Diagnostic, LoopHints, Span, Unroll, Vectorize, WidthKind};

const MAX_WIDTH: u32 = 64;
const MAX_INTERLEAVE: u32 = 16;
const MAX_UNROLL: u32 = 1024;

/// Each option of `#pragma loop`, and what goes in its parentheses.
const OPTIONS: &[(&str, &str)] = &[
    ("vectorize", "`enable`, `disable` or `assume_safety`"),
    ("vectorize_width", "a number, `fixed`, `scalable`, or a number and one of those"),
    ("vectorize_width_1", "no argument"),
    ("vectorize_predicate", "`enable` or `disable`"),
    ("interleave", "`enable` or `disable`"),
    ("interleave_count", "a number"),
    ("unroll", "`enable`, `disable` or `full`"),
    ("unroll_count", "a number"),
    ("distribute", "`enable` or `disable`"),
    ("pipeline", "`disable`"),
    ("pipeline_initiation_interval", "a number"),
    ("licm", "`disable`"),
];

/// The options before one loop, as written.
pub struct LoopPragmas {
    hints: LoopHints,
    unroll_count: Option<u32>,
    /// `vectorize_width(1)`, which turns vectorization off.
    width_is_off: bool,
    /// Where each option stands.
    given: HashMap<&'static str, Span>,
}

impl LoopPragmas {
    pub fn new(span: Span) -> Self {
        let hints = LoopHints { span, ..LoopHints::default() };
        Self { hints, unroll_count: None, width_is_off: false, given: HashMap::new() }
    }
}

impl Body<'_, '_> {
    pub(super) fn loop_option(&mut self, option: &PragmaOption, pragmas: &mut LoopPragmas) {
        let Some(&(name, takes)) = OPTIONS.iter().find(|known| known.0 == option.word.text) else {
            let names = OPTIONS.iter().map(|known| known.0);
            let help = suggest::similar(option.word.text, names.clone()).unwrap_or_else(|| {
                format!("the options are {}", names.collect::<Vec<_>>().join(", "))
            });
            let diagnostic =
                Diagnostic::error(format!("unknown loop option `{}`", option.word.text));
            self.error(diagnostic.label(option.word.span, "").help(help));
            return;
        };
        let group = name.strip_suffix("_1").unwrap_or(name);
        if self.claim(group, option.span, pragmas).is_ok()
            && let Ok(false) = self.set_option(name, option, pragmas)
        {
            self.error(Diagnostic::error(format!("`{name}` takes {takes}")).label(option.span, ""));
        }
    }

    fn claim(&mut self, name: &'static str, span: Span, pragmas: &mut LoopPragmas) -> Outcome<()> {
        let Some(first) = pragmas.given.insert(name, span) else { return Ok(()) };
        Err(self.error(given_twice(name, first, span)))
    }

    /// Gives false if the arguments do not suit the option.
    fn set_option(
        &mut self,
        name: &str,
        option: &PragmaOption,
        pragmas: &mut LoopPragmas,
    ) -> Outcome<bool> {
        let arguments = option.arguments.as_deref().unwrap_or_default();
        let words: Vec<_> = arguments.iter().map(|argument| argument.text).collect();
        let hints = &mut pragmas.hints;
        let kind = |word| if word == "fixed" { WidthKind::Fixed } else { WidthKind::Scalable };
        match (name, &words[..]) {
            ("vectorize", ["enable"]) => hints.vectorize = Some(Vectorize::Enable),
            ("vectorize", ["disable"]) => hints.vectorize = Some(Vectorize::Disable),
            ("vectorize", ["assume_safety"]) => hints.vectorize = Some(Vectorize::AssumeSafety),
            ("vectorize_width", &[word @ ("fixed" | "scalable")]) => {
                hints.width_kind = Some(kind(word))
            }
            ("vectorize_width", [_] | [_, "fixed" | "scalable"]) => {
                let width = self.pragma_count(arguments[0], MAX_WIDTH, true)?;
                let kind = words.get(1).map_or(WidthKind::Fixed, |&word| kind(word));
                if (width, kind) == (1, WidthKind::Fixed) {
                    pragmas.width_is_off = true;
                } else {
                    (hints.width, hints.width_kind) = (Some(width), Some(kind));
                }
            }
            ("vectorize_width_1", []) => {
                (hints.width, hints.width_kind) = (Some(1), Some(WidthKind::Fixed))
            }
            ("vectorize_predicate", &[word @ ("enable" | "disable")]) => {
                hints.predicate = Some(word == "enable")
            }
            ("interleave", &[word @ ("enable" | "disable")]) => {
                hints.interleave = Some(word == "enable")
            }
            ("distribute", &[word @ ("enable" | "disable")]) => {
                hints.distribute = Some(word == "enable")
            }
            ("interleave_count", [_]) => {
                hints.interleave_count =
                    Some(self.pragma_count(arguments[0], MAX_INTERLEAVE, false)?);
            }
            ("unroll", ["enable"]) => hints.unroll = Some(Unroll::Enable),
            ("unroll", ["disable"]) => hints.unroll = Some(Unroll::Disable),
            ("unroll", ["full"]) => hints.unroll = Some(Unroll::Full),
            ("unroll_count", [_]) => {
                pragmas.unroll_count = Some(self.pragma_count(arguments[0], MAX_UNROLL, false)?);
            }
            ("pipeline" | "licm", ["enable" | "disable"])
            | ("pipeline_initiation_interval", [_]) => {
                let diagnostic = Diagnostic::warning(format!("`{name}` has no effect"));
                self.warn(diagnostic.label(option.span, "accepted only because Clang has it"));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// `#pragma unroll [N]` and its kin. The count may be in parentheses.
    pub(super) fn lone_pragma(&mut self, options: &[PragmaOption], pragmas: &mut LoopPragmas) {
        let PragmaOption { word, arguments, span } = &options[0];
        if word.text == "vectorize_width_1" && options.len() == 1 {
            return self.loop_option(&options[0], pragmas);
        }
        let mut counts = arguments.clone().unwrap_or_default();
        counts.extend(options[1..].iter().map(|option| option.word));
        let takes_count = word.text.starts_with("unroll");
        let unroll = match counts[..] {
            [] => Ok(if takes_count { Unroll::Enable } else { Unroll::Disable }),
            [count] if takes_count && options.iter().skip(1).all(|o| o.arguments.is_none()) => {
                self.pragma_count(count, MAX_UNROLL, false).map(unroll_by)
            }
            _ => {
                let takes = if takes_count { "at most a count" } else { "nothing after it" };
                let diagnostic =
                    Diagnostic::error(format!("`#pragma {}` takes {takes}", word.text));
                Err(self.error(diagnostic.label(*span, "")))
            }
        };
        let is_jam = word.text.ends_with("jam");
        if self.claim(if is_jam { "unroll_and_jam" } else { "unroll" }, *span, pragmas).is_ok() {
            let hints = &mut pragmas.hints;
            *(if is_jam { &mut hints.unroll_and_jam } else { &mut hints.unroll }) = unroll.ok();
        }
    }

    /// A number, or the name of a constant.
    fn pragma_count(&mut self, word: Name, max: u32, power_of_two: bool) -> Outcome<u32> {
        let value = if word.text.starts_with(|c: char| c.is_ascii_digit()) {
            word.text.parse().ok()
        } else {
            match self.lookup(word.text, word.span)? {
                Binding::Constant(_, value) if value.ty.is_int() => Some(value.int()),
                _ => None,
            }
        };
        let count = value.and_then(|value: i128| u32::try_from(value).ok());
        count
            .filter(|count| (1..=max).contains(count) && (!power_of_two || count.is_power_of_two()))
            .ok_or_else(|| -> Reported {
                let what = if power_of_two { "a power of two" } else { "a number" };
                let label = value
                    .map_or("not an integer constant".into(), |value| format!("this is {value}"));
                self.error(
                    Diagnostic::error(format!("expected {what} from 1 to {max}"))
                        .label(word.span, label),
                )
            })
    }

    /// Reports contradictions, and fills in what one option implies about another.
    pub(super) fn merge_hints(&mut self, pragmas: LoopPragmas) -> LoopHints {
        let LoopPragmas { mut hints, unroll_count, width_is_off, given } = pragmas;
        let disabled = hints.vectorize == Some(Vectorize::Disable);
        let several_copies = hints.interleave_count.map(|count| count > 1);
        let contradictions = [
            ("vectorize", "vectorize_width", disabled && hints.width_kind.is_some()),
            ("vectorize", "vectorize_predicate", disabled && hints.predicate == Some(true)),
            (
                "interleave",
                "interleave_count",
                hints.interleave == Some(false) && several_copies == Some(true),
            ),
            ("unroll", "unroll_count", hints.unroll.is_some() && unroll_count.is_some()),
        ];
        for (first, second, _) in contradictions.into_iter().filter(|each| each.2) {
            self.error(
                Diagnostic::error(format!("`{second}` contradicts `{first}`"))
                    .label(given[second], "this asks for one thing")
                    .label(given[first], "and this for another")
                    .help("remove one of them"),
            );
        }
        if width_is_off {
            hints.vectorize = Some(Vectorize::Disable);
        } else if hints.width_kind.is_some() {
            hints.vectorize.get_or_insert(Vectorize::Enable);
        }
        hints.interleave = several_copies.or(hints.interleave);
        hints.unroll = unroll_count.map(unroll_by).or(hints.unroll);
        hints
    }
}

pub fn given_twice(name: &str, first: Span, second: Span) -> Diagnostic {
    Diagnostic::error(format!("`{name}` is given twice for one loop"))
        .label(second, "given again here")
        .label(first, "first given here")
}

fn unroll_by(count: u32) -> Unroll {
    if count == 1 { Unroll::Disable } else { Unroll::Count(count) }
}
