//! Iterations that depend on earlier ones: exits, scans, histograms and second counters.

use crate::generate::{BOOL, Generator, INDEX, RESULTS, U8, Variable, is_float, name_of};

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
        let (ty, visible) = (self.any_type(), self.scope.len());
        let bin = format!("{}[{}]", self.slice(ty, true), self.indirect());
        let statement = match self.rng.u32(..8) {
            0 | 1 => format!("{bin} += 1 as {};", name_of(ty)),
            2 => format!("{} = {bin};\n{bin} += {};", self.place(ty, true), self.invariant(ty)),
            3 => format!("{bin} = {};", self.value(ty)),
            4 if is_float(ty) && !self.relaxed => {
                format!("{bin} = ln({bin} + {});", self.element(ty))
            }
            4 | 5 => {
                let old = self.fresh("t");
                self.scope.push(Variable { name: old.clone(), ty });
                let terms = [(); 2].map(|()| self.expression(ty, 2));
                format!("let {old} = {bin};\n{bin} = {old} * {} + {};", terms[0], terms[1])
            }
            _ => self.fold_into(&bin, ty),
        };
        self.scope.truncate(visible);
        self.maybe_conditional(statement)
    }

    /// A state that few iterations change, by a rule that is no reduction.
    pub(super) fn rare_change(&mut self) -> String {
        let ty = self.any_type();
        let (x, state, compare) =
            (self.element(ty), self.accumulator(ty), self.pick(&["<", ">", ">="]));
        let (at, position) = (self.accumulator(INDEX), self.position(INDEX));
        let test = match self.rng.u32(..5) {
            0 if is_float(ty) || ty.scalar().is_signed() => {
                format!("abs({x}) {compare} abs({state})")
            }
            1 => format!("{at} <= 0 || {x} {compare} {state}"),
            2 => format!("{x} != {state}"),
            _ => format!("{x} {compare} {state} + {}", self.invariant(ty)),
        };
        let count = self.pick(&[0, 0, 0, 1]);
        self.leak(&state, ty);
        format!("if {test} {{\n{state} = {x};\n{at} = {position};\n{}\n}}", self.block(count))
    }

    /// A flag that each match flips.
    pub(super) fn toggle(&mut self) -> String {
        let (flag, test) = (self.accumulator(BOOL), self.rare_condition());
        let mut lines = [
            format!("if {test} {{\n{flag} = !{flag};\n}}"),
            format!("{} = {flag} as u8;", self.place(U8, true)),
        ];
        self.rng.shuffle(&mut lines);
        lines.join("\n")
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
