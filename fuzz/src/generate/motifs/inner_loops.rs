//! Loops inside a body, short and long.

use dslc::ir::Scalar;

use crate::generate::expressions::cast;
use crate::generate::{Generator, INDEX, Ty, Variable, name_of};

impl Generator {
    pub(super) fn inner_loop(&mut self) -> String {
        let inner = if self.loops.len() < 3 { self.nest(1) } else { self.store() };
        if self.rng.bool() { format!("if {} {{\n{inner}\n}}", self.condition(0)) } else { inner }
    }

    /// An inner search whose last iteration alone reads or changes a sum of the loop around it.
    pub(super) fn search_with_outer_sum(&mut self) -> String {
        let ty = self.any_type();
        let sum = self.accumulator(ty);
        self.looped(|this| {
            let (test, last) = (this.rare_condition(), this.fold_into(&sum, ty));
            let read = format!("{} = {sum};", this.place(ty, true));
            let usual = if this.rng.bool() { this.fold_into(&sum, ty) } else { String::new() };
            let arm = if this.chance(35) { read } else { last };
            let mut lines = [format!("if {test} {{\n{arm}\nbreak;\n}}"), usual];
            this.rng.shuffle(&mut lines);
            lines.join("\n")
        })
    }

    /// An inner `while` whose trip count differs from lane to lane.
    pub(super) fn iterate(&mut self) -> String {
        let ((ty, first), z, count) = (self.typed_value(), self.fresh("z"), self.fresh("count"));
        let (limit, most) = (self.invariant(ty), self.rng.u32(2..9));
        self.scope.push(Variable { name: z.clone(), ty });
        let next = format!("{z} = {z} + {};\n{count} += 1;", self.expression(ty, 1));
        let declare = format!("let mut {z}: {} = {first};\nlet mut {count}: u32 = 0;", name_of(ty));
        let result = format!("{} = {count};", self.place(Ty::Scalar(Scalar::U32), true));
        format!("{declare}\nwhile {count} < {most} && {z} < {limit} {{\n{next}\n}}\n{result}")
    }

    pub(super) fn local_array(&mut self) -> String {
        let ((ty, value), local, c) = (self.typed_value(), self.fresh("local"), self.fresh("c"));
        let (len, fill) = (self.pick(&[2, 4, 8]), self.literal(ty));
        let declaration = format!("let mut {local}: [{}; {len}] = [{fill}; {len}];", name_of(ty));
        let mut lines = Vec::new();
        if self.rng.bool() {
            self.note_dependence();
            self.prelude.push(declaration);
        } else {
            lines.push(declaration);
        }
        lines.push(format!(
            "for {c} in 0..{len} {{\n{local}[{c}] += {value} + {};\n}}",
            cast(&c, INDEX, ty)
        ));
        let at = if self.chance(30) { format!("{} % {len}", self.counter()) } else { "1".into() };
        lines.push(format!("{} = {local}[{at}] - {local}[0];", self.place(ty, true)));
        lines.join("\n")
    }

    /// A generic helper with a loop of its own, on a window of an array.
    pub(super) fn part_of_array(&mut self) -> String {
        let (ty, name, i) = (self.any_type(), self.fresh("window"), self.counter());
        let head = format!("fn {name}<T: {}>(w: &[T]) -> T {{", name_of(ty));
        self.items.push(format!(
            "{head}\nlet mut s = w[0];\nfor i in 1..w.len() {{\ns += w[i];\n}}\ns\n}}"
        ));
        let (x, len) = (self.slice(ty, false), self.pick(&["3", "4", "20"]));
        format!("{} = {name}(&{x}[{i}..{i} + {len}]);", self.place(ty, true))
    }
}
