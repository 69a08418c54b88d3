//! Says what became of each loop's checks.

use std::collections::BTreeMap;

use crate::ir::{Function, Inst, LoopId, Op, Span};
use crate::report::{CheckOutcome as Outcome, Remark, Report};

/// So many subjects are named in one sentence.
const MOST_NAMED: usize = 6;

/// For each loop and each outcome: the first check, and what the checks are about.
#[derive(Debug, Default)]
pub struct Remarks(BTreeMap<(LoopId, Outcome), (Span, Vec<String>)>);

impl Remarks {
    pub fn add(&mut self, f: &Function, id: LoopId, check: &Inst, outcome: Outcome) {
        let (_, subjects) = self.0.entry((id, outcome)).or_insert((check.span, Vec::new()));
        let subject = subject(f, check);
        if subjects.len() <= MOST_NAMED && !subjects.contains(&subject) {
            subjects.push(subject);
        }
    }

    pub fn write(self, report: &mut Report) {
        for (&(id, outcome), &(span, ref subjects)) in &self.0 {
            let mut subjects = subjects.clone();
            if outcome == Outcome::Proved {
                // It would mislead to say so of an array that has other checks too.
                let same_source = self
                    .0
                    .range((LoopId::of_source(id.source.unwrap_or(0)), Outcome::Proved)..)
                    .take_while(|((other, _), _)| other.source == id.source);
                let others = same_source
                    .filter(|((other, own), _)| *own != outcome && other.descends_from(&id));
                subjects
                    .retain(|subject| !others.clone().any(|(_, (_, all))| all.contains(subject)));
            }
            if let Some(excess) = subjects.get_mut(MOST_NAMED) {
                *excess = "others".into();
            }
            if !subjects.is_empty() {
                report.remark(id, span, Remark::Checks { outcome, subjects });
            }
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
