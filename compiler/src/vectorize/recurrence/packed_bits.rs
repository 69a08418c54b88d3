//! Bit packing: `word |= flag << k` or `word = word << 1 | flag`. A vector's flags are a mask, which
//! is moved to an integer at once. The lanes must be fixed, and at most 64.

use super::chain::{Chain, Term};
use super::{Boxed, Hooks, Overlap, Properties, Recurrence};
use crate::ir::{Combine, Op, Scalar, Value};
use crate::report::Remark;
use crate::vectorize::emit::Emitter;
use crate::vectorize::legality::Analysis;

struct PackedBits {
    slot: usize,
    flag: Term,
    place: BitPlace,
}

/// Where an iteration's flag goes.
#[derive(Clone, Copy, Debug)]
enum BitPlace {
    /// To a position that counts up.
    Rising(Value),
    Falling(Value),
    /// The earlier flags move up to make room.
    Lowest,
}

pub fn recognise<'a>(of: &Analysis<'a>, chain: &Chain<'a>) -> Option<Boxed<'a>> {
    let (flag, place) = shifted_bits(of, chain.slot).or_else(|| placed_bits(of, chain))?;
    Some(Box::new(PackedBits { slot: chain.slot, flag, place }))
}

/// `word |= flag << position`
fn placed_bits(of: &Analysis<'_>, chain: &Chain<'_>) -> Option<(Term, BitPlace)> {
    let terms = chain.terms(of, Combine::Or).filter(|_| !chain.is_read() && chain.elem.is_int())?;
    let [term] = terms.try_into().ok()?;
    let (flag, position) = placed_flag(of, &term)?;
    match of.uniformity.slope(&of.polynomials.of(position))?.as_constant()? {
        1 => Some((flag, BitPlace::Rising(position))),
        -1 => Some((flag, BitPlace::Falling(position))),
        _ => None,
    }
}

/// `word = (word << 1) | flag`, which nothing else reads.
fn shifted_bits(of: &Analysis<'_>, slot: usize) -> Option<(Term, BitPlace)> {
    let (f, word, next) = (of.f, of.l.carried[slot], of.l.next[slot]);
    let joins = f.def(next).filter(|inst| matches!(inst.op, Op::Or | Op::Add | Op::Xor))?;
    let is_doubled = |value: Value| {
        f.def(value).is_some_and(|inst| match inst.op {
            Op::Shl => inst.args[0] == word && f.int_constant(inst.args[1]) == Some(1),
            Op::Mul => inst.args[0] == word && f.int_constant(inst.args[1]) == Some(2),
            _ => false,
        })
    };
    let side = joins.args.iter().position(|&arg| is_doubled(arg))?;
    let term = Term { value: joins.args[1 - side], is_subtracted: false, conditions: Vec::new() };
    let is_private =
        [word, joins.args[side], next].iter().all(|link| of.use_counts[link.index()] == 1);
    (is_private && f.elem(word).is_int() && f.range(term.value).within(0, 1) && !of.target.scalable)
        .then_some((term, BitPlace::Lowest))
}

/// `term` as a flag and where it is shifted to.
pub fn placed_flag(of: &Analysis<'_>, term: &Term) -> Option<(Term, Value)> {
    let [flag, position] = of.f.operands(term.value, &Op::Shl)?;
    let last = i128::from(of.f.elem(flag).bits()) - 1;
    let is_bit = of.f.range(flag).within(0, 1) && of.f.range(position).within(0, last);
    (is_bit && !of.target.scalable)
        .then(|| (Term { value: flag, ..term.clone() }, of.unconverted(position)))
}

impl Recurrence for PackedBits {
    fn slots(&self) -> Vec<usize> {
        vec![self.slot]
    }

    fn properties(&self) -> Properties {
        let overlap = if matches!(self.place, BitPlace::Lowest) {
            Overlap::Never
        } else {
            Overlap::WithinStep
        };
        Properties { overlap, max_lanes: 64, ..Properties::PLAIN }
    }

    fn remark(&self, _: bool) -> Option<Remark> {
        Some(Remark::PacksBits)
    }
}

impl Hooks for PackedBits {
    /// The source's word.
    type State = Value;

    fn start(&self, e: &mut Emitter<'_>) -> Value {
        e.initial[self.slot]
    }

    fn step(&self, e: &mut Emitter<'_>, word: Value, _: Option<Value>) -> Value {
        with_flags(e, &self.flag, self.place, word)
    }

    fn finish(&self, _: &mut Emitter<'_>, word: Value, _: Value) -> Vec<Value> {
        vec![word]
    }
}

/// `word` with the step's flags in their places.
fn with_flags(e: &mut Emitter<'_>, term: &Term, place: BitPlace, word: Value) -> Value {
    let elem = e.rw.b.elem(word);
    (0..e.parts.len()).fold(word, |mut word, part| {
        let bits = set_bits(e, term, !matches!(place, BitPlace::Rising(_)), part);
        let placed = match place {
            BitPlace::Rising(position) | BitPlace::Falling(position) => {
                let first = e.first_lane(&e.body.of.polynomials.of(position), part);
                let first = e.rw.b.convert(first, Scalar::U64);
                let from_top = e.rw.b.op_int(Op::Xor, first, 63);
                match place {
                    BitPlace::Rising(_) => e.op(Op::Shl, &[bits, first]),
                    _ => e.op(Op::Shr, &[bits, from_top]),
                }
            }
            BitPlace::Lowest => {
                let count = e.parts[part].count.unwrap_or_else(|| e.iterations(1));
                let (wide, all) = (e.rw.b.convert(word, Scalar::U64), e.rw.b.index(64));
                let (raised, unused) =
                    (shift_out(e, Op::Shl, wide, count), e.op(Op::Sub, &[all, count]));
                word = e.rw.b.convert(raised, elem);
                shift_out(e, Op::Shr, bits, unused)
            }
        };
        let placed = e.rw.b.convert(placed, elem);
        e.op(Op::Or, &[word, placed])
    })
}

/// The lanes of `part` that set a bit, as the low bits of a `u64`. With `reversed`, the first
/// lane is the highest bit of all.
pub fn set_bits(e: &mut Emitter<'_>, term: &Term, reversed: bool, part: usize) -> Value {
    let flags = e.vector(e.body.of.unconverted(term.value), part);
    let is_mask = e.rw.b.elem(flags) == Scalar::Bool;
    let flags = if is_mask { flags } else { e.rw.b.op_int(Op::Ne, flags, 0) };
    let gate = e.gate(&term.conditions, part);
    let mut flags = e.both(gate, Some(flags)).unwrap_or(flags);
    if reversed {
        flags = e.op(Op::Reverse, &[flags]);
    }
    let bits = e.op(Op::MaskToBits, &[flags]);
    e.rw.b.op_int(Op::Shl, bits, if reversed { (64 - e.plan.lanes.min).into() } else { 0 })
}

/// A shift of a `u64` by an index from 0 to 64.
fn shift_out(e: &mut Emitter<'_>, op: Op, word: Value, amount: Value) -> Value {
    let amount = e.rw.b.convert(amount, Scalar::U64);
    let half = e.rw.b.op_int(Op::Shr, amount, 1);
    [half, e.op(Op::Sub, &[amount, half])]
        .into_iter()
        .fold(word, |word, by| e.op(op.clone(), &[word, by]))
}
