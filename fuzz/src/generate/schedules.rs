//! Imperfect and triangular nests over square matrices, whose statements depend on each other in
//! random directions. Pragmas ask for schedules at random, so some are illegal and must be refused.

use fastrand::Rng;

use super::indented;

const COUNTERS: [&str; 3] = ["i", "j", "k"];

pub fn file(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    if let Some(body) = super::tiled::nest(&mut rng) {
        return indented(&format!(
            "kernel k{seed}(n: index, at: &[u8; n], x: &[u32; n, n], a: &mut [u32; n, n], b: &mut [u32; n, n]) {{\n{body}}}"
        ));
    }
    let depth = rng.usize(2..=COUNTERS.len());
    let is_flat = rng.u8(..5) == 0;
    let mut nest = Nest { is_flat, is_perfect: rng.u8(..3) == 0, depth, rng, sums: Vec::new() };
    let body = nest.looped(0);
    let shape = if is_flat { "" } else { "; n, n" };
    indented(&format!(
        "kernel k{seed}(n: index, x: &[u32{shape}], a: &mut [u32{shape}], b: &mut [u32{shape}]) {{\n{body}}}"
    ))
}

struct Nest {
    rng: Rng,
    depth: usize,
    is_flat: bool,
    is_perfect: bool,
    /// The local variables in scope.
    sums: Vec<String>,
}

impl Nest {
    fn pick<'t>(&mut self, choices: &[&'t str]) -> &'t str {
        choices[self.rng.usize(..choices.len())]
    }

    /// Every counter stays within `1..n - 1`, so that its neighbours are in range.
    fn looped(&mut self, level: usize) -> String {
        let outer = COUNTERS[self.rng.usize(..level.max(1))];
        let range = match self.rng.u8(..10) {
            0 if level > 0 => format!("1..{outer}"),
            1 if level > 0 => format!("1..={outer}"),
            2 if level > 0 => format!("{outer} + 1..n - 1"),
            3 => "(1..n - 1).rev()".to_owned(),
            _ => "1..n - 1".to_owned(),
        };
        let pragma = match self.rng.u8(..12) {
            0..3 if level + 1 < self.depth => {
                format!("#pragma unroll_and_jam {}\n", self.rng.u8(2..5))
            }
            3 => "#pragma clang loop distribute(enable)\n".to_owned(),
            _ => String::new(),
        };
        let (scope, mut body) = (self.sums.len(), String::new());
        if level + 1 == self.depth {
            (0..self.rng.u8(1..3)).for_each(|_| body += &self.statement(level));
        } else if self.is_perfect {
            body = self.looped(level + 1);
        } else {
            (0..self.rng.u8(..2)).for_each(|_| body += &self.statement(level));
            if self.rng.u8(..3) == 0 {
                body += &format!("let mut s{level} = {};\n", self.element(level, "xab"));
                self.sums.push(format!("s{level}"));
            }
            (0..self.rng.u8(4..13) / 4).for_each(|_| body += &self.looped(level + 1));
            if self.sums.len() > scope {
                body += &format!("{} ^= s{level};\n", self.element(level, "ab"));
            }
            (0..self.rng.u8(..2)).for_each(|_| body += &self.statement(level));
        }
        self.sums.truncate(scope);
        format!("{pragma}for {} in {range} {{\n{body}}}\n", COUNTERS[level])
    }

    fn statement(&mut self, level: usize) -> String {
        let sum = self.sums.last().cloned().filter(|_| self.rng.bool());
        let target = sum.unwrap_or_else(|| self.element(level, "aab"));
        let [first, second] = [(); 2].map(|()| self.element(level, "xxab"));
        match self.rng.u8(..4) {
            0 => format!("{target} = {first} + 3 * {second};\n"),
            1 => format!("{target} = 5 * {target} + {first};\n"),
            _ => format!("{target} += {first} * {second};\n"),
        }
    }

    /// An element of one of `arrays`, each of which is a letter.
    fn element(&mut self, level: usize, arrays: &str) -> String {
        let array = arrays.as_bytes()[self.rng.usize(..arrays.len())] as char;
        let [row, column] = [level.saturating_sub(1), level].map(|usual| {
            let counter = COUNTERS[if self.rng.bool() { usual } else { self.rng.usize(..=level) }];
            self.pick(&["C", "C", "C", "C", "C", "C - 1", "C - 1", "C + 1", "0", "n - 1 - C"])
                .replace('C', counter)
        });
        if self.is_flat {
            format!("{array}[({row}) * n + {column}]")
        } else {
            format!("{array}[{row}, {column}]")
        }
    }
}
