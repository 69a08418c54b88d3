//! Local arrays whose extents are not constants: `let mut t: [f32; h, w] = [0.0; h, w];`

use std::rc::Rc;

use super::Outcome;
use super::body::{Binding, Body};
use super::infer::TypeSet;
use super::places::{Declaration, Declared, Place};
use super::types::Ty;
use crate::Diagnostic;
use crate::syntax::ast::{self, ExprKind as Syntax, TypeKind};
use crate::typed::{Allocation, Expr, StatementKind};

/// `[[v; n]; m]` as `v` and `m, n`.
fn repetitions<'t, 'a>(
    mut value: &'t ast::Expr<'a>,
) -> (&'t ast::Expr<'a>, Vec<&'t ast::Expr<'a>>) {
    let mut all = Vec::new();
    while let Syntax::Repeat { value: item, counts } = &value.without_parentheses().kind {
        all.extend(counts);
        value = item;
    }
    (value, all)
}

/// `[[T; n]; m]` as `T` and `m, n`.
fn axes<'t, 'a>(mut ty: &'t ast::Type<'a>) -> (&'t ast::Type<'a>, Vec<&'t ast::Extent<'a>>) {
    let mut all = Vec::new();
    while let TypeKind::Array(element, extents) = &ty.kind {
        all.extend(extents);
        ty = element;
    }
    (ty, all)
}

impl<'a> Body<'a, '_> {
    /// Whether `value` repeats an item a number of times that is known only when the kernel runs.
    pub(super) fn is_sized_at_run_time(&mut self, value: &ast::Expr<'a>) -> bool {
        repetitions(value).1.into_iter().any(|count| self.names_a_variable(count))
    }

    pub(super) fn let_allocated(
        &mut self,
        binding: ast::Binding<'a>,
        written: Option<&ast::Type<'a>>,
        syntax: &ast::Expr<'a>,
    ) -> Outcome<StatementKind> {
        let (item_syntax, counts) = repetitions(syntax);
        let (item, ty) = self.expression(item_syntax);
        let ty = self.as_member(ty, item.span)?;
        let declared = match written {
            Some(written) => self.declared_extents(written, &ty, counts.len(), item_syntax)?,
            None => Vec::new(),
        };
        let outer = if declared.is_empty() { &counts } else { &declared };
        let inner_rank = ty.shapes().iter().map(Vec::len).max().unwrap_or(0);
        self.check_rank(outer.len() + inner_rank, syntax.span)?;
        let known = outer
            .iter()
            .map(|extent| (!self.names_a_variable(extent)).then(|| self.count(extent)).transpose());
        let known: Vec<Option<u64>> = known.collect::<Outcome<_>>()?;
        let [counts, declared] = [&counts, &declared].map(|extents| -> Vec<Expr> {
            extents.iter().map(|extent| self.scalar_in(extent, TypeSet::INTEGERS).0).collect()
        });

        let ast::Binding { name, mutable } = binding;
        let first = self.arrays.len();
        let leaves = self.reference(name, &ty, known.len(), mutable).roots;
        let declaration = Declaration {
            name: name.text.into(),
            span: name.span,
            kind: Declared::LocalArray,
            mutable,
        };
        let mut place = Place::whole(leaves, &ty, declaration);
        place.extents.splice(..0, known);
        self.bind(name.text, Ok(Binding::Place(Rc::new(place))));
        let arrays = (first..).zip(ty.shapes()).collect();
        Ok(StatementKind::Allocate(Box::new(Allocation { arrays, item, counts, declared })))
    }

    /// The extents that the written type has outside those of an item, whose type must agree with it.
    fn declared_extents<'t>(
        &mut self,
        written: &'t ast::Type<'a>,
        item: &Ty,
        counts: usize,
        item_syntax: &ast::Expr<'a>,
    ) -> Outcome<Vec<&'t ast::Expr<'a>>> {
        let (element, extents) = axes(written);
        if let Some(stride) = extents.iter().find_map(|extent| extent.stride.as_ref()) {
            return Err(self.error(
                Diagnostic::error("a local array has no stride")
                    .label(stride.span, "leave this out"),
            ));
        }
        let mut outer: Vec<_> = extents.iter().map(|extent| &extent.len).collect();
        let inner = outer.split_off(outer.len().saturating_sub(item.without_arrays().1.len()));
        // A flat repetition may fill any shape with as many elements.
        if outer.is_empty() || ![1, outer.len()].contains(&counts) {
            let label = format!(
                "the value has {}",
                super::counted(counts + item.without_arrays().1.len(), "axis", "axes")
            );
            return Err(
                self.error(Diagnostic::error("mismatched shapes").label(written.span, label))
            );
        }
        let shape =
            inner.into_iter().map(|extent| self.count(extent)).collect::<Outcome<Vec<_>>>()?;
        let expected = self.written_type(element)?.in_arrays(&shape);
        self.expect_ty(&expected, item, item_syntax.span);
        Ok(outer)
    }
}
