//! Arrays: their elements, their parts, and the contents of local arrays and tables.

use super::body::{Binding, Body};
use super::infer::{TypeSet, Unknown};
use super::{Outcome, Reported, counted};
use crate::limits::{MAX_TABLE_ELEMENTS, with_stack};
use crate::syntax::ast::{self, Borrow, ExprKind as Syntax};
use crate::typed::{Array, ArrayId, Contents, Element, Expr, Step, View};
use crate::{Diagnostic, Span};

/// The type of an array, or of a part of one.
#[derive(Clone)]
pub struct ArrayTy {
    pub element: Unknown,
    /// Zero for a single element.
    pub rank: usize,
    /// A bit for each axis that has a stride, the first axis lowest.
    pub strided: u32,
    pub mutable: bool,
    /// The array that this is a part of.
    pub root: Array,
    pub origin: Origin,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Origin {
    /// A parameter, or written with `&`.
    Borrowed,
    /// A local array or a table, or a row of one, with its shape.
    Owned(Vec<u64>),
    /// Any other part, written without `&`.
    Part,
}

impl ArrayTy {
    pub fn owned_elements(&self) -> u64 {
        if let Origin::Owned(shape) = &self.origin { element_count(shape) } else { 0 }
    }
}

/// Counts an empty axis as one, so that a bound on this bounds every extent.
fn element_count(shape: &[u64]) -> u64 {
    shape.iter().fold(1, |count, &extent| count.saturating_mul(extent.max(1)))
}

/// An array literal, or a part of one.
struct Literal {
    shape: Vec<u64>,
    /// Positions among the literal's values. It repeats to fill the shape.
    pattern: Vec<usize>,
}

impl<'a> Body<'a, '_> {
    pub(super) fn declare_array(&mut self, name: ast::Name<'a>, ty: ArrayTy) -> ArrayId {
        self.bind(name.text, Ok(Binding::Array(self.arrays.len())));
        self.arrays.push((name, ty));
        self.arrays.len() - 1
    }

    /// Whether an expression is an array, as far as its form and its names tell.
    pub(super) fn is_array(&mut self, syntax: &ast::Expr) -> bool {
        let (mut syntax, mut subscripts) = (syntax.without_parentheses(), 0);
        while let Syntax::Index { array, subscripts: list } = &syntax.kind {
            subscripts += list.iter().filter(|s| !matches!(s.kind, Syntax::Range { .. })).count();
            syntax = array.without_parentheses();
        }
        match syntax.kind {
            Syntax::Borrow(..) | Syntax::List(_) | Syntax::Repeat { .. } => subscripts == 0,
            Syntax::Name(name) => match self.lookup(name, syntax.span) {
                Ok(Binding::Array(id)) => self.arrays[id].1.rank > subscripts,
                Ok(Binding::Table(id)) => self.checker.program.tables[id].shape.len() > subscripts,
                _ => false,
            },
            _ => false,
        }
    }

    pub(super) fn view(&mut self, syntax: &ast::Expr<'a>) -> Outcome<(View, ArrayTy)> {
        let (view, ty) = self.place(syntax)?;
        if ty.rank == 0 {
            let diagnostic = Diagnostic::error("expected an array, found one element");
            let help = "a part of an array is written `&x[start..end]`";
            return Err(self.error(diagnostic.label(syntax.span, "not an array").help(help)));
        }
        Ok((view, ty))
    }

    pub(super) fn element(&mut self, syntax: &ast::Expr<'a>) -> Outcome<(Element, ArrayTy)> {
        let (mut view, ty) = self.place(syntax)?;
        if ty.rank > 0 {
            let missing = counted(ty.rank, "more subscript", "more subscripts");
            return Err(self.not_a_value(
                "an array",
                syntax.span,
                &format!("an element needs {missing}"),
            ));
        }
        let mut subscripts = Vec::new();
        while let Some(Step::Row(subscript)) =
            view.steps.pop_if(|step| matches!(step, Step::Row(_)))
        {
            subscripts.push(subscript);
        }
        subscripts.reverse();
        Ok((Element { view, subscripts }, ty))
    }

    /// An array, a part of one, or an element.
    fn place(&mut self, syntax: &ast::Expr<'a>) -> Outcome<(View, ArrayTy)> {
        let span = syntax.span;
        let not_an_array = Diagnostic::error("expected an array").label(span, "not an array");
        let (mut view, mut ty) = match &syntax.kind {
            Syntax::Parentheses(inner) | Syntax::Borrow(_, inner) => {
                with_stack(|| self.place(inner))?
            }
            Syntax::Index { array, .. } => with_stack(|| self.place(array))?,
            Syntax::Name(name) => {
                let (array, ty) = match self.lookup(name, span)? {
                    Binding::Array(id) => (Array::Named(id), self.arrays[id].1.clone()),
                    Binding::Table(id) => (Array::Table(id), self.table_type(id)),
                    _ => return Err(self.error(not_an_array)),
                };
                (View { array, steps: Vec::new(), span }, ty)
            }
            Syntax::List(_) | Syntax::Repeat { .. } => {
                let diagnostic = Diagnostic::error("an array needs a name here").label(span, "");
                return Err(self.error(diagnostic.help("give it one with `let` or `const`")));
            }
            _ => return Err(self.error(not_an_array)),
        };
        view.span = span;
        match &syntax.kind {
            Syntax::Borrow(borrow, _) => {
                if *borrow == Borrow::Mutable {
                    self.check_writable(&view, &ty)?;
                }
                (ty.mutable, ty.origin) = (*borrow == Borrow::Mutable, Origin::Borrowed);
            }
            Syntax::Index { subscripts, .. } => {
                if subscripts.len() > ty.rank {
                    let label = format!("the array has {}", counted(ty.rank, "axis", "axes"));
                    let at = subscripts[ty.rank].span;
                    return Err(
                        self.error(Diagnostic::error("too many subscripts").label(at, label))
                    );
                }
                for (position, subscript) in subscripts.iter().enumerate() {
                    view.steps.push(self.step(
                        subscript,
                        &mut ty,
                        position + 1 == subscripts.len(),
                    )?);
                }
            }
            _ => {}
        }
        Ok((view, ty))
    }

    fn table_type(&mut self, id: usize) -> ArrayTy {
        let table = &self.checker.program.tables[id];
        ArrayTy {
            element: self.infer.known(table.element),
            rank: table.shape.len(),
            strided: 0,
            mutable: false,
            root: Array::Table(id),
            origin: Origin::Owned(table.shape.clone()),
        }
    }

    fn step(
        &mut self,
        subscript: &ast::Expr<'a>,
        ty: &mut ArrayTy,
        is_last: bool,
    ) -> Outcome<Step> {
        let Syntax::Range { start, end, inclusive } = &subscript.kind else {
            (ty.rank, ty.strided) = (ty.rank - 1, ty.strided >> 1);
            match &mut ty.origin {
                Origin::Owned(shape) => drop(shape.remove(0)),
                origin => *origin = Origin::Part,
            }
            return Ok(Step::Row(self.scalar_in(subscript, TypeSet::INTEGERS).0));
        };
        let refusal = if !is_last {
            "only the last subscript can be a range"
        } else if *inclusive && end.is_none() {
            "`..=` needs an end"
        } else {
            ty.origin = Origin::Part;
            let [start, end] = [start, end].map(|bound| {
                bound.as_ref().map(|bound| self.scalar_in(bound, TypeSet::INTEGERS).0)
            });
            return Ok(Step::Range { start, end, inclusive: *inclusive });
        };
        Err(self.error(Diagnostic::error(refusal).label(subscript.span, "")))
    }

    pub(super) fn check_writable(&mut self, view: &View, ty: &ArrayTy) -> Outcome<()> {
        if ty.mutable {
            return Ok(());
        }
        let diagnostic = match view.array {
            Array::Table(id) => {
                let name = &self.checker.program.tables[id].name;
                Diagnostic::error(format!("cannot change the constant `{name}`"))
                    .label(view.span, "not mutable")
            }
            Array::Named(id) => {
                let (name, declared) = &self.arrays[id];
                let help = match declared.origin {
                    _ if declared.mutable => "borrow it with `&mut`",
                    Origin::Owned(_) => "declare it with `let mut`",
                    _ => "declare it with `&mut`",
                };
                Diagnostic::error(format!("cannot change the array `{}`", name.text))
                    .label(view.span, "not mutable")
                    .label(name.span, "declared here")
                    .help(help)
            }
        };
        Err(self.error(diagnostic))
    }

    pub(super) fn expect_elements(&mut self, expected: Unknown, found: Unknown, span: Span) {
        if !self.infer.unify(expected, found) {
            let (expected, found) = (self.infer.candidates(expected), self.infer.candidates(found));
            let label = format!("expected elements of {expected}, found {found}");
            self.error(Diagnostic::error("mismatched types").label(span, label));
        }
    }

    /// The element type and constant shape of a written type.
    pub(super) fn owned_type(
        &mut self,
        ty: &ast::ArrayType<'a>,
        span: Span,
    ) -> Outcome<(Unknown, Vec<u64>)> {
        if ty.extents.is_empty() || ty.extents.iter().any(|extent| extent.stride.is_some()) {
            let diagnostic = Diagnostic::error("this array needs constant extents and no stride");
            return Err(self.error(diagnostic.label(span, "").help("for example, `[f32; 4]`")));
        }
        self.checker.check_rank(ty.extents.len(), span)?;
        let shape =
            ty.extents.iter().map(|extent| self.count(&extent.len)).collect::<Outcome<_>>()?;
        let element = self.named_type(ty.element)?;
        Ok((self.infer.known(element), shape))
    }

    fn count(&mut self, syntax: &ast::Expr<'a>) -> Outcome<u64> {
        let count = self.constant_integer(syntax)?;
        u64::try_from(count).map_err(|_| {
            let diagnostic = Diagnostic::error("an extent cannot be negative");
            self.error(diagnostic.label(syntax.span, format!("this is {count}")))
        })
    }

    /// What fills a local array or a table, and its shape. A flat list may fill any shape.
    pub(super) fn contents(
        &mut self,
        syntax: &ast::Expr<'a>,
        element: Unknown,
        expected: Option<Vec<u64>>,
    ) -> Outcome<(Contents, Vec<u64>)> {
        let span = syntax.span;
        let (contents, shape) = if let Syntax::List(_) | Syntax::Repeat { .. } = syntax.kind {
            let mut values = Vec::new();
            let Literal { shape, pattern } = self.literal(syntax, element, &mut values)?;
            self.measure.size += pattern.len() as u64;
            (Contents::Values { values, pattern }, shape)
        } else {
            let (view, ty) = self.view(syntax)?;
            self.expect_elements(element, ty.element, span);
            let Origin::Owned(shape) = ty.origin else {
                let diagnostic = Diagnostic::error("only local arrays and constants can be copied");
                let help = "put `&` before it to refer to it, or copy it with a loop";
                return Err(self.error(diagnostic.label(span, "").help(help)));
            };
            (Contents::Copy(view), shape)
        };
        let Some(expected) = expected else { return Ok((contents, shape)) };
        let is_list = matches!(contents, Contents::Values { .. });
        let total = if expected.contains(&0) { 0 } else { element_count(&expected) };
        if shape == expected || is_list && shape == [total] {
            return Ok((contents, expected));
        }
        let label = format!("expected extents {expected:?}, found {shape:?}");
        Err(self.error(Diagnostic::error("mismatched shapes").label(span, label)))
    }

    fn literal(
        &mut self,
        syntax: &ast::Expr<'a>,
        element: Unknown,
        values: &mut Vec<Expr>,
    ) -> Outcome<Literal> {
        self.may_continue(syntax.span)?;
        match &syntax.kind {
            Syntax::Repeat { value, counts } => {
                let inner = with_stack(|| self.literal(value, element, values))?;
                let mut shape =
                    counts.iter().map(|count| self.count(count)).collect::<Outcome<Vec<_>>>()?;
                shape.extend(inner.shape);
                self.check_shape(&shape, syntax.span)?;
                Ok(Literal { shape, pattern: inner.pattern })
            }
            Syntax::List(items) => {
                let mut list = Literal { shape: vec![items.len() as u64], pattern: Vec::new() };
                for (position, item) in items.iter().enumerate() {
                    let row = with_stack(|| self.literal(item, element, values))?;
                    if position == 0 {
                        list.shape.extend(&row.shape);
                        self.check_shape(&list.shape, syntax.span)?;
                    } else if row.shape != list.shape[1..] {
                        let diagnostic = Diagnostic::error("the rows of an array differ in shape");
                        return Err(self.error(diagnostic.label(item.span, "unlike the first row")));
                    }
                    list.pattern.extend(
                        row.pattern.iter().cycle().take(row.shape.iter().product::<u64>() as usize),
                    );
                }
                Ok(list)
            }
            _ => {
                values.push(self.scalar_of(syntax, element));
                Ok(Literal { shape: Vec::new(), pattern: vec![values.len() - 1] })
            }
        }
    }

    fn check_shape(&mut self, shape: &[u64], span: Span) -> Outcome<()> {
        self.checker.check_rank(shape.len(), span)?;
        if element_count(shape) > MAX_TABLE_ELEMENTS {
            return Err(self.too_many_elements(span));
        }
        Ok(())
    }

    pub(super) fn too_many_elements(&mut self, span: Span) -> Reported {
        self.error(
            Diagnostic::error(format!(
                "arrays are larger than the limit of {MAX_TABLE_ELEMENTS} elements"
            ))
            .label(span, "too large")
            .help("pass a large array as a parameter"),
        )
    }
}
