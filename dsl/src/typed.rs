//! The typed tree: a program that has passed every check, with names resolved, generic functions
//! copied for each type, constants evaluated and floating-point flags on each operation.
//!
//! Structs, tuples and fixed arrays are taken apart here, into their [leaves](crate::data). An
//! expression gives a list of scalars, whose types follow from the tables of its [`Function`]. A name
//! stands for a variable or an array for each leaf.

use std::sync::Arc;

pub use crate::builtin::Builtin;
pub use crate::constant::Constant;
pub use crate::data::Type;
use crate::data::{DataType, Generic, NamedConstant, Passing, Struct};
use crate::{FpFlags, LoopHints, Operator, Span};

#[derive(Clone, Debug, Default)]
pub struct Program {
    /// Kernels and helpers. None calls itself, directly or through others.
    pub functions: Vec<Function>,
    /// The exported ones, in source order.
    pub kernels: Vec<FunctionId>,
    pub tables: Vec<Table>,
    /// The items of the root file.
    pub structs: Vec<Arc<Struct>>,
    pub constants: Vec<NamedConstant>,
}

/// A position in [`Program::functions`].
pub type FunctionId = usize;
/// A position in [`Function::variables`].
pub type VariableId = usize;
/// A position in [`Function::arrays`].
pub type ArrayId = usize;

/// One leaf of a constant, in row-major order.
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
    pub generic: Option<Generic>,
    /// The name in the source.
    pub span: Span,
    /// Part of the library of elementary functions, whose spans mean nothing to users.
    pub in_library: bool,
    pub params: Vec<Param>,
    /// The variables for the names in shapes that are declared nowhere. See [`crate::extents`].
    pub inferred: Vec<VariableId>,
    pub result: DataType,
    pub body: Block,
    /// The leaves with no axes, parameters included.
    pub variables: Vec<Named>,
    /// The leaves with axes, and those of references.
    pub arrays: Vec<Named>,
    pub constants: Vec<Constant>,
    /// Those that expressions refer to.
    pub types: Vec<Type>,
    pub callees: Vec<FunctionId>,
}

#[derive(Clone, Debug)]
pub struct Named {
    pub name: String,
    pub ty: Type,
    pub span: Span,
    /// Empty for a variable, a reference, or an array of run-time size.
    pub shape: Vec<u64>,
    /// Some statement may change it.
    pub is_assigned: bool,
    /// A reference to it is made, so even a variable must lie in memory.
    pub is_borrowed: bool,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: String,
    pub span: Span,
    /// Of a slice, the elements' type.
    pub ty: DataType,
    pub passing: Passing,
    pub leaves: Vec<Leaf>,
    /// `&[T]` has none.
    pub extents: Vec<Extent>,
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
    /// Declares variables and local arrays, which take the value's scalars in turn.
    Let(Vec<Leaf>, Expr),
    /// Makes a reference, with an array for each of the view's leaves.
    LetView(Vec<ArrayId>, View),
    Allocate(Box<Allocation>),
    /// The targets take the value's scalars in turn. With an operator there is one.
    Assign {
        targets: Vec<Target>,
        operator: Option<Operator>,
        value: Expr,
    },
    /// Fails unless the second view can be copied to the first: so many of their first extents are
    /// equal, and the leaves at these positions do not overlap.
    CheckCopy {
        views: Box<[View; 2]>,
        axes: usize,
        disjoint: Vec<usize>,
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

/// A local array of run-time size, as in `let t: [T; declared..] = [item; counts..];`
#[derive(Clone, Debug)]
pub struct Allocation {
    /// An array for each leaf of the item, with that leaf's own shape.
    pub arrays: Vec<(ArrayId, Vec<u64>)>,
    pub item: Expr,
    pub counts: Vec<Expr>,
    /// Unless empty, these are the extents. The counts must equal them, or else be their product.
    pub declared: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub enum Target {
    Place(Place),
    /// `_`, with the number of scalars that it drops.
    Nowhere(usize),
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
    /// The scalars of its parts, one after another: a literal of any aggregate.
    Tuple(Vec<Expr>),
    /// Some of a value's scalars.
    Pick(Box<Expr>, Vec<Run>),
    /// Kept because they round a floating-point value.
    Parentheses(Box<Expr>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    /// With the position of its operand's type in [`Function::types`].
    Cast(Box<Expr>, usize, Type),
    /// Operators applied from left to right. For operands of several scalars, see
    /// [`crate::complex::operate`].
    Chain(Box<Expr>, Vec<Link>),
    Conjugate(Box<Expr>),
    NormSqr(Box<Expr>),
    Read(Place),
    /// A `Read` that is all of the value of a `Let` or an `Assign`, and may be copied by loops.
    Copy(Place),
    /// The product of so many of the view's first extents.
    Len(View, usize),
    /// With the position of its result's type in [`Function::types`].
    Builtin(Builtin, Vec<Expr>, usize),
    /// Elementary functions are calls too.
    Call(Call),
    If {
        arms: Vec<Arm>,
        otherwise: Block,
    },
    Block(Block),
    /// The whole of an arm that runs when the variable has this one of [`Function::constants`].
    Specialized(VariableId, usize, Arc<Block>),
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
pub struct Call {
    /// A position in [`Function::callees`].
    pub callee: usize,
    pub arguments: Vec<Argument>,
    /// The pairs that must not overlap, as positions among the leaves of all the references.
    pub disjoint: Vec<[usize; 2]>,
}

#[derive(Clone, Debug)]
pub enum Argument {
    /// Its scalars go to the next parameters that are passed by value.
    Value(Expr),
    Reference {
        view: View,
        /// How many of its axes stand for those of the parameter. The rest belong to its elements.
        rank: usize,
        /// They are the very axes that the parameter declares.
        is_shaped: bool,
    },
}

/// `len` consecutive scalars, so many times over.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub start: usize,
    pub len: usize,
    pub times: usize,
}

impl Run {
    pub fn pick<T: Copy>(runs: &[Self], scalars: &[T]) -> Vec<T> {
        runs.iter().flat_map(|run| scalars[run.start..][..run.len].repeat(run.times)).collect()
    }
}

/// Where the scalars of one leaf are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Leaf {
    Variable(VariableId),
    Array(ArrayId),
    /// A position in [`Program::tables`].
    Table(usize),
}

/// Some leaves of what a name stands for, or the same part of each.
#[derive(Clone, Debug)]
pub struct View {
    /// Runs first, and declares the leaves of a temporary value.
    pub setup: Option<Box<Statement>>,
    pub leaves: Vec<Leaf>,
    pub steps: Vec<Step>,
    pub span: Span,
}

/// A view that holds one value.
#[derive(Clone, Debug)]
pub struct Place {
    pub view: View,
    /// What the steps leave of each leaf.
    pub shapes: Vec<Vec<u64>>,
    /// For each leaf, the leaf of a value or a parameter that it is a part of.
    pub roots: Vec<Leaf>,
}

impl Place {
    /// Whether the two may have some elements in common but not all, as a row and a column do.
    pub fn may_cross(&self, other: &Self) -> bool {
        let is_row = |Self { view, roots, .. }: &Self| {
            view.leaves == *roots
                && view.steps.iter().all(|step| matches!(step, Step::Row { axis: 0, .. }))
        };
        self.roots.iter().any(|root| other.roots.contains(root)) && !(is_row(self) && is_row(other))
    }
}

/// A choice along one of the axes that the steps before it have left. Subscripts and bounds have any
/// integer type.
#[derive(Clone, Debug)]
pub enum Step {
    /// With the axis's extent, if that is a constant.
    Row {
        axis: usize,
        subscript: Expr,
        extent: Option<u64>,
    },
    Range {
        axis: usize,
        start: Option<Expr>,
        end: Option<Expr>,
        inclusive: bool,
    },
}
