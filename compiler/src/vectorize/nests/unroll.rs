//! Writes out the short loops of a nest.

use std::ops::Range;

use super::candidates::is_innermost;
use crate::ir::{Function, Inst, Interval, Loop, LoopId, Op, Rewrite, Rewriter, Value, When};
use crate::loops::{Assumption, Fallback, has_stop, loop_over, version_loop};
use crate::vectorize::legality::MAX_GROUP;

/// The nest `f` without the constant inner loops whose elements can be the members of a record, and
/// which those were.
pub fn unroll_records(f: &Function, root: Loop<'_>) -> Option<(Function, Vec<LoopId>)> {
    let members = |l: Loop<'_>| {
        let range = f.int_constant(l.start)?..f.int_constant(l.end)?;
        let is_record = (2..=MAX_GROUP.into()).contains(&(range.end - range.start))
            && l.is_unconstrained()
            && f.int_constant(l.stop) == Some(0)
            && is_innermost(f, l);
        is_record.then_some(range)
    };
    let loops = f.walk(root.body).filter_map(Inst::as_loop);
    let unrolled: Vec<LoopId> = loops.filter(|&l| members(l).is_some()).map(Loop::id).collect();
    let mut unroller = Unroller { rw: Rewriter::new(f), range: members, one: None };
    (!unrolled.is_empty()).then(|| (unroller.run(), unrolled))
}

/// The nest `f` for when its band's loop `id` runs from 0 to 1. Where that extent is also the
/// length of a row, the rows are then known to be consecutive.
pub fn with_one_iteration(f: &Function, id: LoopId) -> Option<Function> {
    let first = f.walk(&f.body).filter_map(Inst::as_loop).find(|l| l.is_copy_of(id))?;
    let range = |l: Loop<'_>| {
        (l.is_copy_of(id) && [l.start, l.end] == [first.start, first.end]).then_some(0..1)
    };
    let is_open = f.int_constant(first.start) == Some(0)
        && f.constant(first.end).is_none()
        && !first.info.directives.stays_scalar
        && first.is_unconstrained();
    is_open.then(|| Unroller { rw: Rewriter::new(f), range, one: Some(first.end) }.run())
}

/// The nest `f` with a version in which its blocks of the loop `id`, if they have just this many
/// iterations, are written out. The loop around them is then innermost, and so can be aligned.
pub fn with_whole_blocks(f: &Function, id: LoopId, rows: u32) -> Option<Function> {
    let block = f.loops(&f.body).find(|l| l.is_copy_of(id) && l.is_unconstrained())?;
    let holds = |l: &Loop<'_>| l.counter != block.counter && f.is_inside(block.counter, l.body);
    let around = f.loops(&f.body).filter(holds).max_by_key(|l| l.counter)?;
    let is_fit = is_innermost(f, block)
        && !has_stop(f, block)
        && [block.start, block.end].iter().all(|&bound| !f.is_inside(bound, around.body))
        && rows as usize * f.walk(block.body).count() <= super::MAX_SIZE;
    is_fit.then(|| WholeBlocks { rw: Rewriter::new(f), around, block, rows }.run())
}

struct WholeBlocks<'a> {
    rw: Rewriter<'a>,
    around: Loop<'a>,
    block: Loop<'a>,
    rows: u32,
}

impl<'a> Rewrite<'a> for WholeBlocks<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Self { around, block, rows, .. } = *self;
        if std::ptr::eq(inst, around.inst) {
            let is_whole = [Assumption::trip_count(&[block], Interval::point(rows.into()))];
            let when = When::Iterations { line: block.inst.span.line, count: rows };
            version_loop(self, around, &is_whole, Fallback::Planned(when, around.info), |pass| {
                let header = pass.rw.header(around);
                loop_over(pass, around, *around.info, &header)
            });
        } else if std::ptr::eq(inst, block.inst) {
            write_out(self, block, rows.into());
        } else {
            self.copy(inst);
        }
    }
}

/// Replaces `l`, which has `count` iterations and no exit, by copies of its body.
fn write_out<'a>(pass: &mut impl Rewrite<'a>, l: Loop<'a>, count: i128) {
    let mut state = pass.rewriter().header(l).entry_state();
    let start = state[0];
    for offset in 0..count {
        state[0] = pass.rewriter().b.op_int(Op::Add, start, offset);
        state = pass.inline(l.body, &state);
    }
    let rw = pass.rewriter();
    state[0] = rw.get(l.end);
    rw.set_all(&l.inst.results, &state);
}

struct Unroller<'a, F> {
    rw: Rewriter<'a>,
    /// The iterations of a loop that is to be written out.
    range: F,
    /// A value that is known to be 1.
    one: Option<Value>,
}

impl<'a, F: Fn(Loop<'a>) -> Option<Range<i128>>> Rewrite<'a> for Unroller<'a, F> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        if let Some(value) = self.one {
            let one = self.rw.b.index(1);
            self.rw.set(value, one);
        }
        let Some((l, range)) = inst.as_loop().and_then(|l| Some((l, (self.range)(l)?))) else {
            return self.copy(inst);
        };
        write_out(self, l, range.end - range.start);
    }
}
