//! Writes out the short loops of a nest.

use std::ops::Range;

use super::candidates::is_innermost;
use crate::ir::{Function, Inst, Loop, LoopId, Rewrite, Rewriter, Value};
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
        let mut state = self.rw.get_all(&[&[l.start], l.initial].concat());
        for counter in range {
            state[0] = self.rw.b.index(counter as i64);
            state = self.inline(l.body, &state);
        }
        state[0] = self.rw.get(l.end);
        self.rw.set_all(&inst.results, &state);
    }
}
