//! IR files that no kernel lowers to. Each starts as that of a generated kernel, whose lines are
//! then edited at random. An edit stays if the reader accepts it.

use dslc::ir::text::read;
use dslc::ir::{FpFlags, Scalar};
use fastrand::Rng;

use super::Family;
use crate::inputs::awkward;
use crate::passes::lower;

/// Lines that make `$r` of `$x`. `$y` is another operand of their type `$T`, `$U` is any type, and
/// `$a` and `$b` are fresh values.
const DETOURS: &[&str] = &[
    "$r: $T = $unary $x",
    "$r: $T = $binary $x, $y",
    "$r: $T = $binary $y, $x",
    "$a: bool = $test $x, $y\n$r: $T = select $a, $x, $y",
    "$a: bool = in_range $x, $y\n$r: $T = if.rare $a {\nyield $x\n} else {\nyield $y\n}",
    "$a: bool = $test $x, $y\ncheck e0 $a\n$r: $T = $binary $x, $x",
    "$a: $U = $cast $x\n$r: $T = $cast $a",
    "$a: $U = convert $y\n$r: $T = scale $x, $a",
    "$r: i64 = loop $y, $x, 1:i64 ($a: i64) {\n$b: bool = $test $a, 5:i64\nyield $b\n}",
];

const WORDS: &[(&str, &str)] = &[
    (
        "$unary",
        "neg abs not swap_bytes leading_zeros recip_estimate rsqrt_estimate saturate bitcast fence.update",
    ),
    (
        "$binary",
        "div rem div rem min max average saturating_sub mul_high abs_diff rotate_left shr lesser eq lt le ne",
    ),
    ("$test", "eq ne lt le in_range in_range"),
    ("$cast", "convert convert_in_range saturate bitcast"),
];

/// In the order of the format. No edit may promise that iterations are independent.
const HINTS: &[(&str, &str)] = &[
    ("vectorize", "enable disable"),
    ("width", "1 2 8 64"),
    ("width_kind", "fixed scalable"),
    ("interleave", "enable disable"),
    ("interleave_count", "1 2 3"),
    ("predicate", "enable disable"),
    ("unroll", "enable disable full 1 3 4294967295"),
    ("unroll_and_jam", "enable disable full 1 3 4294967295"),
    ("distribute", "enable disable"),
];

pub fn file(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let source = if rng.u32(..4) == 0 { Family::Pairs } else { Family::Mixed }.file(rng.u64(..));
    let Ok(module) = lower(&source) else { return source };
    let (text, keeps_positions) =
        (module.to_string().replace("assume_safety", "enable"), rng.bool());
    let lines = text.lines().map(|line| {
        let words = line.trim().split(' ').filter(|word| keeps_positions || !word.starts_with('@'));
        words.collect::<Vec<_>>().join(" ")
    });
    let mut editor = Editor { lines: lines.collect(), rng, fresh: 1_000_000 };
    let mut edits = editor.rng.u32(1..8);
    for _ in 0..200 {
        edits -= u32::from(edits > 0 && editor.try_an_edit());
    }
    super::indented(&editor.lines.join("\n"))
}

struct Editor {
    lines: Vec<String>,
    rng: Rng,
    /// The number of the latest new value.
    fresh: u32,
}

/// The value that a line defines and its type, if that is one scalar.
fn definition(line: &str) -> Option<(&str, Scalar)> {
    let (name, ty) = line.split_once(" = ")?.0.split_once(": ")?;
    Some((name, Scalar::ALL.into_iter().find(|it| it.name() == ty)?))
}

impl Editor {
    fn try_an_edit(&mut self) -> bool {
        let at = self.rng.usize(..self.lines.len());
        let line = self.lines[at].clone();
        let edited = match self.rng.u32(..8) {
            _ if line.starts_with("check") || line.starts_with("require") => Some(String::new()),
            0..6 if line.contains("= loop") => self.with_hints(&line),
            0 => self.with_flags(&line),
            1..4 => self.with_another_operand(&line, at),
            _ => self.with_detour(&line, at),
        };
        let Some(edited) = edited else { return false };
        self.lines[at] = edited;
        let is_accepted = read(&self.lines.join("\n")).is_ok();
        if !is_accepted {
            self.lines[at] = line;
        }
        is_accepted
    }

    fn word(&mut self, words: &'static str) -> &'static str {
        self.rng.choice(words.split(' ').collect::<Vec<_>>()).unwrap_or_default()
    }

    /// A constant, or a value from before the line `at`, which may be out of scope.
    fn operand(&mut self, ty: Scalar, at: usize) -> String {
        let words: Vec<_> =
            self.lines[..at].iter().flat_map(|line| line.split([' ', '(', ')', ','])).collect();
        let typed = words.windows(2).filter(|pair| pair[1] == ty.name());
        let values: Vec<_> = typed.filter_map(|pair| pair[0].strip_suffix(':')).collect();
        match self.rng.choice(values).filter(|_| self.rng.u32(..4) > 0) {
            Some(value) => value.to_owned(),
            None => format!("{}:{ty}", awkward(&mut self.rng, ty)),
        }
    }

    fn with_another_operand(&mut self, line: &str, at: usize) -> Option<String> {
        let mut words: Vec<String> = line.split(' ').map(str::to_owned).collect();
        let is_value = |word: &&mut String| {
            word.starts_with('v') && word[1..].trim_end_matches(',').parse::<u32>().is_ok()
        };
        let word = self.rng.choice(words.iter_mut().filter(is_value).collect::<Vec<_>>())?;
        let ty = definition(line).filter(|_| self.rng.bool()).map_or(Scalar::I64, |(_, ty)| ty);
        *word = self.operand(ty, at) + if word.ends_with(',') { "," } else { "" };
        Some(words.join(" "))
    }

    fn with_detour(&mut self, line: &str, at: usize) -> Option<String> {
        let (result, ty) = definition(line).filter(|_| !line.ends_with('{'))?;
        let mut detour = (*self.rng.choice(DETOURS)?).to_owned();
        for &(key, words) in WORDS {
            while detour.contains(key) {
                detour = detour.replacen(key, self.word(words), 1);
            }
        }
        self.fresh += 3;
        let [x, a, b] = [0, 1, 2].map(|k| format!("v{}", self.fresh + k));
        let (other, y) = (self.rng.choice(Scalar::ALL)?, self.operand(ty, at));
        let parts = [
            ("$r", result),
            ("$x", &x),
            ("$y", &y),
            ("$a", &a),
            ("$b", &b),
            ("$T", ty.name()),
            ("$U", other.name()),
        ];
        let detour = parts.iter().fold(detour, |text, (key, part)| text.replace(key, part));
        Some(format!("{}\n{detour}", line.replacen(result, &x, 1)))
    }

    /// Any set of flags, on any operation.
    fn with_flags(&mut self, line: &str) -> Option<String> {
        let bare = line.split(" fp(").next()?.split(" @").next()?;
        let flags = FpFlags::all().iter_names().filter(|_| self.rng.bool());
        let words: Vec<_> = flags.map(|(name, _)| name.to_lowercase()).collect();
        Some(format!("{bare} fp({})", words.join(" ")))
    }

    /// Any hints, even those that contradict each other.
    fn with_hints(&mut self, line: &str) -> Option<String> {
        let (head, params) = line.rsplit_once(" (")?;
        let words = head.split(' ').filter(|word| !word.contains(['(', '@']) && *word != "pragma");
        let mut edited = words.collect::<Vec<_>>().join(" ");
        for &(hint, values) in HINTS {
            if self.rng.u32(..3) == 0 {
                edited += &format!(" {hint}({})", self.word(values));
            }
        }
        Some(format!("{edited} ({params}"))
    }
}
