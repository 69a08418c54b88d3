//! Shares the loads of a window that slides, as `x[i + k]` does in a filter.
//!
//! With lanes across `i`, each vector loads at step `k + lanes` what its neighbour loads at step `k`.
//! So those two steps are made one, and a load serves both. That regroups the terms, so all that the
//! loop over `k` carries must be reductions.

use super::candidates::is_innermost;
use super::schedule::{Nest, Scheduled};
use super::versions::{amend, at_most};
use crate::analysis::polynomial::Polynomials;
use crate::ir::{Function, Inst, Loop, LoopInfo, Op, Rewrite, Rewriter, Scalar, Value};
use crate::loops::Assumption;
use crate::report::Remark;
use crate::target::Target;
use crate::vectorize::decide::with_body;
use crate::vectorize::estimate::trips;
use crate::vectorize::recurrence::Boxed;

/// With fewer vectors in a step, the reductions' chains take longer than the loads.
const MIN_VECTORS: u32 = 8;

/// `schedule` with its window's loads shared, and the limit up to which too few steps have partners.
pub fn slide<'a>(
    nest: &Nest<'a>,
    scheduled: &Scheduled<'a>,
    target: &Target,
) -> Option<(Scheduled<'a>, Assumption)> {
    let (f, &[wide]) = (&scheduled.function, scheduled.price.vectorized.as_slice()) else {
        return None;
    };
    let lanes = wide.plan.lanes;
    let outer = f.walk(&f.body).filter_map(Inst::as_loop).find(|l| l.counter == wide.counter);
    let window = outer
        .filter(|_| wide.plan.interleave >= MIN_VECTORS && !lanes.scalable)
        .and_then(|outer| {
            let mut inner = f.walk(outer.body).filter_map(Inst::as_loop);
            inner.find(|&l| trips(f, l) > lanes.min as f32 && slides(f, outer, l, target))
        })?;
    let limit = at_most(&[nest.fixed_loop(window.id())?], lanes.min + lanes.min / 2);

    // The cost model does not see loads that are shared, so the plan stays as it is.
    let function = Pairing { rw: Rewriter::new(f), window, lanes: lanes.min.into() }.run();
    let function = amend(&function, |l| {
        let mut info = *l.info;
        if l.is_copy_of(wide.id) && !info.directives.stays_scalar {
            info.directives.interleave = Some(wide.plan.interleave);
        }
        info
    });
    let shares = (window.id(), Remark::SharesWindow { apart: lanes.min });
    let changes = [scheduled.changes.as_slice(), &[shares]].concat();
    Some((Scheduled { function, changes, ..scheduled.clone() }, limit))
}

fn slides(f: &Function, outer: Loop<'_>, l: Loop<'_>, target: &Target) -> bool {
    let polynomials = Polynomials::new(f);
    let is_window = |inst: &Inst| {
        let position = polynomials.of(inst.args[0]);
        let slope = |l: Loop<'_>| position.linear_in(l.counter)?.0.as_constant();
        matches!([slope(outer), slope(l)], [Some(1 | -1), Some(1 | -1)])
    };
    is_innermost(f, l)
        && l.is_unconstrained()
        && [l.start, l.end].iter().all(|&bound| !f.is_inside(bound, outer.body))
        && f.range(l.end).minus(f.range(l.start)).fits(Scalar::I64)
        && f.insts(l.body).any(|inst| inst.op.reads().is_some() && is_window(inst))
        && only_reduces(f, l, target)
}

/// Whether the iterations of `l` do nothing but add terms, and may do so in any order.
pub fn only_reduces(f: &Function, l: Loop<'_>, target: &Target) -> bool {
    let may_regroup = |it: &Boxed<'_>| it.properties().reduces_by.is_some();
    // The recurrences leave out an iteration that stops.
    f.int_constant(l.stop) == Some(0)
        && f.walk(l.body).all(|inst| inst.op.is_pure() || inst.op.reads().is_some())
        && with_body(f, l, target, |body, _| {
            body.is_ok_and(|body| {
                body.assumptions.is_empty() && body.recurrences.iter().all(may_regroup)
            })
        })
}

struct Pairing<'a> {
    rw: Rewriter<'a>,
    window: Loop<'a>,
    lanes: i128,
}

impl<'a> Rewrite<'a> for Pairing<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    /// Cuts the range into blocks of two vectors' lengths, and pairs the halves of each. In the
    /// last, the iterations with no partner run alone.
    fn inst(&mut self, inst: &'a Inst) {
        let (l, lanes) = (self.window, self.lanes);
        if !std::ptr::eq(inst, l.inst) {
            return self.copy(inst);
        }
        let (args, b) = (self.rw.header(l), &mut self.rw.b);
        let end = b.op(Op::Max, &args.range());
        let count = b.op(Op::Sub, &[end, args.start()]);
        let count = b.op_int(Op::Max, count, 0);
        let paired = b.op_int(Op::Sub, count, lanes);
        let rounded = b.op_int(Op::Add, paired, 2 * lanes - 1);
        let rounded = b.convert(rounded, Scalar::U64);
        let blocks = b.op_int(Op::Shr, rounded, (2 * lanes).ilog2().into());
        let block_args = args.over([b.index(0), b.convert(blocks, Scalar::I64)]);
        let params = b.open_loop(&block_args);
        let first = b.op_int(Op::Mul, params[0], 2 * lanes);
        let half = b.op_int(Op::Add, first, lanes);
        let stop = b.op(Op::Min, &[half, paired]);
        let carried = self.run_over([first, stop], &[0, lanes], &params[1..]);
        let b = &mut self.rw.b;
        let yields = [vec![b.bool(false)], carried].concat();
        let expected = trips(self.rw.source, l) as u32 / (2 * lanes as u32);
        let carried = b.close_loop(piece(expected.max(1)), &block_args, yields);

        let last = b.op_int(Op::And, count, -2 * lanes);
        let half = b.op_int(Op::Add, last, lanes);
        let alone = [b.op(Op::Max, &[last, paired]), b.op(Op::Min, &[half, count])];
        let carried = self.run_over(alone, &[0], &carried[1..]);
        self.rw.set_all(&inst.results, &[vec![end], carried].concat());
    }
}

impl Pairing<'_> {
    /// A loop over `range`, counted from the window's start, that runs its body at each of `offsets`.
    fn run_over(&mut self, range: [Value; 2], offsets: &[i128], initial: &[Value]) -> Vec<Value> {
        let (l, rw) = (self.window, &mut self.rw);
        let (start, args) = (rw.get(l.start), [&range, &[rw.get(l.step)][..], initial].concat());
        let mut params = rw.b.open_loop(&args);
        let first = rw.b.op(Op::Add, &[start, params[0]]);
        for &offset in offsets {
            params[0] = rw.b.op_int(Op::Add, first, offset);
            params = rw.inline(l.body, &params);
        }
        rw.stand_at(l.inst);
        rw.b.close_loop(LoopInfo { id: l.id(), ..piece(self.lanes as u32) }, &args, params)
            .split_off(1)
    }
}

fn piece(trips: u32) -> LoopInfo {
    LoopInfo::scalar(Some(trips))
}
