//! Calls of helpers: what each argument must be, and which may not overlap.

use std::collections::HashMap;

use super::body::Body;
use super::calls::Callee;
use super::infer::TypeSet;
use super::params::ParamType;
use super::places::Place;
use super::types::Ty;
use super::{Outcome, counted};
use crate::data::Passing;
use crate::syntax::ast;
use crate::typed::{Argument, ExprKind, Leaf};
use crate::{Diagnostic, Span};

/// One leaf of an argument that is a reference.
#[derive(Clone, Copy)]
struct Loan {
    root: Leaf,
    mutable: bool,
    is_whole: bool,
    span: Span,
}

impl<'a> Body<'a, '_> {
    pub(super) fn helper_call(
        &mut self,
        item: usize,
        name: ast::Name,
        arguments: &[ast::Expr<'a>],
        span: Span,
    ) -> Outcome<(ExprKind, Ty)> {
        let signature = self.checker.signature(item);
        self.check_count(name, signature.params.len(), arguments)?;
        let generics: Vec<_> =
            (signature.generics.iter())
                .map(|(_, listed)| {
                    if listed.is_empty() { TypeSet::ANY } else { listed.iter().copied().collect() }
                })
                .map(|candidates| self.infer.fresh(candidates))
                .collect();
        self.constrain(&signature, &generics, name.span)?;
        let changes_argument = signature.params.iter().any(|param| param.passing.is_mutable());
        self.effects += usize::from(changes_argument || signature.result.is_unit());
        let (mut checked, mut loans, mut shaped) = (Vec::new(), Vec::new(), Vec::new());
        for (argument, param) in arguments.iter().zip(&signature.params) {
            let expected = self.substitute(&signature, &param.ty, &generics);
            shaped.push(false);
            if param.passing == Passing::Value {
                checked.push(Argument::Value(match expected {
                    Ty::Error => continue,
                    _ => self.value_of(argument, &expected),
                }));
                continue;
            }
            let is_receiver = argument.span < name.span;
            let Ok((place, rank)) =
                self.reference_argument(argument, &expected, param, is_receiver)
            else {
                continue;
            };
            let (mutable, is_whole, span) =
                (param.passing.is_mutable(), place.is_whole, argument.span);
            loans.extend(place.roots.iter().map(|&root| Loan { root, mutable, is_whole, span }));
            // A plain row that is given a stride is only the memory for that shape.
            let is_memory =
                rank == 1 && place.strided & 1 == 0 && param.strided != 0 && !param.infers_stride;
            let is_shaped = rank == param.rank && !is_memory;
            shaped.splice(shaped.len() - 1.., [is_shaped]);
            checked.push(Argument::Reference { view: place.view, rank, is_shaped });
        }
        let disjoint = self.disjoint_pairs(&loans)?;
        let shaped = (!signature.inferred.is_empty()).then_some(shaped);
        let callee = Callee::Helper { item, generics: generics.clone(), flags: self.flags, shaped };
        Ok((
            self.defer_call(callee, checked, disjoint, span),
            self.substitute(&signature, &signature.result, &generics),
        ))
    }

    /// Also gives how many of the argument's axes are not those of the parameter's elements.
    fn reference_argument(
        &mut self,
        argument: &ast::Expr<'a>,
        expected: &Ty,
        param: &ParamType,
        is_receiver: bool,
    ) -> Outcome<(Place, usize)> {
        let span = argument.span;
        let place = if param.rank > 0 { self.array(argument)? } else { self.place(argument)? };
        let is_borrowed = place.is_reference || is_receiver;
        let place = self.borrow(place, param.passing.is_mutable())?;
        if place.mutable && !is_borrowed {
            let diagnostic = Diagnostic::error("the function changes this argument");
            self.error(diagnostic.label(span, "not borrowed").help("put `&mut` before it"));
        }
        let (element, item) = expected.without_arrays();
        self.expect_elements(element, &place.element, span)?;
        let rank = place.rank().saturating_sub(item.len());
        let refusal = if !place.extents[rank..].iter().copied().eq(item.iter().copied().map(Some))
            || rank == 0 && param.rank > 0
        {
            format!("expected elements with extents {item:?}")
        } else if rank != param.rank && (rank != 1 || param.rank == 0) && param.rank != 1 {
            format!("expected {}, found {rank}", counted(param.rank, "axis", "axes"))
        } else if rank > 1 && param.rank == 1 && place.strided & ((1 << rank) - 1) != 0 {
            "its rows are not adjacent, so it is not a flat array".to_owned()
        } else {
            return Ok((place, rank));
        };
        Err(self.error(Diagnostic::error("mismatched shapes").label(span, refusal)))
    }

    pub(super) fn expect_elements(&mut self, expected: &Ty, found: &Ty, span: Span) -> Outcome<()> {
        self.agree(expected, found, span).map_err(|_| {
            let (expected, found) = (self.infer.describe(expected), self.infer.describe(found));
            let label = format!("expected elements of {expected}, found {found}");
            self.error(Diagnostic::error("mismatched types").label(span, label))
        })
    }

    /// The positions of the loans that are parts of one thing, if one of the two is mutable.
    fn disjoint_pairs(&mut self, loans: &[Loan]) -> Outcome<Vec<[usize; 2]>> {
        let mut by_root: HashMap<Leaf, [Vec<usize>; 2]> = HashMap::new();
        let mut pairs = Vec::new();
        for (position, loan) in loans.iter().enumerate() {
            let [shared, mutable] = by_root.entry(loan.root).or_default();
            for &earlier in mutable.iter().chain(if loan.mutable { &shared[..] } else { &[] }) {
                if loan.is_whole || loans[earlier].is_whole {
                    return Err(self.error(
                        Diagnostic::error("a mutable array is passed twice in one call")
                            .label(loan.span, "passed again here")
                            .label(loans[earlier].span, "first passed here")
                            .help("pass parts of it that do not overlap"),
                    ));
                }
                self.measure.size += 1;
                pairs.push([earlier, position]);
            }
            self.may_continue(loan.span)?;
            if loan.mutable { mutable } else { shared }.push(position);
        }
        Ok(pairs)
    }
}
