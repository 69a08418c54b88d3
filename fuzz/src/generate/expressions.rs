//! Expressions. Unless a function says otherwise, its text binds as tightly as a name.

use dslc::ir::Scalar;

use super::{BOOL, Generator, INDEX, Ty, U8, Variable, is_float, name_of};

const ELEMENTARY: &[&str] = &[
    "exp", "exp2", "exp_m1", "ln", "log2", "log10", "ln_1p", "sin", "cos", "tan", "asin", "acos",
    "atan", "sinh", "cosh", "tanh", "erf", "cbrt", "exp10", "asinh", "acosh", "atanh", "erfc",
];

impl Generator {
    pub(super) fn literal(&mut self, ty: Ty) -> String {
        let (elem, name) = (ty.scalar(), name_of(ty));
        let suffix = if ty == INDEX { "" } else { name };
        let digits = match elem {
            Scalar::Bool => return self.rng.bool().to_string(),
            _ if elem.is_float() && !self.relaxed && self.chance(8) => {
                let special = ["INFINITY", "NEG_INFINITY", "NAN", "MAX", "EPSILON", "PI"];
                return format!("{name}::{}", self.pick(&special));
            }
            _ if elem.is_float() && !self.relaxed && self.chance(30) => {
                self.pick(&["0.1", "-0.0", "1e10", "255.0", "-7.3", "1e-30"]).to_owned()
            }
            _ if elem.is_float() => {
                self.pick(&["0.0", "1.0", "2.0", "-1.0", "0.5", "3.0"]).to_owned()
            }
            _ if self.chance(8) => return format!("{name}::{}", self.pick(&["MIN", "MAX"])),
            _ if ty != INDEX && self.chance(15) => {
                self.rng.i128(elem.lowest() + 1..=elem.highest()).to_string()
            }
            _ if elem.is_signed() && self.chance(20) => self.rng.i32(-9..0).to_string(),
            _ => self.pick(&[0, 1, 1, 2, 3, 4, 5, 7, 8, 10, 15, 16, 31, 100, 127]).to_string(),
        };
        if digits.starts_with('-') { format!("({digits}{suffix})") } else { digits + suffix }
    }

    /// A value that no loop changes.
    pub(super) fn invariant(&mut self, ty: Ty) -> String {
        if self.in_helper || self.chance(60) { self.literal(ty) } else { self.scalar("p", ty) }
    }

    fn leaf(&mut self, ty: Ty) -> String {
        if !self.scope.is_empty() && (self.in_helper || self.chance(35)) {
            let Variable { name, ty: from } = self.pick(&self.scope.clone());
            return cast(&name, from, ty);
        }
        match self.rng.u32(..20) {
            0..4 => self.invariant(ty),
            4 if !self.loops.is_empty() => cast(&self.pick(&self.loops.clone()).counter, INDEX, ty),
            _ => self.place(ty, false),
        }
    }

    /// A right side: an expression of some size, whose floats are not in parentheses.
    pub(super) fn value(&mut self, ty: Ty) -> String {
        let depth = self.pick(&[0, 0, 0, 1, 1, 1, 1, 2, 2, 3]);
        if is_float(ty) && depth > 0 && self.chance(50) {
            self.chain(ty, depth - 1)
        } else {
            self.expression(ty, depth)
        }
    }

    /// Sums and products with no parentheses between them.
    fn chain(&mut self, ty: Ty, depth: u32) -> String {
        let mut text = self.expression(ty, depth);
        for _ in 0..self.pick(&[1, 1, 2, 2, 3, 5]) {
            let operator = self.pick(&["+", "+", "-", "*", "*"]);
            text = format!("{text} {operator} {}", self.expression(ty, depth / 2));
        }
        text
    }

    pub(super) fn expression(&mut self, ty: Ty, depth: u32) -> String {
        if ty == BOOL {
            return format!("({})", self.condition(depth));
        }
        let Some(depth) = depth.checked_sub(1).filter(|_| self.chance(88)) else {
            return self.leaf(ty);
        };
        match self.rng.u32(..40) {
            0..4 => {
                let (test, yes, no) =
                    (self.condition(depth), self.expression(ty, depth), self.expression(ty, depth));
                format!("(if {test} {{ {yes} }} else {{ {no} }})")
            }
            4..10 => {
                let from = if self.chance(20) {
                    Ty::Scalar(self.pick(&Scalar::ALL))
                } else {
                    self.any_type()
                };
                cast(&self.expression(from, depth), from, ty)
            }
            10..14 => {
                let function = self.pick(&["min", "max"]);
                self.call(function, ty, 2, depth)
            }
            14 => format!(
                "clamp({}, {}, {})",
                self.expression(ty, depth),
                self.invariant(ty),
                self.invariant(ty)
            ),
            15 => self.table_entry(ty),
            16 if !self.in_helper => self.helper_call(ty, depth),
            17 if !self.in_helper && !self.loops.is_empty() => self.edge(ty),
            _ if is_float(ty) => self.float(ty, depth),
            _ => self.integer(ty, depth),
        }
    }

    fn call(&mut self, function: &str, ty: Ty, arity: usize, depth: u32) -> String {
        let args: Vec<_> = (0..arity).map(|_| self.expression(ty, depth)).collect();
        format!("{function}({})", args.join(", "))
    }

    fn float(&mut self, ty: Ty, depth: u32) -> String {
        let (name, is_single) = (name_of(ty), ty.scalar() == Scalar::F32);
        let a = self.expression(ty, depth);
        match self.rng.u32(..if self.relaxed { 12 } else { 21 }) {
            0 => format!("(-{a})"),
            1 => format!("abs({a})"),
            2 => format!(
                "{}({a})",
                self.pick(&["floor", "ceil", "trunc", "round", "round_ties_even"])
            ),
            3 => format!("mul_add({a}, {}, {})", self.expression(ty, depth), self.leaf(ty)),
            4 => format!("({a} / {}{name})", self.pick(&["2.0", "4.0", "0.5"])),
            5 => format!("(fp({}) {{ {a} + {} }})", self.fp_words(), self.chain(ty, 0)),
            6 => format!("powi({a}, {})", self.rng.u32(..4)),
            12 | 13 => format!(
                "({a} {} {})",
                self.pick(&["/", "/", "/", "/", "%"]),
                self.expression(ty, depth)
            ),
            14 => format!("{}({a})", self.pick(&["sqrt", "sqrt", "fract", "recip", "signum"])),
            15 => format!("copysign({a}, {})", self.literal(ty).replace("::NAN", "::MAX")),
            16 => format!(
                "{name}::from_bits({})",
                self.expression(Ty::Scalar(ty.scalar().unsigned()), depth)
            ),
            17 if is_single => {
                let format = self.pick(&["f16", "bf16"]);
                let bits = if self.rng.bool() {
                    format!("to_{format}_bits({a})")
                } else {
                    self.leaf(Ty::Scalar(Scalar::U16))
                };
                format!("f32::from_{format}_bits({bits})")
            }
            18 if self.chance(30) => format!("{}({a})", self.pick(ELEMENTARY)),
            19 if self.chance(10) => {
                format!("{}({a}, {})", self.pick(&["atan2", "hypot", "powf"]), self.leaf(ty))
            }
            _ => format!("({a} {} {})", self.pick(&["+", "-", "*"]), self.expression(ty, depth)),
        }
    }

    fn integer(&mut self, ty: Ty, depth: u32) -> String {
        let (name, bits) = (name_of(ty), ty.scalar().bits());
        let a = self.expression(ty, depth);
        let right = if self.chance(35) { self.invariant(ty) } else { self.expression(ty, depth) };
        let [a, right] = [a, right].map(hide_constant);
        match self.rng.u32(..26) {
            0 | 1 => format!("({a} {} {})", self.pick(&["<<", ">>"]), self.rng.u32(..bits)),
            2 => format!("({a} {} {right})", self.pick(&["<<", ">>"])),
            3 => format!(
                "({a} {} {})",
                self.pick(&["/", "%"]),
                self.pick(&[2, 3, 4, 7, 10, 64, 100, 127])
            ),
            4 => match (self.pick(&["/", "%"]), self.rng.u32(..4)) {
                (operator, 0) => format!("({a} {operator} {right})"),
                (operator, 1) => {
                    format!("(if {right} == 0 {{ 0 }} else {{ {a} {operator} {right} }})")
                }
                (operator, _) => format!("({a} {operator} ({right} | 1))"),
            },
            5 | 6 => {
                let subtraction = if ty == INDEX { "wrapping_sub" } else { "saturating_sub" };
                let function = [
                    "saturating_add",
                    subtraction,
                    "mul_high",
                    "wrapping_mul",
                    "abs_diff",
                    "midpoint",
                    "rem_euclid",
                    "div_euclid",
                ];
                format!("({}({a}, {right}) as {name})", self.pick(&function))
            }
            7 => {
                let function = [
                    "count_ones",
                    "leading_zeros",
                    "trailing_zeros",
                    "swap_bytes",
                    "reverse_bits",
                    "wrapping_neg",
                    "ilog2",
                ];
                format!("({}({a}) as {name})", self.pick(&function))
            }
            8 => format!(
                "{}({a}, {})",
                self.pick(&["rotate_left", "rotate_right"]),
                self.rng.u32(..70)
            ),
            9 if ty.scalar().is_signed() => {
                format!("({}({a}))", self.pick(&["-", "abs", "signum"]))
            }
            9 => format!("div_ceil({a}, {})", self.rng.u32(1..9)),
            10 => format!("(!{a})"),
            11..16 if bits < 64 => self.widened(ty, &a, &right),
            _ => format!("({a} {} {right})", self.pick(&["+", "+", "-", "*", "&", "|", "^"])),
        }
    }

    /// Narrow arithmetic spelled in a wider type: averages, saturation, blends, and near misses.
    fn widened(&mut self, ty: Ty, a: &str, b: &str) -> String {
        let (elem, bits) = (ty.scalar(), ty.scalar().bits());
        let wide = Scalar::int(bits * self.pick(&[2, 2, 4]), elem.is_signed() || self.rng.bool());
        let (a, b) = (format!("({a} as {wide})"), format!("({b} as {wide})"));
        let miss = i128::from(self.chance(15));
        let (low, high) = (elem.lowest(), elem.highest() - miss);
        let exact = match self.rng.u32(..7) {
            0 => format!("({a} + {b} + {}) >> 1", 1 + miss),
            1 => format!("clamp({a} {} {b}, {low}, {high})", self.pick(&["+", "-", "*"])),
            2 => format!("min(max({a} {} {b}, {low}), {high})", self.pick(&["+", "-"])),
            3 => format!("({a} * {b}) >> {}", i128::from(bits) - miss),
            4 => format!("({a} * {b} + {}) / {high}", high / 2),
            5 => format!("max({a}, {b}) - min({a}, {b})"),
            _ => format!(
                "({a} * {} + {b} * {} + 128) >> 8",
                self.rng.u32(..200),
                self.rng.u32(..200)
            ),
        };
        format!("(({exact}) as {elem})")
    }

    /// A read that only a test of the counter keeps in range.
    fn edge(&mut self, ty: Ty) -> String {
        let (x, i, other) = (self.slice(ty, false), self.counter(), self.invariant(ty));
        let k = self.rng.u32(1..4);
        let (test, subscript) = match self.rng.u32(..5) {
            0 => (format!("{i} >= {k}"), format!("{i} - {k}")),
            1 => (format!("{i} < {x}.len()"), i),
            2 => (format!("{i} + {k} < {x}.len()"), format!("{i} + {k}")),
            3 => (format!("{i} != 0 && {i} <= {x}.len()"), format!("{i} - 1")),
            _ => {
                let at = format!("({} as index)", self.element(U8));
                (format!("{at} < {x}.len()"), at)
            }
        };
        format!("(if {test} {{ {x}[{subscript}] }} else {{ {other} }})")
    }

    fn helper_call(&mut self, ty: Ty, depth: u32) -> String {
        let (name, t) = (self.fresh("helper"), name_of(ty));
        let params = ["a", "b"].map(|name| Variable { name: name.into(), ty });
        let outer =
            (std::mem::replace(&mut self.scope, params.into()), std::mem::take(&mut self.loops));
        self.in_helper = true;
        let (words, test, early, result) =
            (self.fp_words(), self.condition(0), self.value(ty), self.value(ty));
        let early = if self.rng.bool() {
            format!("if {test} {{\nreturn {early};\n}}")
        } else {
            String::new()
        };
        self.in_helper = false;
        (self.scope, self.loops) = outer;
        self.items.push(format!(
            "fn {name}(a: {t}, b: {t}) -> {t} {{\n#pragma fp {words}\n{early}\n{result}\n}}"
        ));
        self.call(&name, ty, 2, depth)
    }

    /// Not in parentheses.
    pub(super) fn condition(&mut self, depth: u32) -> String {
        let ty = self.any_type();
        let compare = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
        match self.rng.u32(..24) {
            0..4 if depth > 0 => {
                let (a, b) = (self.condition(depth - 1), self.condition(depth - 1));
                format!("({a}) {} ({b})", self.pick(&["&&", "&&", "||", "||", "&", "^", "=="]))
            }
            4 => format!("!({})", self.condition(depth.saturating_sub(1))),
            5 if is_float(ty) => {
                format!("{}({})", self.pick(&["is_nan", "is_finite"]), self.leaf(ty))
            }
            6 | 7 if !self.loops.is_empty() => {
                let open = self.pick(&self.loops.clone());
                let bound = self.pick(&[
                    "0".into(),
                    "3".into(),
                    format!("{} - 1", open.extent),
                    self.counter(),
                ]);
                format!(
                    "{}{} {compare} {bound}",
                    open.counter,
                    self.pick(&["", "", " % 3", " + 1"])
                )
            }
            8 if !self.in_helper => self.scalar("p", BOOL),
            9 if !self.in_helper => self.place(BOOL, false),
            10 if !self.loops.is_empty() => self.bit_test(),
            11 if !self.loops.is_empty() => {
                let (x, i, share) = (self.slice(ty, false), self.counter(), self.pick(&[2, 4, 8]));
                format!("{x}[{i} / {share}] {compare} {}", self.invariant(ty))
            }
            12 if !is_float(ty) => {
                let divisor = Some(self.literal(ty))
                    .filter(|it| !it.starts_with('0') && !it.ends_with("MIN"));
                let (value, compare) = (self.expression(ty, depth), self.pick(&["==", "!="]));
                format!("{value} % {} {compare} 0", divisor.as_deref().unwrap_or("6"))
            }
            11..18 => format!("{} {compare} {}", self.expression(ty, depth), self.invariant(ty)),
            _ => format!("{} {compare} {}", self.expression(ty, depth), self.leaf(ty)),
        }
    }

    /// A condition that holds for few elements, so that a search gets somewhere.
    pub(super) fn rare_condition(&mut self) -> String {
        let ty = self.any_type();
        if self.chance(35) {
            self.condition(1)
        } else {
            format!("{} == {}", self.element(ty), self.invariant(ty))
        }
    }
}

/// Constants that overflow are refused, unless they pass through a call. The builder folds this one.
fn hide_constant(integer: String) -> String {
    if integer.contains('[') { integer } else { format!("wrapping_add({integer}, 0)") }
}

pub(super) fn cast(value: &str, from: Ty, to: Ty) -> String {
    match (from, to) {
        _ if from == to => value.to_owned(),
        (_, BOOL) => format!("({value} > (0 as {}))", name_of(from)),
        (BOOL, _) => format!("({value} as u8 as {})", name_of(to)),
        _ => format!("({value} as {})", name_of(to)),
    }
}
