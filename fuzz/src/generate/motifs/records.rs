//! Arrays of records, whose members lie side by side.

use crate::generate::{Generator, is_float};

impl Generator {
    /// The members of a record, some of them perhaps left out.
    pub(super) fn group(&mut self) -> String {
        let (ty, factor) = (self.any_type(), self.pick(&[2, 2, 3, 3, 4, 4, 6]));
        let (y, i) = (self.slice(ty, true), self.counter());
        let x = if self.chance(25) { y.clone() } else { self.slice(ty, false) };
        if self.loops.len() > 1 {
            self.note_dependence();
        }
        if self.chance(20) {
            let (c, count) = (self.fresh("c"), self.rng.u32(2..=factor));
            let (at, e) = (format!("{factor} * {i} + {c}"), self.expression(ty, 1));
            return format!("for {c} in 0..{count} {{\n{y}[{at}] = {x}[{at}] + {e};\n}}");
        }
        let mut lines = Vec::new();
        for member in 0..factor {
            let [a, b] =
                [(); 2].map(|()| format!("{x}[{factor} * {i} + {}]", self.rng.u32(..factor)));
            let value = if self.chance(40) { self.value(ty) } else { format!("{a} * {b}") };
            if self.chance(85) {
                lines.push(format!("{y}[{factor} * {i} + {member}] = {value};"));
            }
        }
        if self.chance(25) {
            self.rng.shuffle(&mut lines);
        }
        self.maybe_conditional(lines.join("\n"))
    }

    /// A sum or an extreme for each member, as in a bounding box or a complex dot product.
    pub(super) fn member_reductions(&mut self) -> String {
        let (ty, factor, i) = (self.any_type(), self.pick(&[2, 2, 3, 4]), self.counter());
        let (x, z) = (self.slice(ty, false), self.slice(ty, false));
        let shapes =
            ["S += X", "S = min(S, X)", "S = max(S, X)", "S += X * Z", "S += X * W - V * Z"];
        let (usual, mut lines) = (self.pick(&shapes), Vec::new());
        for member in 0..factor {
            let at = |array: &str, step| {
                format!("{array}[{factor} * {i} + {}]", (member + step) % factor)
            };
            let shape = if self.chance(10) { self.pick(&shapes) } else { usual };
            let parts = [
                ('X', at(&x, 0)),
                ('V', at(&x, 1)),
                ('Z', at(&z, 0)),
                ('W', at(&z, 1)),
                ('S', self.accumulator(ty)),
            ];
            let line = parts
                .iter()
                .fold(format!("{shape};"), |line, (letter, part)| line.replace(*letter, part));
            lines.extend(self.chance(93).then_some(line));
        }
        self.maybe_conditional(lines.join("\n"))
    }

    /// Members that are computed alike, as in a complex product or a gain on each channel.
    pub(super) fn alike_members(&mut self) -> String {
        let (ty, factor, i) =
            (self.any_type(), self.pick(&[2, 2, 2, 3, 3, 4, 4, 5, 6, 8]), self.counter());
        let (y, z) = (self.slice(ty, true), self.slice(ty, false));
        let x = if self.chance(25) { y.clone() } else { self.slice(ty, false) };
        if self.loops.len() > 1 {
            self.note_dependence();
        }
        let (shared, may_negate) = (self.element(ty), is_float(ty) || ty.scalar().is_signed());
        let shapes = [
            "X * Z ~ X * Z",
            "X * K ~ K",
            "X * S",
            "max(X, K) ~ Z",
            "X ~ X",
            "if X > K { X } else { Z }",
            "X",
            "N X",
        ];
        let (usual, keeps_places) = (self.pick(&shapes), self.rng.bool());
        let (mut reads, mut stores) = (String::new(), String::new());
        for member in 0..factor {
            let shape = if self.chance(12) { self.pick(&shapes) } else { usual };
            let mut value = String::new();
            for letter in shape.chars() {
                let at = if keeps_places { member } else { self.rng.u32(..factor) };
                value += &match letter {
                    'X' => format!("{x}[{factor} * {i} + {at}]"),
                    'Z' => format!("{z}[{factor} * {i} + {at}]"),
                    'K' => self.invariant(ty),
                    'S' => shared.clone(),
                    'N' => if may_negate && self.rng.bool() { "-" } else { "" }.into(),
                    '~' => self.pick(&["+", "-"]).into(),
                    _ => letter.into(),
                };
            }
            let name = self.fresh("t");
            reads += &format!("let {name} = {value};\n");
            stores += &format!("{y}[{factor} * {i} + {member}] = {name};\n");
        }
        self.maybe_conditional(reads + &stores)
    }
}
