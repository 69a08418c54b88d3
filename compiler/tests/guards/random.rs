//! Random nests, made of the bounds, tests and subscripts that the guards reason about.

use fastrand::Rng;

use crate::harness::Deoptimizes;
use crate::placement::flat;

const INVARIANTS: [&str; 11] =
    ["0", "1", "2", "5", "m", "n", "k", "d", "x.len()", "y.len()", "z.len()"];
const HUGE: [&str; 3] = ["4611686018427387904", "9223372036854775807", "4294967296"];

struct Generator {
    rng: Rng,
    /// The number of enclosing loops, whose counters are `i0`, `i1` and so on.
    depth: usize,
}

impl Generator {
    fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.rng.usize(..choices.len())].into()
    }

    fn leaf(&mut self) -> String {
        match self.rng.u8(..40) {
            // Constants that overflow are refused, so the front end must not see these as such.
            0 => format!("({} + (m - m))", self.pick(&HUGE)),
            1..12 if self.depth > 0 => format!("i{}", self.rng.usize(..self.depth)),
            12..22 if self.depth > 0 => format!("i{}", self.depth - 1),
            _ => self.pick(&INVARIANTS),
        }
    }

    fn number(&mut self, size: u32) -> String {
        if size == 0 || self.rng.u8(..4) == 0 {
            return self.leaf();
        }
        let (a, b) = (self.number(size - 1), self.number(size - 1));
        let small = self.rng.u8(1..5);
        match self.rng.u8(..20) {
            0..5 => format!("({a} + {b})"),
            5..8 => format!("({a} - {b})"),
            8..10 => format!("({a} * {b})"),
            17 => format!("abs({a} - {b})"),
            18 => format!("((({a} + m) as i32 + ({b} - n) as i32) as index)"),
            10 => format!("min({a}, {b})"),
            11 => format!("max({a}, {b})"),
            12 => format!("({a} {} {small})", self.pick(&["/", ">>", "%", "&", "<<"])),
            13 => format!("({a} {} {b})", self.pick(&["/", "%", "&", ">>"])),
            14 => format!("(z[{a}] as index)"),
            15 => format!("(if {} {{ {a} }} else {{ {b} }})", self.condition(0)),
            16 => format!("(({a} + m) as {} as index)", self.pick(&["u8", "i32", "u64"])),
            _ => format!("({a} {} {small})", self.pick(&["+", "-"])),
        }
    }

    fn condition(&mut self, size: u32) -> String {
        match self.rng.u8(..8) {
            0..2 if size > 0 => {
                let (a, b) = (self.condition(size - 1), self.condition(size - 1));
                format!("({a} {} {b})", self.pick(&["&&", "||"]))
            }
            2 => format!("x[{}] > 3", self.number(size)),
            _ => {
                let (a, b) = (self.number(size), self.number(size));
                format!("{a} {} {b}", self.pick(&["<", "<=", ">", ">=", "==", "!="]))
            }
        }
    }

    fn a_loop(&mut self) -> String {
        let start = if self.rng.bool() { "0".into() } else { self.number(1) };
        let range = format!("{start}{}{}", self.pick(&["..", "..", "..="]), self.number(1));
        let adapter = self.pick(&["", "", "", "", ".rev()", ".step_by(2)", ".step_by(m)"]);
        let header = format!("for i{} in ({range}){adapter}", self.depth);
        self.depth += 1;
        let body = self.statements(2);
        self.depth -= 1;
        format!("{header} {{\n{body}}}")
    }

    fn statements(&mut self, nesting: u32) -> String {
        (0..self.rng.u8(1..3)).map(|_| self.statement(nesting) + "\n").collect()
    }

    fn statement(&mut self, nesting: u32) -> String {
        match self.rng.u8(..16) {
            0..3 if self.depth < 3 => self.a_loop(),
            3..6 if nesting > 0 => {
                format!("if {} {{\n{}}}", self.condition(1), self.statements(nesting - 1))
            }
            6 if self.depth > 0 => {
                format!(
                    "if {} {{ {}; }}",
                    self.condition(1),
                    self.pick(&["break", "continue", "return s"])
                )
            }
            7 if self.rng.bool() => format!("require {};", self.condition(1)),
            8..12 => format!("y[{}] = s + 1;", self.number(2)),
            _ => format!("s = 3 * s + x[{}];", self.number(2)),
        }
    }
}

/// `DSLC_GUARD_SEEDS` sets the number of programs.
#[test]
fn random_nests_agree() {
    let count = std::env::var("DSLC_GUARD_SEEDS").map_or(150, |count| count.parse().unwrap());
    let mut successes = 0;
    for seed in 0..count {
        let mut generator = Generator { rng: Rng::with_seed(seed), depth: 0 };
        let body = if seed % 8 == 0 { generator.statements(1) } else { String::new() };
        successes +=
            u64::from(flat(&(body + &generator.a_loop())).agrees_on(32, Deoptimizes::Freely));
    }
    assert!(successes > 4 * count, "too few runs got to the end: {successes}");
}
