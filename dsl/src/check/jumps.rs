//! `break`, `continue` and `return`.
//!
//! In the typed tree a jump leaves only the innermost loop, and has no value. One that goes further
//! sets a flag, which is tested after each loop on its way. A value goes through a variable.

use super::Outcome;
use super::body::Body;
use super::expand::block_of;
use super::infer::TypeSet;
use super::places::Place;
use super::suggest;
use super::types::Ty;
use crate::syntax::ast;
use crate::typed::{Arm, Block, Expr, ExprKind, Leaf, Statement, StatementKind, Type};
use crate::{Diagnostic, Scalar, Span};

const BOOL: Type = Type::Scalar(Scalar::Bool);

/// The jumps out of one loop.
#[derive(Default)]
pub struct Jumps {
    pub has_return: bool,
    /// The type of the loop, once a `break` has ended it.
    ty: Option<Ty>,
    value: Option<Place>,
    /// Those that go on to an outer loop.
    escapes: Vec<Escape>,
}

#[derive(Clone)]
struct Escape {
    /// A position in [`Body::loops`].
    target: usize,
    is_break: bool,
    flag: Place,
}

impl Jumps {
    pub fn any_break(&self) -> bool {
        self.ty.is_some() || !self.escapes.is_empty()
    }
}

impl<'a> Body<'a, '_> {
    pub(super) fn a_return(&mut self, value: Option<&ast::Expr<'a>>, span: Span) -> StatementKind {
        self.exits += 1;
        if self.outer_names.is_some() {
            self.error(
                Diagnostic::error("`return` is outside a function")
                    .label(span, "inside a constant"),
            );
            return StatementKind::Return(None);
        }
        let (value, ty) = value.map(|value| self.expression(value)).unzip();
        let span = value.as_ref().map_or(span, |value| value.span);
        self.expect_ty(&self.result.clone(), &ty.unwrap_or(Ty::UNIT), span);
        self.loops.iter_mut().for_each(|open| open.jumps.has_return = true);
        StatementKind::Return(value)
    }

    pub(super) fn a_break(
        &mut self,
        label: Option<ast::Name>,
        value: Option<&ast::Expr<'a>>,
        span: Span,
    ) -> Outcome<StatementKind> {
        let target = self.target("break", label, span)?;
        let mut statements = Vec::new();
        if let Some(value) = value.filter(|_| !self.loops[target].has_value) {
            let diagnostic = Diagnostic::error("only a `loop` can `break` with a value")
                .label(value.span, "the value");
            return Err(self.error(
                diagnostic.help("assign it to a variable from outside the loop, and then `break;`"),
            ));
        }
        let (value, found) = match value.map(|value| self.expression(value)) {
            // The `break` itself is never reached.
            Some((value, Ty::Never)) => return Ok(StatementKind::Expr(value)),
            checked => checked.unzip(),
        };
        let (found, at) =
            (found.unwrap_or(Ty::UNIT), value.as_ref().map_or(span, |value| value.span));
        let ty = self.loops[target].jumps.ty.get_or_insert_with(|| found.clone()).clone();
        self.agree(&ty, &found, at).map_err(|mismatch| self.error(mismatch))?;
        match value {
            Some(value) if !ty.shapes().is_empty() => {
                let place = self.loops[target]
                    .jumps
                    .value
                    .take()
                    .unwrap_or_else(|| self.temporary(&ty, span));
                statements.push(self.set_outside(&place, value, target)?);
                self.loops[target].jumps.value = Some(place);
            }
            Some(value) => statements.push(self.step(StatementKind::Expr(value), span)),
            None => {}
        }
        self.jump(statements, target, true, span)
    }

    pub(super) fn a_continue(
        &mut self,
        label: Option<ast::Name>,
        span: Span,
    ) -> Outcome<StatementKind> {
        let target = self.target("continue", label, span)?;
        self.jump(Vec::new(), target, false, span)
    }

    /// The position of the loop that a jump is for.
    fn target(&mut self, keyword: &str, label: Option<ast::Name>, span: Span) -> Outcome<usize> {
        self.exits += 1;
        let is_named = |name: Option<ast::Name>| {
            label.is_none_or(|label| name.is_some_and(|name| name.text == label.text))
        };
        let diagnostic = match (self.loops.iter().rposition(|open| is_named(open.label)), label) {
            (Some(target), _) => return Ok(target),
            (None, None) => Diagnostic::error(format!("`{keyword}` is outside a loop"))
                .label(span, "no loop encloses this"),
            (None, Some(label)) => Diagnostic {
                help: suggest::similar(
                    label.text,
                    self.loops.iter().filter_map(|open| Some(open.label?.text)),
                ),
                ..Diagnostic::error(format!("cannot find the label `{}`", label.text))
                    .label(label.span, "no loop around this has it")
            },
        };
        Err(self.error(diagnostic))
    }

    /// Runs `statements`, and then jumps.
    fn jump(
        &mut self,
        mut statements: Vec<Statement>,
        target: usize,
        is_break: bool,
        span: Span,
    ) -> Outcome<StatementKind> {
        let is_far = target + 1 < self.loops.len();
        if is_far {
            let flag = self.escape(target, is_break, span);
            let yes = self.integer(BOOL, 1, span);
            statements.push(self.set_outside(&flag, yes, target + 1)?);
        }
        let jump = if is_break || is_far { StatementKind::Break } else { StatementKind::Continue };
        if statements.is_empty() {
            return Ok(jump);
        }
        statements.push(self.step(jump, span));
        Ok(StatementKind::Expr(self.node(ExprKind::Block(diverging(statements)), span)))
    }

    /// Notes a jump in each loop that it passes, and gives its flag.
    fn escape(&mut self, target: usize, is_break: bool, span: Span) -> Place {
        let is_same = |escape: &&Escape| (escape.target, escape.is_break) == (target, is_break);
        let escape =
            self.loops[target + 1].jumps.escapes.iter().find(is_same).cloned().unwrap_or_else(
                || {
                    let ty = Ty::Scalar(self.infer.fresh(TypeSet::BOOL));
                    Escape { target, is_break, flag: self.temporary(&ty, span) }
                },
            );
        for open in &mut self.loops[target + 1..] {
            if open.jumps.escapes.iter().find(is_same).is_none() {
                open.jumps.escapes.push(escape.clone());
            }
        }
        escape.flag
    }

    /// Assigns to a temporary that will be declared just before the loop at `level`.
    fn set_outside(&mut self, place: &Place, value: Expr, level: usize) -> Outcome<Statement> {
        for &leaf in &place.roots {
            self.assigned.insert(leaf);
            if let Leaf::Variable(id) = leaf {
                self.loops[level..].iter_mut().for_each(|open| open.assigned.extend([id]));
            }
        }
        self.store(std::slice::from_ref(place), value)
    }

    /// Adds to the block of a loop that has just closed what its jumps need. With `always`, only a
    /// jump ends it.
    pub(super) fn land_jumps(
        &mut self,
        mut block: Block,
        jumps: Jumps,
        always: bool,
        span: Span,
    ) -> Outcome<(Block, Ty)> {
        let Jumps { ty, value, escapes, .. } = jumps;
        block.diverges = always && ty.is_none();
        let ty = ty.unwrap_or(if always { Ty::Never } else { Ty::UNIT });
        if let Some(place) = value {
            let zeros = self.zeros(&ty, span);
            block
                .statements
                .insert(0, self.step(StatementKind::Let(place.roots.clone(), zeros), span));
            block.tail = Some(Box::new(self.value_in(&place)?.0));
        }
        let mut escapes = escapes.into_iter().peekable();
        while let Some(Escape { target, is_break, flag }) = escapes.next() {
            let has_arrived = target + 1 == self.loops.len();
            if has_arrived {
                let no = self.integer(BOOL, 0, span);
                block
                    .statements
                    .insert(0, self.step(StatementKind::Let(flag.roots.clone(), no), span));
            }
            let jump = if has_arrived && !is_break {
                StatementKind::Continue
            } else {
                StatementKind::Break
            };
            let mut next = self.step(jump, span);
            if !block.diverges || escapes.peek().is_some() {
                let arm = Arm {
                    condition: self.value_in(&flag)?.0,
                    rare: false,
                    body: diverging(vec![next]),
                };
                let test =
                    self.node(ExprKind::If { arms: vec![arm], otherwise: Block::default() }, span);
                next = self.step(StatementKind::Expr(test), span);
            }
            block.statements.push(next);
        }
        Ok((block, ty))
    }
}

fn diverging(statements: Vec<Statement>) -> Block {
    Block { diverges: true, ..block_of(statements, None) }
}
