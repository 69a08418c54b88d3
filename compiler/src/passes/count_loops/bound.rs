//! The test that gives a `while` loop a number of iterations.

use super::Induction;
use super::cases::{Cases, Step};
use crate::ir::*;
use crate::passes::support::with_constant;

/// Starts and constants are held to this, and limits are cut at four times as much. The loop then
/// ends at the cut only after more iterations than any machine runs.
const FAR: i128 = 1 << 60;
const WIDEST_STEP: i128 = 1 << 8;

/// The loop goes on while `sign * (variable + offset) < sign * limit`, where `sign` is that of `step`.
#[derive(Clone, Copy, Debug)]
pub struct Bound {
    /// The comparison, and its truth while the loop goes on.
    pub test: Value,
    pub truth: bool,
    /// Among the carried values.
    pub variable: usize,
    step: i128,
    offset: i128,
    limit: Value,
}

impl Bound {
    pub fn find<'a>(
        f: &'a Function,
        it: &Loop<'a>,
        inductions: &[Induction],
        cases: &mut Cases<'a>,
    ) -> Option<Self> {
        if f.int_constant(it.end) != Some(i64::MAX.into()) || f.int_constant(it.start) != Some(0) {
            return None;
        }
        let compares =
            f.insts(it.body).filter(|inst| matches!(inst.op, Op::Lt | Op::Le | Op::Eq | Op::Ne));
        let mut readings = compares.take(8).flat_map(|compare| {
            let sides = inductions.iter().flat_map(|induction| [(induction, 0), (induction, 1)]);
            sides.filter_map(|(induction, side)| Self::read(f, it, compare, induction, side))
        });
        readings.find(|bound| cases.only_stops_if(bound.test, !bound.truth))
    }

    /// `compare` as a bound on `induction`, which would be its operand `side`.
    fn read(
        f: &Function,
        it: &Loop<'_>,
        compare: &Inst,
        induction: &Induction,
        side: usize,
    ) -> Option<Self> {
        let (variable, limit) = (induction.position, compare.args[1 - side]);
        let (moving, added) = match compare.args[side] {
            operand if operand == it.carried[variable] => (operand, 0),
            operand => with_constant(f, operand, &Op::Add)?,
        };
        let step = match induction.step {
            Step::Plus(amount) => f.int_constant(amount)?,
            Step::Minus(amount) => -f.int_constant(amount)?,
            Step::Zero => return None,
        };
        if moving != it.carried[variable] || f.is_inside(limit, it.body) || step.abs() > WIDEST_STEP
        {
            return None;
        }
        let (ty, first, last) = (f.elem(moving), f.range(it.initial[variable]), f.range(limit));
        let (truth, is_strict) = match compare.op {
            // A variable that cannot skip or start past its limit meets it from one side.
            Op::Eq | Op::Ne => {
                let is_before =
                    if step > 0 { first.high <= last.low } else { first.low >= last.high };
                (step.abs() == 1 && added == 0 && is_before)
                    .then_some((compare.op == Op::Ne, true))?
            }
            _ => {
                let truth = (side == 0) == (step > 0);
                (truth, (compare.op == Op::Lt) == truth)
            }
        };
        let offset = added - if is_strict { 0 } else { step.signum() };
        let bound = Self { test: compare.result(), truth, variable, step, offset, limit };

        // The variable's last value is less than a step past the limit.
        let past = Interval::point(step - step.signum() - offset);
        let values = first.union(last.plus(past));
        let never_wraps = values.fits(ty) && values.plus(Interval::point(added)).fits(ty);
        let has_count = if ty == Scalar::I64 {
            bound.is_plain() || (first.within(-FAR, FAR) && added.abs() <= WIDEST_STEP)
        } else {
            never_wraps && values.within(-FAR, FAR)
        };
        has_count.then_some(bound)
    }

    /// Whether the variable can be the loop's counter as it is.
    fn is_plain(&self) -> bool {
        (self.step, self.offset) == (1, 0)
    }

    /// The start and the end of the counted loop, for a variable that starts at `first`.
    pub fn emit(&self, rw: &mut Rewriter<'_>, first: Value) -> [Value; 2] {
        let limit = rw.get(self.limit);
        let b = &mut rw.b;
        let [first, limit] = [first, limit].map(|value| b.convert(value, Scalar::I64));
        if self.is_plain() {
            return [first, limit];
        }
        let limit = b.op_int(Op::Min, limit, 4 * FAR);
        let limit = b.op_int(Op::Max, limit, -4 * FAR);
        if self.step == 1 {
            return [first, b.op_int(Op::Sub, limit, self.offset)];
        }
        let distance = b.op(Op::Sub, &if self.step > 0 { [limit, first] } else { [first, limit] });
        let rounded_up =
            b.op_int(Op::Add, distance, self.step.abs() - 1 - self.step.signum() * self.offset);
        [b.index(0), b.op_int(Op::Div, rounded_up, self.step.abs())]
    }
}
