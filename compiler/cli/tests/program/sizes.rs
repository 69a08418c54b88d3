//! What kernels take of a repository and of a stack.

use serde_json::Value;

use crate::{Folder, assert_mentions};

#[test]
fn a_table_is_written_once_for_all_kernels_and_tiers() {
    let folder = Folder::new();
    let entries: String = (0..1000).map(|k| format!("{}, ", 77_000_000 + k)).collect();
    let kernel = |name| {
        format!(
            "kernel {name}(x: &mut [u32]) {{ for i in 0..x.len() {{ x[i] = table[x[i] % 1000]; }} }}"
        )
    };
    folder.write(
        "k.dsl",
        format!("const table: [u32; 1000] = [{entries}];{}{}", kernel("f"), kernel("g")),
    );
    let rust = folder.run("dslc build k.dsl").ok();
    // SVE would spell the entries in pairs.
    let in_pairs = format!("{:08x}{:08x}", 77_000_501, 77_000_500);
    assert_eq!((rust.matches("77000500").count(), rust.matches(&in_pairs).count()), (1, 0));
}

/// Each loop would like working space of its own: a panel, or several copies of its table.
const GREEDY: &str = "
kernel greedy(n: index, a: &[f32; n, n], b: &mut [f32; n, n], c: &[f64; n, n], d: &mut [f64; n, n],
              x: &[u16], counts: &mut [u32]) -> u8 {
    let mut own: [u8; 1000] = [0; 1000];
    for i in 0..n { for j in 0..n { for k in 0..n { b[i, j] += a[i, k] * a[k, j]; } } }
    for i in 0..n { for j in 0..n { for k in 0..n { d[i, j] += c[i, k] * c[k, j]; } } }
    for i in 0..x.len() { counts[x[i] & 1023] += 1; }
    for i in 0..x.len() { counts[x[i] >> 6] += 2; }
    own[n] = 1;
    own[x[0]]
}";

#[test]
fn working_space_keeps_to_its_budget_and_is_explained() {
    let folder = Folder::new();
    folder.write("k.dsl", GREEDY);
    let json = folder.run("dslc explain k.dsl --isa avx2 --format json").ok();
    let objects: Vec<Value> = serde_json::from_str(&json).unwrap();
    let scratch = objects[0]["stack_bytes"].as_u64().unwrap() - 1000;
    assert!((16 << 10..=48 << 10).contains(&scratch), "{scratch}");
    let text = folder.run("dslc explain k.dsl --isa avx2").ok();
    assert_mentions(&text, &[&format!("1000 bytes for `own`, {scratch} bytes of working space")]);
}

#[test]
fn unoptimized_code_keeps_to_the_stack_budget() {
    let folder = Folder::new();
    folder
        .write("k.dsl", "kernel wave(x: &mut [f32]) { for i in 0..x.len() { x[i] = sin(x[i]); } }");
    folder.run("dslc build k.dsl --standalone -o k.rs").ok();
    // The thread is killed if it overflows. Large arguments take the slow path too.
    let main = "mod k;
        fn main() {
            let thread = std::thread::Builder::new().stack_size(64 << 10).spawn(|| {
                let mut x: Vec<_> = (0..500).map(|i| 1.1f32.powi(i)).collect();
                k::wave(&mut x);
                assert!(x.iter().zip(0..).all(|(y, i)| (y - 1.1f32.powi(i).sin()).abs() < 1e-6));
            });
            thread.unwrap().join().unwrap();
        }";
    folder.write("main.rs", main);
    folder.run("rustc --edition=2021 main.rs").ok();
    folder.run("./main").ok();
}

#[test]
fn the_terms_of_a_long_sum_do_not_all_wait_on_the_stack() {
    let folder = Folder::new();
    let terms: Vec<_> = (0..300).map(|k| format!("{k}.5 * x[i + {k}]")).collect();
    let body = format!("for i in 0..y.len() {{ y[i] = {}; }}", terms.join(" + "));
    folder.write("k.dsl", format!("kernel k(x: &[f32], y: &mut [f32]) {{ {body} }}"));
    let rust = folder.run("dslc build k.dsl --isa sve").ok();
    // SVE declares the memory for its spills, in words of 16 bytes.
    let words = rust.split_once("MaybeUninit::<[u128; ").and_then(|(_, rest)| rest.split_once(']'));
    let words: u32 = words.map_or(0, |(count, _)| count.parse().unwrap());
    assert!(words < 2048, "{words}");
}
