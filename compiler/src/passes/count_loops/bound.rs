//! Finds the exit test from which a `while` loop's trip count follows.

use super::Induction;
use super::cases::{Cases, Step};
use crate::ir::*;
use crate::passes::support::conditions::are_opposite;
use crate::passes::support::with_constant;

const WIDEST_STEP: i128 = 1 << 8;

/// The loop goes on while `sign * (variable + offset) < sign * limit`, where `sign` is that of `step`.
#[derive(Clone, Copy, Debug)]
pub struct Bound {
    /// The comparison, and its truth while the loop goes on.
    test: Value,
    truth: bool,
    /// Among the carried values.
    pub variable: usize,
    step: i128,
    offset: i128,
    limit: Value,
    /// Unless any limit will do, the furthest for which neither the count nor the variable wraps.
    furthest: Option<i128>,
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
        // The variable's last value is less than a step past the limit.
        let past = Interval::point(step - step.signum() - offset);
        let values = first.union(last.plus(past));
        let never_wraps = values.fits(ty) && values.plus(Interval::point(added)).fits(ty);
        let distance = if step > 0 { last.minus(first) } else { first.minus(last) };
        let rounding = Interval::point(step.abs() - 1 - step.signum() * offset);
        let is_countable =
            (step, offset) == (1, 0) || distance.union(distance.plus(rounding)).fits(Scalar::I64);
        let is_exact = never_wraps && is_countable && ty != Scalar::U64;
        let may_be_tested =
            ty == Scalar::I64 && Interval::NO_WRAP.contains(first) && added.abs() <= WIDEST_STEP;
        let behind = if step > 0 { -first.low } else { first.high };
        let furthest = step.signum() * (ty.highest() - behind.max(0) - 4 * WIDEST_STEP);
        let test = compare.result();
        (is_exact || may_be_tested).then_some(Self {
            test,
            truth,
            variable,
            step,
            offset,
            limit,
            furthest: (!is_exact).then_some(furthest),
        })
    }

    /// The limit and the interval that a run-time test must hold it to, if one must.
    pub fn countable_limits(&self) -> Option<(Value, Interval)> {
        let side = if self.step > 0 { Interval::at_most } else { Interval::at_least };
        Some((self.limit, side(self.furthest?)))
    }

    /// The truth of `inst` in the counted loop, if it is the test or its opposite.
    pub fn settles(&self, f: &Function, inst: &Inst) -> Option<bool> {
        let [result] = inst.results[..] else { return None };
        let is_test = result == self.test;
        (is_test || are_opposite(f, result, self.test)).then_some(self.truth == is_test)
    }

    /// The start and the end of the counted loop, for a variable that starts at `first`.
    pub fn emit(&self, rw: &mut Rewriter<'_>, first: Value) -> [Value; 2] {
        let limit = rw.get(self.limit);
        let b = &mut rw.b;
        let [first, mut limit] = [first, limit].map(|value| b.convert(value, Scalar::I64));
        if let Some(furthest) = self.furthest {
            // Neither clamp changes the trip count: the first repeats the run-time test for the
            // sake of the intervals, and beyond the second the loop is empty anyway.
            let [ahead, behind] =
                if self.step > 0 { [Op::Min, Op::Max] } else { [Op::Max, Op::Min] };
            limit = b.op_int(ahead, limit, furthest);
            limit = b.op_int(behind, limit, self.step.signum() * 2 * Interval::NO_WRAP.low);
        }
        if self.step == 1 {
            return [first, b.op_int(Op::Sub, limit, self.offset)];
        }
        let distance = b.op(Op::Sub, &if self.step > 0 { [limit, first] } else { [first, limit] });
        let rounded_up =
            b.op_int(Op::Add, distance, self.step.abs() - 1 - self.step.signum() * self.offset);
        [b.index(0), b.op_int(Op::Div, rounded_up, self.step.abs())]
    }
}
