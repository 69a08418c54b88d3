//! The typed tree: a program that has passed every check, with names resolved, generic functions
//! copied for each type, constants evaluated and floating-point flags on each operation.
//!
//! An expression gives a list of scalars: none for `()`, several for a tuple. Its type follows from
//! its leaves, whose types are in the tables of their [`Function`].

use std::fmt;

pub use crate::builtin::Builtin;
pub use crate::constant::Constant;
use crate::{FpFlags, LoopHints, Operator, Scalar, Span};

#[derive(Clone, Debug, Default)]
pub struct Program {
    /// Kernels and helpers. None calls itself, directly or through others.
    pub functions: Vec<Function>,
    /// The exported ones, in source order.
    pub kernels: Vec<FunctionId>,
    pub tables: Vec<Table>,
}

/// A position in [`Program::functions`].
pub type FunctionId = usize;
/// A position in [`Function::variables`].
pub type VariableId = usize;
/// A position in [`Function::arrays`].
pub type ArrayId = usize;

/// The type of a variable or an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Index,
    Scalar(Scalar),
}

impl Type {
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Index => Scalar::I64,
            Self::Scalar(scalar) => scalar,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Index => "index",
            Self::Scalar(scalar) => scalar.name(),
        }
    }

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Scalar::ALL.into_iter().map(Self::Scalar).chain([Self::Index])
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A constant array, in row-major order.
#[derive(Clone, Debug)]
pub struct Table {
    pub name: String,
    pub element: Type,
    pub shape: Vec<u64>,
    pub values: Vec<Constant>,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    /// With a suffix for each type parameter.
    pub name: String,
    pub docs: Vec<String>,
    /// The name in the source.
    pub span: Span,
    /// Part of the library of elementary functions, whose spans mean nothing to users.
    pub in_library: bool,
    pub params: Vec<Param>,
    pub results: Vec<Type>,
    pub body: Block,
    /// Scalars, parameters included. A tuple is one variable for each of its parts.
    pub variables: Vec<Named>,
    /// Parameters, local arrays and references, with the types of their elements.
    pub arrays: Vec<Named>,
    pub constants: Vec<Constant>,
    pub builtin_types: Vec<Type>,
    pub callees: Vec<FunctionId>,
}

#[derive(Clone, Debug)]
pub struct Named {
    pub name: String,
    pub ty: Type,
    pub span: Span,
    /// Some statement changes the variable.
    pub is_assigned: bool,
}

#[derive(Clone, Debug)]
pub enum Param {
    Scalar(VariableId),
    /// `&[T]` has no extents.
    Array {
        array: ArrayId,
        mutable: bool,
        extents: Vec<Extent>,
    },
}

/// One axis of a parameter. The expressions are integer arithmetic on scalar parameters.
#[derive(Clone, Debug)]
pub struct Extent {
    pub len: Expr,
    pub stride: Option<Expr>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub statements: Vec<Statement>,
    pub tail: Option<Box<Expr>>,
    /// Control never reaches its end.
    pub diverges: bool,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub kind: StatementKind,
    /// The keyword, or the operator of an assignment.
    pub span: Span,
    pub flags: FpFlags,
}

#[derive(Clone, Debug)]
pub enum StatementKind {
    /// One variable for each of the value's scalars.
    Let(Vec<VariableId>, Expr),
    LetArray {
        array: ArrayId,
        shape: Vec<u64>,
        mutable: bool,
        contents: Contents,
    },
    /// Names a part of an array.
    LetView(ArrayId, View),
    /// Overwrites all of a local array.
    Fill(ArrayId, Contents),
    /// One place for each of the value's scalars; with an operator, there is one.
    Assign {
        places: Vec<Place>,
        operator: Option<Operator>,
        value: Expr,
    },
    Loop(Box<Loop>),
    Break,
    Continue,
    Return(Option<Expr>),
    Require {
        condition: Expr,
        text: String,
    },
    Expr(Expr),
}

#[derive(Clone, Debug)]
pub enum Contents {
    /// `values` are evaluated once each, in order. `pattern` picks among them, and repeats until
    /// the array is full.
    Values { values: Vec<Expr>, pattern: Vec<usize> },
    /// An array of the same shape.
    Copy(View),
}

#[derive(Clone, Debug)]
pub enum Place {
    Variable(VariableId),
    Element(Element),
    /// `_`.
    Nowhere,
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub kind: LoopKind,
    pub body: Block,
    pub hints: LoopHints,
    /// The variables from outside that the loop assigns, in order.
    pub assigned: Vec<VariableId>,
    pub has_return: bool,
    /// A `while true` with no `break`: only `return` or an error leaves it.
    pub endless: bool,
}

#[derive(Clone, Debug)]
pub enum LoopKind {
    For { counter: VariableId, start: Expr, end: Expr, inclusive: bool, adapters: Vec<Adapter> },
    While(Expr),
}

/// A method applied to the range of a `for`.
#[derive(Clone, Debug)]
pub enum Adapter {
    Rev,
    StepBy(Expr),
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
    pub flags: FpFlags,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// A position in [`Function::constants`].
    Constant(usize),
    Variable(VariableId),
    Tuple(Vec<Expr>),
    Field(Box<Expr>, usize),
    /// Kept because they round a floating-point value.
    Parentheses(Box<Expr>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    Cast(Box<Expr>, Type),
    /// Operators applied from left to right.
    Chain(Box<Expr>, Vec<Link>),
    Element(Element),
    Len(View),
    /// With the position of its result's type in [`Function::builtin_types`].
    Builtin(Builtin, Vec<Expr>, usize),
    /// A position in [`Function::callees`]. Elementary functions are calls too.
    Call(usize, Vec<Argument>),
    If {
        arms: Vec<Arm>,
        otherwise: Block,
    },
    Block(Block),
}

#[derive(Clone, Debug)]
pub struct Link {
    pub operator: Operator,
    pub span: Span,
    pub operand: Expr,
}

#[derive(Clone, Debug)]
pub struct Arm {
    pub condition: Expr,
    /// The condition was written `unlikely(..)`.
    pub rare: bool,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub enum Argument {
    Scalar(Expr),
    Array(View),
}

/// One element, with a subscript of any integer type for each axis of the view.
#[derive(Clone, Debug)]
pub struct Element {
    pub view: View,
    pub subscripts: Vec<Expr>,
}

/// An array, or a part of one.
#[derive(Clone, Debug)]
pub struct View {
    pub array: Array,
    pub steps: Vec<Step>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Array {
    Named(ArrayId),
    /// A position in [`Program::tables`].
    Table(usize),
}

/// A choice along the first axis.
#[derive(Clone, Debug)]
pub enum Step {
    Row(Expr),
    Range { start: Option<Expr>, end: Option<Expr>, inclusive: bool },
}
