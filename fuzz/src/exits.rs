//! Takes every way out of the fast code: each guard is made to fail, and each array is cut short.

use dslc::interpret::{Argument, ForcedExit, Settings, Stop};
use dslc::ir::Function;

use crate::finding::Finding;
use crate::passes::Trace;
use crate::reference::Case;

/// `case` with each array cut short at each length, where the reference still ends.
pub fn cut_short(kernel: &Function, case: &Case) -> impl Iterator<Item = Case> {
    let cuts = case.arguments.iter().enumerate().flat_map(|(k, argument)| {
        let elements = if let Argument::Array(elements) = argument { &elements[..] } else { &[] };
        (0..elements.len()).map(move |len| (k, &elements[..len]))
    });
    let cases = cuts.map(|(k, shorter)| {
        let mut arguments = case.arguments.clone();
        arguments[k] = Argument::Array(shorter.to_vec());
        Case::new(kernel, arguments)
    });
    cases.filter(|case| case.expected.result != Err(Stop::StepLimit))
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
