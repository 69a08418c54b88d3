//! Literals of tuples, structs and arrays, and the patterns that take them apart.

use std::ops::Range;

use super::body::Body;
use super::infer::TypeSet;
use super::types::{Ty, count};
use super::{Outcome, Reported};
use crate::limits::with_stack;
use crate::syntax::ast::{self, ExprKind as Syntax, Pattern};
use crate::typed::{Expr, ExprKind, Leaf, Run};
use crate::{Diagnostic, Span};

/// Consecutive stretches of these lengths.
pub fn stretches(lengths: impl IntoIterator<Item = usize>) -> Vec<Range<usize>> {
    let next = |end: &mut usize, len| Some(std::mem::replace(end, *end + len)..*end);
    lengths.into_iter().scan(0, next).collect()
}

/// Where each leaf lies among the scalars of a value.
fn leaf_stretches(ty: &Ty) -> Vec<Range<usize>> {
    stretches(ty.shapes().iter().map(|shape| count(shape)))
}

pub fn once(scalars: Range<usize>) -> Run {
    Run { start: scalars.start, len: scalars.len(), times: 1 }
}

/// What a pattern declares.
#[derive(Default)]
struct Declared<'a> {
    names: Vec<ast::Name<'a>>,
    leaves: Vec<Leaf>,
    /// The positions in the value of the scalars that the leaves take.
    scalars: Vec<usize>,
}

impl<'a> Body<'a, '_> {
    /// An expression of the type `expected`.
    pub(super) fn value_of(&mut self, syntax: &ast::Expr<'a>, expected: &Ty) -> Expr {
        let (value, found) = self.expression(syntax);
        self.expect_value(expected, &found, syntax);
        value
    }

    /// A flat list may fill any shape with as many elements.
    pub(super) fn expect_value(&mut self, expected: &Ty, found: &Ty, syntax: &ast::Expr) {
        match (expected, found, &syntax.kind) {
            (
                Ty::Array(wanted, shape),
                Ty::Array(element, flat),
                Syntax::List(_) | Syntax::Repeat { .. },
            ) if flat[..] == [count(shape) as u64] => {
                if count(shape) > 0 || matches!(**wanted, Ty::Scalar(_)) {
                    self.expect_ty(wanted, element, syntax.span);
                }
            }
            _ => self.expect_ty(expected, found, syntax.span),
        }
    }

    fn members(&mut self, syntax: &[ast::Expr<'a>]) -> Outcome<(Vec<Expr>, Vec<Ty>)> {
        let (values, types): (Vec<_>, Vec<_>) =
            syntax.iter().map(|each| self.expression(each)).unzip();
        let types = types.into_iter().zip(syntax).map(|(ty, each)| self.as_member(ty, each.span));
        Ok((values, types.collect::<Outcome<_>>()?))
    }

    pub(super) fn tuple(&mut self, parts: &[ast::Expr<'a>], span: Span) -> Outcome<(ExprKind, Ty)> {
        let (values, types) = self.members(parts)?;
        Ok((ExprKind::Tuple(values), self.within_limits(Ty::of(types), span)?))
    }

    pub(super) fn list(&mut self, items: &[ast::Expr<'a>], span: Span) -> Outcome<(ExprKind, Ty)> {
        let (values, types) = self.members(items)?;
        let item =
            types.first().cloned().unwrap_or_else(|| Ty::Scalar(self.infer.fresh(TypeSet::ANY)));
        for (ty, value) in types.iter().zip(&values).skip(1) {
            if ty.without_arrays().1 != item.without_arrays().1 {
                let diagnostic = Diagnostic::error("the rows of an array differ in shape");
                return Err(self.error(diagnostic.label(value.span, "unlike the first row")));
            }
            self.expect_ty(&item, ty, value.span);
        }
        let ty = self.within_limits(item.in_arrays(&[items.len() as u64]), span)?;
        let (leaves, size) = (leaf_stretches(&item), item.count());
        if leaves.len() == 1 {
            return Ok((ExprKind::Tuple(values), ty));
        }
        let runs = leaves.iter().flat_map(|leaf| {
            (0..items.len()).map(move |k| once(k * size + leaf.start..k * size + leaf.end))
        });
        Ok((self.pick(ExprKind::Tuple(values), runs.collect(), span), ty))
    }

    pub(super) fn repeat(
        &mut self,
        value: &ast::Expr<'a>,
        counts: &[ast::Expr<'a>],
        span: Span,
    ) -> Outcome<(ExprKind, Ty)> {
        let (value, item) = self.expression(value);
        let item = self.as_member(item, value.span)?;
        let shape = counts.iter().map(|count| self.count(count)).collect::<Outcome<Vec<_>>>()?;
        let ty = self.within_limits(item.in_arrays(&shape), span)?;
        let runs = leaf_stretches(&item)
            .into_iter()
            .map(|leaf| Run { times: count(&shape), ..once(leaf) });
        Ok((ExprKind::Pick(Box::new(value), runs.collect()), ty))
    }

    pub(super) fn struct_value(
        &mut self,
        name: ast::Name,
        given: &[(ast::Name<'a>, ast::Expr<'a>)],
        base: Option<&ast::Expr<'a>>,
        span: Span,
    ) -> Outcome<(ExprKind, Ty)> {
        let ty = self.struct_named(name)?;
        let fields = self.infer.fields(&ty);
        let names: Vec<_> = given.iter().map(|field| field.0).collect();
        let positions = self.match_fields((name, &ty), &fields, &names, base.is_some())?;
        let (mut values, mut counts) = (Vec::new(), Vec::new());
        for (name, value) in given {
            let (_, expected) = &fields[self.find_field(&ty, &fields, *name)?];
            values.push(self.value_of(value, expected));
            counts.push(expected.count());
        }
        values.extend(base.map(|base| self.value_of(base, &ty)));
        let (before_base, written) = (counts.iter().sum::<usize>(), stretches(counts));
        let in_base = stretches(fields.iter().map(|field| field.1.count()));
        let runs = positions.into_iter().zip(in_base).map(|(position, field)| match position {
            Some(position) => once(written[position].clone()),
            None => once(before_base + field.start..before_base + field.end),
        });
        Ok((self.pick(ExprKind::Tuple(values), runs.collect(), span), ty))
    }

    fn pick(&mut self, value: ExprKind, runs: Vec<Run>, span: Span) -> ExprKind {
        self.measure.size += runs.iter().map(|run| run.len as u64).sum::<u64>();
        ExprKind::Pick(Box::new(self.node(value, span)), runs)
    }

    /// Declares the names of a pattern. Gives their leaves, and the value that those take.
    pub(super) fn destructure(
        &mut self,
        pattern: &Pattern<'a>,
        value: Expr,
        ty: &Ty,
    ) -> (Vec<Leaf>, Expr) {
        if let Pattern::One(binding) = pattern {
            return (self.declare_value(*binding, ty), value);
        }
        let (mut declared, span) = (Declared::default(), value.span);
        self.pattern(pattern, ty, &Vec::from_iter(0..ty.count()), span, &mut declared);
        self.checker.check_distinct(declared.names.into_iter());
        let runs = declared
            .scalars
            .chunk_by(|a, b| a + 1 == *b)
            .map(|run| once(run[0]..run[0] + run.len()));
        (declared.leaves, self.node(ExprKind::Pick(Box::new(value), runs.collect()), span))
    }

    /// `scalars` are the positions in the whole value of the part that `pattern` matches.
    fn pattern(
        &mut self,
        pattern: &Pattern<'a>,
        ty: &Ty,
        scalars: &[usize],
        span: Span,
        declared: &mut Declared<'a>,
    ) {
        let inner: Vec<_> = match pattern {
            Pattern::One(binding) => {
                declared.names.push(binding.name);
                declared.leaves.extend(self.declare_value(*binding, ty));
                return declared.scalars.extend(scalars);
            }
            Pattern::Tuple(parts) | Pattern::List(parts) => parts.iter().collect(),
            Pattern::Struct { fields, .. } => fields.iter().map(|field| &field.1).collect(),
        };
        let unreached = if let Ty::Never = ty { Ty::Never } else { Ty::Error };
        let parts = self
            .parts(pattern, ty, scalars, span)
            .unwrap_or_else(|_| vec![(unreached, Vec::new()); inner.len()]);
        for (pattern, (ty, scalars)) in inner.into_iter().zip(parts) {
            with_stack(|| self.pattern(pattern, &ty, &scalars, span, declared));
        }
    }

    /// The type and scalars of what each pattern inside `pattern` matches.
    fn parts(
        &mut self,
        pattern: &Pattern<'a>,
        ty: &Ty,
        scalars: &[usize],
        span: Span,
    ) -> Outcome<Vec<(Ty, Vec<usize>)>> {
        let fields = self.infer.fields(ty);
        let places = stretches(fields.iter().map(|field| field.1.count()));
        let field = |at: usize| (fields[at].1.clone(), scalars[places[at].clone()].to_vec());
        let expected = match (pattern, ty) {
            (_, Ty::Never | Ty::Error) | (Pattern::One(_), _) => return Err(Reported),
            (Pattern::Tuple(parts), Ty::Tuple(types)) if parts.len() == types.len() => {
                return Ok((0..parts.len()).map(field).collect());
            }
            (Pattern::List(items), Ty::Array(element, shape)) if items.len() as u64 == shape[0] => {
                let (item, leaves) = (element.in_arrays(&shape[1..]), leaf_stretches(ty));
                let share = |k: usize, leaf: &Range<usize>| {
                    let len = leaf.len() / items.len();
                    scalars[leaf.start + k * len..][..len].to_vec()
                };
                let each =
                    |k| (item.clone(), leaves.iter().flat_map(|leaf| share(k, leaf)).collect());
                return Ok((0..items.len()).map(each).collect());
            }
            (Pattern::Struct { name, fields: given, has_rest }, _) => {
                let expected = self.struct_named(*name)?;
                self.agree(&expected, ty, span).map_err(|mismatch| self.error(mismatch))?;
                let names: Vec<_> = given.iter().map(|field| field.0).collect();
                self.match_fields((*name, ty), &fields, &names, *has_rest)?;
                return names
                    .iter()
                    .map(|&name| self.find_field(ty, &fields, name).map(field))
                    .collect();
            }
            (Pattern::Tuple(parts), _) => format!("a tuple of {}", parts.len()),
            (Pattern::List(items), _) => format!("an array of {}", items.len()),
        };
        let label = format!("expected {expected}, found {}", self.infer.describe(ty));
        Err(self.error(Diagnostic::error("mismatched types").label(span, label)))
    }
}
