//! Takes every way out of the fast code: each guard is made to fail, and each array is cut short.

use dslc::interpret::{Argument, ForcedExit, Settings};
use dslc::ir::Function;

use crate::finding::Finding;
use crate::passes::Trace;
use crate::reference::Case;

/// Every length below this is tried; above it, they grow by an eighth.
const EVERY_LENGTH: usize = 72;

/// `case` with each array cut short at each length.
pub fn cut_short(kernel: &Function, case: &Case) -> Vec<Case> {
    let mut cases = Vec::new();
    for (k, argument) in case.arguments.iter().enumerate() {
        let Argument::Array(elements) = argument else { continue };
        let longer = |&len: &usize| Some(if len < EVERY_LENGTH { len + 1 } else { len + len / 8 });
        let lengths =
            std::iter::successors(Some(0), longer).take_while(|len| len + 1 < elements.len());
        for len in lengths.chain(elements.len().checked_sub(1)) {
            let mut arguments = case.arguments.clone();
            arguments[k] = Argument::Array(elements[..len].to_vec());
            cases.push(Case::new(kernel, arguments));
        }
    }
    cases
}

/// Fails each guard, and then all of them, at the first two visits, one in the middle and the last.
pub fn fail_guards(trace: &Trace<'_>, case: &Case, settings: &Settings) -> Result<(), Finding> {
    let visits = trace.check(case, settings)?.guard_visits;
    let all = (None, visits.iter().copied().max().unwrap_or(0));
    for (guard, last) in (0..).map(Some).zip(visits).chain([all]) {
        for visit in (1..=last).filter(|&visit| visit <= 2 || visit == last / 2 || visit == last) {
            let forced_exit = Some(ForcedExit { guard, visit });
            let outcome = trace.check(case, &Settings { forced_exit, ..*settings })?;
            assert!(outcome.deoptimizations > 0, "the forced exit was not taken");
        }
    }
    Ok(())
}
