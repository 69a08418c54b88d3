//! Bit fields: words that are joined from bytes at `x / 8`, where `x` moves evenly.
//!
//! ```text
//! at = i * width / 8;  p[at] | p[at + 1] << 8   =>   one load at the first lane's `at`, and a byte permute
//! ```
//!
//! The width may be any invariant. A step is taken only if all its fields lie within one vector.

use rustc_hash::FxHashMap;

use super::layout::Tile;
use super::step::Step;
use super::trace::{Id, Kind, Trace};
use crate::ir::machine::MOST_SHUFFLED;
use crate::ir::{Lanes, MachineOp, Op, Scalar, Type, Value};

/// A position that is shifted no further cannot be in its array both before and after it wraps.
const MOST_SHIFT: i128 = 6;
/// How many operations deep the bytes of a word are looked for.
const DEPTH: u32 = 12;

#[derive(Debug)]
pub struct Field {
    stream: usize,
    /// The offset of each byte of the word, from its lowest. `None` stands for zero.
    bytes: Vec<Option<i64>>,
    /// The stream's base is `bits >> shift`, plus an invariant.
    bits: Id,
    shift: i128,
}

pub fn find(trace: &Trace) -> FxHashMap<Id, Field> {
    let field = |id: Id| {
        let (stream, bytes) =
            bytes_of(trace, id, DEPTH).filter(|(_, bytes)| bytes.iter().flatten().count() > 1)?;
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
        (moves_evenly && (0..=MOST_SHIFT).contains(&shift))
            .then_some((id, Field { stream, bytes, bits, shift }))
    };
    let has_quotients = trace.streams.iter().any(|stream| stream.stride.is_none());
    (0..trace.nodes.len()).filter(|_| has_quotients).filter_map(field).collect()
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
    /// The bytes that are loaded for `copies` fields, which are as many as the words have.
    fn window(&self, copies: u32) -> u32 {
        copies * self.bytes.len() as u32
    }

    /// The least offset, and how far the greatest lies from it.
    fn extent(&self) -> (i64, i64) {
        let offsets = || self.bytes.iter().flatten().copied();
        let low = offsets().min().unwrap_or(0);
        (low, offsets().max().unwrap_or(0) - low)
    }

    /// The greatest width with which `copies` fields lie in their window, if any do.
    pub fn widest(&self, copies: u32) -> Option<i128> {
        let room =
            (i128::from(self.window(copies)) - 1 - i128::from(self.extent().1)) << self.shift;
        (copies > 1 && room > 0 && self.window(copies) <= MOST_SHUFFLED)
            .then(|| room / i128::from(copies - 1))
    }
}

impl Step<'_> {
    /// Whether the fields of a step lie in a window, and the array has room for one.
    pub fn fits_window(&mut self, field: &Field) -> Value {
        let (copies, width) = (self.plan.copies, self.slope(field.bits));
        let length = self.b.len_of(self.trace.streams[field.stream].array);
        let window = self.b.index(field.window(copies).into());
        let tests = [
            self.b.op_int(Op::InRange, width, field.widest(copies).map_or(0, |most| most + 1)),
            self.b.op(Op::Le, &[window, length]),
        ];
        self.b.op(Op::And, &tests)
    }

    /// The word of each iteration, as `elem`.
    pub fn fields(&mut self, field: &Field, elem: Scalar) -> Value {
        let (array, (low, _)) = (self.trace.streams[field.stream].array, field.extent());
        let (entries, words) = (field.window(self.plan.copies), elem.unsigned());
        let first = self.position(Tile { stream: field.stream, copy: 0, offset: low, size: 1 });
        let (bits, width) = (self.scalar(field.bits, 0), self.slope(field.bits));

        // Near the end of the array, the window starts before the first field.
        let length = self.b.len_of(array);
        let latest = self.b.op_int(Op::Sub, length, entries.into());
        let start = self.b.op(Op::Min, &[first, latest]);
        let skipped = self.b.op(Op::Sub, &[first, start]);
        let parts = [
            self.b.op_int(Op::Shl, skipped, field.shift),
            self.b.op_int(Op::And, bits, (1 << field.shift) - 1),
        ];
        let first_bit = self.b.op(Op::Add, &parts);
        let [first_bit, width] = [first_bit, width].map(|value| self.b.convert(value, words));
        let (places, b) = (self.ramp(first_bit, width), &mut *self.b);

        let word = |byte: &dyn Fn(Option<i64>) -> i64| {
            field.bytes.iter().rev().fold(0, |word, &own| word << 8 | i128::from(byte(own)))
        };
        let places = b.op_int(Op::Shr, places, field.shift);
        let in_each_byte = b.op_int(Op::Mul, places, word(&|_| 1));
        let offsets =
            b.op_int(Op::Add, in_each_byte, word(&|own| own.map_or(0, |offset| offset - low)));
        let as_bytes = Type::Vector(Scalar::U8, Lanes::fixed(entries));
        let offsets = b.typed(MachineOp::Reinterpret.into(), &[offsets], as_bytes);
        let found = b.typed(Op::Lookup { array, entries }, &[start, offsets], as_bytes);
        let found =
            b.typed(MachineOp::Reinterpret.into(), &[found], Type::Vector(elem, self.plan.lanes()));
        b.op_int(Op::And, found, word(&|own| own.map_or(0, |_| 0xff)))
    }
}
