//! Nests close to those that are tiled or collapsed: steps of a stencil, factorizations, products with
//! subscripts from data, and sweeps over whole rows. Subscripts and bounds stray at random, so some must
//! stay as they are.

use fastrand::Rng;

/// The body of a kernel over `n`, `at`, `x`, `a` and `b`, for four seeds in ten.
pub fn nest(rng: &mut Rng) -> Option<String> {
    let template = match rng.u8(..10) {
        0 => {
            let sweep = "for i in <2|2|3>..n - <2|2|3> {\nfor j in 1..n - 1 {\n\
                <a|b>[i<| - 1|| + 1>, j] = <a|b>[i< - 1| + 1| - 2| + 2|>, j<| - 1| + 1>] + 3 * <a|b|x>[<i|i + 1|i - 1|i|i|n - 1 - i|0>, j];\n}\n}\n";
            format!("for t in 0..<3|5|18> {{\n{}}}\n", sweep.repeat(rng.usize(1..4)))
        }
        1 => "for k in <1..n - 1|1..n - 1|(1..n - 1).rev()> {\n<|b[k, k] += a[k, k];\n|a[k, k] += 1;\n>\
            for i in <k + 1..n|k + 1..n|k..n|0..k> {\n<a[i, k] *= a[k, k] + 3;\n||a[k, i] ^= a[i, k];\n>\
            for j in <k + 1..n|k + 1..n|k + 1..=i|0..k|0..n> {\n\
            <a[i, j]|a[i, j]|a[k, j]|a[j, i]> <-=|^=> <a[i, k]|a[i, k]|x[i, k]|a[k, i]|a[i, k - 1]> * <a[k, j]|a[k, j]|a[j, k]|a[i, j]|a[k + 1, j]>;\n\
            }\n<||a[i, k] += 1;\n>}\n}\n"
            .into(),
        2 => "for i in 0..n {\nfor k in 0..<n|n|n - 1|i> {\nfor j in 0..<n|4|0> {\n\
            <a[i, j]|a[i, j]|a[at[k], j]|a[i, at[j]]> += <x|x|b|a>[<i, at[k]|at[k], j|at[i], at[j]|at[at[k]], j|at[k + 1], j>] * x[k, j];\n}\n}\n}\n"
            .into(),
        3 => "let mut s: u32 = 1;\nfor i in <0..n|1..n|1..n - 1|(0..n).rev()|2..1> {\n<|||s += 1;\n>\
            for j in <0..n|0..n|0..n|1..n|(0..n).rev()> {\n\
            <s += x[i, j]|s = 3 * s + a[i, j]|s ^= b[i, j]|s += x[i, j]|s += j as u32|b[0, 0] += x[i, j]>;\n\
            <|||if x[i, j] % 2 == 0 { continue; }\n>\
            <a|b>[i, j] = <x[i, j]|a[i, j]|b[i, j]|x[i, j]|x[j, i]|x[i, 0]|a[max(i - 1, 0), j]|a[0, 0]> + <1|s>;\n\
            }\n}\nif 0 != n { b[0, 0] ^= s; }\n"
            .into(),
        _ => return None,
    };
    // Each `<a|b>` stands for one of its alternatives.
    let mut pieces = template.split('<');
    let start = pieces.next()?.to_owned();
    Some(pieces.fold(start, |text, piece| {
        let (choices, rest) = piece.split_once('>').expect("each choice is closed");
        let choices: Vec<_> = choices.split('|').collect();
        text + choices[rng.usize(..choices.len())] + rest
    }))
}
