//! How the extents that no parameter declares follow from a function's arrays.

use crate::Operator;
use crate::limits::with_stack;
use crate::typed::{Expr, ExprKind, Function, Link, Param, VariableId};

/// How to work out one of [`Function::inferred`].
pub struct Solution<'f> {
    pub variable: VariableId,
    /// The position of the array that tells it.
    pub param: usize,
    pub measure: Measure,
    /// Applied to the measure in order. Their operands use only extents that are solved earlier.
    pub steps: Vec<(Operator, Operand<'f>)>,
    /// What is left then is its square.
    pub is_squared: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    /// The number of elements.
    Len,
    Extent(usize),
    Stride(usize),
}

/// An expression, and the operators that follow it.
pub type Operand<'f> = (&'f Expr, &'f [Link]);

/// `is_shaped` tells for each parameter whether its argument has the same axes, and is not just a
/// run of elements. The error lists the extents that would have to be declared.
pub fn solve<'f>(
    function: &'f Function,
    is_shaped: &[bool],
) -> Result<Vec<Solution<'f>>, Vec<VariableId>> {
    let mut unknown = Unknowns(function.inferred.clone());
    let (mut solutions, mut unsolved) = (Vec::new(), Vec::new());
    while let Some(&first) = unknown.0.first() {
        let params = function.params.iter().zip(is_shaped).enumerate();
        let found =
            params.flat_map(|(at, (param, &is_shaped))| unknown.told_by(at, param, is_shaped));
        // A quotient tells nothing if its divisor is zero, so it is the last resort.
        let is_variable = |(expr, links): &Operand| {
            !links.is_empty() || !matches!(expr.kind, ExprKind::Constant(_))
        };
        let divisions = |solution: &Solution| {
            solution.steps.iter().filter(|(op, by)| *op == Operator::Div && is_variable(by)).count()
        };
        let best = found.min_by_key(|solution| (divisions(solution), solution.steps.len()));
        let known = best.as_ref().map_or(first, |solution| solution.variable);
        unknown.0.retain(|&variable| variable != known);
        match best {
            Some(solution) => solutions.push(solution),
            None => unsolved.push(first),
        }
    }
    if unsolved.is_empty() { Ok(solutions) } else { Err(unsolved) }
}

struct Unknowns(Vec<VariableId>);

impl Unknowns {
    fn told_by<'f>(&self, position: usize, param: &'f Param, is_shaped: bool) -> Vec<Solution<'f>> {
        let solution = |measure, expr: &'f Expr, mut steps| {
            let variable = self.isolate(expr, &mut steps)?;
            Some(Solution { variable, param: position, measure, steps, is_squared: false })
        };
        if is_shaped {
            let axes = param.extents.iter().enumerate().flat_map(|(axis, extent)| {
                let stride = extent.stride.as_ref();
                let stride =
                    stride.and_then(|stride| solution(Measure::Stride(axis), stride, Vec::new()));
                [solution(Measure::Extent(axis), &extent.len, Vec::new()), stride]
            });
            return axes.flatten().collect();
        }
        // A slice behind a stride may be longer than its shape.
        if param.extents.iter().any(|extent| extent.stride.is_some()) {
            return Vec::new();
        }
        let (open, known): (Vec<_>, Vec<_>) =
            param.extents.iter().map(|extent| &extent.len).partition(|len| self.occur_in(len));
        let steps = known.into_iter().map(|len| (Operator::Div, (len, &[][..]))).collect();
        Vec::from_iter(match open[..] {
            [only] => solution(Measure::Len, only, steps),
            [a, b] if matches!((&a.kind, &b.kind), (ExprKind::Variable(a), ExprKind::Variable(b)) if a == b) => {
                solution(Measure::Len, a, steps)
                    .map(|solution| Solution { is_squared: true, ..solution })
            }
            _ => None,
        })
    }

    /// The one unknown in `expr`, if the steps that this adds lead from the value of `expr` to it.
    fn isolate<'f>(
        &self,
        expr: &'f Expr,
        steps: &mut Vec<(Operator, Operand<'f>)>,
    ) -> Option<VariableId> {
        let (first, links) = match &expr.kind {
            ExprKind::Variable(id) => return self.0.contains(id).then_some(*id),
            ExprKind::Parentheses(inner) => return with_stack(|| self.isolate(inner, steps)),
            ExprKind::Chain(first, links) => (&**first, links),
            _ => return None,
        };
        let inverse = |operator| match operator {
            Operator::Add => Some(Operator::Sub),
            Operator::Sub => Some(Operator::Add),
            Operator::Mul => Some(Operator::Div),
            Operator::Shl => Some(Operator::Shr),
            _ => None,
        };
        for (at, link) in links.iter().enumerate().rev() {
            if !self.occur_in(&link.operand) {
                steps.push((inverse(link.operator)?, (&link.operand, &[])));
                continue;
            }
            let before = &links[..at];
            if !matches!(link.operator, Operator::Add | Operator::Mul)
                || self.occur_in_chain(first, before)
            {
                return None;
            }
            steps.push((inverse(link.operator)?, (first, before)));
            return with_stack(|| self.isolate(&link.operand, steps));
        }
        with_stack(|| self.isolate(first, steps))
    }

    fn occur_in(&self, expr: &Expr) -> bool {
        with_stack(|| match &expr.kind {
            ExprKind::Variable(id) => self.0.contains(id),
            ExprKind::Parentheses(inner)
            | ExprKind::Negate(inner)
            | ExprKind::Not(inner)
            | ExprKind::Cast(inner, ..) => self.occur_in(inner),
            ExprKind::Builtin(_, operands, _) => operands.iter().any(|each| self.occur_in(each)),
            ExprKind::Chain(first, links) => self.occur_in_chain(first, links),
            _ => false,
        })
    }

    fn occur_in_chain(&self, first: &Expr, links: &[Link]) -> bool {
        self.occur_in(first) || links.iter().any(|link| self.occur_in(&link.operand))
    }
}
