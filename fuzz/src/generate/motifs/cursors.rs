//! Counts of the iterations that pass a test, as positions to store at and as limits.

use dslc::ir::Scalar;

use crate::generate::{Generator, INDEX, RESULTS, Ty};

impl Generator {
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

    /// Drops each element that equals the one before, in place or through a copy of that one.
    pub(super) fn unique(&mut self) -> String {
        let (ty, i, compare) = (self.any_type(), self.counter(), self.pick(&["!=", "!=", ">"]));
        let (y, start) = (self.slice(ty, true), self.pick(&["1", "1", "0", "2"]));
        let x = if self.chance(60) { y.clone() } else { self.slice(ty, false) };
        let (k, last) =
            (self.carry("k", INDEX, start), self.chance(35).then(|| self.accumulator(ty)));
        self.note_dependence();
        let new = format!("{x}[{i} + 1]");
        let kept =
            if self.chance(20) { format!("{new} + {}", self.invariant(ty)) } else { new.clone() };
        let note = last.as_ref().map_or(String::new(), |last| format!("{last} = {new};"));
        let (old, store) =
            (last.unwrap_or(format!("{x}[{i}]")), format!("{y}[{k}] = {kept};\n{k} += 1;"));
        let (inside, after) = if self.rng.bool() { (&*note, "") } else { ("", &*note) };
        format!("if {new} {compare} {old} {{\n{inside}\n{store}\n}}\n{after}")
    }

    /// A filter of whole records, or one whose count is narrow and may wrap.
    pub(super) fn other_filter(&mut self) -> String {
        let (ty, test, members) = (self.any_type(), self.condition(1), self.pick(&[1, 1, 2, 3, 4]));
        let count = Ty::Scalar(self.pick(&[Scalar::U8, Scalar::U32, Scalar::U32, Scalar::I32]));
        let count = if members > 1 && self.chance(70) { INDEX } else { count };
        let start = self.pick(&["0", "0", "0", "120"]);
        let (k, y, i) = (self.carry("k", count, start), self.slice(ty, true), self.counter());
        let (x, counts_records) = (self.slice(ty, false), self.chance(70));
        self.note_dependence();
        let (scale, step) = if counts_records { (members, 1) } else { (1, members) };
        let stores = (0..members).map(|member| {
            let copied = format!("{x}[{members} * {i} + {member}]");
            let value = if self.chance(70) { copied } else { self.value(ty) };
            format!("{y}[{scale} * ({k} as index) + {member}] = {value};\n")
        });
        format!("if {test} {{\n{}{k} += {step};\n}}", stores.collect::<String>())
    }

    /// Each element goes to one of two outputs, or to either end of one.
    pub(super) fn partition(&mut self) -> String {
        let ((ty, value), test) = (self.typed_value(), self.condition(1));
        let (k, y, z) = (self.carry("k", INDEX, "0"), self.slice(ty, true), self.slice(ty, true));
        self.note_dependence();
        let other = if self.chance(30) {
            let z = self.pick(&[&y, &z]);
            let back = self.carry("k", INDEX, &format!("{z}.len()"));
            format!("{back} -= 1;\n{z}[{back}] = {value};")
        } else {
            let front = self.carry("k", INDEX, "0");
            format!("{z}[{front}] = {value};\n{front} += 1;")
        };
        let second = if self.chance(25) { format!("if {} ", self.condition(0)) } else { "".into() };
        format!("if {test} {{\n{y}[{k}] = {value};\n{k} += 1;\n}} else {second}{{\n{other}\n}}")
    }

    /// A filter or an expansion from the back of an array.
    pub(super) fn descending_cursor(&mut self) -> String {
        let ((ty, value), test) = (self.typed_value(), self.condition(1));
        let (stack, target) = (self.slice(ty, true), self.place(ty, true));
        let k = self.carry("k", INDEX, &format!("{stack}.len()"));
        self.note_dependence();
        let (step, at) = (format!("{k} -= 1;"), format!("{stack}[{k} - 1]"));
        match self.rng.u32(..5) {
            0 => format!("{at} = {value};\n{k} -= ({test}) as index;"),
            1 => format!("if {test} {{\n{target} = {at};\n{step}\n}}"),
            2 => format!("if {test} {{\n{at} = {value};\n{step}\n}}"),
            _ => format!("if {test} {{\n{step}\n{stack}[{k}] = {value};\n}}"),
        }
    }

    /// The first few matches, or the place of the last of them.
    pub(super) fn limited_count(&mut self) -> String {
        let ((ty, value), test) = (self.typed_value(), self.condition(1));
        let (k, y) = (self.carry("k", INDEX, "0"), self.slice(ty, true));
        self.note_dependence();
        let limits = [
            format!("{y}.len()"),
            self.declare("most".into(), INDEX),
            self.distance(),
            "20".into(),
        ];
        let (limit, compare) = (self.pick(&limits), self.pick(&["==", "==", ">=", ">"]));
        let (found, position) = (self.accumulator(INDEX), self.position(INDEX));
        let leave = self.pick(&["break;".to_owned(), format!("return {RESULTS};")]);
        let exit = format!("if {k} {compare} {limit} {{\n{found} = {position};\n{leave}\n}}");
        let store = if self.chance(65) { format!("{y}[{k}] = {value};") } else { String::new() };
        let later = if self.chance(25) {
            format!("\n{} = {k};", self.place(INDEX, true))
        } else {
            "".into()
        };
        let statements = match self.rng.u32(..8) {
            0 => format!("if {test} {{\n{store}\n{k} += 1;\n}}\n{exit}"),
            1 => format!("{exit}\nif {test} {{\n{store}\n{k} += 1;\n}}"),
            2 | 3 => format!("if {test} {{\n{exit}\n{store}\n{k} += 1;\n}}"),
            4 | 5 => format!("if ({test}) && {k} < {limit} {{\n{store}\n{k} += 1;\n}}"),
            _ => format!("if {test} {{\n{store}\n{k} += 1;\n{exit}\n}}"),
        };
        statements + &later
    }
}
