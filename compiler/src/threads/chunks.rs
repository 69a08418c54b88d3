//! Cuts the range of a parallel loop into chunks, and merges their reductions in order.
//!
//! The cuts follow from the extents alone, and never from the number of threads, so the bits of a
//! result do too. The count is a power of two, which the usual numbers of cores share evenly.

use super::proof::Proof;
use super::task::Callee;
use super::work;
use crate::analysis::dependence::{Access, Accesses};
use crate::analysis::ownership::STEEPEST_SLOPE;
use crate::analysis::polynomial::Polynomials;
use crate::ir::*;
use crate::loops::{Assumption, Iterations, if_else};
use crate::target::Target;

const MOST_CHUNKS: u32 = 256;
/// The outcomes of all chunks wait on the caller's stack, in this much room. Each holds the
/// reductions, or else a fault.
const OUTCOME_BYTES: u32 = 8 << 10;
const FAULT_WORDS: u32 = 3;
/// The binary logarithm of the iterations that a long chunk has a multiple of, so that it fills vectors.
const GRAIN_BITS: i128 = 6;
/// Likewise of the least number of grains in a chunk.
const GRAINS_BITS: i128 = 3;
/// Each chunk of a matrix product fetches and packs all of one operand. These are the logarithms of
/// the rows that it takes to pay for that, and of the chunks that such a nest gets anyway.
const PRODUCT_ROWS_BITS: i128 = 7;
const PRODUCT_CHUNKS_BITS: i128 = 2;

/// Emits what takes the place of `l`. Gives the least trip count that is split, if it is a constant.
pub fn run_loop<'a>(
    rw: &mut Rewriter<'a>,
    l: Loop<'a>,
    proof: &Proof,
    task: &Callee,
    target: &Target,
) -> Option<u64> {
    let (header, each, per_chunk) =
        (rw.header(l), work::per_iteration(rw, l), work::per_chunk(target));
    let b = &mut rw.b;
    let count = work::trip_count(b, header.range());
    let capped = b.op_int(Op::Min, count, work::MOST);
    let total = b.op(Op::Mul, &[capped, each]);
    let from =
        b.int_constant(each).map(|each| ((2 * per_chunk) as u64).div_ceil(each as u64).max(2));
    let least = [(from.unwrap_or(2).into(), count), (2 * per_chunk, total)];
    let tests = least[..if from.is_some() { 1 } else { 2 }].iter().map(|&(least, value)| {
        let least = b.int(Type::INDEX, least);
        b.op(Op::Le, &[least, value])
    });
    let tests = tests.collect();
    let is_long = b.all(tests);
    let splits = if_else(
        rw,
        is_long,
        true,
        |rw| vec![is_independent(rw, l, proof, count)],
        |rw| vec![rw.b.bool(false)],
    )[0];
    let whole = |rw: &mut Rewriter<'a>| {
        task.call(&mut rw.b, &[&header.range()[..], header.initial()].concat())
    };
    let split = |rw: &mut Rewriter<'a>| {
        let most = 1
            << (OUTCOME_BYTES / 8 / (1 + FAULT_WORDS.max(l.carried.len() as u32)))
                .clamp(2, MOST_CHUNKS)
                .ilog2();
        let affordable = rw.b.op_int(Op::Div, total, per_chunk);
        let cuts = Cuts::new(
            &mut rw.b,
            header.range(),
            count,
            affordable,
            most,
            shares_matrix(rw.source, l),
        );
        fold(&mut rw.b, &cuts, header.initial(), &proof.reductions, task)
    };
    let carried = if_else(rw, splits, true, split, whole);
    let last = rw.b.op(Op::Max, &header.range());
    rw.set_all(&l.inst.results, &[&[last], &carried[..]].concat());
    from
}

fn is_independent<'a>(rw: &mut Rewriter<'a>, l: Loop<'a>, proof: &Proof, count: Value) -> Value {
    let assumptions: Vec<_> =
        proof.conditions.iter().cloned().map(Assumption::NonNegative).collect();
    let mut tests = vec![Iterations::of(rw, l).test(rw, &assumptions)];
    for &array in &proof.must_not_wrap {
        let b = &mut rw.b;
        let (len, top) = (b.op(Op::Len(array), &[]), b.index(i64::MAX));
        let slope = b.op_int(Op::Max, len, STEEPEST_SLOPE.into());
        let most = b.op(Op::Div, &[top, slope]);
        tests.push(b.op(Op::Le, &[count, most]));
    }
    rw.b.all(tests)
}

/// Whether every iteration goes once through the same matrix, so that only tiles across iterations
/// can reuse its elements.
fn shares_matrix(f: &Function, l: Loop<'_>) -> bool {
    let polynomials = Polynomials::new(f);
    let is_shared = |access: &Access<'_>| {
        let moves_with = |l: &Loop<'_>| access.position.mentions(l.counter);
        access.inner.len() >= 2
            && access.inner.iter().all(moves_with)
            && !moves_with(&l)
            && f.array(access.array).fixed_len().is_none()
    };
    Accesses::of(f, &polynomials, l).all.iter().any(is_shared)
}

/// A range of at least two iterations, in `1 << bits` chunks. Some may be empty.
struct Cuts {
    range: [Value; 2],
    bits: Value,
    most: u32,
    grain_bits: Value,
    /// How many whole grains the range has, as a `u64`.
    grains: Value,
}

fn log2(b: &mut Builder, positive: Value) -> Value {
    let zeros = b.op(Op::LeadingZeros, &[positive]);
    b.op_int(Op::Xor, zeros, 63)
}

impl Cuts {
    fn new(
        b: &mut Builder,
        range: [Value; 2],
        count: Value,
        affordable: Value,
        most: u32,
        is_product: bool,
    ) -> Self {
        let affordable = b.op_int(Op::Min, affordable, most.into());
        let last = b.op_int(Op::Sub, count, 1);
        let last_bit = log2(b, last);
        let (count_bits, mut bits) = (b.op_int(Op::Add, last_bit, 1), log2(b, affordable));
        bits = b.op(Op::Min, &[bits, count_bits]);
        if is_product {
            let paid = b.op_int(Op::Sub, count_bits, PRODUCT_ROWS_BITS);
            let allowed = b.op_int(Op::Max, paid, PRODUCT_CHUNKS_BITS);
            bits = b.op(Op::Min, &[bits, allowed]);
        }
        let size_bits = b.op(Op::Sub, &[last_bit, bits]);
        let grain_bits = [(Op::Sub, GRAINS_BITS), (Op::Max, 0), (Op::Min, GRAIN_BITS)]
            .into_iter()
            .fold(size_bits, |value, (op, operand)| b.op_int(op, value, operand));
        let grains = b.op(Op::Shr, &[count, grain_bits]);
        Self { range, bits, most, grain_bits, grains: b.convert(grains, Scalar::U64) }
    }

    /// The first iteration of a chunk: its number over the count of chunks, as a fraction of the grains.
    fn start(&self, b: &mut Builder, chunk: Value) -> Value {
        let width = b.index(64);
        let shift = b.op(Op::Sub, &[width, self.bits]);
        let fraction = b.op(Op::Shl, &[chunk, shift]);
        let fraction = b.convert(fraction, Scalar::U64);
        let grains = b.op(Op::MulHigh, &[self.grains, fraction]);
        let grains = b.convert(grains, Scalar::I64);
        let offset = b.op(Op::Shl, &[grains, self.grain_bits]);
        b.op(Op::Add, &[self.range[0], offset])
    }
}

/// The loop over the chunks. Gives the reductions' results.
fn fold(
    b: &mut Builder,
    cuts: &Cuts,
    initial: &[Value],
    reductions: &[Combine],
    task: &Callee,
) -> Vec<Value> {
    // An extreme may take its first value any number of times, and its identity may be a NaN or an
    // infinity that the flags rule out.
    let seeds = reductions.iter().zip(initial).map(|(combine, &initial)| match combine {
        Combine::Min | Combine::Max | Combine::Lesser | Combine::Greater => initial,
        _ => b.number(b.ty(initial), combine.identity(b.elem(initial))),
    });
    let seeds: Vec<_> = seeds.collect();
    let (zero, one) = (b.index(0), b.index(1));
    let header = Header::new([zero, b.op(Op::Shl, &[one, cuts.bits])], one, initial);
    let params = b.open_loop(&header);
    let next = b.op(Op::Add, &[params[0], one]);
    let choice = [b.op(Op::Lt, &[next, header.end()]), cuts.start(b, next), cuts.range[1]];
    let range = [cuts.start(b, params[0]), b.op(Op::Select, &choice)];
    let partial = task.call(b, &[&range[..], &seeds].concat());
    let mut yields = vec![b.bool(false)];
    yields.extend(
        (0..reductions.len())
            .map(|slot| b.op(reductions[slot].op(), &[partial[slot], params[1 + slot]])),
    );
    let directives = Directives { chunks: Some(cuts.most), ..Directives::default() };
    b.close_loop(LoopInfo { directives, ..LoopInfo::default() }, &header, yields).split_off(1)
}
