//! Sees an `i64` as a sum of multiples, so that its parts can be computed where they change.

use regalloc2::VReg;

use super::Selector;
use crate::ir::{Interval, Op, Scalar, Value};

/// How many instructions deep a value is taken apart.
const DEEPEST: u32 = 7;

/// It wraps as the value does.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Sum {
    /// In the order of the values, and with no factor zero.
    pub terms: Vec<(Value, i64)>,
    /// The factor of vscale.
    pub scaled: i64,
    pub constant: i64,
}

impl Sum {
    pub fn times(mut self, factor: i64) -> Self {
        self.terms.iter_mut().for_each(|(_, own)| *own = own.wrapping_mul(factor));
        self.terms.retain(|&(_, own)| own != 0);
        let (scaled, constant) =
            (self.scaled.wrapping_mul(factor), self.constant.wrapping_mul(factor));
        Self { scaled, constant, ..self }
    }

    pub fn plus(mut self, other: &Self) -> Self {
        for &(value, factor) in &other.terms {
            match self.terms.binary_search_by_key(&value, |&(value, _)| value) {
                Ok(at) => self.terms[at].1 = self.terms[at].1.wrapping_add(factor),
                Err(at) => self.terms.insert(at, (value, factor)),
            }
        }
        self.scaled = self.scaled.wrapping_add(other.scaled);
        self.constant = self.constant.wrapping_add(other.constant);
        self.times(1)
    }

    pub fn minus(self, other: &Self) -> Self {
        self.plus(&other.clone().times(-1))
    }
}

impl Selector<'_> {
    pub(super) fn sum(&self, value: Value) -> Sum {
        self.sum_within(value, DEEPEST)
    }

    fn sum_within(&self, value: Value, depth: u32) -> Sum {
        let constant = |value| self.f.int_constant(value).map(|constant| constant as i64);
        if let Some(constant) = constant(value) {
            return Sum { constant, ..Sum::default() };
        }
        let whole = Sum { terms: vec![(value, 1)], ..Sum::default() };
        let Some(inst) = self.f.def(value) else { return whole };
        let part = |k: usize| self.sum_within(inst.args[k], depth - 1);
        match (&inst.op, inst.args.get(1).and_then(|&second| constant(second))) {
            (Op::LaneCount(lanes), _) => Sum { scaled: lanes.min.into(), ..Sum::default() },
            _ if depth == 0 => whole,
            (Op::Add, _) => part(0).plus(&part(1)),
            (Op::Sub, _) => part(0).minus(&part(1)),
            (Op::Neg, _) => part(0).times(-1),
            (Op::Mul, Some(factor)) => part(0).times(factor),
            (Op::Shl, Some(amount)) => part(0).times(1 << (amount & 63)),
            _ => whole,
        }
    }

    /// The bounds of `sum` if it did not wrap.
    pub(super) fn bounds(&self, sum: &Sum) -> Interval {
        let point = |value: i64| Interval::point(value.into());
        let fixed = Interval::new(1, 16).times(point(sum.scaled)).plus(point(sum.constant));
        let terms =
            sum.terms.iter().map(|&(value, factor)| self.f.range(value).times(point(factor)));
        terms.fold(fixed, Interval::plus)
    }

    /// `start + sum`. The parts are added from the outermost loop inwards, so that each partial sum
    /// is computed as seldom as it can be.
    pub(super) fn accumulate(&mut self, mut total: Option<VReg>, sum: &Sum) -> VReg {
        let mut terms: Vec<(VReg, i64)> =
            sum.terms.iter().map(|&(value, factor)| (self.get(value), factor)).collect();
        if sum.scaled != 0 {
            terms.push((self.vscale_times(sum.scaled), 1));
        }
        let is_small = sum.constant.unsigned_abs() < 4096 && (total.is_some() || !terms.is_empty());
        if !is_small {
            terms.push((self.index(sum.constant), 1));
        }
        terms.sort_by_key(|&(register, factor)| (self.w.depth_of(register), factor != 1));
        let mut constant = if is_small { sum.constant } else { 0 };
        for (register, factor) in terms {
            if let Some(outer) =
                total.filter(|&outer| self.w.depth_of(outer) < self.w.depth_of(register))
            {
                total = Some(self.add_small(outer, std::mem::take(&mut constant)));
            }
            total = Some(self.add_multiple(total, register, factor));
        }
        self.add_small(total.expect("there is a term"), constant)
    }

    fn add_small(&mut self, total: VReg, constant: i64) -> VReg {
        match constant {
            0 => total,
            1.. => self.w.pure(&format!("add xD, xA, #{constant}"), &[total]),
            _ => self.w.pure(&format!("sub xD, xA, #{}", -constant), &[total]),
        }
    }

    fn add_multiple(&mut self, total: Option<VReg>, term: VReg, factor: i64) -> VReg {
        let (size, sign) = (factor.unsigned_abs(), if factor < 0 { "sub" } else { "add" });
        let shift = if size == 1 { String::new() } else { format!(", lsl #{}", size.ilog2()) };
        let start = if total.is_some() { "xC" } else { "xzr" };
        let mut operands = vec![term, term];
        let template = match total {
            None if factor == 1 => return term,
            _ if size.is_power_of_two() => format!("{sign} xD, {start}, xA{shift}"),
            None if factor > 0 && (size - 1).is_power_of_two() => format!("add xD, xA, xA{shift}"),
            _ => {
                operands[1] = self.index(factor);
                format!("madd xD, xA, xB, {start}")
            }
        };
        operands.extend(total);
        self.w.pure(&template, &operands)
    }

    pub(super) fn vscale_times(&mut self, factor: i64) -> VReg {
        let template = match (factor, factor % 16, factor % 2) {
            (-512..512, 0, _) => format!("rdvl xD, #{}", factor / 16),
            (2..=32, _, 0) => format!("cntd xD, all, mul #{}", factor / 2),
            (1, ..) => "cntd xN; lsr xD, xN, #1".into(),
            _ => {
                let vscale = self.vscale_times(1);
                return self.add_multiple(None, vscale, factor);
            }
        };
        self.w.pure(&template, &[])
    }

    /// `FirstLanes(limit - counter)` as `whilelt`, where that subtraction cannot wrap.
    pub(super) fn first_lanes(&mut self, count: Value, step: &str) -> Option<VReg> {
        let mut limit = self.sum(count);
        let is_counter = |&(value, factor): &(Value, i64)| {
            factor == -1 && self.depth_of(value) == self.w.depth()
        };
        let (counter, _) = limit.terms.remove(limit.terms.iter().rposition(is_counter)?);
        let bounds = self.bounds(&limit);
        (bounds.fits(Scalar::I64) && bounds.minus(self.f.range(counter)).fits(Scalar::I64)).then(
            || {
                let operands = [self.get(counter), self.accumulate(None, &limit)];
                self.w.pure(step, &operands)
            },
        )
    }
}
