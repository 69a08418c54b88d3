//! Speculative narrowing: a subscript that comes from a float is converted to 32 bits, not 64.
//!
//! ```text
//! k = x as i64;  t[min(k, n)]   =>   k = x as i32;  j = min(k, n as i32);  check j is small;  t[j]
//! ```
//!
//! Both conversions saturate, so they compare alike with any small number. Only where more is asked of
//! one does a check find that it is small itself. `merge_checks` folds that into the bounds check.
//! This is for an isolated loop, whose checks only hand over to scalar code.

use rustc_hash::{FxHashMap, FxHashSet};

use super::isolate::the_loop;
use super::legality::Uniformity;
use crate::ir::{
    Block, FailureId, Function, Inst, Interval, Op, Rewrite, Rewriter, Scalar, Type, Value,
};
use crate::passes::Canonical;

/// Two such numbers can be added in 32 bits.
const SMALL: Interval = Interval::new(-(1 << 30), (1 << 30) - 1);

pub fn narrow_subscripts(f: Function) -> Function {
    let l = the_loop(&f);
    let converts = |inst: &Inst| {
        inst.op == Op::Convert
            && f.elem(inst.args[0]).is_float()
            && f.ty(inst.result()) == Type::INDEX
    };
    if !f.walk(l.body).any(converts) {
        return f;
    }
    let (mut in_positions, mut bounds_tests) = (FxHashSet::default(), FxHashSet::default());
    for inst in f.walk(l.body).collect::<Vec<_>>().into_iter().rev() {
        bounds_tests.extend(inst.args.first().filter(|_| inst.op.may_exit()).copied());
        if inst.op.accesses().is_some() {
            in_positions.insert(inst.args[0]);
        } else if inst.op.is_lanewise() && in_positions.contains(&inst.result()) {
            in_positions.extend(inst.args.iter().filter(|&&arg| f.ty(arg) == Type::INDEX));
        }
    }
    let uniformity = Uniformity::of(&f, l);
    let conversions = f.walk(l.body).filter(|inst| converts(inst)).map(Inst::result);
    let roots =
        conversions.filter(|it| in_positions.contains(it) && uniformity.varies(*it)).collect();
    let (narrow, checked) = Default::default();
    Narrower { rw: Rewriter::new(&f), uniformity, roots, bounds_tests, narrow, checked }.run()
}

/// An `i64` of the source as an `i32`.
#[derive(Clone, Copy)]
struct Narrow {
    value: Value,
    /// Whether it may have saturated at its low end, and at its high end.
    saturates: [bool; 2],
}

struct Narrower<'a> {
    rw: Rewriter<'a>,
    uniformity: Uniformity,
    /// The conversions to narrow.
    roots: FxHashSet<Value>,
    /// The conditions of checks.
    bounds_tests: FxHashSet<Value>,
    narrow: FxHashMap<Value, Narrow>,
    /// The source's values that a check in scope has found to be small.
    checked: Vec<Value>,
}

impl<'a> Rewrite<'a> for Narrower<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some(&result) = inst.results.first().filter(|_| inst.op.is_lanewise()) else {
            inst.args.iter().for_each(|&arg| self.make_exact(arg));
            return self.copy(inst);
        };
        if self.roots.contains(&result) {
            let float = self.rw.get(inst.args[0]);
            let value = self.rw.b.typed_with(Op::Convert, &[float], Scalar::I32, inst.flags);
            return self.define(result, Narrow { value, saturates: [true; 2] });
        }
        if self.is_about_order(inst) {
            return self.in_order(inst);
        }
        inst.args.iter().for_each(|&arg| self.make_exact(arg));
        let (f, args) = (self.rw.source, self.rw.get_all(&inst.args));
        if inst.op == Op::Convert && self.narrow.contains_key(&inst.args[0]) {
            let converted = self.rw.b.canonical_convert(args[0], f.elem(result));
            return self.rw.set(result, converted);
        }
        self.copy(inst);
        // A neighbour stays a sum of `i64`, which positions are compared by, but may be clamped too.
        if let (Op::Add, &[x, step]) = (&inst.op, inst.args.as_slice())
            && let (Some(&Narrow { value, .. }), Some(step)) =
                (self.narrow.get(&x), f.int_constant(step))
            && step.abs() <= i16::MAX.into()
            && self.checked.contains(&x)
        {
            let value = self.rw.b.op_int(Op::Add, value, step);
            self.narrow.insert(result, Narrow { value, saturates: [false; 2] });
        }
    }

    fn inline(&mut self, block: &'a Block, args: &[Value]) -> Vec<Value> {
        let outer = self.checked.len();
        self.rw.set_all(&block.params, args);
        for inst in self.rw.source.insts(block) {
            self.rw.stand_at(inst);
            dslc_dsl::limits::with_stack(|| self.inst(inst));
        }
        block.yields.iter().for_each(|&value| self.make_exact(value));
        self.checked.truncate(outer);
        self.rw.get_all(&block.yields)
    }
}

impl Narrower<'_> {
    fn define(&mut self, old: Value, narrow: Narrow) {
        let wide = self.rw.b.convert(narrow.value, Scalar::I64);
        self.rw.set(old, wide);
        self.narrow.insert(old, narrow);
    }

    /// Whether `inst` only compares or chooses numbers, which can all have 32 bits.
    fn is_about_order(&self, inst: &Inst) -> bool {
        let numbers = match inst.op {
            Op::Select => &inst.args[1..],
            Op::InRange if self.bounds_tests.contains(&inst.result()) => return false,
            Op::Min | Op::Max | Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::InRange => &inst.args,
            _ => return false,
        };
        let f = self.rw.source;
        let is_narrow = |it: &Value| self.narrow.contains_key(it);
        let can_be = |it: &Value| {
            is_narrow(it)
                || SMALL.contains(f.range(*it))
                || (!self.uniformity.varies(*it) && f.constant(*it).is_none())
        };
        numbers.iter().any(is_narrow) && numbers.iter().all(can_be)
    }

    fn in_order(&mut self, inst: &Inst) {
        let [a, b] = [2, 1].map(|back| inst.args[inst.args.len() - back]);
        let is_comparison = self.rw.source.elem(inst.result()) == Scalar::Bool;
        if is_comparison && self.narrow.contains_key(&a) {
            self.make_exact(b);
        }
        let [a, b] = [a, b].map(|it| self.operand(it));
        let mut args = self.rw.get_all(&inst.args[..inst.args.len() - 2]);
        args.extend([a.value, b.value]);
        let value = self.rw.b.op(inst.op.clone(), &args);
        if is_comparison {
            return self.rw.set(inst.result(), value);
        }
        // A minimum is as high as the lower operand, and a maximum as low as the higher.
        let saturates = [(0, Op::Max), (1, Op::Min)].map(|(end, clamp)| match inst.op == clamp {
            true => a.saturates[end] && b.saturates[end],
            false => a.saturates[end] || b.saturates[end],
        });
        self.define(inst.result(), Narrow { value, saturates });
    }

    fn operand(&mut self, old: Value) -> Narrow {
        self.narrow.get(&old).copied().unwrap_or_else(|| {
            self.check_small(old);
            let wide = self.rw.get(old);
            Narrow { value: self.rw.b.canonical_convert(wide, Scalar::I32), saturates: [false; 2] }
        })
    }

    fn make_exact(&mut self, old: Value) {
        if self.narrow.get(&old).is_some_and(|it| it.saturates != [false; 2]) {
            self.check_small(old);
        }
    }

    fn check_small(&mut self, old: Value) {
        let wide = self.rw.get(old);
        if !self.checked.contains(&old) && !SMALL.contains(self.rw.b.range(wide)) {
            let raised = self.rw.b.op_int(Op::Add, wide, -SMALL.low);
            let is_small = self.rw.b.op_int(Op::InRange, raised, SMALL.high - SMALL.low + 1);
            // It becomes a guard, which has no message.
            self.rw.b.effect(Op::Check(FailureId(0)), &[is_small]);
        }
        self.checked.push(old);
    }
}
