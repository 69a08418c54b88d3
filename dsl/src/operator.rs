//! Binary operators, shared by the syntax tree and the typed tree.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Mul,
    Div,
    Rem,
    Add,
    Sub,
    Shl,
    Shr,
    BitAnd,
    BitXor,
    BitOr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    And,
    Or,
}

use Operator::*;

const COMPARISON: u8 = 3;

/// Spelling and precedence, in the order of declaration.
const TABLE: [(Operator, &str, u8); 18] = [
    (Mul, "*", 9),
    (Div, "/", 9),
    (Rem, "%", 9),
    (Add, "+", 8),
    (Sub, "-", 8),
    (Shl, "<<", 7),
    (Shr, ">>", 7),
    (BitAnd, "&", 6),
    (BitXor, "^", 5),
    (BitOr, "|", 4),
    (Eq, "==", COMPARISON),
    (Ne, "!=", COMPARISON),
    (Lt, "<", COMPARISON),
    (Le, "<=", COMPARISON),
    (Gt, ">", COMPARISON),
    (Ge, ">=", COMPARISON),
    (And, "&&", 2),
    (Or, "||", 1),
];

impl Operator {
    pub(crate) fn from_symbol(symbol: &str) -> Option<Self> {
        TABLE.iter().find(|row| row.1 == symbol).map(|row| row.0)
    }

    /// Higher binds tighter.
    pub(crate) fn precedence(self) -> u8 {
        TABLE[self as usize].2
    }

    pub fn is_comparison(self) -> bool {
        self.precedence() == COMPARISON
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(TABLE[*self as usize].1)
    }
}
