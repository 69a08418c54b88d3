//! Vector load elimination for stencils: in a loop that is bound by its loads, some unaligned loads
//! become shuffles of two others.
//!
//! ```text
//! load x[i], load x[i + 2], load x[i + 4]   =>   a = load x[i], b = load x[i + 4], shuffle(a, b)
//! ```
//!
//! Of loads that are less than a vector apart at most one is aligned, and the others often cross
//! cache lines. But within each 128-bit block of a register, the middle one is a cheap shuffle. It
//! applies to registers of several blocks, in loops with no branch, and to arrays that the loop does
//! not write. It stops before the shuffles take longer than the loads did.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::*;
use crate::legalize::{BLOCK_BITS, Pricer};
use crate::target::Target;

/// The reciprocal throughput of a shuffle within 128-bit blocks.
const SHUFFLE: f32 = 0.5;

/// A load that begins `by` elements after the first of `ends`, which are a block apart.
struct Between<'a> {
    ends: [&'a Inst; 2],
    by: u32,
}

pub fn run(f: &Function, target: &Target) -> Option<Function> {
    let is_straight = |l: &Loop<'_>| {
        l.info.role == LoopRole::Vector
            && target.register_bits > BLOCK_BITS
            && f.insts(l.body).all(|inst| inst.blocks.is_empty())
    };
    let mut loops = f.walk(&f.body).filter_map(Inst::as_loop).filter(is_straight).peekable();
    loops.peek()?;
    let (polynomials, mut pricer) = (Polynomials::new(f), Pricer::new(target));
    let mut made = FxHashMap::default();
    for l in loops {
        let lines = lines(f, &polynomials, l, target);
        let candidates: Vec<_> = lines.iter().flat_map(|line| candidates(f, line)).collect();
        if let Some((load, _)) = candidates.first() {
            let count = affordable(f, l, load, &mut pricer);
            made.extend(candidates.into_iter().take(count).map(|(load, it)| (load.result(), it)));
        }
    }
    let emitted = FxHashSet::default();
    (!made.is_empty()).then(|| Sharer { rw: Rewriter::new(f), polynomials, made, emitted }.run())
}

/// The whole registers that `l` loads from one array at constant distances, by their offsets.
type Line<'a> = BTreeMap<i32, &'a Inst>;

fn lines<'a>(
    f: &'a Function,
    polynomials: &Polynomials<'_>,
    l: Loop<'a>,
    target: &Target,
) -> Vec<Line<'a>> {
    let written: FxHashSet<_> = f.insts(l.body).filter_map(|inst| inst.op.writes()).collect();
    let mut lines: BTreeMap<(ArrayId, Polynomial), Line<'a>> = BTreeMap::new();
    for inst in f.insts(l.body) {
        let (&Op::Load(array), &[position]) = (&inst.op, inst.args.as_slice()) else { continue };
        let (position, ty) = (polynomials.of(position), f.ty(inst.result()));
        let is_known = |atom| atom == l.counter || !f.is_inside(atom, l.body);
        let is_whole = |lanes: Lanes| lanes.min * ty.elem().bits() == target.register_bits;
        if let Ok(offset) = i32::try_from(position.constant_term())
            && position.atoms().all(is_known)
            && ty.lanes().is_some_and(is_whole)
            && !written.contains(&array)
        {
            lines
                .entry((array, position.plus(-i64::from(offset))))
                .or_default()
                .insert(offset, inst);
        }
    }
    lines.into_values().collect()
}

/// The loads of `line` that lie between two others, none of which is such a load itself.
fn candidates<'a>(f: &Function, line: &Line<'a>) -> Vec<(&'a Inst, Between<'a>)> {
    let (mut found, mut reached) = (Vec::new(), i32::MIN);
    for (&low, &first) in line {
        let elem = f.elem(first.result());
        let high = low.saturating_add((BLOCK_BITS / elem.bits()) as i32);
        let Some(&last) = line.get(&high).filter(|_| low >= reached && high < i32::MAX) else {
            continue;
        };
        // Floats have one instruction only for a shift by half a block.
        let between =
            line.range(low + 1..high).filter(|&(at, _)| elem.is_int() || at - low == high - at);
        found.extend(
            between
                .map(|(at, &load)| (load, Between { ends: [first, last], by: at.abs_diff(low) })),
        );
        reached = high;
    }
    found
}

/// How many loads like `load` can become shuffles before those take longer than the loads did.
fn affordable(f: &Function, l: Loop<'_>, load: &Inst, pricer: &mut Pricer<'_>) -> usize {
    let crossing =
        1.0 + pricer.target.register_bits as f32 / (8 * pricer.target.cpu.line_bytes) as f32;
    let gives_vector = |inst: &&Inst| inst.results.iter().any(|&result| f.ty(result).is_vector());
    let costs = f.insts(l.body).filter(gives_vector).map(|inst| pricer.cost(f, inst));
    let slack: f32 = costs.map(|cost| cost.load * crossing - cost.compute).sum();
    let each = pricer.cost(f, load).load * crossing;
    ((slack + each) / (each + SHUFFLE)) as usize
}

struct Sharer<'a> {
    rw: Rewriter<'a>,
    polynomials: Polynomials<'a>,
    /// By the result of the load.
    made: FxHashMap<Value, Between<'a>>,
    /// The results of the loads that have been emitted.
    emitted: FxHashSet<Value>,
}

impl<'a> Rewrite<'a> for Sharer<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        if !matches!(inst.op, Op::Load(_)) {
            return self.copy(inst);
        }
        if let Some(Between { ends, by }) = self.made.remove(&inst.result()) {
            let ends = ends.map(|end| self.ahead_of_its_place(end));
            let vector = shift_blocks(&mut self.rw.b, ends, by);
            self.rw.set(inst.result(), vector);
        } else if self.emitted.insert(inst.result()) {
            self.copy(inst);
        }
    }
}

impl Sharer<'_> {
    fn ahead_of_its_place(&mut self, load: &Inst) -> Value {
        if self.emitted.insert(load.result()) {
            let position = self.rw.evaluate(&self.polynomials.of(load.args[0]));
            let vector =
                self.rw.b.typed(load.op.clone(), &[position], self.rw.source.ty(load.result()));
            self.rw.set(load.result(), vector);
        }
        self.rw.get(load.result())
    }
}

/// Each block of the first vector, moved down `by` lanes and filled from that of the second.
fn shift_blocks(b: &mut Builder, ends: [Value; 2], by: u32) -> Value {
    let (elem, lanes) = (b.elem(ends[0]), b.ty(ends[0]).lanes().map_or(1, |lanes| lanes.min));
    let block = BLOCK_BITS / elem.bits();
    let source = |lane| lane + by + if lane % block + by < block { 0 } else { lanes - block };
    let pattern = (0..lanes).map(|lane| source(lane) as u8).collect();
    b.op(MachineOp::Shuffle(pattern).into(), &ends)
}
