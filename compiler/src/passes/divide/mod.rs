//! Strength reduction of integer division: a quotient or remainder by a constant or loop-invariant
//! divisor becomes a multiplication by its reciprocal, since no vector unit divides integers quickly.
//!
//! ```text
//! x / 7        =>   mul_high(x, 9363)                   for a byte `x`, in 16 bits
//! x % 6 == 0   =>   rotate(x * inverse_of_3) <= limit
//! ```
//!
//! Only divisions in loops change, and only if the divisor is invariant in the innermost one. A
//! subscript keeps a division by a constant, unless it is a shift, for the vectorizer to read.

mod by_constant;
mod by_invariant;

use rustc_hash::{FxHashMap, FxHashSet};

use super::support::{either_order, exact_operands, hot, narrowest};
use crate::ir::*;
use crate::report::{Remark, Report};
use by_invariant::Reciprocal;

/// Runs after hoisting, so that invariant divisors are outside their loops.
pub fn run(f: &Function, report: &mut Report) -> Option<Function> {
    let mut divisions = hot::instructions(f);
    divisions.retain(|(inst, it)| {
        matches!(inst.op, Op::Div | Op::Rem)
            && f.elem(inst.result()).is_int()
            && !f.is_inside(inst.args[1], it.body)
    });
    if divisions.is_empty() {
        return None;
    }
    let positions = hot::position_parts(f);
    divisions.retain(|(inst, _)| match f.int_constant(inst.args[1]) {
        Some(divisor) => {
            divisor != 0 && (!positions[inst.result().index()] || is_shift(f, inst, divisor))
        }
        None => true,
    });
    for (inst, it) in &divisions {
        report.remark(it.id(), inst.span, Remark::DividesByMultiplying);
    }
    let chosen: FxHashSet<Value> = divisions.iter().map(|(inst, _)| inst.result()).collect();
    let (use_counts, reciprocals) = (f.use_counts(), FxHashMap::default());
    (!chosen.is_empty())
        .then(|| Divider { rw: Rewriter::new(f), chosen, use_counts, reciprocals }.run())
}

fn is_shift(f: &Function, division: &Inst, divisor: i128) -> bool {
    divisor > 0 && divisor.count_ones() == 1 && f.range(division.args[0]).low >= 0
}

struct Divider<'a> {
    rw: Rewriter<'a>,
    chosen: FxHashSet<Value>,
    use_counts: Vec<u32>,
    /// By the result of the division.
    reciprocals: FxHashMap<Value, Reciprocal>,
}

impl<'a> Rewrite<'a> for Divider<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        if let Some(it) = inst.as_loop() {
            self.prepare_reciprocals(&it);
        }
        if let Some(test) = self.divisibility(inst) {
            return self.rw.set(inst.result(), test);
        }
        if !inst.results.first().is_some_and(|result| self.chosen.contains(result)) {
            return self.copy(inst);
        }
        let (f, args) = (self.rw.source, self.rw.get_all(&inst.args));
        let b = &mut self.rw.b;
        let result = match f.int_constant(inst.args[1]) {
            None => self.reciprocals[&inst.result()].apply(b, &inst.op, args[0]),
            Some(divisor) if is_shift(f, inst, divisor) => match inst.op {
                Op::Div => b.op_int(Op::Shr, args[0], divisor.ilog2().into()),
                _ => b.op_int(Op::And, args[0], divisor - 1),
            },
            Some(divisor) => {
                let range = dividend_range(f, inst.args[0], 4);
                by_constant::apply(b, &inst.op, args[0], range, divisor)
            }
        };
        let result = b.convert(result, f.elem(inst.result()));
        self.rw.set(inst.result(), result);
    }
}

impl Divider<'_> {
    /// A comparison with zero of a remainder that nothing else needs, made without it.
    fn divisibility(&mut self, inst: &Inst) -> Option<Value> {
        let f = self.rw.source;
        let (Op::Eq | Op::Ne, &[remainder, zero]) = (&inst.op, inst.args.as_slice()) else {
            return None;
        };
        let is_test = self.chosen.contains(&remainder)
            && self.use_counts[remainder.index()] == 1
            && f.int_constant(zero) == Some(0);
        let [dividend, divisor] = f.operands(remainder, &Op::Rem).filter(|_| is_test)?;
        let (divisor, range) = (f.int_constant(divisor)?, f.range(dividend));
        let dividend = self.rw.get(dividend);
        let test = by_constant::is_multiple(&mut self.rw.b, dividend, range, divisor);
        Some(if inst.op == Op::Ne { self.rw.b.op(Op::Not, &[test]) } else { test })
    }

    /// Works out the reciprocal of each divisor that is known before the loop.
    fn prepare_reciprocals(&mut self, it: &Loop<'_>) {
        let f = self.rw.source;
        for inst in f.walk(it.body).filter(|inst| matches!(inst.op, Op::Div | Op::Rem)) {
            let (result, divisor) = (inst.result(), inst.args[1]);
            let is_known = f.constant(divisor).is_none() && !f.is_inside(divisor, it.body);
            if is_known && self.chosen.contains(&result) && !self.reciprocals.contains_key(&result)
            {
                // The quotient of the least number and -1 needs room too.
                let dividend = f.range(inst.args[0]);
                let quotient = if f.range(divisor).low < 0 {
                    Interval::point(0).minus(dividend)
                } else {
                    dividend
                };
                let ty =
                    working_type(dividend.union(quotient).union(f.range(divisor)), f.elem(result));
                let divisor = self.rw.get(divisor);
                self.rw.stand_at(inst);
                self.reciprocals.insert(result, Reciprocal::new(&mut self.rw.b, divisor, ty));
            }
        }
    }
}

/// The narrowest type that holds `range` and that machines multiply in, but no wider than `own`.
fn working_type(range: Interval, own: Scalar) -> Scalar {
    let ty = narrowest(range).filter(|ty| ty.bits() <= own.bits()).unwrap_or(own);
    Scalar::int(ty.bits().max(16), ty.is_signed())
}

/// The interval of `value`, knowing that a blend `x * a + y * (K - a)` is at most `K * max(x, y)`.
fn dividend_range(f: &Function, value: Value, depth: u32) -> Interval {
    let Some([left, right]) = exact_operands(f, value, &Op::Add).filter(|_| depth > 0) else {
        return f.range(value);
    };
    let sum = dividend_range(f, left, depth - 1).plus(dividend_range(f, right, depth - 1));
    let blend = |(first, second)| {
        either_order(f, first, &Op::Mul).find_map(|[x, weight]| {
            either_order(f, second, &Op::Mul).find_map(|[y, rest]| {
                let [whole, _] =
                    exact_operands(f, rest, &Op::Sub).filter(|&[_, taken]| taken == weight)?;
                let are_positive = [x, y, weight, rest].iter().all(|&it| f.range(it).low >= 0);
                let is_exact =
                    [first, second].iter().all(|&it| exact_operands(f, it, &Op::Mul).is_some());
                (are_positive && is_exact)
                    .then(|| f.range(x).union(f.range(y)).times(f.range(whole)).high)
            })
        })
    };
    let most = [(left, right), (right, left)].into_iter().find_map(blend);
    Interval::new(sum.low, sum.high.min(most.unwrap_or(sum.high)))
}
