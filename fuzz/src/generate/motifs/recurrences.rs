//! Iterations that depend on earlier ones: exits, filters, scans, histograms and second counters.

use crate::generate::{Generator, INDEX, RESULTS, name_of};

impl Generator {
    pub(super) fn exit(&mut self) -> String {
        let test = self.rare_condition();
        let may_continue = self.loops.last().is_some_and(|open| !open.is_while);
        let leave = match self.rng.u32(..10) {
            0..3 => format!("return {RESULTS};"),
            3 | 4 if may_continue => "continue;".into(),
            5 => return format!("require !({test});\n{}", self.motif()),
            _ => "break;".into(),
        };
        let found = self.accumulator(INDEX);
        let (position, count) = (self.position(INDEX), self.pick(&[0, 0, 0, 1]));
        format!("if {test} {{\n{found} = {position};\n{}\n{leave}\n}}", self.block(count))
    }

    /// Compression, in place too, and expansion.
    pub(super) fn filter(&mut self) -> String {
        let ((ty, value), test) = (self.typed_value(), self.condition(1));
        let start = self.pick(&["0", "0", "2"]);
        let (k, y, i) = (self.carry("k", INDEX, start), self.slice(ty, true), self.counter());
        self.note_dependence();
        let statement = match self.rng.u32(..10) {
            0 => format!(
                "if {y}[{i}] > {} {{\n{y}[{k}] = {y}[{i}];\n{k} += 1;\n}}",
                self.invariant(ty)
            ),
            1 | 2 => {
                format!("if {test} {{\n{y}[{i}] = {}[{k}];\n{k} += 1;\n}}", self.slice(ty, false))
            }
            3 => format!("{y}[{k}] = {value};\n{k} += ({test}) as index;"),
            4 => format!("if {test} {{\n{k} += 1;\n{y}[{k}] = {value};\n}}"),
            5 => format!(
                "if {test} {{\n{y}[{k}] = {value};\n{}[{k}] = {i};\n{k} += 1;\n}}",
                self.slice(INDEX, true)
            ),
            6 if self.mischievous() => format!("if {test} {{\n{y}[{k}] = {value};\n{k} += 2;\n}}"),
            _ => format!("if {test} {{\n{y}[{k}] = {value};\n{k} += 1;\n}}"),
        };
        self.leak(&k, INDEX);
        statement
    }

    pub(super) fn scan(&mut self) -> String {
        let ty = self.any_type();
        if self.chance(30) {
            self.note_dependence();
            let (y, i, e) = (self.slice(ty, true), self.counter(), self.expression(ty, 1));
            return match self.rng.u32(..4) {
                0 => format!("{y}[{i} + 1] = max({y}[{i}], {e});"),
                1 => format!("if {i} > 0 {{\n{y}[{i}] += {y}[{i} - 1];\n}}"),
                _ => format!("{y}[{i} + 1] = {y}[{i}] + {e};"),
            };
        }
        let s = self.accumulator(ty);
        let step = if self.chance(25) {
            format!("{s} = {s} * {} + {};", self.expression(ty, 0), self.expression(ty, 1))
        } else {
            self.fold_into(&s, ty)
        };
        let mut lines = [self.maybe_conditional(step), format!("{} = {s};", self.place(ty, true))];
        self.rng.shuffle(&mut lines);
        self.leak(&s, ty);
        lines.join("\n")
    }

    /// Scalars that rotate through the loop.
    pub(super) fn earlier_values(&mut self) -> String {
        let (ty, newest) = self.typed_value();
        let names: Vec<_> = (0..self.pick(&[1, 1, 2, 3])).map(|_| self.accumulator(ty)).collect();
        let sources = names.iter().skip(1).chain([&newest]);
        let shift: Vec<_> =
            names.iter().zip(sources).map(|(to, from)| format!("{to} = {from};")).collect();
        let used = format!(
            "{} = {} - {};",
            self.place(ty, true),
            names.join(" + "),
            self.expression(ty, 1)
        );
        let mut lines = [shift.join("\n"), used];
        self.rng.shuffle(&mut lines);
        lines.join("\n")
    }

    pub(super) fn distant_dependence(&mut self) -> String {
        self.note_dependence();
        let ty = self.any_type();
        let (y, i, e) = (self.slice(ty, true), self.counter(), self.expression(ty, 1));
        let far = if self.chance(35) {
            self.distance()
        } else {
            self.pick(&[1, 2, 3, 4, 7, 8, 16, 33]).to_string()
        };
        let mut places = [format!("{y}[{i}]"), format!("{y}[{i} + {far}]")];
        self.rng.shuffle(&mut places);
        let ([written, read], other) = (places, self.place(ty, true));
        match self.rng.u32(..5) {
            0 => format!("{written} = {e};\n{other} = {read};"),
            1 => format!("{other} = {read};\n{written} = {e};"),
            2 => format!("{written} = {e};\n{read} = {};", self.value(ty)),
            _ => format!("{written} = {read} + {e};"),
        }
    }

    pub(super) fn histogram(&mut self) -> String {
        self.note_dependence();
        let ty = self.any_type();
        let bin = format!("{}[{}]", self.slice(ty, true), self.indirect());
        let statement = match self.rng.u32(..6) {
            0 | 1 => format!("{bin} += 1 as {};", name_of(ty)),
            2 => format!("{} = {bin};\n{bin} += {};", self.place(ty, true), self.invariant(ty)),
            3 => format!("{bin} = {};", self.value(ty)),
            _ => self.fold_into(&bin, ty),
        };
        self.maybe_conditional(statement)
    }

    /// A second counter, which may be narrow and wrap.
    pub(super) fn induction(&mut self) -> String {
        let ty = if self.rng.bool() { INDEX } else { self.any_type() };
        let (name, step, used) = if ty == INDEX {
            self.note_dependence();
            let (name, (elem, value)) = (self.carry("at", INDEX, "0"), self.typed_value());
            let used = format!("{}[{name}] = {value};", self.slice(elem, true));
            (name, self.rng.u32(1..4).to_string(), used)
        } else {
            let name = self.accumulator(ty);
            let used = format!("{} = {name} + {};", self.place(ty, true), self.expression(ty, 1));
            (name, self.invariant(ty), used)
        };
        let mut lines = [format!("{name} += {step};"), used];
        self.rng.shuffle(&mut lines);
        lines.join("\n")
    }
}
