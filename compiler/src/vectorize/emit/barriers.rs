//! Scheduling barriers, which keep the vectors of a step interleaved along long chains of arithmetic.
//!
//! LLVM runs one vector's chain to its end before it starts the next, to save registers. A core
//! holds too few waiting operations to overlap them again.

use super::Emitter;
use crate::ir::{MachineOp, Op, Scalar, Value};
use crate::vectorize::legality::Analysis;

/// A shorter chain of multiply-adds overlaps with the next in any order.
const LONG_CHAIN: u32 = 6;
const LINKS_BETWEEN: u32 = 2;

/// The values of an if-converted loop at which its vectors wait for each other, sorted.
pub fn barriers(&Analysis { f, l, target, .. }: &Analysis<'_>) -> Vec<Value> {
    if !target.has(MachineOp::SchedulingBarrier, Scalar::F32)
        || f.walk(l.body).any(|inst| inst.as_loop().is_some())
    {
        return Vec::new();
    }

    let (mut depths, mut points) = (vec![0; f.value_count()], Vec::new());
    for inst in f.insts(l.body) {
        let is_link = matches!(inst.op, Op::MulAdd | Op::Div) && f.elem(inst.result()).is_float();
        let depth =
            inst.uses().map(|arg| depths[arg.index()]).max().unwrap_or(0) + u32::from(is_link);
        inst.results.iter().for_each(|result| depths[result.index()] = depth);
        points.extend(
            (is_link && depth % LINKS_BETWEEN == 0 && !l.next.contains(&inst.result()))
                .then(|| inst.result()),
        );
    }
    if depths.iter().any(|&depth| depth >= LONG_CHAIN) { points } else { Vec::new() }
}

impl Emitter<'_> {
    pub(super) fn place_barrier(&mut self, value: Value) {
        if self.parts.len() > 1 && self.barriers.binary_search(&value).is_ok() {
            self.define(value, |e, part| {
                e.op(MachineOp::SchedulingBarrier.into(), &[e.vectors[value.index()][part]])
            });
        }
    }
}
