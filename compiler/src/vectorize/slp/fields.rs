//! Words that are joined from bytes: at a constant stride, or as bit fields at `x / 8`, where `x` moves evenly.
//!
//! ```text
//! p[3 * i] | p[3 * i + 1] << 8 | p[3 * i + 2] << 16   =>   whole loads, and a constant shuffle of their bytes
//! at = i * width / 8;  p[at] | p[at + 1] << 8         =>   one load at the first lane's `at`, and a byte permute
//! ```
//!
//! The width may be any invariant. A step is taken only if all its fields lie within one vector.

use rustc_hash::FxHashMap;

use super::layout::Tile;
use super::step::Step;
use super::trace::{Id, Kind, Trace};
use crate::ir::machine::MOST_SHUFFLED;
use crate::ir::{Lanes, MachineOp, Op, Scalar, Type, Value};
use crate::vectorize::shuffles::pick;

/// A position that is shifted no further cannot be in its array both before and after it wraps.
const MOST_SHIFT: i128 = 6;
/// How many operations deep the bytes of a word are looked for.
const DEPTH: u32 = 12;

#[derive(Debug)]
pub struct Field {
    stream: usize,
    /// The offset of each byte of the word, from its lowest. `None` stands for zero.
    bytes: Vec<Option<i64>>,
    spacing: Spacing,
}

#[derive(Clone, Copy, Debug)]
enum Spacing {
    /// The stream's stride.
    Bytes(i64),
    /// The stream's base is `bits >> shift`, plus an invariant.
    Bits { bits: Id, shift: i128 },
}

pub fn find(trace: &Trace) -> FxHashMap<Id, Field> {
    let field = |id: Id| {
        let (stream, bytes) =
            bytes_of(trace, id, DEPTH).filter(|(_, bytes)| bytes.iter().flatten().count() > 1)?;
        let spacing = match trace.streams[stream].stride {
            Some(stride) => {
                (1..=bytes.len() as i64).contains(&stride).then_some(Spacing::Bytes(stride))?
            }
            None => bit_spacing(trace, stream)?,
        };
        Some((id, Field { stream, bytes, spacing }))
    };
    (0..trace.nodes.len()).filter_map(field).collect()
}

fn bit_spacing(trace: &Trace, stream: usize) -> Option<Spacing> {
    let base = &trace.streams[stream].base;
    let atom = base.atoms().find(|atom| trace.nodes[atom.index()].varies)?;
    let (slope, rest) = base.linear_in(atom)?;
    let quotient = &trace.nodes[atom.index()];
    let (Some(Op::Shr), &[bits, shift]) = (quotient.op(), quotient.args.as_slice()) else {
        return None;
    };
    let shift = trace.number(shift)?.as_int();
    let moves_evenly = trace.nodes[bits].is_affine
        && quotient.elem == Scalar::I64
        && slope.as_constant() == Some(1)
        && rest.atoms().all(|other| !trace.nodes[other.index()].varies);
    (moves_evenly && (0..=MOST_SHIFT).contains(&shift)).then_some(Spacing::Bits { bits, shift })
}

/// The stream and the bytes of an integer that is made only of whole bytes from there.
fn bytes_of(trace: &Trace, id: Id, depth: u32) -> Option<(usize, Vec<Option<i64>>)> {
    let node = Some(&trace.nodes[id]).filter(|node| node.elem.is_int())?;
    let operand = |k: usize| bytes_of(trace, node.args[k], depth.checked_sub(1)?);
    let (stream, mut bytes) = match node.kind {
        Kind::Load { stream, offset } if node.elem == Scalar::U8 => (stream, vec![Some(offset)]),
        Kind::Op(Op::Convert) => {
            let is_unsigned = trace.nodes[node.args[0]].elem.is_unsigned();
            operand(0).filter(|(_, bytes)| is_unsigned || bytes.last() == Some(&None))?
        }
        Kind::Op(Op::Shl) => {
            let amount = trace.number(node.args[1])?.bits() % u64::from(node.elem.bits());
            let (stream, bytes) = operand(0).filter(|_| amount % 8 == 0)?;
            (stream, [vec![None; amount as usize / 8], bytes].concat())
        }
        Kind::Op(Op::Or | Op::Xor | Op::Add) => {
            let ((stream, first), (other, second)) = (operand(0)?, operand(1)?);
            let merged =
                first.into_iter().zip(second).map(|(a, b)| a.and(b).is_none().then_some(a.or(b)));
            (stream, merged.collect::<Option<_>>().filter(|_| stream == other)?)
        }
        _ => return None,
    };
    bytes.resize(node.elem.bits() as usize / 8, None);
    Some((stream, bytes))
}

impl Field {
    /// The bytes that the words of `copies` iterations have, and the most that are loaded for them.
    fn window(&self, copies: u32) -> u32 {
        copies * self.bytes.len() as u32
    }

    /// The least offset, and how far the greatest lies from it.
    fn extent(&self) -> (i64, i64) {
        let offsets = || self.bytes.iter().flatten().copied();
        let low = offsets().min().unwrap_or(0);
        (low, offsets().max().unwrap_or(0) - low)
    }

    /// The greatest distance, in units of `2^-shift` bytes, at which `copies` words lie in their window.
    fn widest(&self, copies: u32, shift: i128) -> i128 {
        ((i128::from(self.window(copies)) - 1 - i128::from(self.extent().1)) << shift)
            / i128::from(copies - 1)
    }

    /// Whether the words of so many iterations can come from one window.
    pub fn fits(&self, copies: u32) -> bool {
        (copies > 1 && self.window(copies) <= MOST_SHUFFLED)
            && match self.spacing {
                Spacing::Bytes(stride) => i128::from(stride) <= self.widest(copies, 0),
                Spacing::Bits { shift, .. } => self.widest(copies, shift) > 0,
            }
    }

    /// A constant of the word's size, with `byte` of each of its offsets.
    fn word(&self, byte: impl Fn(Option<i64>) -> i64) -> i128 {
        self.bytes.iter().rev().fold(0, |word, &own| word << 8 | i128::from(byte(own)))
    }
}

impl Step<'_> {
    /// Whether the fields of a step lie in a window, and the array has room for one.
    pub fn fits_window(&mut self, field: &Field) -> Value {
        let Spacing::Bits { bits, shift } = field.spacing else { return self.b.bool(true) };
        let (copies, width) = (self.plan.copies, self.slope(bits));
        let length = self.b.op(Op::Len(self.trace.streams[field.stream].array), &[]);
        let window = self.b.index(field.window(copies).into());
        let tests = [
            self.b.op_int(Op::InRange, width, field.widest(copies, shift) + 1),
            self.b.op(Op::Le, &[window, length]),
        ];
        self.b.op(Op::And, &tests)
    }

    /// The word of each iteration, as `elem`.
    pub fn fields(&mut self, field: &Field, elem: Scalar) -> Value {
        let bytes = match field.spacing {
            Spacing::Bytes(stride) => self.shuffled_bytes(field, stride),
            Spacing::Bits { bits, shift } => {
                self.permuted_bytes(field, bits, shift, elem.unsigned())
            }
        };
        let words = self.b.typed(
            MachineOp::Reinterpret.into(),
            &[bytes],
            Type::Vector(elem, self.plan.lanes()),
        );
        self.b.op_int(Op::And, words, field.word(|own| own.map_or(0, |_| 0xff)))
    }

    /// From one tile that starts with the first byte, and one that ends with the last.
    fn shuffled_bytes(&mut self, field: &Field, stride: i64) -> Value {
        let ((low, reach), copies) = (field.extent(), i64::from(self.plan.copies));
        let length = stride * (copies - 1) + reach + 1;
        let size = 1 << length.ilog2();
        let tiles = [0, length - size].map(|start| {
            (
                start,
                self.load(Tile {
                    stream: field.stream,
                    copy: 0,
                    offset: low + start,
                    size: size as u32,
                }),
            )
        });
        let source = |at: i64| {
            let (start, tile) = tiles[usize::from(at >= size)];
            (tile, (at - start) as usize)
        };
        let word = |copy: i64| {
            field.bytes.iter().map(move |offset| Some(source(stride * copy + (*offset)? - low)))
        };
        pick(self.b, (0..copies).flat_map(word).collect())
    }

    fn permuted_bytes(&mut self, field: &Field, bits: Id, shift: i128, words: Scalar) -> Value {
        let (array, (low, _)) = (self.trace.streams[field.stream].array, field.extent());
        let (entries, width) = (field.window(self.plan.copies), self.slope(bits));
        let first = self.position(Tile { stream: field.stream, copy: 0, offset: low, size: 1 });
        let bits = if self.plan.copies >> shift > 0 {
            self.first_step().scalar(bits, 0)
        } else {
            self.scalar(bits, 0)
        };
        let first_bit = self.b.op_int(Op::And, bits, (1 << shift) - 1);
        let [first_bit, width] = [first_bit, width].map(|value| self.b.convert(value, words));
        let (places, b) = (self.ramp(first_bit, width), &mut *self.b);
        let places = b.op_int(Op::Shr, places, shift);
        let in_each_byte = b.op_int(Op::Mul, places, field.word(|_| 1));
        let offsets =
            b.op_int(Op::Add, in_each_byte, field.word(|own| own.map_or(0, |offset| offset - low)));
        let as_bytes = Type::Vector(Scalar::U8, Lanes::fixed(entries));
        let offsets = b.typed(MachineOp::Reinterpret.into(), &[offsets], as_bytes);

        // Near the end of the array, the window starts before the first field.
        let length = b.op(Op::Len(array), &[]);
        let latest = b.op_int(Op::Sub, length, entries.into());
        let is_late = b.op(Op::Lt, &[latest, first]);
        b.open(&[]);
        let skipped = b.op(Op::Sub, &[first, latest]);
        let skipped = b.convert(skipped, Scalar::U8);
        let terms = [offsets, b.splat(skipped, Lanes::fixed(entries))];
        let moved = b.op(Op::Add, &terms);
        let found = b.typed(Op::Lookup { array, entries }, &[latest, moved], as_bytes);
        let late = b.close(vec![found]);
        b.open(&[]);
        let found = b.typed(Op::Lookup { array, entries }, &[first, offsets], as_bytes);
        let usual = b.close(vec![found]);
        b.control(Op::If { rare: true }, &[is_late], vec![late, usual])[0]
    }
}
