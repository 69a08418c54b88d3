//! Refuses operations that overflow or fail whenever they run, as rustc does.
//!
//! Like rustc, it follows constants through operators and through variables that are never assigned,
//! but not through calls or arrays, and it skips code that a constant condition rules out.

use super::types::count;
use crate::arithmetic::{cast, fault, negate, not, operate};
use crate::diagnostic::Diagnostics;
use crate::limits::with_stack;
use crate::typed::*;
use crate::{Diagnostic, Operator, Scalar, Span};

pub fn report(program: &Program, function: &Function, diagnostics: &mut Diagnostics) {
    let known = vec![None; function.variables.len()];
    Walk { program, function, diagnostics, known }.block(&function.body);
}

struct Walk<'p> {
    program: &'p Program,
    function: &'p Function,
    diagnostics: &'p mut Diagnostics,
    known: Vec<Option<Constant>>,
}

/// A scalar's type, and its value if that is known.
type Operand = (Scalar, Option<Constant>);

impl<'p> Walk<'p> {
    fn block(&mut self, block: &'p Block) -> Vec<Operand> {
        for statement in &block.statements {
            with_stack(|| self.statement(statement));
            if let StatementKind::Break | StatementKind::Continue | StatementKind::Return(_) =
                statement.kind
            {
                return Vec::new();
            }
        }
        block.tail.as_ref().map_or(Vec::new(), |tail| self.operands(tail))
    }

    fn statement(&mut self, statement: &'p Statement) {
        match &statement.kind {
            StatementKind::Let(leaves, value) => {
                let mut scalars = self.operands(value).into_iter();
                for leaf in leaves {
                    match *leaf {
                        Leaf::Variable(id) => {
                            let value = scalars.next().and_then(|scalar| scalar.1);
                            self.known[id] =
                                value.filter(|_| !self.function.variables[id].is_assigned);
                        }
                        Leaf::Array(id) => scalars
                            .by_ref()
                            .take(count(&self.function.arrays[id].shape))
                            .for_each(drop),
                        Leaf::Table(_) => {}
                    }
                }
            }
            StatementKind::LetView(_, view) => self.view(view),
            StatementKind::Allocate(array) => {
                self.all([&array.item].into_iter().chain(&array.counts).chain(&array.declared))
            }
            StatementKind::Assign { targets, operator, value } => {
                let right = self.operand(value);
                for target in targets {
                    let Target::Place(place) = target else { continue };
                    let left = self.read(place);
                    if let (Some(operator), Some(&(ty, _))) = (*operator, left.first()) {
                        self.operation(operator, (ty, None), right, statement.span);
                    }
                }
            }
            StatementKind::Loop(source) => {
                match &source.kind {
                    LoopKind::While(condition) if self.truth(condition) == Some(false) => return,
                    LoopKind::While(_) => {}
                    LoopKind::For { start, end, adapters, .. } => {
                        let steps = adapters.iter().filter_map(|adapter| match adapter {
                            Adapter::StepBy(step) => Some(step),
                            Adapter::Rev => None,
                        });
                        self.all([start, end].into_iter().chain(steps));
                    }
                }
                self.block(&source.body);
            }
            StatementKind::Return(value) => self.all(value),
            StatementKind::Require { condition: value, .. } | StatementKind::Expr(value) => {
                self.all([value])
            }
            StatementKind::Break | StatementKind::Continue | StatementKind::CheckCopy { .. } => {}
        }
    }

    fn read(&mut self, Place { view, shapes, .. }: &'p Place) -> Vec<Operand> {
        self.view(view);
        let operands = view.leaves.iter().map(|leaf| match *leaf {
            Leaf::Variable(id) => (self.function.variables[id].ty.scalar(), self.known[id]),
            Leaf::Array(id) => (self.function.arrays[id].ty.scalar(), None),
            Leaf::Table(id) => (self.program.tables[id].element.scalar(), None),
        });
        operands.zip(shapes).flat_map(|(operand, shape)| vec![operand; count(shape)]).collect()
    }

    fn view(&mut self, view: &'p View) {
        view.setup.iter().for_each(|setup| self.statement(setup));
        for step in &view.steps {
            match step {
                Step::Row { subscript, extent, .. } => self.subscript(subscript, *extent),
                Step::Range { start, end, .. } => self.all(start.iter().chain(end)),
            }
        }
    }

    fn subscript(&mut self, subscript: &'p Expr, extent: Option<u64>) {
        if let ((_, Some(value)), Some(extent)) = (self.operand(subscript), extent)
            && !(0..extent.into()).contains(&value.int())
        {
            let label = format!("this is {}, and the extent is {extent}", value.int());
            let diagnostic = Diagnostic::error("this subscript is out of range");
            self.diagnostics.push(diagnostic.label(subscript.span, label));
        }
    }

    fn all(&mut self, exprs: impl IntoIterator<Item = &'p Expr>) {
        exprs.into_iter().for_each(|expr| drop(self.operands(expr)));
    }

    fn truth(&mut self, condition: &'p Expr) -> Option<bool> {
        self.operand(condition).1.map(|value| value.bits == 1)
    }

    fn operand(&mut self, expr: &'p Expr) -> Operand {
        self.operands(expr).first().copied().unwrap_or((Scalar::Bool, None))
    }

    /// Too few if control never gets past the expression.
    fn operands(&mut self, expr: &'p Expr) -> Vec<Operand> {
        let function = self.function;
        with_stack(|| match &expr.kind {
            ExprKind::Constant(slot) => {
                vec![(function.constants[*slot].ty, Some(function.constants[*slot]))]
            }
            ExprKind::Variable(id) => vec![(function.variables[*id].ty.scalar(), self.known[*id])],
            ExprKind::Tuple(parts) => parts.iter().flat_map(|part| self.operands(part)).collect(),
            ExprKind::Pick(inner, runs) => {
                let scalars = self.operands(inner);
                let is_reached = runs.iter().all(|run| run.start + run.len <= scalars.len());
                if is_reached { Run::pick(runs, &scalars) } else { Vec::new() }
            }
            ExprKind::Conjugate(inner) => vec![(self.operand(inner).0, None); 2],
            ExprKind::NormSqr(inner) => vec![(self.operand(inner).0, None)],
            ExprKind::Parentheses(inner) => self.operands(inner),
            ExprKind::Negate(inner) => {
                let negated = self.operands(inner).into_iter().map(|(ty, value)| {
                    let zero = Some(Constant::from_int(ty, 0));
                    self.operation(Operator::Sub, (ty, zero), (ty, value), expr.span);
                    (ty, value.map(negate))
                });
                negated.collect()
            }
            ExprKind::Not(inner) => {
                let (ty, value) = self.operand(inner);
                vec![(ty, value.map(not))]
            }
            ExprKind::Cast(inner, from, to) => {
                vec![(
                    to.scalar(),
                    self.operand(inner).1.map(|value| cast(value, function.types[*from], *to)),
                )]
            }
            ExprKind::Chain(first, links) => {
                let first = self.operands(first);
                links.iter().fold(first, |left, link| self.link(left, link))
            }
            ExprKind::Read(place) | ExprKind::Copy(place) => self.read(place),
            ExprKind::Len(view, _) => {
                self.view(view);
                vec![(Scalar::I64, None)]
            }
            ExprKind::Builtin(_, operands, ty) => {
                self.all(operands);
                vec![(function.types[*ty].scalar(), None)]
            }
            ExprKind::Call(Call { callee, arguments, .. }) => {
                for argument in arguments {
                    match argument {
                        Argument::Value(value) => self.all([value]),
                        Argument::Reference { view, .. } => self.view(view),
                    }
                }
                let scalars = self.program.functions[function.callees[*callee]].result.scalars();
                scalars.iter().map(|(ty, _)| (ty.scalar(), None)).collect()
            }
            ExprKind::If { arms, otherwise } => {
                let mut results = Vec::new();
                let is_decided = arms.iter().any(|arm| {
                    let truth = self.truth(&arm.condition);
                    results.extend((truth != Some(false)).then(|| self.block(&arm.body)));
                    truth == Some(true)
                });
                results.extend((!is_decided).then(|| self.block(otherwise)));
                let result = results.into_iter().max_by_key(Vec::len).unwrap_or_default();
                result.into_iter().map(|(ty, _)| (ty, None)).collect()
            }
            ExprKind::Block(block) => self.block(block),
            ExprKind::Specialized(_, _, block) => self.block(block),
        })
    }

    fn link(&mut self, left: Vec<Operand>, link: &'p Link) -> Vec<Operand> {
        let known = left.first().and_then(|left| left.1).map(|value| value.bits);
        if let (Operator::And, Some(0)) | (Operator::Or, Some(1)) = (link.operator, known) {
            return left;
        }
        match (&left[..], &self.operands(&link.operand)[..]) {
            (&[a], &[b]) => vec![self.operation(link.operator, a, b, link.span)],
            _ if link.operator.is_comparison() => vec![(Scalar::Bool, None)],
            (&[(part, _), ..], _) => vec![(part, None); 2],
            _ => Vec::new(),
        }
    }

    fn operation(
        &mut self,
        operator: Operator,
        (ty, a): Operand,
        (_, b): Operand,
        span: Span,
    ) -> Operand {
        let right = b.filter(|_| ty.is_int());
        if let Some(fault) = right.and_then(|b| fault(operator, ty, a.map(Constant::int), b.int()))
        {
            self.diagnostics.push(fault.diagnostic(ty, span));
            return (ty, None);
        }
        let value = a.zip(b).and_then(|(a, b)| operate(operator, a, b));
        (if operator.is_comparison() { Scalar::Bool } else { ty }, value)
    }
}
