//! Nests whose iterations feed each other or share their loads, which mixed motifs seldom give:
//! windows, substitutions, shortest paths and searches.

use super::{Generator, INDEX, name_of};

/// `X` and `W` are inputs, `Y` is an output, `T` their type, `R` a small extent and `D` a small number.
const CLASSICS: &[&str] = &[
    "for i in 0..n { let mut s: T = 0 as T; for j in i..i + R { s += X[j]; } Y[i] = s; }",
    "for i in 0..n { let mut s: T = 0 as T; for j in 0..R { s += W[j] * X[i + j]; } Y[i] = s; }",
    "for i in 0..n { for j in 0..min(i + D, R) { Y[i] += W[j] * X[i - j]; } }",
    "for i in 0..n { for j in 0..R { if i >= j { Y[i] += W[j] * X[i - j]; } } }",
    "for i in 0..n { for j in max(i - R, 0)..min(i + R + D, n) { Y[i] += X[j]; } }",
    "for i in R..n { let mut s = X[i]; for j in 0..R { s -= W[j] * Y[i - j - D]; } Y[i] = s; }",
    "for i in 0..n { let mut s = X[i]; for j in 0..i { s -= W[i * n + j] * Y[j]; } Y[i] = s; }",
    "for i in (0..n).rev() { for j in i + D..n { Y[i] -= W[i * n + j] * Y[j]; } }",
    "for p in 0..min(n, R) { for i in 0..n { for j in 0..n { \
     Y[i * n + j] = min(Y[i * n + j], Y[i * n + p] + Y[p * n + j]); } } }",
    "for i in 0..R { for j in 0..n { for p in 0..R { \
     Y[i * n + j] += W[i * R + p] * X[p * n + j]; } } }",
    "for i in 0..R { for j in 0..n { Y[i * D + j] += W[i] * X[j]; } }",
    "for i in 0..R { for j in 0..n { let mut s: T = 0 as T; for p in 0..3 { for q in 0..3 { \
     s += X[(i + p) * (n + 2) + j + q] * W[D * p + q]; } } Y[i * n + j] = s; } }",
    "for i in 1..R { for j in 1..n - 1 { \
     Y[i * n + j] = X[i * n + j - 1] + X[i * n + j + 1] - X[(i - 1) * n + j] + Y[(i - D) * n + j]; } }",
    "for i in 0..n { Y[i] = X[i + D] - X[i] + X[i + 2] + X[i + 4] - X[i + 8]; }",
    "for i in 0..n { Y[i] = ((3 * X[i] as i32 - X[i + 1] as i32 + 5 * X[i + 2] as i32 \
     + 7 * X[i + 3] as i32 + 2 * W[i + D] as i32) >> 2) as T; }",
    "for i in 0..n { let mut s: i32 = 0; for p in 0..4 { s += (p as i32 + 2) * X[i + p] as i32; } \
     Y[i] = clamp(s - W[i] as i32, 0, 127) as T; }",
    "for i in 0..n { for j in 0..R { Y[i + j] = Y[i + j * D] - X[i] * Y[i + j] + W[j]; } }",
    "for i in 0..n { for j in 0..R { Y[i + R - j] = max(Y[i + R - j], X[i]) - W[j]; } }",
    "for i in 1..R { for j in 0..n { let mut s: T = 0 as T; for p in 0..n - 1 + D { \
     s += Y[(i - 1) * n + p] * W[p * n + j]; } Y[i * n + j] = s; } }",
    "for i in 0..n { let mut j: index = 0; while j < R && X[i + j] <= W[j] { j += 1; } \
     Y[i] = (j == R) as u8 as T; }",
    "for i in 0..n { let mut j: index = D; while j < R && X[i] >= W[j] { j += 1; } Y[i] = j as T; }",
    "for i in 0..n { let mut s = X[i]; for j in 0..R { if s > X[n - i + j] { s = W[j + D]; break; } } \
     Y[i] = s; }",
    "for i in 0..n { let mut j: index = 0; while j < R && X[i + j] == W[j] { j += 1; } \
     if j >= R { Y[0] = i as T; break; } }",
    "for i in 0..n { let mut j: index = 0; while j < (W[j & 3] as u8 & 7) as index { \
     Y[4 * i + 2 * j] += X[i] - Y[D * j]; j += 1; } }",
    "let mut low: index = 0; let mut high: index = D; for i in 1..n { if X[i] < X[low] { low = i; } \
     if W[i] >= W[high] { high = i; } } Y[0] = (low - 2 * high) as T;",
    "for i in 0..n { let p = i * (2 * R + 2) + D; if p >= 0 && p < n { Y[p] += X[i] - Y[p]; } }",
];

impl Generator {
    /// Now and then for each of a batch, in a loop with any pragma.
    pub(super) fn classic(&mut self) -> String {
        if self.chance(75) {
            return self.classic_at("");
        }
        self.is_textbook = false;
        self.looped(|this| {
            this.note_dependence();
            this.classic_at(&format!("{} * n * n + ", this.counter()))
        })
    }

    fn classic_at(&mut self, offset: &str) -> String {
        let (ty, shape) = (self.any_type(), self.pick(CLASSICS));
        self.declare("n".into(), INDEX);
        let reach = if self.rng.bool() {
            self.declare("m".into(), INDEX)
        } else {
            self.pick(&[2, 3, 5, 8, 17, 24]).to_string()
        };
        let small =
            if self.chance(20) { self.distance() } else { self.pick(&[1, 1, 1, 0, 3]).to_string() };
        let parts = [
            ('T', name_of(ty).to_owned()),
            ('X', self.slice(ty, false)),
            ('W', self.slice(ty, false)),
            ('Y', self.slice(ty, true)),
            ('R', reach),
            ('D', small),
        ];
        let text =
            parts.iter().fold(shape.replace("Y[", &format!("Y[{offset}")), |text, (key, part)| {
                text.replace(*key, part)
            });
        text.replace("; ", ";\n").replace("{ ", "{\n").replace("} ", "}\n")
    }
}
