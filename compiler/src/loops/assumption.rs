//! Everything that is tested at run time before a loop, so that the loop may rely on it.

use std::collections::BTreeMap;

use super::Formulas;
use crate::analysis::exact::Exact;
use crate::analysis::facts::Literal;
use crate::analysis::polynomial::Polynomial;
use crate::ir::{ArrayId, Builder, Function, Interval, Loop, Op, Rewriter, Scalar, Value};

/// A statement about values of the source function that are known before the loop. A polynomial may
/// be linear in the loop's counter where that is said.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Assumption {
    /// A `bool` is true.
    Holds(Value),
    NotNan(Value),
    /// As an `i64`, it lies in the interval in every iteration. It may mention the counter, with a
    /// slope so small that it cannot wrap around from one end of the range to the other.
    Within(Polynomial, Interval),
    /// As a whole number, whatever its arithmetic would wrap to.
    NonNegative(Polynomial),
    Length(ArrayId, Interval),
    /// The trip counts of some ranges, multiplied. A product may wrap, and so only chooses among
    /// versions that are all right.
    TripCount(Vec<[Value; 2]>, Interval),
    /// Two positions, which may mention the counter, sweep ranges that do not meet.
    NoAlias([Polynomial; 2]),
    /// A later statement's access is `behind` elements behind an earlier one's, which must be none
    /// or else a whole step's worth, or the whole range's.
    Distance {
        behind: Polynomial,
        per_iteration: i64,
    },
    /// Checks in the loop pass. These may mention its invariants too.
    NoHazard(Vec<Hazard>),
    Any(Vec<Assumption>),
}

/// A check can fail only where all the parts of one of its hazards hold.
///
/// Any part may be dropped without letting a failure through, but then a program that is correct
/// might deoptimize. So a hazard crosses a loop only if it stays about as sharp as it was.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hazard {
    /// What is wrong.
    pub violation: Parts,
    /// When the check is reached at all.
    pub context: Parts,
}

/// A conjunction.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Parts {
    pub inequalities: Vec<Exact>,
    pub literals: Vec<Literal>,
}

/// The iterations of a source loop that assumptions are about, in values of the new function.
#[derive(Clone, Copy, Debug)]
pub struct Iterations<'a> {
    pub l: Loop<'a>,
    pub range: [Value; 2],
    /// How many run at once.
    pub per_step: Value,
}

impl<'a> Iterations<'a> {
    /// All of `l`, one at a time.
    pub fn of(rw: &mut Rewriter<'_>, l: Loop<'a>) -> Self {
        Self { l, range: [rw.get(l.start), rw.get(l.end)], per_step: rw.b.index(1) }
    }

    /// A `bool` that is true only if all of `assumptions` hold.
    pub fn test<'s>(
        self,
        rw: &mut Rewriter<'a>,
        assumptions: impl IntoIterator<Item = &'s Assumption>,
    ) -> Value {
        let tests = assumptions.into_iter().map(|one| self.test_one(rw, one)).collect();
        rw.b.all(tests)
    }

    /// Whether both ends of the range are so small that nothing derived from them wraps.
    pub fn test_no_wrap(self, b: &mut Builder) -> Value {
        let tests = self.range.map(|bound| is_within(b, bound, Interval::NO_WRAP));
        b.all(tests.into())
    }

    fn test_one(self, rw: &mut Rewriter<'a>, assumption: &Assumption) -> Value {
        match *assumption {
            Assumption::Holds(condition) => rw.get(condition),
            Assumption::NotNan(float) => {
                let float = rw.get(float);
                rw.b.op(Op::Eq, &[float, float])
            }
            Assumption::Within(ref line, interval) => {
                let [low, high] = self.sweep(rw, line);

                let tests =
                    vec![is_within(&mut rw.b, low, interval), is_within(&mut rw.b, high, interval)];
                rw.b.all(tests)
            }
            Assumption::NonNegative(ref polynomial) => is_non_negative(rw, polynomial),
            Assumption::Length(array, interval) => {
                let len = rw.b.op(Op::Len(array), &[]);
                is_within(&mut rw.b, len, interval)
            }
            Assumption::TripCount(ref ranges, interval)
                if ranges.len() == 1 && interval == Interval::at_least(1) =>
            {
                let range = rw.get_all(&ranges[0]);
                rw.b.op(Op::Lt, &range)
            }
            Assumption::TripCount(ref ranges, interval) => {
                let mut product = rw.b.index(1);
                for range in ranges {
                    let [start, end] = range.map(|bound| rw.get(bound));
                    let is_exact = rw.b.range(end).minus(rw.b.range(start)).fits(Scalar::I64);
                    let count =
                        rw.b.op(if is_exact { Op::Sub } else { Op::SaturatingSub }, &[end, start]);
                    product = rw.b.op(Op::Mul, &[product, count]);
                }
                is_within(&mut rw.b, product, interval)
            }
            Assumption::NoAlias([ref a, ref b]) => {
                let ([a_low, a_high], [b_low, b_high]) = (self.sweep(rw, a), self.sweep(rw, b));
                let orders = [[a_high, b_low], [b_high, a_low]].map(|pair| rw.b.op(Op::Lt, &pair));
                rw.b.op(Op::Or, &orders)
            }
            Assumption::Distance { ref behind, per_iteration } => {
                let closer = rw.evaluate(&behind.plus(-1));
                let trips = rw.b.op(Op::SaturatingSub, &[self.range[1], self.range[0]]);
                let together = rw.b.op(Op::Min, &[self.per_step, trips]);
                let together = rw.b.op_int(Op::Max, together, 1);
                let reach = rw.b.op_int(Op::Mul, together, per_iteration.into());
                let reach = rw.b.op_int(Op::Sub, reach, 1);
                let collides = rw.b.op(Op::InRange, &[closer, reach]);
                rw.b.op(Op::Not, &[collides])
            }
            Assumption::NoHazard(ref hazards) => {
                none_of(&mut Formulas::new(rw, self.l.body), hazards)
            }
            Assumption::Any(ref alternatives) => {
                alternatives.iter().fold(rw.b.bool(false), |any, one| {
                    let holds = self.test_one(rw, one);
                    rw.b.op(Op::Or, &[any, holds])
                })
            }
        }
    }

    /// The least and greatest values of `line` over the range, if it does not wrap.
    fn sweep(self, rw: &mut Rewriter<'_>, line: &Polynomial) -> [Value; 2] {
        let last = rw.b.op_int(Op::Sub, self.range[1], 1);
        let ends = [self.range[0], last].map(|at| {
            rw.set(self.l.counter, at);
            rw.evaluate(line)
        });
        match line.linear_in(self.l.counter).and_then(|(slope, _)| slope.as_constant()) {
            Some(0..) => ends,
            Some(_) => [ends[1], ends[0]],
            None => [Op::Min, Op::Max].map(|op| rw.b.op(op, &ends)),
        }
    }
}

impl Assumption {
    /// That the integer `value` of `f` lies in `interval`.
    pub fn value_within(f: &Function, value: Value, interval: Interval) -> Self {
        Self::Within(Polynomial::opaque(f, value), interval)
    }

    pub fn trip_count(loops: &[Loop<'_>], interval: Interval) -> Self {
        Self::TripCount(loops.iter().map(|l| [l.start, l.end]).collect(), interval)
    }

    /// The range of `l` as a polynomial: its trip count, unless that is negative.
    pub fn extent(f: &Function, l: Loop<'_>) -> Polynomial {
        &Polynomial::opaque(f, l.end) - &Polynomial::opaque(f, l.start)
    }
}

/// Whether an `i64` lies in `interval`, by as few comparisons as its own bounds allow.
fn is_within(b: &mut Builder, value: Value, interval: Interval) -> Value {
    let (own, Interval { low, high }) = (b.range(value), interval);
    if own.low >= low {
        b.op_int(Op::Le, value, high)
    } else if own.high <= high {
        let low = b.int(Scalar::I64, low);
        b.op(Op::Le, &[low, value])
    } else if low == high {
        b.op_int(Op::Eq, value, low)
    } else {
        let shifted = b.op_int(Op::Sub, value, low);
        let shifted = b.convert(shifted, Scalar::U64);
        b.op_int(Op::Le, shifted, high - low)
    }
}

/// Where intervals do not rule out wrapping, the atoms must be small enough to.
fn is_non_negative(rw: &mut Rewriter<'_>, polynomial: &Polynomial) -> Value {
    let (zero, value) = (rw.b.index(0), rw.evaluate(polynomial));
    let mut tests = vec![rw.b.op(Op::Le, &[zero, value])];
    if !polynomial.range(rw.source).fits(Scalar::I64) {
        // A modest constant leaves the other terms their room.
        let room = 2 * Interval::NO_WRAP.high as i64;
        let constant = polynomial.constant_term().clamp(-room, room);
        let weight = polynomial.plus(-constant).weight().max(1);
        let bits = room.ilog2().saturating_sub(weight.ilog2()) / polynomial.rank().0.max(1) as u32;
        let most = (1 << bits) - 1;
        for atom in polynomial.atoms() {
            // A large `u64` would pass as a small negative number.
            let least = if rw.source.elem(atom).is_unsigned() { 0 } else { -most };
            let factor = rw.evaluate(&Polynomial::atom(atom));
            tests.push(is_within(&mut rw.b, factor, Interval::new(least, most)));
        }
    }
    rw.b.all(tests)
}

/// Hazards with one context share its test.
fn none_of(formulas: &mut Formulas<'_, '_>, hazards: &[Hazard]) -> Value {
    let mut by_context = BTreeMap::<_, Vec<_>>::new();
    for hazard in hazards {
        by_context.entry(&hazard.context).or_default().push(&hazard.violation);
    }
    let safe = by_context.into_iter().map(|(context, violations)| {
        let absent =
            violations.into_iter().map(|violation| formulas.rules_out(violation)).collect();
        let (is_right, is_unreached) = (formulas.rw.b.all(absent), formulas.rules_out(context));
        formulas.or(is_right, is_unreached)
    });
    let safe = safe.collect();
    formulas.rw.b.all(safe)
}
