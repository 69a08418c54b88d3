//! Refuses operations that overflow or fail whenever they run, as rustc does.
//!
//! Like rustc, it follows constants through operators and through variables that are never assigned,
//! but not through calls or arrays, and it skips code that a constant condition rules out.

use crate::arithmetic::{convert, fault, negate, not, operate};
use crate::diagnostic::Diagnostics;
use crate::limits::with_stack;
use crate::typed::*;
use crate::{Diagnostic, Operator, Scalar, Span};

pub fn report(program: &Program, function: &Function, diagnostics: &mut Diagnostics) {
    let (known, shapes) =
        (vec![None; function.variables.len()], vec![&[][..]; function.arrays.len()]);
    Walk { program, function, diagnostics, known, shapes }.block(&function.body);
}

struct Walk<'p> {
    program: &'p Program,
    function: &'p Function,
    diagnostics: &'p mut Diagnostics,
    known: Vec<Option<Constant>>,
    shapes: Vec<&'p [u64]>,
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
            StatementKind::Let(variables, value) => {
                for (&id, (_, value)) in variables.iter().zip(self.operands(value)) {
                    self.known[id] = value.filter(|_| !self.function.variables[id].is_assigned);
                }
            }
            StatementKind::LetArray { array, shape, contents, .. } => {
                self.shapes[*array] = shape;
                self.contents(contents);
            }
            StatementKind::LetView(_, view) => self.view(view, &[]),
            StatementKind::Fill(_, contents) => self.contents(contents),
            StatementKind::Assign { places, operator, value } => {
                let right = self.operand(value);
                for place in places {
                    let ty = match place {
                        Place::Variable(id) => self.function.variables[*id].ty.scalar(),
                        Place::Element(element) => self.element(element),
                        Place::Nowhere => continue,
                    };
                    if let Some(operator) = *operator {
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
            StatementKind::Break | StatementKind::Continue => {}
        }
    }

    fn contents(&mut self, contents: &'p Contents) {
        match contents {
            Contents::Values { values, .. } => self.all(values),
            Contents::Copy(view) => self.view(view, &[]),
        }
    }

    fn element(&mut self, Element { view, subscripts }: &'p Element) -> Scalar {
        self.view(view, subscripts);
        match view.array {
            Array::Named(id) => self.function.arrays[id].ty.scalar(),
            Array::Table(id) => self.program.tables[id].element.scalar(),
        }
    }

    fn view(&mut self, view: &'p View, subscripts: &'p [Expr]) {
        let mut extents = match view.array {
            Array::Named(id) => self.shapes[id].iter(),
            Array::Table(id) => self.program.tables[id].shape.iter(),
        };
        for step in &view.steps {
            match step {
                Step::Row(subscript) => self.subscript(subscript, extents.next()),
                Step::Range { start, end, .. } => {
                    self.all(start.iter().chain(end));
                    extents = [].iter();
                }
            }
        }
        subscripts.iter().for_each(|subscript| self.subscript(subscript, extents.next()));
    }

    fn subscript(&mut self, subscript: &'p Expr, extent: Option<&u64>) {
        if let ((_, Some(value)), Some(&extent)) = (self.operand(subscript), extent)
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

    /// Empty if control never gets past the expression.
    fn operands(&mut self, expr: &'p Expr) -> Vec<Operand> {
        let function = self.function;
        with_stack(|| match &expr.kind {
            ExprKind::Constant(slot) => {
                vec![(function.constants[*slot].ty, Some(function.constants[*slot]))]
            }
            ExprKind::Variable(id) => vec![(function.variables[*id].ty.scalar(), self.known[*id])],
            ExprKind::Tuple(parts) => parts.iter().map(|part| self.operand(part)).collect(),
            ExprKind::Field(tuple, position) => {
                Vec::from_iter(self.operands(tuple).get(*position).copied())
            }
            ExprKind::Parentheses(inner) => self.operands(inner),
            ExprKind::Negate(inner) => {
                let (ty, value) = self.operand(inner);
                let zero = Some(Constant::from_int(ty, 0));
                self.operation(Operator::Sub, (ty, zero), (ty, value), expr.span);
                vec![(ty, value.map(negate))]
            }
            ExprKind::Not(inner) => {
                let (ty, value) = self.operand(inner);
                vec![(ty, value.map(not))]
            }
            ExprKind::Cast(inner, to) => {
                vec![(to.scalar(), self.operand(inner).1.map(|value| convert(value, to.scalar())))]
            }
            ExprKind::Chain(first, links) => {
                let first = self.operand(first);
                vec![links.iter().fold(first, |left, link| {
                    match (link.operator, left.1.map(|value| value.bits)) {
                        (Operator::And, Some(0)) | (Operator::Or, Some(1)) => left,
                        _ => {
                            let right = self.operand(&link.operand);
                            self.operation(link.operator, left, right, link.span)
                        }
                    }
                })]
            }
            ExprKind::Element(element) => vec![(self.element(element), None)],
            ExprKind::Len(view) => {
                self.view(view, &[]);
                vec![(Scalar::I64, None)]
            }
            ExprKind::Builtin(_, operands, ty) => {
                self.all(operands);
                vec![(function.builtin_types[*ty].scalar(), None)]
            }
            ExprKind::Call(callee, arguments) => {
                for argument in arguments {
                    match argument {
                        Argument::Scalar(value) => self.all([value]),
                        Argument::Array(view) => self.view(view, &[]),
                    }
                }
                let results = &self.program.functions[function.callees[*callee]].results;
                results.iter().map(|ty| (ty.scalar(), None)).collect()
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
        })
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
