//! Loops. One over an array becomes a loop over its subscripts.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Outcome;
use super::body::{Binding, Body};
use super::expand::block_of;
use super::infer::TypeSet;
use super::jumps::Jumps;
use super::places::Place;
use super::types::Ty;
use crate::limits::with_stack;
use crate::syntax::ast::{self, ExprKind as Syntax, Header, Pattern};
use crate::typed::{
    self, Adapter, Expr, ExprKind, Leaf, LoopKind, Statement, StatementKind, Type, VariableId,
};
use crate::{Diagnostic, LoopHints, Scalar, Span};

/// A loop whose body is being checked.
pub struct OpenLoop<'a> {
    pub label: Option<ast::Name<'a>>,
    /// It is a `loop`, so a `break` may give it a value.
    pub has_value: bool,
    /// Variables before this one are declared outside the loop.
    first_variable: VariableId,
    pub assigned: BTreeSet<VariableId>,
    pub jumps: Jumps,
}

/// What a `for` goes through.
enum Sequence {
    Range(Range),
    /// Its elements are copied unless it is a reference.
    Array(Place),
}

struct Range {
    start: Expr,
    end: Expr,
    inclusive: bool,
    adapters: Vec<Adapter>,
}

impl<'a> Body<'a, '_> {
    /// A block that holds the loop, and what it needs before and after it.
    pub(super) fn a_loop(
        &mut self,
        syntax: &ast::Loop<'a>,
        hints: LoopHints,
        span: Span,
    ) -> Outcome<(typed::Block, Ty)> {
        self.effects += 1;
        if let Some(pragma) =
            hints.parallel.filter(|_| !matches!(syntax.header, Header::For { .. }))
        {
            self.error(
                Diagnostic::error("only a `for` loop can be parallel")
                    .label(pragma, "")
                    .label(span, "the iterations of this loop are not known before it starts")
                    .help(
                        "write it as a `for` over a range, or move the pragma to a `for` around it",
                    ),
            );
        }
        let mut before = Vec::new();
        let sequence = match &syntax.header {
            Header::For { over, .. } if is_range(over) => {
                Some(self.range(over).map(Sequence::Range))
            }
            Header::For { over, .. } => Some(self.sequence(over, &mut before).map(Sequence::Array)),
            _ => None,
        };
        self.loops.push(OpenLoop {
            label: syntax.label,
            has_value: matches!(syntax.header, Header::Endless),
            first_variable: self.variables.len(),
            assigned: BTreeSet::new(),
            jumps: Jumps::default(),
        });
        let (kind, body) = self.scoped(|this| {
            let mut first = Vec::new();
            let kind = match (&syntax.header, sequence) {
                (Header::For { pattern, copies, over }, Some(sequence)) => sequence
                    .and_then(|sequence| {
                        this.element(pattern, *copies, sequence, over.span, &mut first)
                    })
                    .inspect_err(|_| {
                        let nothing = this.node(ExprKind::Tuple(Vec::new()), span);
                        this.destructure(pattern, nothing, &Ty::Error);
                    }),
                (Header::While(condition), _) => {
                    Ok(LoopKind::While(this.scalar_in(condition, TypeSet::BOOL).0))
                }
                _ => Ok(LoopKind::While(this.integer(Type::Scalar(Scalar::Bool), 1, span))),
            };
            let (mut block, ty) = this.block(&syntax.body);
            if let Some(tail) = &syntax.body.tail {
                this.expect_ty(&Ty::UNIT, &ty, tail.span);
            }
            block.statements.splice(..0, first);
            (kind, block)
        });
        let OpenLoop { assigned, jumps, .. } = self.loops.pop().expect("it was pushed above");
        assigned.iter().for_each(|&id| self.note_assignment(Leaf::Variable(id)));
        self.measure.size += assigned.len() as u64;
        let always = match &syntax.header {
            Header::While(condition) => {
                matches!(condition.without_parentheses().kind, Syntax::Bool(true))
            }
            header => matches!(header, Header::Endless),
        };
        let (assigned, has_return) = (assigned.into_iter().collect(), jumps.has_return);
        let checked = typed::Loop {
            kind: kind?,
            body,
            hints,
            assigned,
            has_return,
            endless: always && !jumps.any_break(),
        };
        before.push(Statement {
            kind: StatementKind::Loop(Box::new(checked)),
            span,
            flags: self.flags,
        });
        self.land_jumps(block_of(before, None), jumps, always, span)
    }

    /// Declares the names of a `for`. `first` gets the statements that start its body.
    fn element(
        &mut self,
        pattern: &Pattern<'a>,
        copies: bool,
        sequence: Sequence,
        span: Span,
        first: &mut Vec<Statement>,
    ) -> Outcome<LoopKind> {
        let array = match (sequence, pattern) {
            (Sequence::Array(array), _) => array,
            (Sequence::Range(Range { start, end, inclusive, adapters }), Pattern::One(binding))
                if !copies =>
            {
                let (counter, index) = (self.variables.len(), self.infer.known(Type::Index));
                self.declare_value(*binding, &Ty::Scalar(index));
                return Ok(LoopKind::For { counter, start, end, inclusive, adapters });
            }
            _ => {
                return Err(self.error(
                    Diagnostic::error("the counter of a range is one name")
                        .label(span, "this gives an `index`"),
                ));
            }
        };
        let is_reference = array.is_reference && !copies;
        let (kind, [row]) = self.rows(&[array], span);
        let declaration = match pattern {
            Pattern::One(binding) if is_reference => {
                let (statement, place) = self.refer(binding.name, Place { is_reference, ..row });
                self.bind(binding.name.text, Ok(Binding::Place(Rc::new(place))));
                statement
            }
            _ => {
                let (value, ty) = self.value_in(&row)?;
                let (leaves, value) = self.destructure(pattern, value, &ty);
                StatementKind::Let(leaves, value)
            }
        };
        first.push(self.step(declaration, span));
        Ok(kind)
    }

    fn sequence(&mut self, syntax: &ast::Expr<'a>, before: &mut Vec<Statement>) -> Outcome<Place> {
        let array = self.place(syntax)?;
        if array.rank() == 0 {
            let found = self.infer.describe(&array.element);
            return Err(self.error(no_sequence(syntax.span, format!("this is {found}"))));
        }
        if array.is_reference {
            return Ok(self.pin(array, before));
        }
        if array.extents.contains(&None) {
            let array = self.borrow(array, false)?;
            return Ok(self.pin(array, before));
        }
        if !array.mutable || array.view.setup.is_some() {
            return Ok(self.pin(array, before));
        }
        // As in Rust, the loop has its own copy of an array that it takes by value.
        let span = array.view.span;
        let (place, ty) = self.sized(array)?;
        let (copy, ty) = self.measured(Ok((ExprKind::Copy(place), ty)), span);
        Ok(self.hold(copy, &ty, before))
    }

    fn range(&mut self, syntax: &ast::Expr<'a>) -> Outcome<Range> {
        match &syntax.without_parentheses().kind {
            Syntax::Range { start: Some(start), end: Some(end), inclusive } => {
                let [start, end] =
                    [start, end].map(|bound| self.scalar_in(bound, TypeSet::INDEX).0);
                Ok(Range { start, end, inclusive: *inclusive, adapters: Vec::new() })
            }
            Syntax::Call { name, arguments, .. } => {
                self.check_count(*name, if name.text == "rev" { 1 } else { 2 }, arguments)?;
                let mut range = with_stack(|| self.range(&arguments[0]))?;
                range.adapters.push(match arguments.get(1) {
                    Some(step) => Adapter::StepBy(self.scalar_in(step, TypeSet::INDEX).0),
                    None => Adapter::Rev,
                });
                Ok(range)
            }
            _ => Err(self.error(no_sequence(syntax.span, "a bound is missing".into()))),
        }
    }

    pub(super) fn note_assignment(&mut self, leaf: Leaf) {
        self.assigned.insert(leaf);
        if let Leaf::Variable(id) = leaf
            && let Some(innermost) = self.loops.last_mut().filter(|open| id < open.first_variable)
        {
            innermost.assigned.insert(id);
        }
    }
}

/// Whether it is a range, with or without `rev` and `step_by`.
fn is_range(mut syntax: &ast::Expr) -> bool {
    loop {
        match &syntax.without_parentheses().kind {
            Syntax::Call { ty: None, name, arguments }
                if matches!(name.text, "rev" | "step_by") && !arguments.is_empty() =>
            {
                syntax = &arguments[0]
            }
            kind => return matches!(kind, Syntax::Range { .. }),
        }
    }
}

fn no_sequence(span: Span, label: String) -> Diagnostic {
    Diagnostic::error("`for` needs a range with a start and an end, or an array")
        .label(span, label)
        .help("write `0..n`, `a..=b`, `(a..b).rev()` or `(a..b).step_by(k)`")
}
