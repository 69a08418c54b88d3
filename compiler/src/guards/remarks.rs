//! Says what became of each loop's checks.

use std::collections::BTreeMap;

use crate::ir::{Function, Inst, Op, Span};
use crate::report::{RemarkKind, Report};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Proved,
    /// Made before the loop that holds it.
    Widened,
    /// Made before the outer loop on this line.
    WidenedToLine(u32),
    Clipped,
    Stays,
}

/// So many subjects are named in one sentence.
const MOST_NAMED: usize = 6;

/// For each loop's keyword and each outcome: the first check, and what the checks are about.
#[derive(Debug, Default)]
pub struct Remarks(BTreeMap<(Span, Outcome), (Span, Vec<String>)>);

impl Remarks {
    pub fn add(&mut self, f: &Function, keyword: Span, check: &Inst, outcome: Outcome) {
        let (_, subjects) = self.0.entry((keyword, outcome)).or_insert((check.span, Vec::new()));
        let subject = subject(f, check);
        if subjects.len() <= MOST_NAMED && !subjects.contains(&subject) {
            subjects.push(subject);
        }
    }

    pub fn write(self, report: &mut Report) {
        for (&(keyword, outcome), &(span, ref subjects)) in &self.0 {
            let mut subjects = subjects.clone();
            if outcome == Outcome::Proved {
                // It would mislead to say so of an array that has other checks too.
                let others = self.0.range((keyword, Outcome::Widened)..=(keyword, Outcome::Stays));
                subjects
                    .retain(|subject| !others.clone().any(|(_, (_, all))| all.contains(subject)));
            }
            if let Some(excess) = subjects.get_mut(MOST_NAMED) {
                *excess = "others".into();
            }
            let Some(last) = subjects.pop() else { continue };
            let (checks, are) = if subjects.is_empty() {
                (format!("the check of {last}"), "is")
            } else {
                (format!("the checks of {} and {last}", subjects.join(", ")), "are")
            };
            let text = match outcome {
                Outcome::Proved => format!("{checks} cannot fail, and {are} left out"),
                Outcome::Widened => format!("{checks} {are} made once, before the loop"),
                Outcome::WidenedToLine(line) => {
                    format!("{checks} {are} made once, before the loop on line {line}")
                }
                Outcome::Clipped => format!(
                    "{checks} {are} left out for as many iterations as are known to be in range; \
                     any that follow run as checked scalar code"
                ),
                Outcome::Stays => format!("{checks} {are} made in each iteration"),
            };
            report.of(keyword).remark(RemarkKind::Guard, span, text);
        }
    }
}

/// The array that the check's message names, or else what kind of number it tests.
fn subject(f: &Function, check: &Inst) -> String {
    let Op::Check(failure) = check.op else { unreachable!("only checks are remarked on") };
    let message = f.failures[failure.0 as usize].pieces.concat();
    match message.split('`').nth(1) {
        Some(name) => format!("`{name}`"),
        None if message.contains("step") => "the step".into(),
        None if message.contains("division") => "the divisor".into(),
        None => "an operand".into(),
    }
}
