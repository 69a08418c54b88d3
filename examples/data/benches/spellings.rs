//! Times each kernel beside its flat spelling, on the very same memory.
//!
//! `cargo bench -p data --features flat`

use std::hint::black_box;
use std::time::Instant;

use bytemuck::{cast_slice, cast_slice_mut};
use data::{Block, flat};

const ROUNDS: u32 = 300;
const CALLS: u32 = 10;

/// Prints the shortest times of two spellings, which take turns. `call` runs the flat one for `true`.
fn compare(name: &str, mut call: impl FnMut(bool)) {
    let mut shortest = [f64::INFINITY; 2];
    for _ in 0..ROUNDS {
        for (time, is_flat) in shortest.iter_mut().zip([false, true]) {
            let start = Instant::now();
            (0..CALLS).for_each(|_| call(is_flat));
            *time = time.min(start.elapsed().as_secs_f64() * 1e9 / f64::from(CALLS));
        }
    }
    let [shaped, flat] = shortest;
    println!("{name:44}{shaped:>10.0}{flat:>10.0}{:>8.2}", shaped / flat);
}

fn floats(count: usize) -> Vec<f32> {
    (0..count).map(|i| (i % 17) as f32 - 8.0).collect()
}

fn records() {
    const N: usize = 16384;
    let (a, b, mut out) = (floats(3 * N), floats(3 * N), floats(3 * N));
    compare("glam::Vec3", |is_flat| match is_flat {
        true => flat::advance(N, 0.0, &a, &mut out),
        false => data::advance(0.0, cast_slice(&a), cast_slice_mut(&mut out)),
    });
    compare("num_complex::Complex", |is_flat| match is_flat {
        true => flat::correlate(a.len() / 2, &a, &b, &mut out),
        false => data::correlate(cast_slice(&a), cast_slice(&b), cast_slice_mut(&mut out)),
    });
    let mut halves = vec![half::f16::ONE; 8 * N];
    compare("half::f16", |is_flat| match is_flat {
        true => flat::amplify(1.0, cast_slice_mut(&mut halves)),
        false => data::amplify(1.0, &mut halves),
    });
    let mut pixels = vec![[200, 100, 50, 255]; N];
    compare("[u8; 4]", |is_flat| match is_flat {
        true => flat::premultiply(N, pixels.as_flattened_mut()),
        false => data::premultiply(&mut pixels),
    });
    let blocks = vec![Block { scale: half::f16::ONE, quants: [0x5a; 16] }; a.len() / 32];
    // SAFETY: a `Block` has no padding, so all of its bytes are initialized.
    let bytes =
        unsafe { std::slice::from_raw_parts(blocks.as_ptr().cast(), size_of_val(&blocks[..])) };
    compare("a half scale and packed bytes", |is_flat| {
        black_box(if is_flat {
            flat::dot(blocks.len(), bytes, &a)
        } else {
            data::dot(&blocks, a.as_chunks().0)
        });
    });
}

/// `count` floats that start `offset` bytes into a cache line.
fn placed(count: usize, offset: usize) -> &'static mut [f32] {
    let all = floats(count + 32).leak();
    let first = all.as_ptr().align_offset(64) + offset / size_of::<f32>();
    &mut all[first..][..count]
}

fn layouts(n: usize, offset: usize) {
    let [a, x, y] = [n * n, n, n].map(|count| placed(count, offset));
    type Flat = fn(usize, usize, &[f32], &[f32], &mut [f32]);
    let cases: [(_, _, Flat); 3] = [
        ("rows, against rows", (n, 1), flat::matvec),
        ("columns, against columns", (1, n), flat::vecmat),
        ("columns, against rows", (1, n), flat::matvec),
    ];
    for (name, (r, c), flat) in cases {
        compare(&format!("{n}² at +{offset} by {name}"), |is_flat| match is_flat {
            true => flat(n, n, a, x, y),
            false => data::matvec(r, c, a, x, y),
        });
    }
}

fn main() {
    println!(
        "{:44}{:>10}{:>10}{:>8}",
        format!("on {}", data::dispatch::isa()),
        "ns",
        "flat, ns",
        "ratio"
    );
    records();
    for offset in [0, 16] {
        layouts(256, offset);
        layouts(1000, offset);
    }
}
