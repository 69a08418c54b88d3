//! The statements of a loop's body: each kind of work that the vectorizer knows, in several
//! spellings, and near misses of them.

use dslc::ir::Scalar;

use super::expressions::cast;
use super::{BOOL, Generator, INDEX, RESULTS, Ty, Variable, is_float, name_of};

type Motif = fn(&mut Generator) -> String;

/// Each with its weight.
const MOTIFS: &[(usize, Motif)] = &[
    (22, Generator::store),
    (8, Generator::update),
    (7, Generator::named),
    (9, Generator::branch),
    (14, Generator::reduction),
    (3, Generator::widening_reduction),
    (2, Generator::any_or_all),
    (4, Generator::extremum_position),
    (2, Generator::last_match),
    (6, Generator::exit),
    (4, Generator::filter),
    (5, Generator::scan),
    (3, Generator::earlier_values),
    (3, Generator::distant_dependence),
    (4, Generator::group),
    (3, Generator::histogram),
    (2, Generator::induction),
    (1, Generator::pack_bits),
    (1, Generator::iterate),
    (2, Generator::inner_loop),
    (3, Generator::twins),
    (1, Generator::local_array),
    (1, Generator::part_of_array),
];

impl Generator {
    pub(super) fn motif(&mut self) -> String {
        if self.fuel == 0 {
            let ty = self.any_type();
            return format!("{} = {};", self.place(ty, true), self.expression(ty, 0));
        }
        self.fuel -= 1;
        let weighted =
            MOTIFS.iter().flat_map(|&(weight, motif)| std::iter::repeat_n(motif, weight));
        self.pick(&weighted.collect::<Vec<_>>())(self)
    }

    fn typed_value(&mut self) -> (Ty, String) {
        let ty = self.any_type();
        (ty, self.value(ty))
    }

    /// Now and then later statements may read a carried variable, which changes its kind.
    fn leak(&mut self, name: &str, ty: Ty) {
        if self.mischievous() {
            self.scope.push(Variable { name: name.into(), ty });
        }
    }

    fn maybe_conditional(&mut self, statements: String) -> String {
        if self.chance(20) {
            format!("if {} {{\n{statements}\n}}", self.condition(1))
        } else {
            statements
        }
    }

    pub(super) fn store(&mut self) -> String {
        let ty = if self.chance(4) { BOOL } else { self.any_type() };
        let value = self.value(ty);
        format!("{} = {value};", self.place(ty, true))
    }

    fn update(&mut self) -> String {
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
    pub(super) fn textbook_body(&mut self) -> String {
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
    fn twins(&mut self) -> String {
        let ty = Ty::Scalar(self.pick(&[Scalar::F32, Scalar::F64]));
        let (a, b, runs) = (self.element(ty), self.element(ty), self.scalar("p", BOOL));
        let shapes =
            ["min(A, B)", "max(A, 1.0)", "A * B + A", "A + B + 3.0 - A", "A * 0.0 + B / 3.0"];
        let (x, y) = (self.fresh("t"), self.fresh("t"));
        let shape = self.pick(&shapes).replace('A', &x).replace('B', &y);
        let mut lines = [
            format!("if {runs} {{\n{} = fp(fast) {{ {shape} }};\n}}", self.place(ty, true)),
            format!("{} = fp(strict) {{ {shape} }};", self.place(ty, true)),
        ];
        self.rng.shuffle(&mut lines);
        format!("let {x} = {a};\nlet {y} = {b};\n{}", lines.join("\n"))
    }

    fn inner_loop(&mut self) -> String {
        let inner = if self.loops.len() < 3 { self.nest(1) } else { self.store() };
        if self.rng.bool() { format!("if {} {{\n{inner}\n}}", self.condition(0)) } else { inner }
    }

    fn named(&mut self) -> String {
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

    fn branch(&mut self) -> String {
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

    /// A statement that folds a new term into `s`.
    fn fold_into(&mut self, s: &str, ty: Ty) -> String {
        let e = self.value(ty);
        match self.rng.u32(..16) {
            0 => format!("{s} = ({s} + {e});"),
            1 => format!("{s} = {e} + {s};"),
            2 => format!("{s} -= {e};"),
            3 if is_float(ty) && self.relaxed => {
                format!("{s} *= if {} {{ 1.0 }} else {{ -1.0 }};", self.condition(0))
            }
            3 => format!("{s} *= {e};"),
            4 | 5 => format!("{s} = {}({s}, {e});", self.pick(&["min", "max"])),
            6 | 7 => {
                format!("if ({e}) {} {s} {{\n{s} = {e};\n}}", self.pick(&["<", ">", "<=", ">="]))
            }
            8 | 9 if !is_float(ty) => format!("{s} {}= {e};", self.pick(&["^", "|", "&"])),
            10 if self.mischievous() => format!("{s} = {e} - {s};"),
            11 => format!("{s} += {e};\n{s} += {};", self.value(ty)),
            12 => format!("{s} += {} * {};", self.place(ty, false), self.place(ty, false)),
            _ => format!("{s} += {e};"),
        }
    }

    fn accumulator(&mut self, ty: Ty) -> String {
        let initial = self.invariant(ty);
        self.carry("s", ty, &initial)
    }

    fn reduction(&mut self) -> String {
        let ty = self.any_type();
        let s = if self.chance(8) {
            self.note_dependence();
            format!("{}[{}]", self.slice(ty, true), self.rng.u32(..3))
        } else {
            self.accumulator(ty)
        };
        let statement = self.fold_into(&s, ty);
        let statement = self.maybe_conditional(statement);
        self.leak(&s, ty);
        statement
    }

    fn widening_reduction(&mut self) -> String {
        use Scalar::*;
        let wide = self.pick(&[I32, I32, U32, I64, U64, U16, I16]);
        let bits = self.pick(&[8, 8, 16, 32]);
        let [first, second] = [(); 2].map(|()| Ty::Scalar(Scalar::int(bits, self.rng.bool())));
        let (s, a) = (self.accumulator(Ty::Scalar(wide)), self.element(first));
        let statement = match self.rng.u32(..6) {
            0 => format!("{s} += {a} as {wide};"),
            1 => format!("{s} += abs_diff({a}, {}) as {wide};", self.element(first)),
            2 => format!("{s} += abs({a} as i32 - {} as i32) as {wide};", self.element(second)),
            3 => format!("if {a} > {} {{\n{s} += 1;\n}}", self.invariant(first)),
            _ => format!("{s} += {a} as {wide} * {} as {wide};", self.element(second)),
        };
        self.maybe_conditional(statement)
    }

    fn any_or_all(&mut self) -> String {
        let (flag, test) = (self.accumulator(BOOL), self.rare_condition());
        match self.rng.u32(..4) {
            0 => format!("{flag} |= {test};"),
            1 => format!("{flag} = {flag} && !({test});"),
            2 => format!("{flag} ^= {test};"),
            _ => format!("if {test} {{\n{flag} = {};\n}}", self.rng.bool()),
        }
    }

    fn extremum_position(&mut self) -> String {
        let ((ty, value), t) = (self.typed_value(), self.fresh("t"));
        let (best, at_type) =
            (self.accumulator(ty), self.pick(&[INDEX, INDEX, Ty::Scalar(Scalar::U32), ty]));
        let (at, position) = (self.accumulator(at_type), self.position(at_type));
        let compare = self.pick(&["<", ">", "<=", ">="]);
        let test = self.pick(&[
            format!("{t} {compare} {best}"),
            format!("{t} {compare} {best}"),
            format!("{best} {compare} {t}"),
            format!("!({t} {compare} {best})"),
        ]);
        let statement = if self.chance(20) {
            format!(
                "if {test} {{\n{at} = {position};\n}}\n{best} = {}({best}, {t});",
                self.pick(&["min", "max"])
            )
        } else {
            format!("if {test} {{\n{best} = {t};\n{at} = {position};\n}}")
        };
        self.leak(&best, ty);
        self.maybe_conditional(format!("let {t}: {} = {value};\n{statement}", name_of(ty)))
    }

    /// What a search records about the place that it found.
    fn position(&mut self, ty: Ty) -> String {
        let i = self.counter();
        match self.rng.u32(..6) {
            0 => cast(&format!("(4 * {i} + 1)"), INDEX, ty),
            1 => self.value(ty),
            _ => cast(&i, INDEX, ty),
        }
    }

    fn last_match(&mut self) -> String {
        let ty = if self.rng.bool() { INDEX } else { self.any_type() };
        let (last, position) = (self.accumulator(ty), self.position(ty));
        let statement = format!("if {} {{\n{last} = {position};\n}}", self.rare_condition());
        self.leak(&last, ty);
        if self.chance(15) { format!("{last} = {position};") } else { statement }
    }

    fn exit(&mut self) -> String {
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
    fn filter(&mut self) -> String {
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

    fn scan(&mut self) -> String {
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
    fn earlier_values(&mut self) -> String {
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

    fn distant_dependence(&mut self) -> String {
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

    /// The members of a record, some of them perhaps left out.
    fn group(&mut self) -> String {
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

    fn histogram(&mut self) -> String {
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
    fn induction(&mut self) -> String {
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

    fn pack_bits(&mut self) -> String {
        let word = Scalar::int(self.pick(&[8, 8, 16, 32, 64]), false);
        let (ty, width, i) = (self.any_type(), word.bits(), self.counter());
        let (x, y) = (self.slice(ty, false), self.slice(Ty::Scalar(word), true));
        let (bits, b, limit) = (self.fresh("bits"), self.fresh("b"), self.invariant(ty));
        self.note_dependence();
        let test = format!("{x}[{width} * {i} + {b}] > {limit}");
        let set = match self.rng.u32(..4) {
            0 => {
                return format!(
                    "{y}[{i} / {width}] |= (({x}[{i}] > {limit}) as {word}) << (({i} % {width}) as {word});"
                );
            }
            1 => format!("if {test} {{\n{bits} |= 1 << ({b} as {word});\n}}"),
            2 => format!("{bits} = ({bits} << 1) | ({test}) as {word};"),
            _ => format!("{bits} |= (({test}) as {word}) << ({b} as {word});"),
        };
        format!(
            "let mut {bits}: {word} = 0;\nfor {b} in 0..{width} {{\n{set}\n}}\n{y}[{i}] = {bits};"
        )
    }

    /// An inner `while` whose trip count differs from lane to lane.
    fn iterate(&mut self) -> String {
        let ((ty, first), z, count) = (self.typed_value(), self.fresh("z"), self.fresh("count"));
        let (limit, most) = (self.invariant(ty), self.rng.u32(2..9));
        self.scope.push(Variable { name: z.clone(), ty });
        let next = format!("{z} = {z} + {};\n{count} += 1;", self.expression(ty, 1));
        let declare = format!("let mut {z}: {} = {first};\nlet mut {count}: u32 = 0;", name_of(ty));
        let result = format!("{} = {count};", self.place(Ty::Scalar(Scalar::U32), true));
        format!("{declare}\nwhile {count} < {most} && {z} < {limit} {{\n{next}\n}}\n{result}")
    }

    fn local_array(&mut self) -> String {
        self.note_dependence();
        let ((ty, value), local, c) = (self.typed_value(), self.fresh("local"), self.fresh("c"));
        let (len, fill) = (self.pick(&[2, 4, 8]), self.literal(ty));
        let declaration = format!("let mut {local}: [{}; {len}] = [{fill}; {len}];", name_of(ty));
        let mut lines = Vec::new();
        if self.rng.bool() { &mut self.prelude } else { &mut lines }.push(declaration);
        lines.push(format!(
            "for {c} in 0..{len} {{\n{local}[{c}] += {value} + {};\n}}",
            cast(&c, INDEX, ty)
        ));
        let at = if self.chance(30) { format!("{} % {len}", self.counter()) } else { "1".into() };
        lines.push(format!("{} = {local}[{at}] - {local}[0];", self.place(ty, true)));
        lines.join("\n")
    }

    /// A generic helper with a loop of its own, on a window of an array.
    fn part_of_array(&mut self) -> String {
        let (ty, name, i) = (self.any_type(), self.fresh("window"), self.counter());
        let head = format!("fn {name}<T: {}>(w: &[T]) -> T {{", name_of(ty));
        self.items.push(format!(
            "{head}\nlet mut s = w[0];\nfor i in 1..w.len() {{\ns += w[i];\n}}\ns\n}}"
        ));
        let (x, len) = (self.slice(ty, false), self.pick(&["3", "4", "20"]));
        format!("{} = {name}(&{x}[{i}..{i} + {len}]);", self.place(ty, true))
    }
}
