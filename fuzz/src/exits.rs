//! Takes every way out of the fast code: each guard is made to fail, by force and by inputs, and each
//! array is cut short.

use std::collections::{BTreeMap, BTreeSet};

use dslc::interpret::{Argument, ForcedExit, Settings, Stop};
use dslc::ir::{Function, Inst, Op, Value};
use fastrand::Rng;

use crate::coverage::Visits;
use crate::finding::Finding;
use crate::inputs::{Flaw, spoil};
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

/// A forced exit leaves a guard's condition true, and so hides resume states that assume it. This
/// looks for inputs on which the condition is false, by spoiling only what it is computed from.
pub fn provoke_guards(
    trace: &Trace<'_>,
    cases: &[Case],
    attempts: usize,
    visits: &mut Visits,
    rng: &mut Rng,
) -> Result<(), Finding> {
    let f = trace.last();
    for (number, guard) in f.walk(&f.body).filter(|inst| inst.op == Op::Guard).enumerate() {
        let reaching = visits.inputs_that_reach(number).iter().filter_map(|&k| cases.get(k));
        let apart = reaching.filter(|case| case.shared.is_none());
        let Some(case) = apart.min_by_key(|case| case.expected.steps) else { continue };
        let causes = causes(f, guard.args[0]);
        for _ in 0..attempts {
            let Some(&(param, flaw)) = rng.choice(&causes).filter(|_| !visits.has_failed(number))
            else {
                break;
            };
            let mut arguments = case.arguments.clone();
            let spoiled = spoil(rng, &mut arguments[param], flaw)
                .map(|()| Case::within(1000 + 4 * case.expected.steps, trace.kernel, arguments))
                .filter(|spoiled| spoiled.expected.result != Err(Stop::StepLimit));
            if let Some(spoiled) = spoiled {
                visits.add_failures(&trace.check(&spoiled, &trace.settings(&spoiled, rng))?);
            }
        }
    }
    Ok(())
}

/// The backward slice of `condition`, as positions of parameters and what matters of each.
fn causes(f: &Function, condition: Value) -> BTreeSet<(usize, Flaw)> {
    let mut sources: BTreeMap<Value, [Value; 2]> = BTreeMap::new();
    for l in f.walk(&f.body).filter_map(Inst::as_loop) {
        sources.insert(l.counter, [l.start, l.end]);
        sources.extend((0..l.carried.len()).map(|k| (l.carried[k], [l.initial[k], l.next[k]])));
    }
    let params = || f.signature.params.iter().enumerate();
    let param_of = |array| params().find(|(_, param)| param.array == Some(array)).map(|(k, _)| k);
    let (mut slice, mut open, mut causes) = (BTreeSet::new(), vec![condition], BTreeSet::new());
    while let Some(value) = open.pop() {
        if !slice.insert(value) {
            continue;
        }
        open.extend(sources.get(&value).into_iter().flatten());
        let Some(inst) = f.def(value) else { continue };
        open.extend(inst.uses());
        causes.extend(match inst.op {
            Op::Len(array) => param_of(array).map(|k| (k, Flaw::Length)),
            _ => inst.op.reads().and_then(param_of).map(|k| (k, Flaw::Value)),
        });
    }
    let scalars = params().filter(|(_, param)| param.array.is_none()).zip(&f.body.params);
    causes.extend(
        scalars.filter(|(_, value)| slice.contains(value)).map(|((k, _), _)| (k, Flaw::Value)),
    );
    causes
}
