//! The comparisons. A scalar that a caller would seldom know when compiling is in a `black_box`.

use std::hint::black_box;

use argminmax::ArgMinMax;
use dslc_kernels::{audio, blas, column, distance, image, neural, scan, statistics};
use simsimd::{BinarySimilarity, SpatialSimilarity};

use crate::inputs::{byte_table, bytes, floats, many, text, words};
use crate::job::Bench;
use crate::peers::{crates, plain, vectors};

/// A short run with a tail, one that fits the first cache, and one that outgrows it.
const LENGTHS: &[usize] = &[100, 2000, 250_000];
const SIDES: &[usize] = &[12, 64, 300];
const TAPS: usize = 32;

pub fn all(bench: &mut Bench) {
    call(bench);
    streams(bench);
    sums(bench);
    searches(bench);
    carried(bench);
    pixels(bench);
    nests(bench);
}

fn two(n: usize) -> [Vec<f32>; 2] {
    [1, 2].map(|seed| floats(n, seed))
}

/// A kernel with nothing to do, against a direct call of a function that returns at once.
fn call(bench: &mut Bench) {
    #[inline(never)]
    fn direct(a: f32, x: &[f32], y: &mut [f32]) {
        assert!(x.len() == y.len());
        if let Some(y) = y.first_mut() {
            *y += a * x[0];
        }
    }
    bench
        .job("call", &[0], two)
        .kernel(|[x, y]| blas::axpy_f32(2.0, x, y))
        .plain(|[x, y]| direct(2.0, x, y));
}

fn streams(bench: &mut Bench) {
    let a = black_box(1e-2);
    bench
        .job("axpy_f32", LENGTHS, two)
        .kernel(|[x, y]| blas::axpy_f32(a, x, y))
        .plain(|[x, y]| plain::axpy(a, x, y))
        .wide(|[x, y]| vectors::axpy(a, x, y))
        .c(|c, [x, y]| c.axpy(a, x, y));
    bench
        .job("complex_multiply_f32", LENGTHS, |n| [1, 2, 3].map(|seed| floats(2 * n, seed)))
        .kernel(|[x, y, z]| blas::complex_multiply_f32(x.len() / 2, x, y, z))
        .plain(|[x, y, z]| plain::complex_multiply(x, y, z))
        .wide(|[x, y, z]| vectors::complex_multiply(x, y, z))
        .c(|c, [x, y, z]| c.complex_multiply(x, y, z));
    let scale = black_box(150.0);
    bench
        .job("quantize_i8", LENGTHS, |n| (floats(n, 1), vec![0; n]))
        .kernel(|(x, q)| neural::quantize_i8(scale, x, q))
        .plain(|(x, q)| plain::quantize(scale, x, q))
        .wide(|(x, q)| vectors::quantize(scale, x, q))
        .c(|c, (x, q)| c.quantize(scale, x, q));
    bench
        .job("softmax", LENGTHS, two)
        .kernel(|[x, y]| neural::softmax(x, y))
        .plain(|[x, y]| plain::softmax(x, y))
        .wide(|[x, y]| vectors::softmax(x, y))
        .c(|c, [x, y]| c.softmax(x, y));

    // Remainders divide faster than hashes do, so each call starts from a copy.
    fn refilled([hashes, x]: &mut [Vec<u32>; 2]) -> &mut [u32] {
        x.copy_from_slice(hashes);
        x
    }
    let buckets = black_box(1009);
    bench
        .job("to_buckets", LENGTHS, |n| [1, 2].map(|seed| words(n, seed)))
        .kernel(|x| column::to_buckets(buckets, refilled(x)))
        .plain(|x| plain::to_buckets(buckets, refilled(x)))
        .peer("strength_reduce", |x| crates::to_buckets(buckets, refilled(x)))
        .c(|c, x| c.to_buckets(buckets, refilled(x)));
}

fn sums(bench: &mut Bench) {
    bench
        .job("dot_f32", LENGTHS, two)
        .kernel(|[x, y]| blas::dot_f32(x, y))
        .plain(|[x, y]| plain::dot(x, y))
        .wide(|[x, y]| vectors::dot(x, y))
        .peer("simsimd", |[x, y]| f32::dot(x, y).unwrap() as f32)
        .c(|c, [x, y]| c.dot(x, y));
    bench
        .job("cosine_similarity_f32", LENGTHS, |n| [1, 2].map(|seed| many(n, seed, |r| r.f32())))
        .kernel(|[x, y]| distance::cosine_similarity_f32(x, y))
        .plain(|[x, y]| plain::cosine(x, y))
        .wide(|[x, y]| vectors::cosine(x, y))
        .peer("simsimd", |[x, y]| 1.0 - f32::cosine(x, y).unwrap() as f32)
        .c(|c, [x, y]| c.cosine(x, y));
    bench
        .job("dot_i8", LENGTHS, |n| [1, 2].map(|seed| many(n, seed, |random| random.i8(..))))
        .kernel(|[x, y]| distance::dot_i8(x, y))
        .plain(|[x, y]| plain::dot_i8(x, y))
        .wide(|[x, y]| vectors::dot_i8(x, y))
        .peer("simsimd", |[x, y]| i8::dot(x, y).unwrap() as i32)
        .c(|c, [x, y]| c.dot_i8(x, y));
    bench
        .job("hamming", LENGTHS, |n| [1, 2].map(|seed| bytes(n, seed)))
        .kernel(|[x, y]| distance::hamming(x, y))
        .plain(|[x, y]| plain::hamming(x, y))
        .peer("simsimd", |[x, y]| u8::hamming(x, y).unwrap() as u64)
        .c(|c, [x, y]| c.hamming(x, y));
    let wanted = black_box(b' ');
    bench
        .job("count_u8", LENGTHS, |n| text(n, wanted))
        .kernel(|x| column::count_u8(wanted, x))
        .plain(|x| plain::count(wanted, x))
        .wide(|x| vectors::count(wanted, x))
        .peer("bytecount", |x| bytecount::count(x, wanted))
        .c(|c, x| c.count(wanted, x));
}

/// Each search goes on to the last element.
fn searches(bench: &mut Bench) {
    let wanted = black_box(b'\n');
    bench
        .job("find_u8", LENGTHS, |n| text(n, wanted))
        .kernel(|x| column::find_u8(wanted, x))
        .plain(|x| plain::find(wanted, x))
        .wide(|x| vectors::find(wanted, x))
        .peer("memchr", |x| memchr::memchr(wanted, x).unwrap_or(x.len()))
        .c(|c, x| c.find(wanted, x));
    bench
        .job("common_prefix", LENGTHS, |n| [1, 2].map(|last| text(n, last)))
        .kernel(|[x, y]| column::common_prefix(x, y))
        .plain(|[x, y]| plain::common_prefix(x, y))
        .wide(|[x, y]| vectors::common_prefix(x, y))
        .c(|c, [x, y]| c.common_prefix(x, y));
    bench
        .job("argmax_f32", LENGTHS, |n| floats(n, 1))
        .kernel(|x| statistics::argmax_f32(x))
        .plain(|x| plain::argmax(x))
        .wide(|x| vectors::argmax(x))
        .peer("argminmax", |x| x.argmax())
        .c(|c, x| c.argmax(x));
}

fn carried(bench: &mut Bench) {
    // The peers may write past what they keep, which the kernel may not.
    let limit = black_box(0.0);
    bench
        .job("filter_above_f32", LENGTHS, two)
        .ignoring(|[_, kept], &count| kept.truncate(count))
        .kernel(|[x, kept]| column::filter_above_f32(limit, x, kept))
        .plain(|[x, kept]| plain::filter_above(limit, x, kept))
        .wide(|[x, kept]| vectors::filter_above(limit, x, kept))
        .c(|c, [x, kept]| c.filter_above(limit, x, kept));
    bench
        .job("offsets", LENGTHS, |n| [1, 2].map(|seed| words(n, seed)))
        .kernel(|[lengths, starts]| scan::offsets(lengths, starts))
        .plain(|[lengths, starts]| plain::offsets(0, lengths, starts))
        .wide(|[lengths, starts]| vectors::offsets(lengths, starts))
        .c(|c, [lengths, starts]| c.offsets(lengths, starts));
    let weight = black_box(0.1);
    bench
        .job("smooth", LENGTHS, two)
        .kernel(|[x, y]| audio::smooth(weight, 0.0, x, y))
        .plain(|[x, y]| plain::smooth(weight, 0.0, x, y))
        .c(|c, [x, y]| c.smooth(weight, 0.0, x, y));
    bench
        .job("histogram", LENGTHS, |n| (bytes(n, 1), vec![0; 256]))
        .kernel(|(x, counts)| statistics::histogram(x, counts))
        .plain(|(x, counts)| plain::histogram(x, counts))
        .c(|c, (x, counts)| c.histogram(x, counts));
}

fn pixels(bench: &mut Bench) {
    bench
        .job("blend", LENGTHS, |n| [1, 2, 3].map(|seed| bytes(n, seed)))
        .kernel(|[top, alpha, bottom]| image::blend(top, alpha, bottom))
        .plain(|[top, alpha, bottom]| plain::blend(top, alpha, bottom))
        .wide(|[top, alpha, bottom]| vectors::blend(top, alpha, bottom))
        .c(|c, [top, alpha, bottom]| c.blend(top, alpha, bottom));
    bench
        .job("rgb_to_grey", LENGTHS, |n| [bytes(3 * n, 1), vec![0; n]])
        .kernel(|[rgb, grey]| image::rgb_to_grey(rgb, grey))
        .plain(|[rgb, grey]| plain::rgb_to_grey(rgb, grey))
        .c(|c, [rgb, grey]| c.rgb_to_grey(rgb, grey));
    bench
        .job("apply_table", LENGTHS, |n| [byte_table(), bytes(n, 1)])
        .kernel(|[table, x]| image::apply_table(table, x))
        .plain(|[table, x]| plain::apply_table(table, x))
        .c(|c, [table, x]| c.apply_table(table, x));
}

fn nests(bench: &mut Bench) {
    bench
        .job("fir_f32", LENGTHS, |n| [floats(TAPS, 1), floats(n + TAPS - 1, 2), vec![0.0; n]])
        .kernel(|[taps, x, y]| audio::fir_f32(taps, x, y))
        .plain(|[taps, x, y]| plain::fir(taps, x, y))
        .wide(|[taps, x, y]| vectors::fir(taps, x, y))
        .c(|c, [taps, x, y]| c.fir(taps, x, y));

    let squares = |n| (n, [1, 2, 3].map(|seed| floats(n * n, seed)));
    bench
        .job("matrix_product_f32", SIDES, squares)
        .kernel(|(n, [a, b, c])| blas::matrix_product_f32(*n, *n, *n, a, b, c))
        .plain(|(n, [a, b, c])| plain::matrix_product(*n, a, b, c))
        .wide(|(n, [a, b, c])| vectors::matrix_product(*n, a, b, c))
        .peer("matrixmultiply", |(n, [a, b, c])| crates::matrix_product(*n, a, b, c))
        .c(|library, (n, [a, b, c])| library.matrix_product(*n, a, b, c));
    bench
        .job("min_plus_product", SIDES, squares)
        .kernel(|(n, [a, b, c])| distance::min_plus_product(*n, *n, *n, a, b, c))
        .plain(|(n, [a, b, c])| plain::min_plus_product(*n, a, b, c))
        .wide(|(n, [a, b, c])| vectors::min_plus_product(*n, a, b, c))
        .c(|library, (n, [a, b, c])| library.min_plus_product(*n, a, b, c));
    bench
        .job("matrix_vector_f32", SIDES, |n| (n, [floats(n * n, 1), floats(n, 2), vec![0.0; n]]))
        .kernel(|(n, [a, x, y])| blas::matrix_vector_f32(*n, *n, a, x, y))
        .plain(|(n, [a, x, y])| plain::each_row(*n, a, y, |row| plain::dot(row, x)))
        .wide(|(n, [a, x, y])| plain::each_row(*n, a, y, |row| vectors::dot(row, x)))
        .c(|c, (_, [a, x, y])| c.matrix_vector(a, x, y));
    bench
        .job("transpose_f32", SIDES, |n| (n, two(n * n)))
        .kernel(|(n, [a, b])| blas::transpose_f32(*n, *n, a, b))
        .plain(|(n, [a, b])| plain::transpose(*n, a, b))
        .wide(|(n, [a, b])| vectors::transpose(*n, a, b))
        .peer("transpose", |(n, [a, b])| transpose::transpose(a, b, *n, *n))
        .c(|c, (n, [a, b])| c.transpose(*n, a, b));
}
