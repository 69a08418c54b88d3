//! Kernels that are Rust too. They lean toward what a front end can get wrong: precedence, the types
//! of literals, conversions, the order of evaluation, shadowing, ranges and early exits.
//!
//! No operation has only constant operands, since both compilers refuse one that overflows.

use dslc::ir::Scalar;
use fastrand::Rng;

use super::{BOOL, INDEX, Ty, Variable, indented, is_float, name_of};

/// `$x` is an operand of the result's type `$T`, and `$e` an expression of it. `$k` is a small count.
const INTEGER_CALLS: &[&str] = &[
    "$x.min($e)",
    "$x.max($e)",
    "$x.clamp(3, 100)",
    "$x.wrapping_add($e)",
    "$x.wrapping_sub($e)",
    "$x.wrapping_mul($e)",
    "($x.abs_diff($e) as $T)",
    "($x.count_ones() as $T)",
    "($x.leading_zeros() as $T)",
    "($x.trailing_zeros() as $T)",
    "$x.rotate_left($k)",
    "$x.rotate_right($k)",
    "$x.swap_bytes()",
    "$x.reverse_bits()",
    "$x.wrapping_neg()",
    "$x.midpoint($e)",
    "$x.rem_euclid($e)",
    "$x.div_euclid($e)",
    "$x.pow($k)",
    "($x.ilog2() as $T)",
    "$T::from_be_bytes($x.to_le_bytes())",
    "(match $x { 0 | 5 => $e, 1..=3 | 7..100 => $e, _ => $e })",
    "(!$x)",
];
/// `index` is signed here and unsigned in most Rust, so the language refuses some of these for it.
const SIZED_CALLS: &[&str] = &["$x.saturating_add($e)", "$x.saturating_sub($e)"];
const SIGNED_CALLS: &[&str] = &["$x.abs()", "(-$x)", "$x.signum()", "($x.unsigned_abs() as $T)"];
const UNSIGNED_CALLS: &[&str] = &["$x.div_ceil($e)"];
/// Rust's extremes may be either zero, which the addition hides.
const FLOAT_CALLS: &[&str] = &[
    "($x.min($e) + 0.0)",
    "($x.max($e) + 0.0)",
    "$x.clamp(-1.0, 2.5)",
    "$x.clamp(0.0, 1.0)",
    "$x.abs()",
    "$x.sqrt()",
    "$x.floor()",
    "$x.ceil()",
    "$x.trunc()",
    "$x.round()",
    "$x.round_ties_even()",
    "$x.mul_add($e, $e)",
    "$x.copysign($e)",
    "$x.signum()",
    "$x.fract()",
    "$x.recip()",
    "$x.rem_euclid($e)",
    "$x.div_euclid($e)",
    "$T::from_bits($x.to_bits() >> 1)",
];

/// Items that hold the two types `$A` and `$B` in aggregates.
const ITEMS: &str = "struct Inner { a: $A, b: [$B; 2] }
    struct Outer { first: Inner, rows: [[$A; 2]; 20], more: [Inner; 2] }
    fn turned(inner: Inner) -> Inner { Inner { b: [inner.b[1], inner.b[0]], ..inner } }
    fn exchange(inner: &mut Inner, a: &mut $A) { (inner.a, *a) = (*a, inner.a); }";
/// Statements on `r`, an `Outer`. `$a` and `$b` are expressions, and `$i` is a subscript below 2.
const AGGREGATE_STATEMENTS: &[&str] = &[
    "r.first = Inner { b: [$b, $b], a: $a };",
    "r.more[$i] = turned(r.first);",
    "r.more[$i].b[$i] += $b;",
    "r.rows[$i] = [$a; 2];",
    "r.rows[$i][$i] = $a;",
    "r = Outer { first: r.more[$i], more: [r.first; 2], ..r };",
    "(r.first, r.more[$i]) = (r.more[$i], r.first);",
    "exchange(&mut r.more[$i], &mut s);",
    "{\nlet mut old = r;\nold.rows[1] = r.rows[0];\nr.first.a = $a;\ns += old.first.a;\nr.rows = old.rows;\n}",
    "{\nlet [Inner { a, .. }, Inner { b: [_, b], .. }] = r.more;\n(s, t) = (a, b);\n}",
    "t = (if r.first == r.more[$i] { r.first } else { turned(r.more[1]) }).b[$i];",
    "(s, t) = (r.rows[$i][$i], r.more[$i].b[$i]);",
];
const RANGES: &[&str] = &[
    "0..n",
    "0..n",
    "0..n",
    "1..n - 1",
    "0..=n - 1",
    "(0..n).rev()",
    "(1..=n).rev()",
    "(0..n).step_by(3)",
    "(1..=n).step_by(2)",
    "(0..n).rev().step_by(2)",
    "(2..=n).rev().step_by(4)",
    "n / 2..n",
    "0..n.min(3)",
];

pub fn file(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let numbers: Vec<_> = Scalar::ALL.into_iter().filter(|&ty| ty != Scalar::Bool).collect();
    let types = [(); 2].map(|()| rng.choice(&numbers).map_or(INDEX, |&ty| Ty::Scalar(ty)));
    let scope = [("n", INDEX), ("p", types[0]), ("q", types[1]), ("s", types[0]), ("t", types[1])];
    let scope = scope.map(|(name, ty)| Variable { name: name.into(), ty }).into();
    let mut writer = Writer { rng, types, scope, loops: 0, names: 0 };
    let ([a, b], body) =
        (types.map(name_of), [writer.block(1), writer.looped(2), writer.block(2)].join("\n"));
    let items = ITEMS.replace("$A", a).replace("$B", b);
    indented(&format!(
        "#pragma fp strict
        {items}
        kernel k{seed}(n: index, p: {a}, q: {b}, x: &[{a}], y: &mut [{b}]) -> ({a}, {b}) {{
        let mut s = p;\nlet mut t = q;\nlet first = Inner {{ a: p, b: [q; 2] }};
        let mut r = Outer {{ first, rows: [[p; 2]; 20], more: [first; 2] }};\n{body}\n(s, t)\n}}"
    ))
}

struct Writer {
    rng: Rng,
    /// Those of `p`, `s` and `x`, and of `q`, `t` and `y`.
    types: [Ty; 2],
    scope: Vec<Variable>,
    /// How many loops are open.
    loops: u32,
    names: u32,
}

impl Writer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn any_type(&mut self) -> Ty {
        self.pick(&[self.types[0], self.types[0], self.types[1], self.types[1], INDEX])
    }

    fn block(&mut self, depth: u32) -> String {
        let visible = self.scope.clone();
        let lines: Vec<_> = (0..self.rng.u32(1..4)).map(|_| self.statement(depth)).collect();
        self.scope = visible;
        format!("{{\n{}\n}}", lines.join("\n"))
    }

    fn statement(&mut self, depth: u32) -> String {
        let [a, b] = self.types;
        if self.rng.u32(..4) == 0 {
            return self.aggregate_statement();
        }
        match self.rng.u32(if depth == 0 { 0..10 } else { 0..16 }) {
            0..2 => self.assignment("s", a),
            2 => self.assignment("t", b),
            3..6 => {
                let element = format!("y[{}]", self.subscript());
                self.assignment(&element, b)
            }
            6 => format!("(s, t) = ({}, {});", self.chain(a, 1), self.chain(b, 1)),
            7 | 8 => {
                let (name, ty) = (self.pick(&["p", "q", "u", "v"]), self.any_type());
                let value = self.chain(ty, 2);
                self.scope.retain(|hidden| hidden.name != name);
                self.scope.push(Variable { name: name.into(), ty });
                format!("let {name} = {value};")
            }
            9 => {
                let exits = [
                    "return (s, t);",
                    "break;",
                    "continue;",
                    "continue;",
                    "break 'l0;",
                    "continue 'l0;",
                ];
                let exit = self.pick(if self.loops == 0 { &exits[..1] } else { &exits });
                format!("if {} {{\n{exit}\n}}", self.condition(1))
            }
            10 | 11 => format!("if {} {}", self.condition(1), self.block(depth - 1)),
            12 => format!(
                "if {} {} else {}",
                self.condition(1),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            _ if self.loops < 2 => self.looped(depth - 1),
            _ => self.block(depth - 1),
        }
    }

    fn aggregate_statement(&mut self) -> String {
        let mut pieces = self.pick(AGGREGATE_STATEMENTS).split('$');
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |text, piece| {
            let filling = match &piece[..1] {
                "a" => self.chain(self.types[0], 1),
                "b" => self.chain(self.types[1], 1),
                _ => format!("({} & 1) as u8", self.variable(INDEX)),
            };
            text + &filling + &piece[1..]
        })
    }

    fn assignment(&mut self, target: &str, ty: Ty) -> String {
        let operator = if self.rng.bool() { self.operator(ty) } else { "" };
        format!("{target} {operator}= {};", self.chain(ty, 2))
    }

    fn looped(&mut self, depth: u32) -> String {
        self.names += 1;
        let (i, visible) = (format!("i{}", self.names), self.scope.len());
        let also = self.condition(0);
        self.scope.push(Variable { name: i.clone(), ty: INDEX });
        self.loops += 1;
        let body = self.block(depth);
        self.loops -= 1;
        self.scope.truncate(visible);
        let label = format!("'l{}:", self.loops);
        match self.rng.u32(..7) {
            2 => format!(
                "let mut {i} = n;\n{label} loop {{\nif {i} <= 0 {{\nbreak;\n}}\n{i} -= 1;\n{body}\n}}"
            ),
            0 => format!("let mut {i} = n;\n{label} while {i} > 0 {{\n{i} -= 1;\n{body}\n}}"),
            1 => {
                format!(
                    "let mut {i} = n - n;\n{label} while {i} < n && ({also}) {{\n{i} += 2;\n{body}\n}}"
                )
            }
            _ => format!("{label} for {i} in {} {body}", self.pick(RANGES)),
        }
    }

    fn subscript(&mut self) -> String {
        let counter = self.scope.iter().rfind(|variable| variable.name.starts_with('i'));
        let i = counter.map_or("n".to_owned(), |counter| counter.name.clone());
        match self.rng.u32(..8) {
            0 => format!("{i} + 1"),
            1 => format!("{i} / 2 * 3 % 7"),
            2 => format!("{} & 7", self.operand(INDEX, 1)),
            _ => i,
        }
    }

    fn operator(&mut self, ty: Ty) -> &'static str {
        let all = ["+", "+", "-", "-", "*", "*", "/", "%", "&", "|", "^", "<<", ">>"];
        self.pick(if is_float(ty) { &all[..8] } else { &all })
    }

    /// Operands and operators, with no parentheses between them.
    fn chain(&mut self, ty: Ty, depth: u32) -> String {
        let (mut text, mut after_literal) = (self.term(ty, depth), false);
        for _ in 0..self.pick(&[0, 1, 1, 2, 3]) {
            let operator = self.operator(ty);
            let wants_literal = self.rng.u32(..3) == 0 || matches!(operator, "/" | "%");
            after_literal = wants_literal && !after_literal;
            let right =
                if after_literal { self.literal(ty, operator) } else { self.term(ty, depth / 2) };
            text = joined(&text, operator, &right);
        }
        text
    }

    /// Without a suffix, for the right of `operator`.
    fn literal(&mut self, ty: Ty, operator: &str) -> String {
        let choices: &[&str] = match operator {
            _ if is_float(ty) => {
                &["0.1", "2.0", "-3.0", "1e10", "16777217.0", "1.00000005960464478", "1e-30"]
            }
            "<<" | ">>" => &["1", "3", "7"],
            _ => &["1", "2", "3", "7", "0x10", "0b101", "0o17", "1_00", "127"],
        };
        self.pick(choices).into()
    }

    /// An operand, perhaps after a sign or before `as`.
    fn term(&mut self, ty: Ty, depth: u32) -> String {
        let from = match self.rng.u32(..12) {
            0 | 1 => self.any_type(),
            2 if !is_float(ty) => BOOL,
            _ => ty,
        };
        let sign = match self.rng.u32(..10) {
            0 if is_float(from) || from.scalar().is_signed() => "-",
            1 if !is_float(from) => "!",
            _ => "",
        };
        let operand = format!("{sign}{}", self.operand(from, depth));
        match self.pick(&Scalar::ALL) {
            _ if from == ty => operand,
            via if via.is_int() && self.rng.bool() => {
                format!("{operand} as {via} as {}", name_of(ty))
            }
            _ => format!("{operand} as {}", name_of(ty)),
        }
    }

    /// It binds as tightly as a name.
    fn operand(&mut self, ty: Ty, depth: u32) -> String {
        if ty == BOOL {
            return if depth == 0 {
                "(n > 3)".into()
            } else {
                format!("({})", self.condition(depth - 1))
            };
        }
        let Some(depth) = depth.checked_sub(1) else { return self.variable(ty) };
        match self.rng.u32(..12) {
            0 | 1 => format!("({})", self.chain(ty, depth)),
            2 => format!(
                "(if {} {{ {} }} else {{ {} }})",
                self.condition(depth),
                self.chain(ty, depth),
                self.chain(ty, depth)
            ),
            // Operands are evaluated from left to right, so only those on the right see the change.
            3 if ty == self.types[0] => format!("({{ s += {}; s }})", self.variable(ty)),
            3..6 => self.call(ty, depth),
            6..9 if ty == self.types[0] => format!("x[{}]", self.subscript()),
            6..9 if ty == self.types[1] => format!("y[{}]", self.subscript()),
            _ => self.variable(ty),
        }
    }

    fn variable(&mut self, ty: Ty) -> String {
        let fitting: Vec<_> = self.scope.iter().filter(|variable| variable.ty == ty).collect();
        self.rng.choice(fitting).expect("`n`, `s` and `t` are never hidden").name.clone()
    }

    fn call(&mut self, ty: Ty, depth: u32) -> String {
        let calls = match ty {
            _ if is_float(ty) => FLOAT_CALLS.to_vec(),
            INDEX => [INTEGER_CALLS, SIGNED_CALLS].concat(),
            _ if ty.scalar().is_signed() => [INTEGER_CALLS, SIZED_CALLS, SIGNED_CALLS].concat(),
            _ => [INTEGER_CALLS, SIZED_CALLS, UNSIGNED_CALLS].concat(),
        };
        let mut call = self
            .pick(&calls)
            .replace("$T", name_of(ty))
            .replace("$k", &self.rng.u32(..70).to_string());
        while call.contains("$e") {
            call = call.replacen("$e", &self.chain(ty, depth), 1);
        }
        call.replace("$x", &self.operand(ty, depth))
    }

    fn condition(&mut self, depth: u32) -> String {
        let mut text = self.test(depth);
        for _ in 0..self.pick(&[0, 0, 0, 1, 2]) {
            text = format!("{text} {} {}", self.pick(&["&&", "||"]), self.test(depth));
        }
        text
    }

    fn test(&mut self, depth: u32) -> String {
        let (ty, comparison) = (self.any_type(), self.pick(&["<", "<=", ">", ">=", "==", "!="]));
        match self.rng.u32(..10) {
            0 => format!("!{}", self.operand(BOOL, depth)),
            1 => format!(
                "{} {} {}",
                self.operand(BOOL, depth),
                self.pick(&["&", "|", "^", comparison]),
                self.operand(BOOL, depth)
            ),
            2 if is_float(ty) => {
                format!("{}.{}()", self.operand(ty, depth), self.pick(&["is_nan", "is_finite"]))
            }
            3..6 => joined(&self.chain(ty, depth), comparison, &self.literal(ty, comparison)),
            _ => joined(&self.chain(ty, depth), comparison, &self.chain(ty, depth)),
        }
    }
}

/// After a type, Rust takes `<` for the start of generic arguments.
fn joined(left: &str, operator: &str, right: &str) -> String {
    let ends_in_type = left.rsplit(' ').nth(1) == Some("as") && !left.ends_with([')', ']']);
    if ends_in_type && operator.starts_with('<') {
        format!("({left}) {operator} {right}")
    } else {
        format!("{left} {operator} {right}")
    }
}
