//! What a kernel must do on one input, and how closely another run has to agree.

use dslc::interpret::{self, Argument, Outcome, Settings, Stop};
use dslc::ir::{ArrayId, FpFlags, Function, Inst, Number, Op, Scalar, Value};

use crate::finding::{Kind, show_numbers};

/// No reference runs longer.
pub const MOST_STEPS: u64 = 500_000;

#[derive(Clone, Debug)]
pub struct Case {
    pub arguments: Vec<Argument>,
    /// An input and an output that are one array.
    pub shared: Option<(ArrayId, ArrayId)>,
    pub expected: Outcome,
    pub latitude: Latitude,
    /// For each of the function's arrays, one past the last position that was touched.
    pub reach: Vec<usize>,
}

/// How much the language leaves open about a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Latitude {
    /// Only the bits of NaNs.
    Exact,
    ZeroSigns,
    /// A relaxed operation may round differently, so any value or branch may differ.
    Roundings,
    /// A flag's assumption is false, or the sign of a NaN or of a relaxed zero has come to matter.
    Anything,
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
        let (mut latitude, mut reach) = (Latitude::Exact, vec![0; kernel.arrays.len()]);
        let expected =
            interpret::run_watched(
                kernel,
                &arguments,
                settings,
                &mut |inst, value| match inst.op {
                    Op::Load(array) | Op::Store(array) => {
                        let reach = &mut reach[array.0 as usize];
                        *reach = (*reach).max(value(inst.args[0]).bits() as usize + 1);
                    }
                    _ if latitude == Latitude::Anything => {}
                    _ => latitude = latitude.max(latitude_of(inst, value, latitude)),
                },
            );
        Self { arguments, shared: settings.shared, expected, latitude, reach }
    }

    /// Checks a run of some later form of `kernel`.
    pub fn judge(&self, kernel: &Function, got: &Outcome) -> Result<(), (Kind, String)> {
        match &got.result {
            Err(Stop::Fault(fault)) => Err((Kind::Fault, fault.clone())),
            _ if self.latitude >= Latitude::Roundings => Ok(()),
            Err(Stop::StepLimit) => Err((Kind::Endless, "the run does not end".into())),
            _ => compare(kernel, got, &self.expected, self.latitude)
                .map_err(|text| (Kind::Mismatch, text)),
        }
    }
}

/// Compares results, errors, arrays, and which elements were written.
pub fn compare(
    kernel: &Function,
    got: &Outcome,
    wanted: &Outcome,
    latitude: Latitude,
) -> Result<(), String> {
    let agree = |(a, b): (&Number, &Number)| {
        let both = |test: fn(f64) -> bool| test(a.as_float()) && test(b.as_float());
        a == b || both(f64::is_nan) || (latitude > Latitude::Exact && both(|x| x == 0.0))
    };
    let same_end = match (&got.result, &wanted.result) {
        (Ok(a), Ok(b)) => a.iter().zip(b).all(agree),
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
        if let Some(at) = a.iter().zip(b).position(|pair| !agree(pair)) {
            return Err(format!("{}[{at}]: got {}, wanted {}", param.name, a[at], b[at]));
        }
        if let Some(at) = got.written[k].iter().zip(&wanted.written[k]).position(|(a, b)| a > b) {
            return Err(format!("{}[{at}] is written, which the source does not do", param.name));
        }
    }
    Ok(())
}

/// What one executed operation leaves open, given what earlier ones did.
fn latitude_of(inst: &Inst, value: &dyn Fn(Value) -> Number, so_far: Latitude) -> Latitude {
    let arg = |k: usize| value(inst.args[k]);
    let has_open_sign = |x: Number| {
        x.ty().is_float()
            && (x.as_float().is_nan() || (so_far > Latitude::Exact && x.as_float() == 0.0))
    };
    let shows_open_sign = match inst.op {
        Op::Bitcast | Op::ToHalf => has_open_sign(arg(0)),
        Op::CopySign => has_open_sign(arg(1)),
        Op::Div => has_open_sign(arg(1)) && arg(1).as_float() == 0.0,
        _ => false,
    };
    let may = |flags: FpFlags| inst.flags.intersects(flags);
    if shows_open_sign || inst.flags.is_empty() {
        return if shows_open_sign { Latitude::Anything } else { Latitude::Exact };
    }
    let floats =
        || inst.args.iter().chain(&inst.results).map(|&v| value(v)).filter(|x| x.ty().is_float());
    let is_exact = match inst.op {
        Op::Add | Op::Sub | Op::Mul | Op::MulAdd if may(FpFlags::DEFAULT_MODE) => {
            floats().all(is_tame)
        }
        Op::Div if may(FpFlags::ARCP | FpFlags::AFN) => {
            floats().all(is_tame) && ((arg(1).as_float().abs() * 16.0) as u64).is_power_of_two()
        }
        Op::Sqrt => !may(FpFlags::AFN),
        _ => true,
    };
    let gives_zero =
        inst.results.iter().map(|&v| value(v)).any(|x| x.ty().is_float() && x.as_float() == 0.0);
    let regroups = matches!(inst.op, Op::Add | Op::Sub | Op::Mul | Op::Min | Op::Max);
    let breaks_promise =
        |x: f64| (may(FpFlags::NNAN) && x.is_nan()) || (may(FpFlags::NINF) && x.is_infinite());
    if floats().map(Number::as_float).any(breaks_promise) {
        Latitude::Anything
    } else if !is_exact {
        Latitude::Roundings
    } else if gives_zero && (may(FpFlags::NSZ) || (regroups && may(FpFlags::REASSOC))) {
        Latitude::ZeroSigns
    } else {
        Latitude::Exact
    }
}

/// So few digits that sums and products of such numbers are exact in any order.
fn is_tame(x: Number) -> bool {
    let largest = if x.ty() == Scalar::F32 { 8192.0 } else { 1e9 };
    x.as_float().abs() <= largest && (x.as_float() * 16.0).fract() == 0.0
}
