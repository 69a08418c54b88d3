//! Rows that lie a power of two apart share a set of the cache. Jammed, they may outnumber its ways,
//! and evict each other's lines before those are used up.

use rustc_hash::FxHashSet;

use crate::analysis::dependence::Accesses;
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::{Loop, Op, Rewriter, Value};
use crate::target::Cpu;

/// Emits whether this many jammed rows of `l` would, with the strides that they have at run time.
pub fn rows_collide<'a>(rw: &mut Rewriter<'a>, l: Loop<'a>, rows: u32, cpu: &Cpu) -> Value {
    let (f, polynomials) = (rw.source, Polynomials::new(rw.source));
    let accesses = Accesses::of(f, &polynomials, l);
    let (mut streams, mut stride_bytes) = (FxHashSet::default(), None);
    for access in &accesses.all {
        let step = access.position.linear_in(l.counter).map(|(step, _)| step);
        // Rows that cross the innermost loop are being transposed, which gains more than it can lose.
        let is_streamed = access.inner.last().is_some_and(|&inner| access.slope(inner).is_some());
        let is_far = |step: &Polynomial| {
            accesses.is_invariant(step)
                && step.as_constant().is_none_or(|it| it.unsigned_abs() > cpu.line_bytes.into())
        };
        if access.writes && !access.inner.is_empty() && !is_streamed {
            return rw.b.bool(false);
        } else if let Some(step) = step.filter(is_far).filter(|_| is_streamed) {
            let (along, _) =
                access.position.partition(|atom| step.mentions(atom) || atom == l.counter);
            streams.extend((0..rows).map(|row| (access.array, &along + &step.times(row.into()))));
            stride_bytes = Some(step.times((f.array(access.array).elem.bits() / 8).into()));
        }
    }
    let Some(stride) = stride_bytes.filter(|_| streams.len() > cpu.l1_ways as usize) else {
        return rw.b.bool(false);
    };
    // At half a way's length too, loads wait for stores whose addresses only end alike.
    let (stride, period) = (rw.evaluate(&stride), cpu.l1_bytes / cpu.l1_ways / 2);
    let offset = rw.b.op_int(Op::And, stride, (period - 1).into());
    rw.b.op_int(Op::Eq, offset, 0)
}
