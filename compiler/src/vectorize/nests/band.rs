//! Perfectly nested loops, and putting them in another order.

use std::cmp::Ordering;

use crate::analysis::dependence::Dependence;
use crate::ir::{
    Function, Inst, Loop, LoopInfo, LoopRole, Op, Rewrite, Rewriter, Scalar, Span, Value,
};

const MAX_LOOPS: usize = 6;

/// Loops that carry nothing and whose bounds are fixed, with only arithmetic and loads of constant
/// arrays between their heads. Outermost first; the last may have any body.
pub fn band<'a>(f: &'a Function, root: Loop<'a>) -> Vec<Loop<'a>> {
    let written: Vec<_> = f.walk(root.body).filter_map(|inst| inst.op.writes()).collect();
    let is_plain = |l: &Loop<'_>| {
        l.carried.is_empty()
            && l.info.role == LoopRole::Source
            && f.int_constant(l.stop) == Some(0)
            && !f.is_inside(l.start, root.body)
            && !f.is_inside(l.end, root.body)
    };
    let sinks = |inst: &Inst| {
        inst.op.is_pure() || inst.op.reads().is_some_and(|array| !written.contains(&array))
    };
    let only_loop = |l: &Loop<'a>| {
        let mut insts = f.insts(l.body).rev();
        insts.next()?.as_loop().filter(|inner| is_plain(inner) && insts.all(sinks))
    };
    std::iter::successors(Some(root).filter(is_plain), only_loop).take(MAX_LOOPS).collect()
}

/// A loop that is being built, and carries nothing.
pub struct Open {
    args: [Value; 3],
    info: LoopInfo,
    span: Span,
    pub counter: Value,
}

impl Open {
    /// Counts in place of `like`.
    pub fn new(
        rw: &mut Rewriter<'_>,
        like: Loop<'_>,
        [start, end]: [Value; 2],
        info: LoopInfo,
    ) -> Self {
        let args = [start, end, rw.b.index(1)];
        let counter = rw.b.open_loop(&args)[0];
        rw.set(like.counter, counter);
        Self { args, info, span: like.inst.span, counter }
    }

    pub fn close(self, rw: &mut Rewriter<'_>) {
        rw.b.span = self.span;
        let goes_on = rw.b.bool(false);
        rw.b.close_loop(self.info, &self.args, vec![goes_on]);
    }
}

/// Rewrites the statements that a band runs for each point.
pub fn statements<'a>(pass: &mut impl Rewrite<'a>, band: &[Loop<'a>]) {
    let f = pass.rewriter().source;
    let is_band = |inst: &Inst| band.iter().any(|l| std::ptr::eq(l.inst, inst));
    for inst in band.iter().flat_map(|l| f.insts(l.body)).filter(|inst| !is_band(inst)) {
        pass.rewriter().stand_at(inst);
        pass.inst(inst);
    }
}

/// Gives the results of a loop that has run to its end and carried nothing.
pub fn set_finished(rw: &mut Rewriter<'_>, l: Loop<'_>) {
    let bounds = rw.get_all(&[l.start, l.end]);
    let reached = rw.b.op(Op::Max, &bounds);
    rw.set(l.inst.result(), reached);
}

/// The loops that must run backward for a band to keep its `dependences` in this order, unless no
/// directions will do.
pub fn reversals(order: &[Loop<'_>], dependences: &[Dependence<'_, '_>]) -> Option<Vec<Value>> {
    let (mut open, mut reversed) = (Vec::from_iter(dependences), Vec::new());
    for &l in order {
        let has = |direction| open.iter().any(|it| it.direction(l) == Some(direction));
        match [Ordering::Less, Ordering::Greater].map(has) {
            [true, true] => return None,
            [_, is_backward] => reversed.extend(is_backward.then_some(l.counter)),
        }
        open.retain(|it| it.direction(l).is_none_or(Ordering::is_eq));
    }
    Some(reversed)
}

/// Loop interchange: emits `band` with its loops in `order`, and those whose counters are `reversed`
/// backward. `head` gives the bounds and the description of each.
pub fn interchange<'a>(
    pass: &mut impl Rewrite<'a>,
    band: &[Loop<'a>],
    order: &[Loop<'a>],
    reversed: &[Value],
    head: impl Fn(&mut Rewriter<'a>, Loop<'a>) -> ([Value; 2], LoopInfo),
) {
    let rw = pass.rewriter();
    let open = order.iter().map(|&l| {
        let (bounds, info) = head(rw, l);
        let open = Open::new(rw, l, bounds, info);
        if reversed.contains(&l.counter) {
            let (last, passed) =
                (rw.b.op_int(Op::Sub, bounds[1], 1), rw.b.op(Op::Sub, &[open.counter, bounds[0]]));
            let counter = rw.b.op(Op::Sub, &[last, passed]);
            rw.set(l.counter, counter);
        }
        open
    });
    let open: Vec<Open> = open.collect();
    statements(pass, band);
    open.into_iter().rev().for_each(|l| l.close(pass.rewriter()));
}

/// Opens a loop over the pieces of `like`, at least `least` of them, and gives a piece's bounds.
pub fn pieces(
    rw: &mut Rewriter<'_>,
    like: Loop<'_>,
    size: Value,
    least: i128,
    expected: u32,
) -> (Open, [Value; 2]) {
    let [start, end] = [like.start, like.end].map(|bound| rw.get(bound));
    let count = tiles(rw, [start, end], size, true);
    let bounds = [rw.b.index(0), rw.b.op_int(Op::Max, count, least)];
    let info = LoopInfo::scalar(Some(expected));
    let open = Open::new(rw, like, bounds, info);
    let before = rw.b.op(Op::Mul, &[open.counter, size]);
    let first = rw.b.op(Op::Add, &[start, before]);
    let unbounded = rw.b.op(Op::SaturatingAdd, &[first, size]);
    (open, [first, rw.b.op(Op::Min, &[unbounded, end])])
}

/// How many tiles of `size` cover the range from `start` to `end`.
pub fn tiles(
    rw: &mut Rewriter<'_>,
    [start, end]: [Value; 2],
    size: Value,
    rounds_up: bool,
) -> Value {
    let b = &mut rw.b;
    let end = b.op(Op::Max, &[start, end]);
    let count = b.op(Op::Sub, &[end, start]);
    let [count, size] = [count, size].map(|value| b.convert(value, Scalar::U64));
    let spare = b.op_int(Op::Sub, size, 1);
    let count = if rounds_up { b.op(Op::SaturatingAdd, &[count, spare]) } else { count };
    let tiles = b.op(Op::Div, &[count, size]);
    b.convert(tiles, Scalar::I64)
}
