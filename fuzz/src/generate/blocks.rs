//! Small transforms of fixed size, whose lanes lie within an iteration: passes over the rows and
//! columns of a block, channels with state, the stages of a butterfly network, and the idioms of codecs.

use dslc::ir::Scalar;

use super::{Generator, INDEX, Ty, is_float, name_of};

impl Generator {
    pub(super) fn blocks(mut self, seed: u64) -> String {
        let (mode, ty) = (self.fp_words(), self.any_type());
        let body = match self.rng.u32(..19) {
            0..6 => self.transform(ty),
            6..9 => self.channels(ty),
            9 | 10 => self.bit_fields(),
            11 if self.rng.bool() => self.unrolled_sum(ty),
            11 => self.checksum(),
            12 => self.fractions(),
            13 | 14 => self.taps(),
            15 | 16 => self.byte_function(),
            17 => self.matrix(ty),
            _ => self.butterflies(ty),
        };
        self.assemble(&format!("k{seed}"), &mode, vec![body])
    }

    /// An expression of the numbered operands, with `$` for each one's place.
    fn formula(&mut self, ty: Ty, operands: u32) -> String {
        let common = [
            "X",
            "X ~ X",
            "X ~ X",
            "X * K ~ X",
            "X * X ~ X * X",
            "X ~ X ~ X * K",
            "max(X, X)",
            "if X > X { X } else { K }",
        ];
        let of_ints = ["X ^ X", "(X ~ X) >> S", "(X << S) | X", "X & K"];
        let shape =
            if !is_float(ty) && self.chance(30) { self.pick(&of_ints) } else { self.pick(&common) };
        let may_negate = is_float(ty) || (ty != INDEX && ty.scalar().is_signed());
        let part = |letter: char| match letter {
            'X' => format!(
                "{}${}$",
                if may_negate && self.chance(8) { "-" } else { "" },
                self.rng.u32(..operands)
            ),
            'K' => self.invariant(ty),
            'S' => self.rng.u32(..8).to_string(),
            '~' => self.pick(&["+", "-"]).into(),
            _ => letter.into(),
        };
        shape.chars().map(part).collect()
    }

    /// Statements that replace `count` elements, which `place` names, by formulas of them all.
    fn mix(&mut self, ty: Ty, count: u32, place: impl Fn(u32) -> String) -> String {
        let (mut reads, mut stores, usual) =
            (String::new(), String::new(), self.formula(ty, count));
        let turns = self.rng.bool();
        for k in 0..count {
            let (formula, turn) = if turns && self.chance(90) {
                (usual.clone(), k)
            } else {
                (self.formula(ty, count), 0)
            };
            let value = (0..count).fold(formula, |text, j| {
                text.replace(&format!("${j}$"), &place((j + turn) % count))
            });
            let name = self.fresh("t");
            reads += &format!("let {name} = {value};\n");
            stores += &format!("{} = {name};\n", place(k));
        }
        reads + &stores
    }

    /// Where row `r` of block `i` starts.
    fn rows_of_blocks(&mut self, rows: u32, columns: u32) -> String {
        let (size, n) = (rows * columns, self.scalar("n", INDEX));
        match self.rng.u32(..12) {
            0 | 1 => format!("{columns} * i + r * {}", self.scalar("pitch", INDEX)),
            2 => format!("{} * i + {} * r", size + rows, columns + 1),
            3 => format!("{size} * ({n} - 1 - i) + {columns} * r"),
            4 => format!("{} * i + {columns} * r", self.rng.u32(..=size)),
            5 => format!("{}[i] as index + {columns} * r", self.slice(super::U8, false)),
            _ => format!("{size} * i + {columns} * r"),
        }
    }

    fn transform(&mut self, ty: Ty) -> String {
        let (rows, columns) = (self.pick(&[1, 1, 2, 3, 4, 4, 8]), self.pick(&[2, 3, 4, 4, 5, 8]));
        let (from, y, n) = (self.any_type(), self.slice(ty, true), self.scalar("n", INDEX));
        let x = if self.chance(25) { y.clone() } else { self.slice(from, false) };
        let each = |statement: String| {
            format!("for r in 0..{rows} {{\nfor c in 0..{columns} {{\n{statement}\n}}\n}}\n")
        };
        let (element, input) =
            (format!("v[{columns} * r + c]"), self.rows_of_blocks(rows, columns));
        let output =
            if self.rng.bool() { input.clone() } else { self.rows_of_blocks(rows, columns) };
        let (ty_name, size) = (name_of(ty), rows * columns);
        let local = format!("let mut v: [{ty_name}; {size}] = [{}; {size}];\n", self.invariant(ty));
        let counted = if self.chance(15) { format!(" + i as {ty_name}") } else { String::new() };
        let mut body = each(format!(
            "{element} {} {x}[{input} + c] as {ty_name}{counted};",
            self.pick(&["=", "=", "=", "+="])
        ));
        for _ in 0..self.rng.u32(1..=2) {
            body += &match self.rng.bool() {
                true => format!(
                    "for r in 0..{rows} {{\n{}}}\n",
                    self.mix(ty, columns, |c| format!("v[{columns} * r + {c}]"))
                ),
                false => format!(
                    "for c in 0..{columns} {{\n{}}}\n",
                    self.mix(ty, rows, |r| format!("v[{} + c]", columns * r))
                ),
            };
        }
        if self.chance(85) {
            body += &each(format!("{y}[{output} + c] = {element};"));
        }
        if self.chance(30) {
            body += &each(
                self.pick(&["S += E;", "S -= E;", "S += E * E;", "S = max(S, E);"])
                    .replace('S', &self.accumulator(ty))
                    .replace('E', &element),
            );
        }
        match self.rng.u32(..10) {
            0 => format!("if {n} > 0 {{\nlet i: index = 0;\n{local}{body}}}"),
            1 => format!(
                "{local}for i in 0..{n} {{\n{body}}}\n{y}[0] = v[{}];",
                self.rng.u32(..size)
            ),
            2 => format!(
                "for i in 0..{n} {{\n{local}{body}if {y}[i] > {} {{\nbreak;\n}}\n}}",
                self.invariant(ty)
            ),
            _ => format!("for i in 0..{n} {{\n{local}{body}}}"),
        }
    }

    /// State for each channel, in variables or in the record before, and perhaps in a wider type.
    fn channels(&mut self, ty: Ty) -> String {
        let (count, n, stored) =
            (self.pick(&[2, 3, 4, 4, 6, 8]), self.scalar("n", INDEX), self.any_type());
        let (x, y) = (self.slice(stored, false), self.slice(stored, true));
        let (formula, back) = (self.formula(ty, 2), self.pick(&[1, 1, 1, 2, 3]));
        let (in_memory, stores, turn) =
            (self.chance(40), self.chance(60), self.pick(&[0, 0, 0, 1]));
        let next = |old: &str, at: &str| {
            format!(
                "{old} + ({})",
                formula
                    .replace("$0$", old)
                    .replace("$1$", &format!("({x}[{at}] as {})", name_of(ty)))
            )
        };
        if in_memory {
            let old = format!("({y}[AT - {}] as {})", count * back, name_of(ty));
            let statement = format!("{y}[AT] = ({}) as {};", next(&old, "AT"), name_of(stored));
            return match self.rng.bool() {
                true => format!(
                    "for i in {}..{n} {{\n{}\n}}",
                    count * back,
                    statement.replace("AT", "i")
                ),
                false => format!(
                    "for i in {back}..{n} {{\nfor c in 0..{count} {{\n{}\n}}\n}}",
                    statement.replace("AT", &format!("{count} * i + c"))
                ),
            };
        }
        let states: Vec<String> = (0..count).map(|_| self.accumulator(ty)).collect();
        let mut body = String::new();
        for (c, state) in states.iter().enumerate() {
            let at = format!("{count} * i + {c}");
            body += &format!("{state} = {};\n", next(&states[(c + turn) % count], &at));
            body.extend(stores.then(|| format!("{y}[{at}] = {state} as {};\n", name_of(stored))));
        }
        format!("for i in 0..{n} {{\n{body}}}")
    }

    /// Words of two to four bytes, in either order, at a bit position that moves by some width.
    fn bit_fields(&mut self) -> String {
        let ty = Ty::Scalar(self.pick(&[
            Scalar::U16,
            Scalar::U32,
            Scalar::U32,
            Scalar::I32,
            Scalar::U64,
        ]));
        let (x, y, n, name) = (
            self.slice(super::U8, false),
            self.slice(ty, true),
            self.scalar("n", INDEX),
            name_of(ty),
        );
        let (count, is_reversed) =
            (self.rng.u32(2..=4).min(ty.scalar().bits() / 8), self.chance(30));
        let byte = |k: u32| {
            format!(
                "({x}[at + {k}] as {name}) << {}",
                8 * if is_reversed { count - 1 - k } else { k }
            )
        };
        let word = (0..count).map(byte).collect::<Vec<_>>().join(" | ");
        let width = if self.rng.bool() {
            self.rng.u32(1..40).to_string()
        } else {
            format!("{} % 40", self.scalar("width", INDEX))
        };
        let (first, unit) = (self.pick(&["0", "0", "5", "-3"]), self.pick(&[8, 8, 8, 4]));
        let at = if self.chance(25) {
            format!("{} * i + 1", self.rng.u32(1..=5))
        } else {
            format!("bit / {unit}")
        };
        format!(
            "let w: index = {width};\nfor i in 0..{n} {{\nlet bit = i * w + {first};\nlet at = {at};\n{y}[i] = ({word}) >> (bit % 8);\n}}"
        )
    }

    fn checksum(&mut self) -> String {
        let (ty, from, n) = (self.int_type(), self.int_type(), self.scalar("n", INDEX));
        let (x, a, b) = (self.slice(from, false), self.accumulator(ty), self.accumulator(ty));
        let mut lines = [format!("{a} += {x}[i] as {};", name_of(ty)), format!("{b} += {a};")];
        self.rng.shuffle(&mut lines);
        let (body, chunk) = (lines.join("\n"), self.pick(&[7, 64, 100]));
        match self.rng.bool() {
            true => format!("for i in {}..{n} {{\n{body}\n}}", self.rng.u32(..4)),
            false => format!(
                "for start in (0..{n}).step_by({chunk}) {{\nfor i in start..min(start + {chunk}, {n}) {{\n{body}\n}}\n{a} ^= {b};\n}}"
            ),
        }
    }

    /// A sum that is written out for each member of a record, and near misses of it.
    fn unrolled_sum(&mut self, ty: Ty) -> String {
        let (count, n) = (self.pick(&[3, 3, 5, 6]), self.scalar("n", INDEX));
        let (x, z, sum) = (self.slice(ty, false), self.slice(ty, false), self.accumulator(ty));
        let pitch = count + u32::from(self.rng.u8(..8) == 0);
        let form = self.pick(&["X", "X * Z", "X * Z", "(X * Z)", "max(X, Z)", "X * Z[0]"]);
        let mut terms = Vec::from_iter((0..count).map(|member| {
            let [own, other] = [(); 2].map(|()| member + u32::from(self.rng.u8(..30) == 0));
            form.replace("Z[0]", &format!("{z}[i]"))
                .replace('X', &format!("{x}[{pitch} * i + {own}]"))
                .replace('Z', &format!("{z}[{pitch} * i + {other} + 1]"))
        }));
        self.rng.shuffle(&mut terms);
        let joint = if self.rng.bool() { " + ".into() } else { format!(";\n{sum} += ") };
        format!("for i in {}..{n} {{\n{sum} += {};\n}}", self.rng.u32(..3), terms.join(&joint))
    }

    /// The Q15 product, and near misses of it.
    fn fractions(&mut self) -> String {
        let [from, to] = [(); 2].map(|()| {
            Ty::Scalar(self.pick(&[Scalar::I16, Scalar::I16, Scalar::U16, Scalar::I8, Scalar::I32]))
        });
        let (x, z, y, n) = (
            self.slice(from, false),
            self.slice(from, false),
            self.slice(to, true),
            self.scalar("n", INDEX),
        );
        let (half, shift) =
            (self.pick(&[16384, 16384, 16384, 16383]), self.pick(&[15, 15, 15, 14]));
        format!(
            "for i in 0..{n} {{\n{y}[i] = (({x}[i] as i32 * {z}[i] as i32 + {half}) >> {shift}) as {};\n}}",
            name_of(to)
        )
    }

    /// A sum of widening products for each channel, whose weights the channels may share.
    fn taps(&mut self) -> String {
        let [from, of_weights] = [(); 2].map(|()| {
            Ty::Scalar(self.pick(&[Scalar::U8, Scalar::I8, Scalar::I16, Scalar::I16, Scalar::U16]))
        });
        let (ty, count) = (
            Ty::Scalar(self.pick(&[Scalar::I32, Scalar::I32, Scalar::U32, Scalar::I64])),
            self.pick(&[2, 3, 4, 4, 8]),
        );
        let (x, w, n, name) = (
            self.slice(from, false),
            self.slice(of_weights, false),
            self.scalar("n", INDEX),
            name_of(ty),
        );
        let (is_shared, sign) = (self.chance(70), self.pick(&["+", "+", "+", "-"]));
        let term = |c: u32| {
            let at = format!("{count} * i + {c}");
            let weight = if is_shared { "i" } else { &at };
            format!(
                "{} {sign}= {x}[{at}] as {name} * {w}[{weight}] as {name};\n",
                self.accumulator(ty)
            )
        };
        format!("for i in 0..{n} {{\n{}}}", (0..count).map(term).collect::<String>())
    }

    /// A chain of comparisons of one small number.
    fn byte_function(&mut self) -> String {
        let (from, to, ty) = (self.int_type(), self.int_type(), name_of(self.int_type()));
        let (x, y, n) = (self.slice(from, false), self.slice(to, true), self.scalar("n", INDEX));
        let most = self.pick(&[15, 31, 63, 100, 127]);
        let arm = |_| {
            let (test, change) =
                (self.pick(&["<", "<", ">", "=="]), self.pick(&["+", "^", "*", "-"]));
            format!(
                "if v {test} {} {{ (v {change} {}) as u8 }} else ",
                self.rng.u32(..=most),
                self.rng.u32(..100)
            )
        };
        let arms: String = (0..most / 16 + 3).map(arm).collect();
        let shift = self.rng.u32(..3);
        format!(
            "for i in 0..{n} {{\nlet v = ({x}[i] >> {shift}) as {ty} & {most};\n{y}[i] = ({arms}{{ 7 }}) as {};\n}}",
            name_of(to)
        )
    }

    /// Records times a matrix that is read before the loop, and is perhaps stored over.
    fn matrix(&mut self, ty: Ty) -> String {
        let (size, n, x, y) = (
            self.pick(&[2, 3, 4]),
            self.scalar("n", INDEX),
            self.slice(ty, false),
            self.slice(ty, true),
        );
        let (m, stride) = (
            if self.chance(20) { y.clone() } else { self.slice(ty, false) },
            size + self.rng.u32(..2),
        );
        let entries: String = (0..size * size).map(|k| format!("let m{k} = {m}[{k}];\n")).collect();
        let row = |r: u32| {
            let terms: Vec<_> =
                (0..size).map(|c| format!("m{} * {x}[{stride} * i + {c}]", size * r + c)).collect();
            format!("{y}[{stride} * i + {r}] = {};\n", terms.join(" + "))
        };
        format!("{entries}for i in 0..{n} {{\n{}}}", (0..size).map(row).collect::<String>())
    }

    fn butterflies(&mut self, ty: Ty) -> String {
        let (members, z) = (self.pick(&[1, 2, 2, 3]), self.slice(ty, true));
        let (n, half) = (self.scalar("n", INDEX), self.scalar("half", INDEX));
        let body = self.mix(ty, 2 * members, |k| {
            format!("{z}[{members} * (2 * h * i + {} * h + k) + {}]", k / members, k % members)
        });
        format!("let h = {half} % 10;\nfor i in 0..{n} {{\nfor k in 0..h {{\n{body}}}\n}}")
    }
}
