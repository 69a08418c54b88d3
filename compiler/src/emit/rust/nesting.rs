//! Writes a value that is used once, straight after it is made, where it is used. Nothing is
//! reordered, so the compiler sees the same operations in the same order, and a reader fewer names.

use super::Printer;
use crate::ir::{Inst, Op, Value};

/// A longer expression gets a name.
const LONGEST: usize = 64;

impl<'a> Printer<'a> {
    /// Keeps `inst` back, in case the next instruction is its only user, or else binds it.
    pub(super) fn defer_or_bind(&mut self, inst: &'a Inst) {
        let expression = self.expression(inst);
        let is_used_once =
            matches!(inst.results[..], [result] if self.use_counts[result.index()] == 1);
        let is_simple = expression.len() <= LONGEST && !expression.contains('{');
        if is_used_once && is_simple && inst.op.writes().is_none() {
            return self.deferred.push((inst, expression));
        }
        self.bind_deferred();
        self.bind_expression(inst, &expression);
    }

    /// Gives each operand of `inst` its text: the expression itself for those made just before it.
    pub(super) fn take_operands(&mut self, inst: &Inst) {
        let mut room = LONGEST;
        while let Some((operand, expression)) = self.deferred.last()
            && expression.len() <= room
            && self.evaluates_once(inst, operand.result())
        {
            room -= expression.len();
            let (operand, expression) = self.deferred.pop().expect("it was just seen");
            self.trails[operand.result().index()] = self.trail(operand);
            self.names.set(operand.result(), expression);
        }
        // What lies deeper would be evaluated out of its turn.
        if inst
            .args
            .iter()
            .any(|&arg| self.names.of(arg).is_empty() && self.f.constant(arg).is_none())
        {
            self.bind_deferred();
        }
    }

    pub(super) fn bind_deferred(&mut self) {
        for (inst, expression) in std::mem::take(&mut self.deferred) {
            self.bind_expression(inst, &expression);
        }
    }

    fn bind_expression(&mut self, inst: &Inst, expression: &str) {
        let stem = inst.op.reads().map(|array| self.names.array(array).to_owned());
        let binding = self.bind_results(inst, stem.as_deref());
        self.code.line(&format!("{binding}{expression};"));
    }

    /// Whether the text of `inst` has `operand` in one place, which is always reached.
    fn evaluates_once(&self, inst: &Inst, operand: Value) -> bool {
        let Some(position) = inst.args.iter().position(|&arg| arg == operand) else { return false };
        match inst.op {
            Op::If { .. } | Op::Guard | Op::Check(_) | Op::Require(_) => position == 0,
            Op::Loop(_) | Op::Speculate | Op::Call { .. } | Op::AlignmentGap { .. } => false,
            _ => self.target.table.row(self.f, inst).is_some_and(|row| {
                let count = |hole: &str| row.spelling.matches(hole).count();
                let pointers = if position == 0 { count("$p") } else { 0 };
                let is_plain = row.spelling != "$0" && count("{") + count("!(") == 0;
                is_plain && count(&format!("${position}")) + count("$*") + pointers == 1
            }),
        }
    }
}

/// `expression`, in parentheses unless it binds as tightly as a method call does.
pub(super) fn tight(expression: String) -> String {
    let (mut depth, mut generics) = (0, 0);
    let has_operator = expression.char_indices().any(|(at, c)| {
        match c {
            '(' | '[' => depth += 1,
            ')' | ']' => depth -= 1,
            '<' if generics > 0 || expression[..at].ends_with("::") => generics += 1,
            '>' if generics > 0 => generics -= 1,
            _ => {}
        }
        c == ' ' && depth + generics == 0 || at == 0 && "-!*".contains(c)
    });
    if has_operator { format!("({expression})") } else { expression }
}
