//! Why the iterations of a parallel loop cannot be split among threads.

use std::fmt;

use dslc_dsl::Diagnostic;

use crate::ir::Span;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sharing {
    /// A store may meet the `other` access, which may be itself in another iteration.
    Element {
        array: String,
        other: Span,
        other_writes: bool,
        is_update: bool,
    },
    /// A carried value that is no reduction.
    Variable,
    /// A float sum or product whose terms may not be regrouped.
    Order {
        is_product: bool,
    },
    /// A minimum or maximum whose result depends on which zero comes last.
    SignOfZero,
    EarlyExit,
}

impl Sharing {
    /// The error for the loop of `pragma`, where `cause` is the operation at fault.
    pub fn error(&self, pragma: Span, cause: Span) -> Diagnostic {
        let label = match *self {
            Self::Element { other, .. } if other == cause => {
                "different iterations may store to one element here"
            }
            Self::Element { .. } => "one iteration stores an element here",
            Self::Variable => "this is carried from one iteration to the next",
            Self::Order { .. } => "this must be rounded in source order",
            Self::SignOfZero => "this takes the later of two zeros",
            Self::EarlyExit => "whether later iterations run depends on this",
        };
        let mut error =
            Diagnostic::error(format!("this loop cannot be parallel: {self}")).label(cause, label);
        if let Self::Element { other, other_writes, .. } = *self
            && other != cause
        {
            let verb = if other_writes { "store" } else { "load" };
            error = error.label(other, format!("and another may {verb} it here"));
        }
        error.label(pragma, "this asks for independent iterations").help(self.help())
    }

    fn help(&self) -> &'static str {
        match self {
            Self::Element { is_update: true, .. } => {
                "accumulate in a variable, or give each iteration a row of its own and combine the rows afterwards"
            }
            Self::Element { .. } => {
                "let each iteration store only elements that no other uses, and declare temporary arrays inside the loop"
            }
            Self::Variable => {
                "a parallel loop may change an outer variable only as a sum, product, minimum, maximum, `&`, `|` or `^` that it does not otherwise read"
            }
            Self::Order { is_product: false } => {
                "write it as `sum += term` under `#pragma fp reassoc`; the bits then still do not depend on the number of threads"
            }
            Self::Order { is_product: true } => {
                "write it as `product *= factor` under `#pragma fp reassoc ninf`; the bits then still do not depend on the number of threads"
            }
            Self::SignOfZero => "use `min` or `max`, or allow either zero with `#pragma fp nsz`",
            Self::EarlyExit => {
                "let every iteration run, and keep the first match as a minimum of the counter"
            }
        }
    }
}

impl fmt::Display for Sharing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Element { array, .. } => {
                write!(out, "its iterations may share an element of `{array}`")
            }
            Self::Variable => {
                out.write_str("an iteration needs a variable as the one before it left it")
            }
            Self::Order { is_product } => {
                let what = if *is_product { "product" } else { "sum" };
                write!(out, "a strict float {what} cannot be split")
            }
            Self::SignOfZero => {
                out.write_str("the sign of a zero depends on the order of its iterations")
            }
            Self::EarlyExit => out.write_str("it may end early, by `break` or `return`"),
        }
    }
}
