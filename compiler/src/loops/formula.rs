//! Computes, before a loop, conditions and numbers over its invariants.

use rustc_hash::FxHashMap;

use super::Parts;
use crate::analysis::exact::{Bound, Exact};

use crate::ir::{Block, Interval, Op, Rewriter, Scalar, Value};

/// Emits code just before the loop whose body is `body`.
pub struct Formulas<'r, 'a> {
    pub rw: &'r mut Rewriter<'a>,
    body: &'a Block,
    /// The invariants of the body that are computed here too.
    moved: FxHashMap<Value, Value>,
}

/// An `i64` that is what it should be if `is_exact`, a `bool`, holds.
#[derive(Clone, Copy)]
struct Checked {
    value: Value,
    is_exact: Value,
}

impl<'r, 'a> Formulas<'r, 'a> {
    pub fn new(rw: &'r mut Rewriter<'a>, body: &'a Block) -> Self {
        Self { rw, body, moved: FxHashMap::default() }
    }

    /// The value of `old`, an invariant of the loop.
    pub fn invariant(&mut self, old: Value) -> Value {
        let source = self.rw.source;
        let Some(inst) = source.def(old).filter(|_| source.is_inside(old, self.body)) else {
            return self.rw.get(old);
        };
        if let Some(&moved) = self.moved.get(&old) {
            return moved;
        }
        let args: Vec<Value> = inst.args.iter().map(|&arg| self.invariant(arg)).collect();
        let (b, ty) = (&mut self.rw.b, source.ty(old));
        let moved = match inst.op {
            // Where the loop would have read it, it is in range. Elsewhere any value will do, if it
            // lies in the interval of the load's result, as zero does.
            Op::Load(array) => {
                let len = b.op(Op::Len(array), &[]);
                let exists = b.op(Op::InRange, &[args[0], len]);
                b.open(&[]);
                let element = b.typed(Op::Load(array), &args, ty);
                let present = b.close(vec![element]);
                b.open(&[]);
                let zero = b.int(ty, 0);
                let absent = b.close(vec![zero]);
                b.control(Op::If { rare: false }, &[exists], vec![present, absent])[0]
            }
            _ => b.typed(inst.op.clone(), &args, ty),
        };
        self.moved.insert(old, moved);
        moved
    }

    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.rw.b.op(Op::And, &[a, b])
    }

    pub fn or(&mut self, a: Value, b: Value) -> Value {
        self.rw.b.op(Op::Or, &[a, b])
    }

    /// A `bool` that is true only if one of `parts` is false.
    pub fn rules_out(&mut self, parts: &Parts) -> Value {
        let mut any = self.rw.b.bool(false);
        for part in &parts.inequalities {
            let fails = self.ensures(&part.opposite());
            any = self.or(any, fails);
        }
        for part in &parts.literals {
            let condition = self.invariant(part.condition);
            let fails = if part.truth { self.rw.b.op(Op::Not, &[condition]) } else { condition };
            any = self.or(any, fails);
        }
        any
    }

    /// A `bool` that is true only if `inequality` holds, and is false otherwise only if one of
    /// its terms is beyond any array's length.
    fn ensures(&mut self, inequality: &Exact) -> Value {
        let source = self.rw.source;
        if inequality.is_lost() {
            return self.rw.b.bool(false);
        }
        let terms: Vec<Exact> = inequality.terms().collect();
        let is_negative = |term: &Exact| term.shape()[0].coefficient < 0;
        // Negative terms go to the smaller side. If a side may then overflow, one term changes sides.
        for odd_one in [None].into_iter().chain((0..terms.len()).map(Some)) {
            let (mut small, mut large) = (Exact::default(), Exact::default());
            for (position, term) in terms.iter().enumerate() {
                if is_negative(term) != (odd_one == Some(position)) {
                    small = &small - term;
                } else {
                    large = &large + term;
                }
            }
            let constant = inequality.constant_term();
            let (op, constant) =
                if constant < 0 { (Op::Lt, constant + 1) } else { (Op::Le, constant) };
            let mut sides = [[small.plus(-constant), large.clone()], [small, large.plus(constant)]];
            sides.sort_by_key(|sides| !sides.iter().any(|side| side.as_constant() == Some(0)));
            if constant > 0 {
                sides.reverse();
            }
            let fit = |sides: &[Exact; 2]| sides.iter().all(|x| x.fits(source));
            if let Some(sides) = sides.into_iter().find(fit) {
                let sides = sides.map(|side| self.wrapping(&side));
                return self.rw.b.op(op, &sides);
            }
        }
        let Checked { value, is_exact } = self.checked(inequality);
        let zero = self.rw.b.index(0);
        let holds = self.rw.b.op(Op::Le, &[zero, value]);
        self.and(is_exact, holds)
    }

    /// `polynomial` modulo 2^64.
    pub fn wrapping(&mut self, polynomial: &Exact) -> Value {
        let whole = polynomial.wrapped();
        let atoms: FxHashMap<_, _> = whole.atoms().map(|x| (x, self.invariant(x))).collect();
        whole.emit(&mut self.rw.b, |atom| atoms[&atom])
    }

    /// No sum overflows whose terms all stay within an equal share of the range of `i64`.
    fn checked(&mut self, polynomial: &Exact) -> Checked {
        let source = self.rw.source;
        let value = self.wrapping(polynomial);
        if polynomial.fits(source) {
            return Checked { value, is_exact: self.rw.b.bool(true) };
        }
        let share = (1 << 63) / (polynomial.terms().count() + 1).next_power_of_two() as i128;
        let is_small = |range: Interval| range.within(-share, share - 1);
        let is_usable =
            is_small(Interval::point(polynomial.constant_term())) && !polynomial.is_lost();
        let mut is_exact = self.rw.b.bool(is_usable);
        for term in polynomial.shape() {
            let (product, range) = self.product(term.atoms());
            is_exact = self.and(is_exact, product.is_exact);
            let most = (share - 1) / i128::from(term.coefficient).abs();
            if !range.within(-most, most) {
                let least = if range.low >= 0 { 0 } else { -most };
                let shifted = self.rw.b.op_int(Op::Add, product.value, -least);
                let is_within = self.rw.b.op_int(Op::InRange, shifted, most - least + 1);
                is_exact = self.and(is_exact, is_within);
            }
        }
        Checked { value, is_exact }
    }

    /// The product of `atoms`, and bounds on it.
    fn product(&mut self, atoms: impl Iterator<Item = Value>) -> (Checked, Interval) {
        let (mut value, mut is_exact) = (self.rw.b.index(1), self.rw.b.bool(true));
        let mut range = Interval::point(1);
        for atom in atoms {
            let (factor, own) = (self.invariant(atom), self.rw.source.range(atom));
            let b = &mut self.rw.b;
            let factor = b.convert(factor, Scalar::I64);
            if !own.fits(Scalar::I64) {
                let zero = b.index(0);
                let fits = b.op(Op::Le, &[zero, factor]);
                is_exact = b.op(Op::And, &[is_exact, fits]);
            }
            range = range.times(Interval::new(own.low, own.high.min(i64::MAX.into())));
            let low = b.op(Op::Mul, &[value, factor]);
            if !range.fits(Scalar::I64) {
                let high = b.op(Op::MulHigh, &[value, factor]);
                let sign = b.op_int(Op::Shr, low, 63);
                let fits = b.op(Op::Eq, &[high, sign]);
                is_exact = b.op(Op::And, &[is_exact, fits]);
            }
            value = low;
        }
        (Checked { value, is_exact }, range)
    }

    /// The least counter at which the lower bound `bound` holds, as far as `i64` goes; or
    /// `otherwise` if that is too hard to compute.
    pub fn threshold(&mut self, bound: &Bound, otherwise: Value) -> Value {
        let source = self.rw.source;
        if let Some((dividend, divisor)) = bound.as_quotient(source) {
            if let Some((op, operands)) = dividend.as_saturating(source)
                && divisor == 1
                && !dividend.fits(source)
            {
                let operands = operands.map(|operand| self.wrapping(&operand));
                return self.rw.b.op(op, &operands);
            }
            let Checked { value, is_exact } = self.checked(&dividend);
            let first = match divisor.count_ones() {
                1 => self.rw.b.op_int(Op::Shr, value, divisor.ilog2().into()),
                _ => self.rw.b.op_int(Op::Div, value, divisor),
            };
            return self.rw.b.op(Op::Select, &[is_exact, first, otherwise]);
        }
        // `scale * counter >= -rest`, so the counter is at least `-rest / scale`, rounded up.
        let (needed, scale) = (self.checked(&-&bound.rest), self.checked(&bound.scale));
        let is_exact = self.and(needed.is_exact, scale.is_exact);
        let b = &mut self.rw.b;
        let (zero, divisor) = (b.index(0), b.op_int(Op::Max, scale.value, 1));
        let quotient = b.op(Op::Div, &[needed.value, divisor]);
        let covered = b.op(Op::Mul, &[quotient, divisor]);
        let falls_short = b.op(Op::Lt, &[covered, needed.value]);
        let extra = b.convert(falls_short, Scalar::I64);
        let first = b.op(Op::Add, &[quotient, extra]);
        // With a scale of zero, the bound holds in every iteration or in none.
        let (never, is_false) = (b.index(i64::MAX), b.op(Op::Lt, &[zero, needed.value]));
        let level = b.op(Op::Select, &[is_false, never, otherwise]);
        let rises = b.op(Op::Lt, &[zero, scale.value]);
        let first = b.op(Op::Select, &[rises, first, level]);
        b.op(Op::Select, &[is_exact, first, otherwise])
    }
}
