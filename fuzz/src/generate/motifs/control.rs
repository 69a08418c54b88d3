//! Control flow and array methods that the front end spells with simpler statements.

use crate::generate::{Generator, INDEX, name_of};

impl Generator {
    pub(super) fn cases(&mut self) -> String {
        let key = self.int_type();
        let (key, low) = (self.element(key), self.rng.u32(1..5));
        let (guard, high) = (self.condition(0), low + self.rng.u32(1..60));
        let cases = [
            "0".into(),
            format!("{low}..{high} | 100"),
            format!("{high}..=99 if {guard}"),
            "_".into(),
        ];
        let arms = cases.map(|case: String| format!("{case} => {{\n{}\n}}", self.block(1)));
        format!("match {key} {{\n{}\n}}", arms.join("\n"))
    }

    pub(super) fn specialized(&mut self) -> String {
        let name = self.pick(&["n", "m", "p_index"]);
        let (name, values) = (self.declare(name.into(), INDEX), self.pick(&["1", "0 | 3", "2..4"]));
        format!("{{\n#pragma specialize {name} {values}\n{}\n}}", self.block(2))
    }

    /// A search of a window, which may end the loop around it.
    pub(super) fn labelled_search(&mut self) -> String {
        let (ty, i, label) = (self.any_type(), self.counter(), self.fresh("'search"));
        let (x, wanted, width) = (self.slice(ty, false), self.invariant(ty), self.rng.u32(1..9));
        let (jump, rest) = (self.pick(&["break", "continue"]), self.store());
        format!(
            "{label}: for _ in 0..2 {{\nfor v in &{x}[{i}..{i} + {width}] {{\nif v == {wanted} {{\n{jump} {label};\n}}\n}}\n{rest}\n}}"
        )
    }

    pub(super) fn array_method(&mut self) -> String {
        let (ty, i, width) = (self.any_type(), self.counter(), self.rng.u32(..5));
        let (y, part) = (self.slice(ty, true), format!("{i}..{i} + {width}"));
        self.note_dependence();
        match self.rng.u32(..4) {
            0 => format!("{y}[{part}].fill({});", self.value(ty)),
            1 => format!("{y}.swap({i}, {});", self.indirect()),
            2 => format!("{y}[{part}].copy_from_slice(&{}[{part}]);", self.slice(ty, false)),
            _ => {
                let (table, t, step) = (self.fresh("TABLE"), name_of(ty), self.literal(ty));
                self.items.push(format!(
                    "const {table}: [{t}; 8] = {{\nlet mut t = [{step}; 8];\nfor k in 1..8 {{\nt[k] += t[k - 1];\n}}\nt\n}};"
                ));
                format!("{y}[{i}] = {table}[{i} & 7];")
            }
        }
    }
}
