//! Two recurrences in one loop. Each has its own code in the vectorizer, and what goes wrong is
//! mostly state that one leaves behind for the other. So the seeds go through all ordered pairs of
//! kinds, and join the two through terms, states, memory and initial values, under mixed flags.

use dslc::ir::Scalar;

use super::expressions::cast;
use super::{BOOL, Generator, INDEX, Ty, Variable, is_float, name_of};

/// The spellings of each kind. The other recurrence's statements may stand at each `;;`.
///
/// `$s` is a state of the type `$T`, and `$l` its value as `$W` when the iteration starts. `$at` is
/// a carried `index` and `$f` a carried `bool`. `$v` is the iteration's term, which `$c` tests and
/// `$k` makes a subscript of. `$y` is an output, `$h` a table and `$t` a fresh name.
const KINDS: &[&[&str]] = &[
    // Inductions.
    &[
        "$y[$i] = $s + $v;; $s += 3 as $T;",
        "$y[$at] = $v;; $at += 2;",
        "$s -= 2 as $T;; $y[$i] = $s * $v;",
    ],
    // First-order recurrences.
    &["$y[$i] = $s;; $s = $v;", "$y[$i] = $v - $s;; $s = $v;"],
    // Sums.
    &[
        "$s += $v;",
        "$s = $s - $v;",
        "if $c { $s += $v; }",
        "$s += $v * $v;",
        "$s += $v;; $s += 1 as $T;",
    ],
    // Sums that a fence keeps in order.
    &[
        "$s = ($s + $v);",
        "$s = ($s) + $v;",
        "$s = $plus($s, $v);",
        "let $t = $s + $v;; $s = $t;",
        "let mut $t = $s;; $t += $v;; $s = $t;",
    ],
    // Products.
    &["$s *= $v;", "if $c { $s *= 2 as $T; }"],
    // Extremes.
    &["$s = min($s, $v);", "$s = max($v, $s);", "if $v < $s { $s = $v; }"],
    // Any and all.
    &["$f |= $c;", "$f &= $c;", "$f = $f || $c;", "$f ^= $c;"],
    // Scans.
    &["$s += $v;; $y[$i] = $s;", "$y[$i] = $s;; $s = max($s, $v);", "$y[$i + 1] = $y[$i] + $v;"],
    // Linear recurrences, read and unread.
    &[
        "$s = $s * 2 as $T + $v;",
        "$s = $v - $s * 3 as $T;",
        "$s = $s * $v + 1 as $T;; $y[$i] = $s;",
    ],
    // Argmin and argmax.
    &[
        "if $v > $s { $s = $v; $at = $i; }",
        "if $v <= $s { $s = $v; $at = $i; }",
        "if $v < $s { $at = $i; };; $s = min($s, $v);",
    ],
    // Counts of ties.
    &[
        "if $v > $s { $s = $v; $at = 1; } else if $v == $s { $at += 1; }",
        "if $v < $s { $s = $v; $at = 0; };; if $v == $s { $at += 1; }",
        "if $c { if $v == $s { $at += 1; } else if $v < $s { $s = $v; $at = 1; } }",
    ],
    // Extremes of the counter.
    &[
        "if $c { $at = max($at, $i); }",
        "if $c { $at = min($at, 9 - 2 * $i); }",
        "if $c && 7 - $i > $at { $at = 7 - $i; }",
    ],
    // Recurrences through memory, of a higher order.
    &["$y[$i + 2] = $v + $y[$i + 1] + $y[$i];", "$y[$i + 2] = $y[$i + 1] - $y[$i] + $v * 2 as $T;"],
    // Find-last.
    &["if $c { $at = $i; }", "if $c { $s = $v; }", "if $c { $f = $v > 3 as $T; }"],
    // Compress and expand indices.
    &["if $c { $y[$at] = $v; $at += 1; }", "if $c { $y[$i] = $h[$at]; $at += 1; }"],
    // Packed bits.
    &["$at |= ($c as index) << ($i & 31);", "$at = ($at << 1 | $c as index) & 1023;"],
    // States that seldom change.
    &[
        "if $v as $W + (2 as $W) < $l { $s = $v; }",
        "if $v as $W > 2 as $W * $l { $s = $v; $at = $i; }",
        "if $l < $v as $W - 1 as $W { $s = $v; };; $y[$i] = $s;",
    ],
    // Histograms.
    &[
        "$h[$k & 15] += 1 as $T;",
        "if $k >= 0 && $k < $h.len() { $s += $h[$k]; $h[$k] = $s; }",
        "if $k >= 0 && $k < $h.len() { $y[$i] = $h[$k]; $h[$k] += $v; }",
    ],
    // Recurrences with no vector form.
    &[
        "$s = $s * $s + $v;",
        "$s = $v - $s / 2 as $T;; $y[$i] = $s;",
        "if $c { $f = !$f; };; $y[$i] = $f as u8 as $T;",
    ],
    // Exits.
    &[
        "if $v == 7 as $T { $at = $i; break; }",
        "$at += $c as index;; if $at > 40 { break; }",
        "$at += $v as u8 as index;; if $at > 900 { break; }",
        "$at += $v as u8 as index;; if $at > 900 { return $results; }",
        "if $at + ($k & 7) > 300 { return $results; };; $at += $k & 7;",
        "if $at >= 300 { break; };; if $c { $at += $k & 7; }",
    ],
];

/// A value of each iteration.
#[derive(Clone)]
struct Term {
    ty: Ty,
    text: String,
    /// The same for the first element, if that can be said before the loop.
    first: Option<String>,
    /// Statements that must come before its uses.
    before: String,
}

/// One of the two recurrences.
struct Role {
    spelling: &'static str,
    ty: Ty,
    state: String,
    /// The state as the iteration finds it.
    reading: Variable,
}

impl Generator {
    pub(super) fn pair(mut self, seed: u64) -> String {
        self.relaxed = self.chance(85);
        // Only floats have flags to mix up.
        if self.chance(45) {
            self.palette = vec![Ty::Scalar(self.pick(&[Scalar::F32, Scalar::F32, Scalar::F64]))];
        }
        let count = KINDS.len() as u64;
        let roles = [seed / count, seed].map(|kind| self.role(KINDS[(kind % count) as usize]));
        let (mode, mut head) = (self.some_fp_words(), Vec::new());
        let ty = roles[0].ty;
        let mut shared = self.own_term(ty);
        if self.rng.bool() {
            head.push(format!("let term = {};", shared.text));
            shared.text = "term".into();
        }
        let [first, second] = [0, 1].map(|k| {
            let Role { state, reading, ty, .. } = &roles[k];
            head.push(format!("let {} = {};", reading.name, cast(state, *ty, reading.ty)));
            let term = match self.rng.u32(..16) {
                0..5 => shared.clone(),
                5 | 6 => self.term_from_state(&roles[1 - k].reading),
                7 => self.stored_term(*ty),
                _ => self.own_term(*ty),
            };
            let earlier = roles[..k].first().filter(|_| self.chance(15));
            self.statements(&roles[k], &term, earlier)
        });
        // Some forms are only for loops that store nothing, and others only pay beside more work.
        let is_serial =
            roles.iter().any(|role| role.spelling.contains("$l") || role.spelling.contains("$h"));
        if self.chance(if is_serial { 80 } else { 25 }) {
            head.push(self.elementwise_work());
        }
        for role in &roles {
            if self.chance(if role.spelling.contains("$l") { 70 } else { 8 }) {
                head.push(self.use_of(&role.reading));
            }
            if self.chance(25) {
                head.push(self.parity_from(role, &shared));
            }
        }
        let body = [head, self.merged(first, second)].concat().join("\n");
        // A loop with a true recurrence is left scalar if a pragma demands vectors.
        let pragmas = if is_serial && self.chance(85) { String::new() } else { self.pragmas(true) };
        let start = self.pick(&[0, 0, 1]);
        let n = self.declare("n".into(), INDEX);
        let mut text = format!("{pragmas}\nfor i in {start}..{n} {{\n{body}\n}}");
        if self.chance(10) {
            text = format!("for round in 0..{} {{\n{text}\n}}", self.declare("m".into(), INDEX));
        }
        let lines = text.replace("; ", ";\n").replace("{ ", "{\n").replace("} ", "}\n");
        self.assemble(&format!("k{seed}"), &mode, vec![lines])
    }

    fn role(&mut self, spellings: &[&'static str]) -> Role {
        let ty = self.any_type();
        let wide = if is_float(ty) { Ty::Scalar(Scalar::F64) } else { INDEX };
        let reading = Variable { name: self.fresh("l"), ty: self.pick(&[ty, wide, wide, INDEX]) };
        Role { spelling: self.pick(spellings), ty, state: self.fresh("s"), reading }
    }

    /// Often one of the extremes, so that relaxed code has strict neighbours.
    fn some_fp_words(&mut self) -> String {
        match self.rng.u32(..10) {
            0..3 => "strict".into(),
            3..6 if self.relaxed => "fast".into(),
            _ => self.fp_words(),
        }
    }

    fn input(&mut self, ty: Ty) -> String {
        self.add_array(ty, false, Vec::new())
    }

    fn output(&mut self, ty: Ty) -> String {
        self.add_array(ty, true, Vec::new())
    }

    /// The compiler infers flags for a float that is converted from an integer.
    fn own_term(&mut self, ty: Ty) -> Term {
        let from = if self.chance(35) { self.int_type() } else { ty };
        let (x, is_scaled) = (self.input(from), self.chance(25));
        let at = |subscript: &str| {
            let element = cast(&format!("{x}[{subscript}]"), from, ty);
            if is_scaled { format!("({element} * 3 as {})", name_of(ty)) } else { element }
        };
        Term { ty, text: at("i"), first: Some(at("0")), before: String::new() }
    }

    fn term_from_state(&mut self, &Variable { ref name, ty }: &Variable) -> Term {
        let text = if self.chance(70) {
            name.clone()
        } else {
            format!("({name} + {}[i])", self.input(ty))
        };
        Term { ty, text, first: None, before: String::new() }
    }

    /// An element that a branch has just written, after reading an input that may be the same
    /// memory in a call from C.
    fn stored_term(&mut self, ty: Ty) -> Term {
        let (x, y, copy, t) = (self.input(ty), self.output(ty), self.output(ty), self.fresh("t"));
        let test = format!("{}{}[i]", self.pick(&["", "!"]), self.input(BOOL));
        let [yes, no] = [(); 2].map(|()| self.literal(ty));
        let before = format!(
            "if {test} {{ let {t} = {x}[i]; {y}[i] = {yes}; {copy}[i] = {t}; }} else {{ {y}[i] = {no}; }}"
        );
        Term { ty, text: format!("{y}[i]"), first: None, before }
    }

    /// Work that makes vectors pay although a recurrence runs lane by lane.
    fn elementwise_work(&mut self) -> String {
        let y = self.output(Ty::Scalar(Scalar::F32));
        format!("{y}[i] = fp(strict) {{ sqrt(3.0 / sqrt({y}[i] / 7.0)) / 5.0 }};")
    }

    /// A subscript or a conversion, both of which tempt a compiler to look behind `reading`.
    fn use_of(&mut self, reading: &Variable) -> String {
        let ty = self.any_type();
        let (y, k) = (self.output(ty), cast(&reading.name, reading.ty, INDEX));
        let (table, access) = match self.rng.u32(..5) {
            0 => return format!("{y}[i] = {};", cast(&reading.name, reading.ty, ty)),
            1 | 2 => (y.clone(), format!("{y}[{k}] += 1 as {}", name_of(ty))),
            _ => {
                let x = self.input(ty);
                (x.clone(), format!("{y}[i] = {x}[{k}]"))
            }
        };
        format!("if {k} >= 0 && {k} < {table}.len() {{ {access}; }}")
    }

    /// A flag that starts as a test of the initial state, and whose last value always shows that.
    fn parity_from(&mut self, role: &Role, term: &Term) -> String {
        let initial = self.test_of(role.ty).replace('$', &role.state);
        format!(
            "{} ^= {};",
            self.carry("f", BOOL, &initial),
            self.test_of(term.ty).replace('$', &term.text)
        )
    }

    /// A condition on `$`.
    fn test_of(&mut self, ty: Ty) -> String {
        if is_float(ty) && self.chance(40) {
            return "is_nan($)".into();
        }
        format!("($ {} {})", self.pick(&["<", ">", "!="]), self.invariant(ty))
    }

    /// The initial value depends on a test of that of `earlier`, which a guard may test too.
    fn statements(&mut self, role: &Role, term: &Term, earlier: Option<&Role>) -> Vec<String> {
        let &Role { spelling, ty, ref state, ref reading } = role;
        let test = self.test_of(term.ty);
        let first = term.first.as_ref().filter(|_| self.chance(60));
        let mut initial = first.map_or_else(|| self.invariant(ty), |it| cast(it, term.ty, ty));
        // From there, a record is soon broken and leaves its range.
        if spelling.contains("$l") && self.chance(70) {
            initial = format!(
                "{}::{}",
                name_of(ty),
                if spelling.contains("< $l") { "MAX" } else { "MIN" }
            );
        }
        if let Some(earlier) = earlier {
            let test = self.test_of(earlier.ty).replace('$', &earlier.state);
            initial = format!("if {test} {{ {} }} else {{ {initial} }}", self.literal(ty));
        }
        self.prelude.push(format!("let mut {state}: {} = {initial};", name_of(ty)));
        self.results.push(Variable { name: state.clone(), ty });

        let mut text = spelling.to_owned();
        for key in ["plus", "at", "f", "y", "h", "t", "s", "l", "v", "c", "k", "i", "T", "W"] {
            let marker = format!("${key}");
            if !text.contains(&marker) {
                continue;
            }
            let part = match key {
                "plus" => self.adding_helper(ty),
                "at" => self.carry("at", INDEX, "0"),
                "f" => {
                    let initial =
                        first.map_or_else(|| self.literal(BOOL), |it| test.replace('$', it));
                    self.carry("f", BOOL, &initial)
                }
                "y" | "h" => self.output(ty),
                "t" => self.fresh("t"),
                "s" => state.clone(),
                "l" => reading.name.clone(),
                "v" => cast(&term.text, term.ty, ty),
                "c" => test.replace('$', &term.text),
                "k" => cast(&term.text, term.ty, INDEX),
                "i" => "i".into(),
                "T" => name_of(ty).into(),
                _ => name_of(reading.ty).into(),
            };
            text = text.replace(&marker, &part);
        }
        let words = self.chance(65).then(|| self.some_fp_words());
        let mut statements: Vec<_> = (text.split(";; "))
            .map(|it| if it.ends_with(['}', ';']) { it.to_owned() } else { format!("{it};") })
            .map(|it| match &words {
                Some(words) if !it.starts_with("let") => format!("fp({words}) {{ {it} }}"),
                _ => it,
            })
            .collect();
        let first_use = spelling
            .split(";;")
            .position(|it| ["$v", "$c", "$k"].iter().any(|key| it.contains(key)));
        statements.insert(first_use.unwrap_or(0), term.before.clone());
        statements
    }

    fn adding_helper(&mut self, ty: Ty) -> String {
        let (name, t) = (self.fresh("plus"), name_of(ty));
        let body = self.pick(&["a + b", "let mut sum = a;\nsum += b;\nsum"]);
        self.items.push(format!("fn {name}(a: {t}, b: {t}) -> {t} {{\n{body}\n}}"));
        name
    }

    /// Both lists in their own orders, the first mostly before the second.
    fn merged(&mut self, first: Vec<String>, second: Vec<String>) -> Vec<String> {
        let (mut first, mut merged) = (first.into_iter(), Vec::new());
        for statement in second {
            while self.chance(80) {
                merged.extend(first.next());
            }
            merged.push(statement);
        }
        merged.extend(first);
        merged
    }
}
