//! Subscripts that come from data, lag the counter, or meet each other.

use dslc::ir::Scalar;

use crate::generate::{Generator, INDEX, Ty};

impl Generator {
    /// Several elements around one subscript from data, or at a stride.
    pub(super) fn neighbours(&mut self) -> String {
        let (ty, k) = (self.any_type(), self.fresh("k"));
        let (table, scale) = (self.slice(ty, false), self.pick(&[1, 1, 2, 3, 4]));
        let origin = match self.rng.u32(..6) {
            0 => format!("{} * {}", self.counter(), self.distance()),
            1 | 2 => {
                let narrow = Ty::Scalar(self.pick(&[Scalar::U32, Scalar::I32]));
                format!("{} % 9", self.element(narrow))
            }
            _ => format!("({}) as index", self.indirect()),
        };
        let member = |_| {
            let offset = self.pick(&["", "", " + 1", " + 1", " + 2", " + 3", " + 5", " - 1"]);
            format!("{table}[{scale} * {k}{offset}]")
        };
        let members: Vec<String> = (0..4).map(member).collect();
        let value = members[..self.rng.usize(2..=4)].join(" - ");
        let store = format!("{} = {value};", self.place(ty, true));
        format!("let {k} = {origin};\n{}", self.maybe_conditional(store))
    }

    pub(super) fn subscript_from_float(&mut self) -> String {
        let (float, ty) = (Ty::Scalar(self.pick(&[Scalar::F32, Scalar::F64])), self.any_type());
        let (x, table, k) = (self.element(float), self.slice(ty, false), self.fresh("k"));
        let last = format!("{table}.len() - 1");
        let subscript = self.pick(&[
            format!("abs({x}) as index"),
            format!("{x} as index"),
            format!("clamp({x} as index, 0, {last})"),
            format!("min(max(floor({x}) as index, 0), 6)"),
            format!("min(abs({x}) as index, {last} - 1)"),
        ]);
        let value = self.pick(&[
            format!("{table}[{k}] - {table}[{k} + 1]"),
            format!("{table}[{k}] - {table}[min({k} + 1, {last})]"),
            format!("{table}[{k} & 3]"),
        ]);
        let mut lines = vec![format!("{} = {value};", self.place(ty, true))];
        if self.chance(40) {
            lines[0] = format!("if {k} >= 0 && {k} < {last} {{\n{}\n}}", lines[0]);
        }
        if self.chance(30) {
            lines.push(format!("{} = {k} as i64;", self.place(Ty::Scalar(Scalar::I64), true)));
        }
        self.rng.shuffle(&mut lines);
        format!("let {k} = {subscript};\n{}", lines.join("\n"))
    }

    pub(super) fn lagging_subscript(&mut self) -> String {
        let (ty, i, mutable) = (self.any_type(), self.counter(), self.chance(20));
        let (x, first) = (self.slice(ty, mutable), self.pick(&["0", "2", "5"]));
        let mut names = vec![self.carry("j", INDEX, first)];
        if self.chance(30) {
            names.push(self.carry("j", INDEX, "1"));
        }
        let newest = self.pick(&[i.clone(), format!("{i} + 1"), format!("2 * {i}"), "3".into()]);
        let used = format!("{} = {x}[{}] - {x}[{i}];", self.place(ty, true), names[0]);
        let sources = names.iter().skip(1).chain([&newest]);
        let shift: Vec<_> =
            names.iter().zip(sources).map(|(to, from)| format!("{to} = {from};")).collect();
        format!("{used}\n{}", shift.join("\n"))
    }

    /// A store that passes an element which all iterations load, or a load that comes the other way.
    pub(super) fn collision(&mut self) -> String {
        self.note_dependence();
        let ((ty, value), i) = (self.typed_value(), self.counter());
        let (y, fixed) = (self.slice(ty, true), self.distance());
        let other = self.pick(&[fixed, "9".into(), format!("{y}.len() - 1 - {i}")]);
        match self.rng.u32(..3) {
            0 => format!("if {y}[{other}] < {y}[{i}] {{\n{y}[{i}] = {value};\n}}"),
            1 => format!("{y}[{i}] = min({y}[{i}], {y}[{other}]);"),
            _ => format!("{y}[{other}] = {y}[{i}] + {value};"),
        }
    }

    /// Stores and loads of one element, or of members of one record, under conditions.
    pub(super) fn stored_again(&mut self) -> String {
        let (ty, i, size) = (self.any_type(), self.counter(), self.pick(&[1, 1, 1, 2, 4]));
        let y = self.slice(ty, true);
        self.note_dependence();
        let count = self.rng.u32(1..5);
        let statement = |_| {
            let element = format!("{y}[{size} * {i} + {}]", self.pick(&[0, 0, 0, 1]));
            let access = match self.rng.u32(..4) {
                0 => format!("{} = {element};", self.place(ty, true)),
                1 => format!("{element} += {};", self.value(ty)),
                _ => format!("{element} = {};", self.value(ty)),
            };
            if self.chance(65) {
                format!("if {} {{\n{access}\n}}", self.condition(1))
            } else {
                access
            }
        };
        (0..count).map(statement).collect::<Vec<_>>().join("\n")
    }
}
