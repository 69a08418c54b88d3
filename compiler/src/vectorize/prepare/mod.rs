//! Scalar rewrites that show a loop's recurrences and strides for what they are.

mod assume_numbers;
mod narrow_extremes;
mod privatize;
mod promote_indices;
mod reroll;
mod scalar_replacement;
mod search_backward;
mod separate_extremes;
mod split_at_limits;
mod version_strides;

pub use assume_numbers::assume_numbers;
pub use narrow_extremes::narrow_extremes;
pub use privatize::privatize;
pub use promote_indices::promote_indices;
pub use reroll::reroll;
pub use scalar_replacement::{
    carry_kept, carry_loads, carry_neighbours, carry_stores, carry_vectors, promote_elements,
};
pub use search_backward::search_backward;
pub use separate_extremes::separate_extremes;
pub use split_at_limits::split_at_limits;
pub use version_strides::version_strides;

use rustc_hash::FxHashSet;

use super::decide::is_demanded;
use crate::ir::{Function, Inst, Loop, LoopRole, Op, Value};
use crate::loops::can_afford_version;

/// Deeper nests are left as they are, since each level would walk all those below it.
const MAX_DEPTH: usize = 8;

/// The innermost loops that are open to planning and small enough to be given a second version.
fn small_loops(f: &Function) -> impl Iterator<Item = Loop<'_>> {
    f.loops(&f.body).filter(|&l| {
        l.info.role == LoopRole::Source
            && can_afford_version(f, l)
            && f.loops(l.body).next().is_none()
    })
}

/// The counters of the loops inside one that must be vectorized. They are to run on its vectors, so
/// they may gain neither an exit nor memory of their own.
fn inside_demanded(f: &Function) -> FxHashSet<Value> {
    let mut counters = FxHashSet::default();
    for l in f.walk(&f.body).filter_map(Inst::as_loop) {
        if is_demanded(l) && !counters.contains(&l.counter) {
            counters.extend(f.walk(l.body).filter_map(Inst::as_loop).map(|inner| inner.counter));
        }
    }
    counters
}

/// The loops that are open to planning, have no checks, and are not far from the innermost.
pub fn unchecked_loops(f: &Function) -> Vec<Loop<'_>> {
    /// The height of the loops in `inst`, unless something in it is in the way.
    fn visit<'a>(f: &'a Function, inst: &'a Inst, found: &mut Vec<Loop<'a>>) -> Option<usize> {
        let l = inst.as_loop();
        if l.is_some_and(|l| l.info.role != LoopRole::Source) {
            return None;
        }
        let inner = inst.blocks.iter().flat_map(|block| f.insts(block));
        let heights: Vec<_> =
            dslc_dsl::limits::with_stack(|| inner.map(|inner| visit(f, inner, found)).collect());
        let height = heights.into_iter().try_fold(0, |most, height| Some(height?.max(most)))?
            + usize::from(l.is_some());
        let is_clear = height <= MAX_DEPTH && !inst.op.may_exit() && inst.op != Op::Speculate;
        found.extend(l.filter(|_| is_clear));
        is_clear.then_some(height)
    }
    let mut found = Vec::new();
    for inst in f.insts(&f.body) {
        visit(f, inst, &mut found);
    }
    found
}
