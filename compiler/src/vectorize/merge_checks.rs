//! Range-check merging: one check stands for all those of a block that are about one number from data.
//!
//! ```text
//! check 0 <= k < n;  ..;  check 0 <= k + 1 < n   =>   check 0 <= k < n - 1;  ..
//! ```
//!
//! A narrow number is checked in its own width. With no check between them, the loads of neighbours can
//! then be one. This is for an isolated loop, where a check may come early and be too strict, since it
//! only hands over to scalar code.

use rustc_hash::{FxHashMap, FxHashSet};

use super::isolate::the_loop;
use super::legality::Uniformity;
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::{
    Block, Builder, Function, Inst, Interval, Loop, Op, Rewrite, Rewriter, Scalar, Value,
};

pub fn merge_checks(f: Function) -> Function {
    let l = the_loop(&f);
    if !f.walk(l.body).any(|inst| matches!(inst.op, Op::Check(_))) {
        return f;
    }
    let (polynomials, uniformity) = (Polynomials::new(&f), Uniformity::of(&f, l));
    let from_data = from_data(&f, l);
    Merger { rw: Rewriter::new(&f), l, polynomials, uniformity, from_data }.run()
}

/// The values that are loaded or come from floats, and those that only such values change. Counters
/// and cursors have better tests of their own.
fn from_data(f: &Function, l: Loop<'_>) -> FxHashSet<Value> {
    let (mut data, mut counting) =
        (FxHashSet::default(), FxHashSet::from_iter(l.carried.iter().copied()));
    for inst in f.walk(l.body) {
        let is_source =
            inst.op.reads().is_some() || inst.args.iter().any(|&arg| f.elem(arg).is_float());
        if !inst.blocks.is_empty()
            || (!is_source && inst.args.iter().any(|arg| counting.contains(arg)))
        {
            counting.extend(&inst.results);
        } else if is_source || inst.args.iter().any(|arg| data.contains(arg)) {
            data.extend(&inst.results);
        }
    }
    data
}

/// A check that `0 <= scale * number + rest < extent`.
struct Bounds<'a> {
    check: &'a Inst,
    subscript: Value,
    extent: Value,
    number: Value,
    scale: i64,
    rest: Polynomial,
    /// The source adds this part of `rest` to the number in its own type, where it must not wrap.
    addend: i128,
}

struct Merger<'a> {
    rw: Rewriter<'a>,
    l: Loop<'a>,
    polynomials: Polynomials<'a>,
    uniformity: Uniformity,
    from_data: FxHashSet<Value>,
}

impl<'a> Rewrite<'a> for Merger<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inline(&mut self, block: &'a Block, args: &[Value]) -> Vec<Value> {
        let f = self.rw.source;
        self.rw.set_all(&block.params, args);
        let mut groups: FxHashMap<_, Vec<Bounds<'a>>> = FxHashMap::default();
        for bounds in f.insts(block).filter_map(|inst| self.bounds(inst, block)) {
            // A wide number has no room for arithmetic on its bounds.
            let form =
                (bounds.scale, bounds.rest.plus(-bounds.rest.constant_term()), bounds.extent);
            let form = (f.elem(bounds.number).bits() == 64).then_some(form);
            groups.entry((bounds.number, form)).or_default().push(bounds);
        }
        let mut by_check = FxHashMap::default();
        for group in groups.values() {
            by_check.extend(
                group.iter().enumerate().map(|(k, it)| (std::ptr::from_ref(it.check), (group, k))),
            );
        }
        for inst in f.insts(block) {
            self.rw.stand_at(inst);
            match by_check.get(&std::ptr::from_ref(inst)) {
                Some(&(group, k)) => self.member(group, k),
                None => dslc_dsl::limits::with_stack(|| self.copy(inst)),
            }
        }
        self.rw.get_all(&block.yields)
    }
}

impl<'a> Merger<'a> {
    fn bounds(&self, check: &'a Inst, block: &Block) -> Option<Bounds<'a>> {
        let (f, Op::Check(_)) = (self.rw.source, &check.op) else { return None };
        let [subscript, extent] = f.operands(check.args[0], &Op::InRange)?;
        let is_fixed = |value: Value| !f.is_inside(value, self.l.body);
        let (mut rest, moving) = self.polynomials.of(subscript).partition(is_fixed);
        let [(&[mut number], scale)] = moving.terms().collect::<Vec<_>>()[..] else { return None };
        let mut addend = 0;
        if let Some((x, constant)) =
            narrow_sum(f, subscript).filter(|_| f.is_inside(subscript, block))
            && f.operands(subscript, &Op::Convert) == Some([number])
        {
            (number, addend, rest) = (x, constant, Polynomial::constant(constant as i64));
        }
        let is_tame = (scale == 1
            || (rest.as_constant().is_some() && (2..1 << 16).contains(&scale)))
            && rest.constant_term().unsigned_abs() <= 1 << 32
            && f.elem(subscript) == Scalar::I64;
        let is_data = self.from_data.contains(&number)
            && self.uniformity.varies(number)
            && f.elem(number).is_int();
        (is_tame && is_data && is_fixed(extent)).then_some(Bounds {
            check,
            subscript,
            extent,
            number,
            scale,
            rest,
            addend,
        })
    }

    /// Emits what takes the place of check `k` of `group`.
    fn member(&mut self, group: &[Bounds<'a>], k: usize) {
        let own = &group[k];
        if k == 0 {
            let is_wide = self.rw.source.elem(own.number).bits() == 64;
            let holds = match group {
                [only] if is_wide || (only.scale, &only.rest) == (1, &Polynomial::default()) => {
                    self.rw.get(only.check.args[0])
                }
                _ if is_wide => self.wide_test(group),
                _ => self.narrow_test(group),
            };
            self.rw.b.effect(own.check.op.clone(), &[holds]);
        }
        if own.addend != 0 {
            let unwrapped = self.rw.evaluate(&Polynomial::atom(own.number).plus(own.addend as i64));
            self.rw.set(own.subscript, unwrapped);
        }
    }

    fn wide_test(&mut self, group: &[Bounds<'a>]) -> Value {
        let offsets = || group.iter().map(|it| i128::from(it.rest.constant_term()));
        let (least, most) = (offsets().min().unwrap_or(0), offsets().max().unwrap_or(0));
        let [subscript, extent] = [group[0].subscript, group[0].extent].map(|it| self.rw.get(it));
        let b = &mut self.rw.b;
        let lowest =
            b.op_int(Op::Add, subscript, least - i128::from(group[0].rest.constant_term()));
        let room = b.op_int(Op::Sub, extent, most - least);
        let room = b.op_int(Op::Max, room, 0);
        b.op(Op::InRange, &[lowest, room])
    }

    fn narrow_test(&mut self, group: &[Bounds<'a>]) -> Value {
        let (number, ty) = (self.rw.get(group[0].number), self.rw.source.elem(group[0].number));
        let [mut low, mut high] =
            [ty.lowest(), ty.highest()].map(|end| self.rw.b.int(Scalar::I64, end));
        let mut conditions = Vec::new();
        for bounds in group {
            let (rest, extent) = (self.rw.evaluate(&bounds.rest), self.rw.get(bounds.extent));
            let b = &mut self.rw.b;
            let [least, most] = allowed(b, bounds.scale, rest, extent, &mut conditions);
            let least = b.op_int(Op::Max, least, ty.lowest() - bounds.addend);
            let most = b.op_int(Op::Min, most, ty.highest() - bounds.addend);
            (low, high) = (b.op(Op::Max, &[low, least]), b.op(Op::Min, &[high, most]));
        }
        let b = &mut self.rw.b;
        conditions.push(b.op(Op::Le, &[low, high]));
        let (width, is_possible) = (b.op(Op::Sub, &[high, low]), b.all(conditions));
        let [number, low, width] = [number, low, width].map(|it| b.convert(it, ty.unsigned()));
        let above = b.op(Op::Sub, &[number, low]);
        let is_within = b.op(Op::Le, &[above, width]);
        b.op(Op::And, &[is_within, is_possible])
    }
}

/// `(x, c)` if `subscript` is `x + c`, added in a narrow type.
fn narrow_sum(f: &Function, subscript: Value) -> Option<(Value, i128)> {
    let [sum] = f
        .operands(subscript, &Op::Convert)
        .filter(|&[it]| f.elem(it).is_int() && f.elem(it).bits() == 32)?;
    let with = |op: Op, sign: i128| {
        f.operands(sum, &op).and_then(|[x, c]| Some((x, sign * f.int_constant(c)?)))
    };
    with(Op::Add, 1).or_else(|| with(Op::Sub, -1)).filter(|(_, c)| c.abs() <= i16::MAX.into())
}

/// The least and the greatest `k` with `0 <= scale * k + rest < extent`, if the `conditions` that
/// this adds hold. Unless `scale` is 1, `rest` is a constant.
fn allowed(
    b: &mut Builder,
    scale: i64,
    rest: Value,
    extent: Value,
    conditions: &mut Vec<Value>,
) -> [Value; 2] {
    let limit = Interval::NO_WRAP.high;
    let (raised, extent) = (b.op_int(Op::Add, rest, limit), b.op_int(Op::Min, extent, limit));
    conditions.push(b.op_int(Op::InRange, raised, 2 * limit));
    let room = b.op(Op::Sub, &[extent, rest]);
    let last = b.op_int(Op::Sub, room, 1);
    let (Some(rest), 2..) = (b.int_constant(rest), scale) else {
        return [b.op(Op::Neg, &[rest]), last];
    };
    // Division would round a negative number up.
    let zero = b.index(0);
    conditions.push(b.op(Op::Le, &[zero, last]));
    [b.int(Scalar::I64, -rest.div_euclid(scale.into())), b.op_int(Op::Div, last, scale.into())]
}
