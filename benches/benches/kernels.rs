//! The kernel library against plain Rust. `RUSTFLAGS=-Ctarget-cpu=native` gives plain Rust the CPU
//! features that the kernels find at run time.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use dslc_benches::{bytes, floats, plain};
use dslc_kernels::{blas, column, distance, statistics};

const LENGTHS: [usize; 3] = [100, 4000, 250_000];
const SIDES: [usize; 3] = [12, 64, 256];

/// Times both functions at each size. `call` gets one of them, and what `prepare` has made.
fn compare<F: Copy, Input, Output>(
    criterion: &mut Criterion,
    name: &str,
    sizes: [usize; 3],
    [kernel, plain]: [F; 2],
    prepare: impl Fn(usize) -> Input,
    call: impl Fn(F, &mut Input) -> Output,
) {
    let mut group = criterion.benchmark_group(name);
    for size in sizes {
        group.throughput(Throughput::Elements(size as u64));
        for (contender, function) in [("dslc", kernel), ("plain Rust", plain)] {
            let mut input = prepare(size);
            group.bench_function(BenchmarkId::new(contender, size), |bencher| {
                bencher.iter(|| call(function, black_box(&mut input)));
            });
        }
    }
    group.finish();
}

fn all(c: &mut Criterion) {
    let two = |n| (floats(n, 1), floats(n, 2));
    compare(c, "axpy", LENGTHS, [blas::axpy_f32, plain::axpy], two, |f, (x, y)| f(1e-3, x, y));
    compare(c, "dot", LENGTHS, [blas::dot_f32, plain::dot], two, |f, (x, y)| f(x, y));
    compare(c, "argmax", LENGTHS, [statistics::argmax_f32, plain::argmax], two, |f, (x, _)| f(x));

    let filters = [column::filter_above_f32, plain::filter_above];
    compare(c, "filter_above", LENGTHS, filters, two, |f, (x, kept)| f(0.0, x, kept));

    let codes = |n| (bytes(n, 1), bytes(n, 2));
    compare(c, "hamming", LENGTHS, [distance::hamming, plain::hamming], codes, |f, (x, y)| f(x, y));

    let products = [blas::matrix_product_f32, plain::matrix_product];
    let squares = |n| (n, [1, 2, 3].map(|seed| floats(n * n, seed)));
    compare(c, "matrix_product", SIDES, products, squares, |f, (n, [a, b, c])| {
        f(*n, *n, *n, a, b, c)
    });
}

criterion_group!(benches, all);
criterion_main!(benches);
