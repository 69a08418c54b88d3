//! Loop counters as `usize`. Where pointers have 32 bits, an `i64` counter takes two registers, or in
//! WebAssembly one more beside the addresses, and LLVM does not narrow it.

use super::Printer;
use crate::ir::{Loop, Op, PublicType, Value};

/// How far back the bound of a loop is followed.
const DEEPEST: u32 = 4;

impl Printer<'_> {
    /// Whether every value that the counter of `l` takes, the last one too, fits any target's `usize`.
    /// Only the tiers that compile everywhere need to know.
    pub(super) fn counts_in_usize(&self, l: Loop<'_>) -> bool {
        let fits = |value, beyond| self.headroom(value, DEEPEST).is_some_and(|room| room >= beyond);
        self.target.cfg.is_none()
            && self.f.range(l.start).low >= 0
            && fits(l.start, 0)
            && self
                .f
                .int_constant(l.step)
                .is_some_and(|step| step <= u16::MAX.into() && fits(l.end, step - 1))
    }

    /// What can be added to `value` before it passes `usize::MAX`, even where that is 16 bits.
    fn headroom(&self, value: Value, depth: u32) -> Option<i128> {
        let f = self.f;
        if f.range(value).high <= u16::MAX.into() {
            return Some(i128::from(u16::MAX) - f.range(value).high);
        }
        let is_index = |value| self.scalar_params().any(|it| it == (value, PublicType::Index));
        let (inst, depth) = (f.def(value)?, depth.checked_sub(1)?);
        match (&inst.op, inst.args.as_slice()) {
            // No array has more than `isize::MAX` bytes.
            (Op::Len(_), _) => Some(i16::MAX.into()),
            (Op::And, &[x, _]) if is_index(x) && f.range(value).low >= 0 => Some(0),
            (Op::Min, &[x, y]) => self.headroom(x, depth).max(self.headroom(y, depth)),
            (Op::Add, &[x, y]) if f.range(x).low >= 0 => {
                Some(self.headroom(x, depth)? - f.range(y).high)
            }
            _ => None,
        }
    }
}
