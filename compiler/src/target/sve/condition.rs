//! Condition codes, and the scalar comparisons that set them.

use std::fmt;

use crate::ir::{Op, Scalar};

/// In the order of their encoding, where each is next to its opposite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Eq,
    Ne,
    Hs,
    Lo,
    Mi,
    Pl,
    Hi,
    Ls,
    Ge,
    Lt,
    Gt,
    Le,
}

use Condition::*;

impl Condition {
    /// After an instruction that tests a predicate: some lane is true.
    pub const ANY: Self = Ne;
    /// Likewise: the first lane is true.
    pub const FIRST: Self = Mi;

    /// What holds after `cmp a, b` or `fcmp a, b` exactly if `op(a, b)` does.
    pub fn of(op: &Op, operands: Scalar) -> Option<Self> {
        Some(match op {
            Op::Eq => Eq,
            Op::Ne => Ne,
            Op::Lt if operands.is_float() => Mi,
            Op::Lt if operands.is_signed() => Lt,
            Op::Le if operands.is_signed() => Le,
            Op::Lt | Op::InRange => Lo,
            Op::Le => Ls,
            _ => return None,
        })
    }

    pub fn opposite(self) -> Self {
        [Ne, Eq, Lo, Hs, Pl, Mi, Ls, Hi, Lt, Ge, Le, Gt][self as usize]
    }

    pub fn opposite_if(self, negate: bool) -> Self {
        if negate { self.opposite() } else { self }
    }

    /// The same comparison of integers, once its operands have traded places.
    pub fn mirrored(self) -> Self {
        [Eq, Ne, Ls, Hi, Mi, Pl, Lo, Hs, Le, Gt, Lt, Ge][self as usize]
    }

    /// A value of the flags NZCV under which this holds.
    pub fn witness(self) -> u8 {
        match self {
            Eq | Le => 0b0100,
            Hs | Hi => 0b0010,
            Mi | Lt => 0b1000,
            Ne | Lo | Pl | Ls | Ge | Gt => 0,
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
