//! What a kernel must do on one input, and how closely another run has to agree.

use dslc::interpret::{self, Argument, Outcome, Settings, Stop};
use dslc::ir::{ArrayId, Function};

use crate::finding::{Kind, show_numbers};
use crate::tolerance::{Adopted, Latitude, Observed, Tolerance, Witness, observe};

/// No reference runs longer.
pub const MOST_STEPS: u64 = 500_000;

#[derive(Clone, Debug)]
pub struct Case {
    pub arguments: Vec<Argument>,
    /// An input and an output that are one array.
    pub shared: Option<(ArrayId, ArrayId)>,
    pub expected: Outcome,
    pub tolerance: Tolerance,
    witnesses: Vec<Witness>,
    /// For each of the function's arrays, one past the last position that was touched.
    pub reach: Vec<usize>,
}

impl Case {
    /// Runs `kernel`, the output of `expose_checks`.
    pub fn new(kernel: &Function, arguments: Vec<Argument>) -> Self {
        Self::within(MOST_STEPS, kernel, arguments)
    }

    pub fn within(step_limit: u64, kernel: &Function, arguments: Vec<Argument>) -> Self {
        Self::under(&Settings { step_limit, ..Settings::default() }, kernel, arguments)
    }

    /// The call with `pair` as one array, unless that takes too long.
    pub fn in_place(
        step_limit: u64,
        kernel: &Function,
        arguments: &[Argument],
        pair: (ArrayId, ArrayId),
    ) -> Option<Self> {
        let settings = Settings { step_limit, shared: Some(pair), ..Settings::default() };
        let case = Self::under(&settings, kernel, interpret::in_place(kernel, arguments, pair));
        (case.expected.result != Err(Stop::StepLimit)).then_some(case)
    }

    fn under(settings: &Settings, kernel: &Function, arguments: Vec<Argument>) -> Self {
        let Observed { outcome, tolerance, witnesses, reach } =
            observe(kernel, &arguments, settings, &Adopted::default());
        Self { arguments, shared: settings.shared, expected: outcome, tolerance, witnesses, reach }
    }

    /// The most that the language leaves open about any value of the run.
    pub fn latitude(&self) -> Latitude {
        self.tolerance.widest
    }

    /// Checks a run of some later form of `kernel`.
    pub fn judge(&self, kernel: &Function, got: &Outcome) -> Result<(), (Kind, String)> {
        match &got.result {
            Err(Stop::Fault(fault)) => Err((Kind::Fault, fault.clone())),
            Err(Stop::StepLimit) if !self.tolerance.end_is_open => {
                Err((Kind::Endless, "the run does not end".into()))
            }
            _ => compare(kernel, got, &self.expected, &self.tolerance)
                .and_then(|()| self.has_one_value_for_all_uses(kernel, got))
                .map_err(|text| (Kind::Mismatch, text)),
        }
    }

    /// Where `got` shows in an array what became of an open value, runs the reference again with
    /// that value. Whatever follows from it is then no longer open.
    fn has_one_value_for_all_uses(&self, kernel: &Function, got: &Outcome) -> Result<(), String> {
        if self.witnesses.is_empty() || got.result.is_err() {
            return Ok(());
        }
        let shown = self.witnesses.iter().map(|witness| match &got.arguments[witness.param] {
            Argument::Array(elements) => (witness.source, elements[witness.position]),
            Argument::Scalar(_) => unreachable!("a witness is an element"),
        });
        let step_limit = 1000 + 4 * self.expected.steps;
        let settings = Settings { step_limit, shared: self.shared, ..Settings::default() };
        let again = observe(kernel, &self.arguments, &settings, &shown.collect());
        if again.outcome.result == Err(Stop::StepLimit) {
            return Ok(());
        }
        compare(kernel, got, &again.outcome, &again.tolerance)
            .map_err(|text| format!("{text}, given the relaxed values that were stored"))
    }
}

/// Compares results, errors, arrays, and which elements were written.
pub fn compare(
    kernel: &Function,
    got: &Outcome,
    wanted: &Outcome,
    tolerance: &Tolerance,
) -> Result<(), String> {
    let same_end = match (&got.result, &wanted.result) {
        (Ok(a), Ok(b)) => (0..a.len()).all(|k| tolerance.of_result(k).admits(a[k], b[k])),
        _ if tolerance.end_is_open => return Ok(()),
        (a, b) => a == b,
    };
    if !same_end {
        let show = |outcome: &Outcome| match &outcome.result {
            Ok(results) => show_numbers(results),
            Err(stop) => format!("{stop:?}"),
        };
        return Err(format!("got {}, wanted {}", show(got), show(wanted)));
    }
    for (k, param) in kernel.signature.params.iter().enumerate() {
        let (Argument::Array(a), Argument::Array(b)) = (&got.arguments[k], &wanted.arguments[k])
        else {
            continue;
        };
        if let Some(at) = (0..a.len()).find(|&at| !tolerance.of_element(k, at).admits(a[at], b[at]))
        {
            return Err(format!("{}[{at}]: got {}, wanted {}", param.name, a[at], b[at]));
        }
        let stray = got.written[k].iter().zip(&wanted.written[k]).position(|(a, b)| a > b);
        if let Some(at) = stray.filter(|_| !tolerance.has_open_stores(k) && !kernel.is_exclusive) {
            return Err(format!("{}[{at}] is written, which the source does not do", param.name));
        }
    }
    Ok(())
}
