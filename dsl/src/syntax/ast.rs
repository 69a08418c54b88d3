//! The syntax tree: what was written, with no names resolved.

use std::rc::Rc;

use crate::{Operator, Span};

#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

#[derive(Debug)]
pub enum Item<'a> {
    /// The name is the path between the quotes.
    Import(Name<'a>),
    Const(Const<'a>),
    Struct(Struct<'a>),
    Function(Function<'a>),
    Pragma(Pragma<'a>),
}

#[derive(Debug)]
pub struct Struct<'a> {
    pub docs: Vec<&'a str>,
    pub name: Name<'a>,
    pub fields: Vec<Field<'a>>,
}

#[derive(Debug)]
pub struct Field<'a> {
    pub docs: Vec<&'a str>,
    pub name: Name<'a>,
    pub ty: Type<'a>,
}

#[derive(Debug)]
pub struct Const<'a> {
    pub docs: Vec<&'a str>,
    pub name: Name<'a>,
    pub ty: Type<'a>,
    pub value: Expr<'a>,
}

#[derive(Debug)]
pub struct Function<'a> {
    pub is_kernel: bool,
    pub docs: Vec<&'a str>,
    pub name: Name<'a>,
    pub generics: Vec<Generic<'a>>,
    pub params: Vec<(Binding<'a>, Type<'a>)>,
    pub result: Option<Type<'a>>,
    pub body: Block<'a>,
}

#[derive(Debug)]
pub struct Generic<'a> {
    pub name: Name<'a>,
    pub choices: Vec<Name<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Binding<'a> {
    pub name: Name<'a>,
    pub mutable: bool,
}

#[derive(Debug)]
pub struct Type<'a> {
    pub kind: TypeKind<'a>,
    pub span: Span,
}

#[derive(Debug)]
pub enum TypeKind<'a> {
    Named(Name<'a>),
    /// `Complex<T>`.
    Applied(Name<'a>, Box<Type<'a>>),
    Tuple(Vec<Type<'a>>),
    Array(Box<Type<'a>>, Vec<Extent<'a>>),
    Reference(Borrow, Box<Type<'a>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Borrow {
    Shared,
    Mutable,
}

#[derive(Debug)]
pub struct Extent<'a> {
    pub len: Expr<'a>,
    pub stride: Option<Expr<'a>>,
}

#[derive(Debug)]
pub struct Pragma<'a> {
    pub options: Vec<PragmaOption<'a>>,
    /// Instead of options: `specialize`, with a name and its values.
    pub specialize: Option<(Name<'a>, Vec<Expr<'a>>)>,
    pub span: Span,
}

/// `word` or `word(arguments)`.
#[derive(Debug)]
pub struct PragmaOption<'a> {
    pub word: Name<'a>,
    pub arguments: Option<Vec<Name<'a>>>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Block<'a> {
    pub statements: Vec<Statement<'a>>,
    pub tail: Option<Box<Expr<'a>>>,
    /// The closing brace.
    pub end: Span,
}

#[derive(Debug)]
pub struct Statement<'a> {
    pub kind: StatementKind<'a>,
    /// The keyword, or the operator of an assignment.
    pub span: Span,
}

#[derive(Debug)]
pub enum StatementKind<'a> {
    Let {
        pattern: Pattern<'a>,
        ty: Option<Type<'a>>,
        value: Expr<'a>,
    },
    Const(Rc<Const<'a>>),
    Assign {
        target: Expr<'a>,
        operator: Option<Operator>,
        value: Expr<'a>,
    },
    /// `for` or `while`.
    Loop(Box<Loop<'a>>),
    Break {
        label: Option<Name<'a>>,
        value: Option<Expr<'a>>,
    },
    Continue(Option<Name<'a>>),
    Return(Option<Expr<'a>>),
    Require {
        condition: Expr<'a>,
        text: &'a str,
    },
    Pragma(Pragma<'a>),
    /// Without a semicolon, the value must be `()`.
    Expr {
        value: Expr<'a>,
        has_semicolon: bool,
    },
}

#[derive(Debug)]
pub struct Loop<'a> {
    pub label: Option<Name<'a>>,
    pub header: Header<'a>,
    pub body: Block<'a>,
}

#[derive(Debug)]
pub enum Header<'a> {
    /// With `copies`, the pattern follows a `&`.
    For {
        pattern: Pattern<'a>,
        copies: bool,
        over: Expr<'a>,
    },
    While(Expr<'a>),
    /// `loop`.
    Endless,
}

/// `name @ cases if guard => body`.
#[derive(Debug)]
pub struct MatchArm<'a> {
    pub name: Option<Name<'a>>,
    /// Each is a value, a range or a name.
    pub cases: Vec<Expr<'a>>,
    pub guard: Option<Expr<'a>>,
    pub body: Block<'a>,
}

#[derive(Debug)]
pub enum Pattern<'a> {
    One(Binding<'a>),
    Tuple(Vec<Pattern<'a>>),
    List(Vec<Pattern<'a>>),
    /// With `has_rest`, it ends in `..`.
    Struct {
        name: Name<'a>,
        fields: Vec<(Name<'a>, Pattern<'a>)>,
        has_rest: bool,
    },
}

#[derive(Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind<'a> {
    Number(&'a str),
    Byte(u8),
    Bool(bool),
    Name(&'a str),
    /// `T::MAX`.
    Associated {
        ty: Name<'a>,
        name: Name<'a>,
    },
    /// `f(x, y)`, `x.f(y)` or `T::f(x, y)`.
    Call {
        ty: Option<Name<'a>>,
        name: Name<'a>,
        arguments: Vec<Expr<'a>>,
    },
    Parentheses(Box<Expr<'a>>),
    Tuple(Vec<Expr<'a>>),
    /// `Name { field: value, ..base }`.
    Struct {
        name: Name<'a>,
        fields: Vec<(Name<'a>, Expr<'a>)>,
        base: Option<Box<Expr<'a>>>,
    },
    /// The field of a tuple is a number.
    Field(Box<Expr<'a>>, Name<'a>),
    Dereference(Box<Expr<'a>>),
    List(Vec<Expr<'a>>),
    Repeat {
        value: Box<Expr<'a>>,
        counts: Vec<Expr<'a>>,
    },
    Index {
        array: Box<Expr<'a>>,
        subscripts: Vec<Expr<'a>>,
    },
    Borrow(Borrow, Box<Expr<'a>>),
    Negate(Box<Expr<'a>>),
    Not(Box<Expr<'a>>),
    Cast(Box<Expr<'a>>, Name<'a>),
    /// Operators applied from left to right, so that a long sum is not a deep tree.
    Chain(Box<Expr<'a>>, Vec<Link<'a>>),
    Range {
        start: Option<Box<Expr<'a>>>,
        end: Option<Box<Expr<'a>>>,
        inclusive: bool,
    },
    If {
        arms: Vec<(Expr<'a>, Block<'a>)>,
        otherwise: Option<Block<'a>>,
    },
    Match(Box<Expr<'a>>, Vec<MatchArm<'a>>),
    /// `loop`, the one loop that has a value.
    Loop(Box<Loop<'a>>),
    /// A block, with the words of its `fp(..)` if it has one.
    Block(Vec<Name<'a>>, Block<'a>),
}

#[derive(Debug)]
pub struct Link<'a> {
    pub operator: Operator,
    pub span: Span,
    pub operand: Expr<'a>,
}

impl Expr<'_> {
    pub fn without_parentheses(&self) -> &Self {
        match &self.kind {
            ExprKind::Parentheses(inner) => inner.without_parentheses(),
            _ => self,
        }
    }
}
