//! Estimates at run time, from the extents of a nest, how long one iteration of its outer loop takes.
//!
//! Work is counted in the bytes that operations give, as if every loop were vectorized. That errs on
//! the low side, so that threads are not woken in vain. An inner range is taken with the counters
//! around it at their midpoints, and one that depends on data is a guess.

use rustc_hash::FxHashMap;

use super::task::is_cheap;
use crate::ir::*;
use crate::loops::has_stop;
use crate::target::Target;

/// Work and trip counts are capped here, so that no product overflows.
pub const MOST: i128 = 1 << 30;
/// The trip count of a loop whose bounds come from data.
const UNKNOWN_TRIPS: i64 = 32;
/// The most that a loop with an exit is taken to run, and how much slower it is than whole vectors.
const SEARCH_TRIPS: i128 = 256;
const SEARCH_SLOWDOWN: i128 = 8;
const DIVISION_SLOWDOWN: i128 = 8;
const OPERATIONS_PER_CYCLE: u32 = 2;

/// The work that is worth a chunk.
pub fn per_chunk(target: &Target) -> i128 {
    i128::from(target.cpu.chunk_cycles)
        * i128::from(OPERATIONS_PER_CYCLE * (target.register_bits / 8).max(4))
}

/// The work of an iteration of `l`, from 1 to [`MOST`], as a value of the new function.
pub fn per_iteration<'a>(rw: &mut Rewriter<'a>, l: Loop<'a>) -> Value {
    let mut estimate = Estimate { rw, outer: l, typical: FxHashMap::default() };
    estimate.trips(l);
    estimate.block(l.body)
}

struct Estimate<'r, 'a> {
    rw: &'r mut Rewriter<'a>,
    outer: Loop<'a>,
    /// What values inside the loop are in the middle of their ranges.
    typical: FxHashMap<Value, Value>,
}

impl<'a> Estimate<'_, 'a> {
    fn typical(&mut self, value: Value) -> Option<Value> {
        if self.rw.source.is_inside(value, self.outer.body) {
            self.typical.get(&value).copied()
        } else {
            Some(self.rw.get(value))
        }
    }

    fn block(&mut self, block: &'a Block) -> Value {
        let f = self.rw.source;
        let own: i128 = f.insts(block).map(|inst| bytes(f, inst)).sum();
        let mut total = self.rw.b.int(Type::INDEX, own.max(1));
        for inst in f.insts(block) {
            if is_cheap(f, inst)
                && let Some(args) =
                    inst.args.iter().map(|&arg| self.typical(arg)).collect::<Option<Vec<_>>>()
            {
                let typical = self.rw.b.typed(inst.op.clone(), &args, f.ty(inst.result()));
                self.typical.insert(inst.result(), typical);
            }
            let trips = inst.as_loop().map(|l| self.trips(l));
            for inner in inst.blocks.iter().skip(usize::from(inst.op == Op::If { rare: true })) {
                let once = dslc_dsl::limits::with_stack(|| self.block(inner));
                let all = trips.map_or(once, |trips| self.rw.b.op(Op::Mul, &[once, trips]));
                let sum = self.rw.b.op(Op::Add, &[total, all]);
                total = self.rw.b.op_int(Op::Min, sum, MOST);
            }
        }
        total
    }

    /// Also notes the midpoint of the counter.
    fn trips(&mut self, l: Loop<'a>) -> Value {
        let count = match [l.start, l.end].map(|bound| self.typical(bound)) {
            [Some(start), Some(end)] => {
                let b = &mut self.rw.b;
                let count = trip_count(b, [start, end]);
                let half = b.op_int(Op::Shr, count, 1);
                self.typical.insert(l.counter, b.op(Op::Add, &[start, half]));
                count
            }
            _ => self.rw.b.index(UNKNOWN_TRIPS),
        };
        let (most, slowdown) =
            if has_stop(self.rw.source, l) { (SEARCH_TRIPS, SEARCH_SLOWDOWN) } else { (MOST, 1) };
        let count = self.rw.b.op_int(Op::Min, count, most);
        self.rw.b.op_int(Op::Mul, count, slowdown)
    }
}

/// From 0 to `i64::MAX`.
pub fn trip_count(b: &mut Builder, [start, end]: [Value; 2]) -> Value {
    let is_exact = b.range(end).minus(b.range(start)).fits(Scalar::I64);
    let distance = b.op(if is_exact { Op::Sub } else { Op::SaturatingSub }, &[end, start]);
    b.op_int(Op::Max, distance, 0)
}

/// Arithmetic on subscripts counts for little, since most of it is done once for many elements.
fn bytes(f: &Function, inst: &Inst) -> i128 {
    let data = match inst.op {
        Op::Store(_) => inst.args[1],
        _ if inst.results.len() == 1 && inst.blocks.is_empty() => inst.result(),
        _ => return 0,
    };
    let size = i128::from(f.elem(data).bits() / 8);
    match inst.op {
        Op::Div | Op::Rem | Op::Sqrt => size * DIVISION_SLOWDOWN,
        _ if inst.op.is_pure() && f.ty(data) == Type::INDEX => 1,
        _ => size,
    }
}
