//! Parallel loops. Many of the files are those of other families, with the pragma on some loop. The
//! others are stages that divide their arrays among the iterations in many ways, and in near misses
//! of those. The interpreter finds a race in a loop that should have been refused.

use fastrand::Rng;

use super::{Family, indented};

const HELPERS: &str = "\
fn bump(row: &mut [u32], at: index) {
if at < row.len() {
row[at] += 1;
}
}
fn put(m: index, n: index, all: &mut [u32; m, n], i: index, v: u32) {
for j in 0..n {
all[i, j] ^= v;
}
}
";

/// Bodies for a loop over `i` in `0..m`. `ROW` is a subscript that may or may not keep iterations
/// apart, `TERM` a value, `K` a small number, and `OUT` a matrix.
const STATEMENTS: &[&str] = &[
    "y[ROW] = TERM;",
    "y[ROW] += y[ROW] / 2 + TERM;",
    "if TERM & 1 == 0 {\ny[ROW] = TERM;\n}",
    "for j in 0..n {\nOUT[ROW, j] += x[i, j] * TERM;\n}",
    "for j in 1..n {\nOUT[ROW, j] = OUT[ROW, j - 1] + x[i, j];\n}",
    "for j in 0..n {\nOUT[ROW, x[i, j] as index % n] += 1;\n}",
    "for j in 0..n {\nfor p in 0..m {\na[i, j] += y[p] * x[p, j];\n}\n}",
    "for j in 0..K {\nif j < n && TERM & 2 == 0 {\nOUT[ROW, j] = TERM;\n}\n}",
    "bump(&mut a[ROW], TERM as index & 7);",
    "put(m, n, a, ROW, TERM);",
    "bump(&mut flat[i * K..i * K + K], TERM as index & 3);",
    "bump(&mut flat[i * n..(i + 1) * n], TERM as index & 3);",
    "for j in 0..n {\nflat[i * s + j] += x[i, j];\n}",
    "flat[K * i + K] += flat[K * i];",
    "flat[i * s] = TERM;",
    "{\nlet mut own: [u32; 70] = [0; 70];\nown[TERM as index & 7] += 1;\ny[ROW] = own[K] + table[i & 7];\n}",
    "table[i & 7] += TERM;",
    "{\nlet mut row: [u32; n + 1] = [1; n + 1];\nfor j in 0..n {\nrow[j + 1] += x[i, j];\n}\nfor j in 0..n {\nOUT[ROW, j] = row[j] + row[j + 1];\n}\n}",
    "for j in 0..n {\nbetween[ROW, j] = x[i, j] + TERM;\n}",
    "for j in 0..n {\nOUT[ROW, j] += between[i, j] + between[i + K, j];\n}",
    "sum += TERM;",
    "for j in 0..n {\nsum -= x[i, j];\nleast = min(least, x[i, j]);\n}",
    "if TERM < least {\nleast = x[i, 0];\n}",
    "least = min(least, TERM);",
    "real += (TERM & 15) as f32;",
    "any |= TERM & 63 == 0;",
    "y[ROW] = sum;",
];
const ROWS: &[&str] = &["m - 1 - i", "i / 2", "(i + 1) % m", "min(i + 1, m - 1)", "i + s", "0"];
const TERMS: &[&str] =
    &["(i as u32)", "v[i]", "v[m - 1 - i]", "v[i + s]", "table[i & 7]", "(3 * v[i] + 1)"];

pub fn file(seed: u64) -> String {
    let rng = &mut Rng::with_seed(seed);
    match seed % 7 {
        0 => with_pragma(&Family::Mixed.file(seed), rng),
        2 => with_pragma(&Family::Data.file(seed), rng),
        4 => with_pragma(&Family::Schedules.file(seed), rng),
        3 | 6 => with_last_stage_parallel(&Family::Stages.file(seed)),
        _ => stages(seed, rng),
    }
}

fn with_pragma(text: &str, rng: &mut Rng) -> String {
    let mut lines: Vec<_> = text.lines().collect();
    let kernel = lines.iter().position(|line| line.starts_with("kernel")).unwrap_or(0);
    let loops: Vec<_> =
        (kernel..lines.len()).filter(|&at| lines[at].trim_start().starts_with("for ")).collect();
    if let Some(at) = rng.choice(loops) {
        lines.insert(at, "#pragma parallel");
    }
    indented(&lines.join("\n"))
}

fn with_last_stage_parallel(text: &str) -> String {
    let (before, last) = text.split_at(text.rfind("\n    for ").unwrap_or(text.len()));
    if last.is_empty() { text.to_owned() } else { format!("{before}\n    #pragma parallel{last}") }
}

fn stages(seed: u64, rng: &mut Rng) -> String {
    let stages: String =
        (0..rng.u8(1..4)).map(|position| stage(position == 0 || rng.bool(), rng)).collect();
    let body = match rng.u8(..6) {
        0 => format!("for _ in 0..s & 3 {{\n{stages}}}\n"),
        1 => format!("if m > s {{\n{stages}}}\n"),
        _ => stages,
    };
    let strided = if body.contains("b[") {
        ", r: index, c: index, b: &mut [u32; m stride r, n stride c]"
    } else {
        ""
    };
    let between = if body.contains("between") {
        "let mut between: [u32; m + 3, n] = [5; m + 3, n];\n"
    } else {
        ""
    };
    let before = if rng.bool() { "for t in 0..8 {\ntable[t] = (t * m) as u32;\n}\n" } else { "" };
    indented(&format!(
        "{HELPERS}kernel k{seed}(m: index, n: index, s: index, v: &[u32], x: &[u32; m, n], y: &mut [u32; m], \
         a: &mut [u32; m, n], flat: &mut [u32]{strided}) -> (u32, u32, f32, bool) {{\n\
         let mut table: [u32; 8] = [0; 8];\n\
         let (mut sum, mut least, mut real, mut any) = (7 as u32, 900 as u32, 0.5 as f32, false);\n\
         {between}{before}{body}(sum + table[s & 7], least, real, any)\n}}"
    ))
}

fn stage(is_parallel: bool, rng: &mut Rng) -> String {
    let mut body: String =
        (0..rng.u8(1..3)).map(|_| pick(STATEMENTS, rng).to_owned() + "\n").collect();
    type Filling = fn(&mut Rng) -> &'static str;
    let holes: [(&str, Filling); 4] = [
        ("ROW", |rng| if rng.u8(..6) == 0 { pick(ROWS, rng) } else { "i" }),
        ("TERM", |rng| pick(TERMS, rng)),
        ("OUT", |rng| pick(&["a", "a", "b"], rng)),
        ("K", |rng| pick(&["1", "2", "2", "2", "2", "2", "2", "3"], rng)),
    ];
    for (hole, filling) in holes {
        while body.contains(hole) {
            body = body.replacen(hole, filling(rng), 1);
        }
    }
    let range =
        pick(&["0..m", "0..m", "0..m", "1..m", "(0..m).rev()", "(0..m).step_by(2)", "s..m"], rng);
    let pragma = if is_parallel { "#pragma parallel\n" } else { "" };
    format!("{pragma}for i in {range} {{\n{body}}}\n")
}

fn pick(choices: &[&'static str], rng: &mut Rng) -> &'static str {
    choices[rng.usize(..choices.len())]
}
