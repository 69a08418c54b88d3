//! Work on each element by itself: stores, updates and branches.

use dslc::ir::Scalar;

use crate::generate::{BOOL, Generator, Ty, Variable, name_of};

impl Generator {
    pub(in crate::generate) fn store(&mut self) -> String {
        let ty = if self.chance(4) { BOOL } else { self.any_type() };
        let value = self.value(ty);
        format!("{} = {value};", self.place(ty, true))
    }

    pub(super) fn update(&mut self) -> String {
        let (ty, value) = self.typed_value();
        let place = self.place(ty, true);
        match self.rng.u32(..8) {
            0 => format!("{place} = min({place}, {value});"),
            1 => format!("if {place} > {0} {{\n{place} = {value};\n}}", self.invariant(ty)),
            2..5 => format!("{place} += {} * {};", self.place(ty, false), self.place(ty, false)),
            _ => format!("{place} {}= {value};", self.pick(&["+", "-", "*"])),
        }
    }

    /// Products, distances, stencils and transpositions.
    pub(in crate::generate) fn textbook_body(&mut self) -> String {
        let ty = self.any_type();
        let (a, b) = (self.place(ty, false), self.place(ty, false));
        let term = self.pick(&[
            format!("{a} * {b}"),
            format!("({a} - {b}) * ({a} - {b})"),
            format!("{a} + {b}"),
            a,
        ]);
        let target = if self.chance(40) { self.accumulator(ty) } else { self.place(ty, true) };
        match self.rng.u32(..8) {
            0 => format!("{target} = min({target}, {term});"),
            1 | 2 => format!("{target} = {term};"),
            3 => self.block(1),
            _ => format!("{target} += {term};"),
        }
    }

    /// One computation under two sets of flags. The relaxed copy may never run, and then the strict
    /// one must be right for any input.
    pub(super) fn twins(&mut self) -> String {
        let ty = Ty::Scalar(self.pick(&[Scalar::F32, Scalar::F64]));
        let (a, b, runs) = (self.element(ty), self.element(ty), self.scalar("p", BOOL));
        let shapes = [
            "min(A, B)",
            "max(A, B)",
            "max(A, 1.0)",
            "if A < B { A } else { B }",
            "A + B",
            "A - B",
            "A * B",
            "A * B + A",
            "A + B + 3.0 - A",
            "A * 0.0 + B / 3.0",
        ];
        let (x, y) = (self.fresh("t"), self.fresh("t"));
        let sum = self.chance(20).then(|| self.accumulator(ty));
        let (b, shape) = sum.clone().map_or((b, self.pick(&shapes)), |sum| (sum, "B + A"));
        let shape = shape.replace('A', &x).replace('B', &y);
        // Or the kernel makes NaNs of its own, and keeps them from the relaxed copy.
        let (a, runs) = match self.rng.bool() {
            true => (
                format!("if {a} > 1.0 {{ {}::NAN }} else {{ {a} }}", name_of(ty)),
                format!("!is_nan({x})"),
            ),
            false => (a, runs),
        };
        let strict = sum.unwrap_or_else(|| self.place(ty, true));
        let mut lines = [
            format!("if {runs} {{\n{} = fp(fast) {{ {shape} }};\n}}", self.place(ty, true)),
            format!("{strict} = fp(strict) {{ {shape} }};"),
        ];
        self.rng.shuffle(&mut lines);
        format!("let {x} = {a};\nlet {y} = {b};\n{}", lines.join("\n"))
    }

    pub(super) fn named(&mut self) -> String {
        let ((ty, value), name) = (self.typed_value(), self.fresh("t"));
        let changed = format!("{name} = {};", self.value(ty));
        let changed = if self.chance(30) {
            format!("if {} {{\n{changed}\n}}", self.condition(1))
        } else {
            String::new()
        };
        self.scope.push(Variable { name: name.clone(), ty });
        format!("let mut {name}: {} = {value};\n{changed}\n{}", name_of(ty), self.motif())
    }

    pub(super) fn branch(&mut self) -> String {
        let (test, count) = (self.condition(1), self.pick(&[1, 1, 2]));
        let first = format!("if {test} {{\n{}\n}}", self.block(count));
        match self.rng.u32(..8) {
            0..3 => format!("{first} else {{\n{}\n}}", self.block(1)),
            3 => format!("{first} else {}", self.branch()),
            4 => {
                let (ty, yes) = self.typed_value();
                let (place, no) = (self.place(ty, true), self.value(ty));
                format!("if {test} {{\n{place} = {yes};\n}} else {{\n{place} = {no};\n}}")
            }
            _ => first,
        }
    }

    /// Narrow integers times weights, summed in a wider type: filters, blends and colour matrices.
    pub(super) fn weighted_sum(&mut self) -> String {
        use Scalar::*;
        let (wide, stride) =
            (self.pick(&[I16, U16, I32, I32, U32, I64, F32]), self.pick(&[1, 1, 1, 2, 3, 4]));
        let narrow: &[Scalar] =
            if wide.bits() == 16 { &[U8, U8, I8] } else { &[U8, U8, I8, I16, U16] };
        let (usual, i, mut sum) = (self.pick(narrow), self.counter(), String::new());
        for term in 0..self.pick(&[2, 2, 3, 4, 5, 9]) {
            let [first, second] = [(); 2]
                .map(|()| Ty::Scalar(if self.chance(75) { usual } else { self.pick(narrow) }));
            let weight = match self.rng.u32(..6) {
                0 => self.element(second),
                1 => self.scalar("p", second),
                2 => self.literal(second),
                _ => {
                    format!("({}i32)", self.pick(&[1, 2, -1, 3, 29, 64, 77, -128, 127, 150, 32767]))
                }
            };
            let (sign, x) = (self.pick(&["+", "+", "+", "-"]), self.slice(first, false));
            sum += &format!(" {sign} {x}[{stride} * {i} + {term}] as {wide} * {weight} as {wide}");
        }
        let sum = format!("({} as {wide}{sum})", self.pick(&[0, 0, 8, 127]));
        let sum =
            if wide.is_int() { format!("({sum} >> {})", self.pick(&[0, 0, 4, 8])) } else { sum };
        let (low, high) = (usual.lowest().max(wide.lowest()), usual.highest().min(wide.highest()));
        let (ty, value) = match self.rng.u32(..4) {
            0 => (wide, sum),
            1 if wide.is_int() => (usual, format!("clamp({sum}, {low}, {high}) as {usual}")),
            2 => return format!("{} += {sum};", self.accumulator(Ty::Scalar(wide))),
            _ => (usual, format!("{sum} as {usual}")),
        };
        format!("{} = {value};", self.place(Ty::Scalar(ty), true))
    }
}
