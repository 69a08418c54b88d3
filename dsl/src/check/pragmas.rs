//! Where pragmas may stand, and the floating-point ones.

use super::body::Body;
use super::loop_pragmas::{LoopPragmas, given_twice};
use super::specialize::Specialization;
use super::{Checker, Outcome};
use crate::syntax::ast::{Expr, Name, Pragma, PragmaOption};
use crate::{Diagnostic, FpFlags, LoopHints, Span, UnknownFpWord, Unroll};

enum Kind<'p, 'a> {
    Fp(&'p [PragmaOption<'a>]),
    ClangFp(&'p [PragmaOption<'a>]),
    /// `#pragma loop OPTIONS`.
    Loop(&'p [PragmaOption<'a>]),
    /// `#pragma unroll 4` and the like.
    Alone(&'p [PragmaOption<'a>]),
    Parallel,
    Specialize(Name<'a>, &'p [Expr<'a>]),
}

/// The pragmas seen so far in a block.
#[derive(Default)]
pub struct BlockPragmas {
    after_statement: bool,
    waiting: Option<LoopPragmas>,
    parallel: Option<Span>,
    pub specializations: Vec<Specialization>,
}

impl Checker<'_> {
    fn classify<'p, 'a>(&mut self, pragma: &'p Pragma<'a>) -> Outcome<Kind<'p, 'a>> {
        if let Some((name, cases)) = &pragma.specialize {
            return Ok(Kind::Specialize(*name, cases));
        }
        let options = &pragma.options[..];
        let word = |at: usize| options.get(at).map_or("", |option| option.word.text);
        let (kind, heading): (fn(_) -> _, _) = match (word(0), word(1)) {
            ("parallel", "") if options[0].arguments.is_none() => return Ok(Kind::Parallel),
            ("parallel", _) => {
                let diagnostic = Diagnostic::error("`#pragma parallel` takes nothing after it");
                let help =
                    "accumulators are found by themselves, and the caller chooses the threads";
                return Err(self.error(diagnostic.label(pragma.span, "").help(help)));
            }
            ("omp", _) => {
                let help = "write `#pragma parallel` for threads; loops are vectorized unasked";
                return Err(self
                    .error(Diagnostic::error("unknown pragma").label(pragma.span, "").help(help)));
            }
            ("fp", _) => (Kind::Fp, 1),
            ("clang", "fp") => (Kind::ClangFp, 2),
            ("loop", _) => (Kind::Loop, 1),
            ("clang", "loop") => (Kind::Loop, 2),
            (
                "unroll" | "nounroll" | "unroll_and_jam" | "nounroll_and_jam" | "vectorize_width_1",
                _,
            ) => (Kind::Alone, 0),
            _ => {
                return Err(self.error(Diagnostic::error("unknown pragma").label(pragma.span, "").help(
                    "the pragmas are `fp`, `clang fp`, `clang loop`, `loop`, `unroll`, `nounroll`, \
                     `unroll_and_jam`, `nounroll_and_jam`, `vectorize_width_1`, `parallel` and `specialize`",
                )));
            }
        };
        let (heading, rest) = options.split_at(heading);
        if rest.is_empty() || heading.iter().any(|word| word.arguments.is_some()) {
            let help = "write, for example, `#pragma fp fast` or `#pragma loop vectorize(enable)`";
            let diagnostic = Diagnostic::error("this pragma needs options after its name");
            return Err(self.error(diagnostic.label(pragma.span, "").help(help)));
        }
        Ok(kind(rest))
    }

    /// The flags after a pragma that stands between items.
    pub(super) fn file_pragma(&mut self, pragma: &Pragma, flags: FpFlags) -> FpFlags {
        match self.classify(pragma) {
            Ok(Kind::Loop(_) | Kind::Alone(_) | Kind::Parallel) => {
                self.error(no_loop(pragma.span));
                flags
            }
            Ok(Kind::Specialize(..)) => {
                self.error(misplaced_specialize(pragma.span));
                flags
            }
            Ok(kind) => self.fp_pragma(&kind, flags),
            Err(_) => flags,
        }
    }

    fn fp_pragma(&mut self, kind: &Kind, flags: FpFlags) -> FpFlags {
        match kind {
            Kind::ClangFp(options) => {
                options.iter().fold(flags, |flags, option| self.clang_fp(option, flags))
            }
            Kind::Fp(options) => {
                for option in options.iter().filter(|option| option.arguments.is_some()) {
                    let diagnostic = Diagnostic::error("a floating-point word takes no argument");
                    let help = "write a flag to set it, and `no_` before it to clear it";
                    self.error(diagnostic.label(option.span, "").help(help));
                }
                let words = options.iter().filter(|option| option.arguments.is_none());
                self.fp_words(words.map(|option| option.word), flags)
            }
            Kind::Loop(_) | Kind::Alone(_) | Kind::Parallel | Kind::Specialize(..) => flags,
        }
    }

    pub(super) fn fp_words<'w>(
        &mut self,
        words: impl Iterator<Item = Name<'w>>,
        flags: FpFlags,
    ) -> FpFlags {
        words.fold(flags, |flags, word| {
            flags.apply_words(word.text).unwrap_or_else(|_| {
                let diagnostic =
                    Diagnostic::error(format!("unknown floating-point word `{}`", word.text));
                self.error(diagnostic.label(word.span, "").help(UnknownFpWord::help()));
                flags
            })
        })
    }

    fn clang_fp(&mut self, option: &PragmaOption, flags: FpFlags) -> FpFlags {
        let argument = match option.arguments.as_deref() {
            Some([only]) => only.text,
            _ => "",
        };
        let flag = match (option.word.text, argument) {
            ("reassociate", "on" | "off") => FpFlags::REASSOC,
            ("contract", "on" | "off" | "fast") => FpFlags::CONTRACT,
            ("reciprocal", "on" | "off") => FpFlags::ARCP,
            _ => {
                self.error(Diagnostic::error("unknown option of `#pragma clang fp`").label(option.span, "").help(
                    "the options are `reassociate(on|off)`, `contract(on|off|fast)` and `reciprocal(on|off)`",
                ));
                return flags;
            }
        };
        if argument == "off" { flags - flag } else { flags | flag }
    }
}

impl<'a> Body<'a, '_> {
    pub(super) fn block_pragma(&mut self, pragma: &Pragma<'a>, seen: &mut BlockPragmas) {
        let Ok(kind) = self.checker.classify(pragma) else { return };
        let new = || LoopPragmas::new(pragma.span);
        match kind {
            Kind::Loop(options) => {
                let waiting = seen.waiting.get_or_insert_with(new);
                options.iter().for_each(|option| self.loop_option(option, waiting));
            }
            Kind::Alone(options) => self.lone_pragma(options, seen.waiting.get_or_insert_with(new)),
            Kind::Parallel => {
                if let Some(first) = seen.parallel.replace(pragma.span) {
                    self.error(given_twice("parallel", first, pragma.span));
                }
            }
            Kind::Specialize(..) if seen.after_statement => {
                self.error(misplaced_specialize(pragma.span));
            }
            Kind::Specialize(name, cases) => {
                seen.specializations.extend(self.specialization(name, cases, pragma.span))
            }
            _ if seen.after_statement => {
                self.error(
                    Diagnostic::error("a floating-point pragma must start its block")
                        .label(pragma.span, "follows a statement")
                        .help("move it up, or put the code that it is for in `fp(..) { .. }`"),
                );
            }
            _ => {
                let flags = self.own_flags();
                self.flags = self.checker.fp_pragma(&kind, flags);
            }
        }
    }

    /// The hints for the statement that comes next.
    pub(super) fn take_hints(&mut self, seen: &mut BlockPragmas, is_loop: bool) -> LoopHints {
        seen.after_statement = true;
        let merged = seen.waiting.take().map(|waiting| self.merge_hints(waiting));
        let mut hints = LoopHints { parallel: seen.parallel.take(), ..merged.unwrap_or_default() };
        let first = hints.parallel.into_iter().chain(merged.map(|hints| hints.span)).min();
        if let Some(span) = first.filter(|_| !is_loop) {
            self.error(no_loop(span));
        }
        if let Some(span) = hints.parallel.take_if(|_| hints.unroll == Some(Unroll::Full)) {
            let diagnostic = Diagnostic::warning("`#pragma parallel` has no effect");
            self.warn(
                diagnostic.label(span, "`unroll(full)` leaves no loop to split among threads"),
            );
        }
        hints
    }
}

fn no_loop(span: Span) -> Diagnostic {
    Diagnostic::error("no loop follows this pragma")
        .label(span, "")
        .help("put it directly before a `for`, `while` or `loop`")
}

fn misplaced_specialize(span: Span) -> Diagnostic {
    Diagnostic::error("`#pragma specialize` must start its block")
        .label(span, "")
        .help("put it and the code that it is for in `{ .. }`")
}
