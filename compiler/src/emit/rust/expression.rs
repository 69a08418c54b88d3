//! Fills the holes in the spelling of one instruction.

use super::Printer;
use super::nesting::tight;
use crate::ir::machine::ANY_LANE;
use crate::ir::{ArrayId, Inst, MachineOp, Number, Op, Value};
use crate::legalize::BLOCK_BITS;
use crate::target::{Class, Form, Key};

impl Printer<'_> {
    /// A name, a literal, or the expression that makes the value.
    pub(super) fn operand(&self, value: Value) -> String {
        let Some(number) = self.f.constant(value) else { return self.names.of(value).to_owned() };
        self.in_every_lane(value, literal(number))
    }

    /// An operand of `inst`, but a zero that floats are compared with is hidden from LLVM.
    fn argument(&self, inst: &Inst, value: Value) -> String {
        let compares = matches!(inst.op, Op::Lt | Op::Le | Op::Lesser | Op::Greater);
        let is_zero = |number: &Number| number.ty().is_float() && number.as_float() == 0.0;
        match self.f.constant(value).filter(is_zero) {
            Some(zero) if compares && !self.target.is_x86() => {
                let sign = if zero.as_float().is_sign_negative() { "-" } else { "" };
                let hidden = if zero.ty().bits() == 32 {
                    "hidden_zero()"
                } else {
                    "f64::from(hidden_zero())"
                };
                self.in_every_lane(value, format!("{sign}{hidden}"))
            }
            _ => self.operand(value),
        }
    }

    /// The expression `scalar`, as the type of `like`.
    fn in_every_lane(&self, like: Value, scalar: String) -> String {
        let class = Class::of(self.f.ty(like), self.target.register_bits);
        if let Class::Scalar(_) = class {
            return scalar;
        }
        let splat = self.target.table.best(&Key::new(&Op::Splat, Form::Plain, &[class]), true);
        fill(&splat.expect("a table can splat every vector").spelling, |_| scalar.clone())
    }

    pub(super) fn expression(&self, inst: &Inst) -> String {
        match inst.op {
            Op::Len(array) => return format!("{} as i64", self.names.length(array)),
            Op::Allocated(array) => return format!("{}.len as i64", self.names.buffer(array)),
            Op::AlignmentGap { array, bytes } => {
                let size = self.f.array(array).elem.bits() / 8;
                let address = format!("{}.addr()", self.pointer(array, inst.args[0], false));
                return format!("({address}.wrapping_neg() % {bytes} / {size}) as i64");
            }
            _ => {}
        }
        let key = || Key::of_inst(self.f, self.target.register_bits, inst);
        let Some(row) = self.target.table.row(self.f, inst) else {
            panic!("legalization left {:?}, which `{}` lacks", key(), self.target.tier)
        };
        fill(&row.spelling, |hole| match (hole, &inst.op) {
            ('*', _) => list(inst.args.iter().map(|&arg| self.operand(arg))),
            ('k', op) => {
                let last = self.f.constant(inst.args[inst.args.len() - 1]);
                let last = last.expect("an immediate row has a constant operand");
                match op {
                    Op::Shl | Op::Shr | Op::RotateLeft => {
                        (last.bits() % u64::from(last.ty().bits())).to_string()
                    }
                    _ => untyped(last),
                }
            }
            ('p', op) => {
                let array = op.reads().or(op.writes()).expect("only an access has a pointer");
                let plain =
                    if let Op::Machine(op) = op { op.as_access().map(|(op, _)| op) } else { None };
                let is_indexed =
                    matches!(plain.as_ref().unwrap_or(op), Op::Gather(_) | Op::Scatter(_));
                let is_partial = key().form == Form::Masked
                    || matches!(op, Op::Machine(MachineOp::StoreFirst(_)));
                self.pointer(array, inst.args[0], !is_indexed && !is_partial)
            }
            ('s', Op::Machine(MachineOp::Shuffle(pattern))) => {
                let block =
                    pattern.len() * BLOCK_BITS as usize / self.target.register_bits as usize;
                let settled = settle_in_blocks(pattern, block).unwrap_or_else(|| settle(pattern));
                list(settled.iter().map(u8::to_string))
            }
            _ => self.argument(inst, inst.args[hole.to_digit(10).expect("a known hole") as usize]),
        })
    }

    /// Unless it `is_inside` the array, the address wraps, which is defined anywhere.
    fn pointer(&self, array: ArrayId, position: Value, is_inside: bool) -> String {
        let base = self.names.array(array);
        let method = if is_inside { "offset" } else { "wrapping_offset" };
        match self.f.int_constant(position) {
            Some(0) => base.to_owned(),
            Some(at @ 1..0x8000) => format!("{base}.{method}({at})"),
            _ => format!("{base}.{method}({} as isize)", tight(self.operand(position))),
        }
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn fill(spelling: &str, hole: impl Fn(char) -> String) -> String {
    let mut pieces = spelling.split('$');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = (char::from(piece.as_bytes()[0]), &piece[1..]);
        let stands_alone = (text.is_empty()
            || ["(", "[", "{ ", ", ", " = "].iter().any(|it| text.ends_with(it)))
            && (rest.is_empty() || rest.trim_start().starts_with([')', ']', '}', ',']));
        text +=
            &if stands_alone || !name.is_ascii_digit() { hole(name) } else { tight(hole(name)) };
        text += rest;
    }
    text
}

/// Names a lane for each that does not matter. LLVM drops those that nothing reads, and the others
/// continue the nearest run, which keeps the pattern simple.
fn settle(pattern: &[u8]) -> Vec<u8> {
    let count = pattern.len() as u8;
    let mut last = pattern.iter().find(|&&k| k != ANY_LANE).map_or(0, |&k| k);
    let mut next = |k: u8| {
        last = if k == ANY_LANE { last / count * count + (last + 1) % count } else { k };
        last
    };
    pattern.iter().map(|&k| next(k)).collect()
}

/// Likewise, if a register has several blocks of `block` lanes and the pattern can be the same within each.
fn settle_in_blocks(pattern: &[u8], block: usize) -> Option<Vec<u8>> {
    let (count, mut first) = (pattern.len(), vec![None; block]);
    for (j, &k) in pattern.iter().enumerate().filter(|(_, k)| **k != ANY_LANE) {
        let from =
            usize::from(k).checked_sub(j / block * block).filter(|from| from % count < block)?;
        (*first[j % block].get_or_insert(from) == from && block < count).then_some(())?;
    }
    Some(
        (0..count)
            .map(|j| (first[j % block].unwrap_or(j % block) + j / block * block) as u8)
            .collect(),
    )
}

pub(super) fn literal(number: Number) -> String {
    let text = untyped(number);
    let is_numeral = text.trim_start_matches('-').starts_with(char::is_numeric);
    if is_numeral { format!("{text}_{}", number.ty()) } else { text }
}

/// A constant for a place whose type is known.
pub(in crate::emit) fn untyped(number: Number) -> String {
    let (ty, float) = (number.ty(), number.as_float());
    match ty {
        _ if float.is_nan() => format!("{ty}::from_bits({:#x})", number.bits()),
        _ if float == f64::INFINITY => format!("{ty}::INFINITY"),
        _ if float == f64::NEG_INFINITY => format!("{ty}::NEG_INFINITY"),
        _ if ty.is_int() && ty.bits() > 16 && number.as_int() == ty.highest() => {
            format!("{ty}::MAX")
        }
        _ if ty.is_signed() && number.as_int() == ty.lowest() => format!("{ty}::MIN"),
        _ => number.to_string(),
    }
}
