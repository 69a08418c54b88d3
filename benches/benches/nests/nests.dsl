// Textbook nests, none with a pragma. Each adds to `c` or overwrites it, and all take the same
// arguments. A product is named after the order of its loops.

kernel shaped_ijp<T: f32 | f64>(
    m: index, n: index, k: index, a: &[T; m, k], b: &[T; k, n], c: &mut [T; m, n],
) {
    for i in 0..m { for j in 0..n { for p in 0..k { c[i, j] += a[i, p] * b[p, j]; } } }
}

kernel shaped_ipj<T: f32 | f64>(
    m: index, n: index, k: index, a: &[T; m, k], b: &[T; k, n], c: &mut [T; m, n],
) {
    for i in 0..m { for p in 0..k { for j in 0..n { c[i, j] += a[i, p] * b[p, j]; } } }
}

kernel shaped_jip<T: f32 | f64>(
    m: index, n: index, k: index, a: &[T; m, k], b: &[T; k, n], c: &mut [T; m, n],
) {
    for j in 0..n { for i in 0..m { for p in 0..k { c[i, j] += a[i, p] * b[p, j]; } } }
}

kernel shaped_jpi<T: f32 | f64>(
    m: index, n: index, k: index, a: &[T; m, k], b: &[T; k, n], c: &mut [T; m, n],
) {
    for j in 0..n { for p in 0..k { for i in 0..m { c[i, j] += a[i, p] * b[p, j]; } } }
}

kernel shaped_pij<T: f32 | f64>(
    m: index, n: index, k: index, a: &[T; m, k], b: &[T; k, n], c: &mut [T; m, n],
) {
    for p in 0..k { for i in 0..m { for j in 0..n { c[i, j] += a[i, p] * b[p, j]; } } }
}

kernel shaped_pji<T: f32 | f64>(
    m: index, n: index, k: index, a: &[T; m, k], b: &[T; k, n], c: &mut [T; m, n],
) {
    for p in 0..k { for j in 0..n { for i in 0..m { c[i, j] += a[i, p] * b[p, j]; } } }
}

kernel flat_ijp<T: f32 | f64>(
    m: index, n: index, k: index, a: &[T], b: &[T], c: &mut [T],
) {
    for i in 0..m { for j in 0..n { for p in 0..k { c[i * n + j] += a[i * k + p] * b[p * n + j]; } } }
}

kernel flat_ipj<T: f32 | f64>(
    m: index, n: index, k: index, a: &[T], b: &[T], c: &mut [T],
) {
    for i in 0..m { for p in 0..k { for j in 0..n { c[i * n + j] += a[i * k + p] * b[p * n + j]; } } }
}

kernel flat_jip<T: f32 | f64>(
    m: index, n: index, k: index, a: &[T], b: &[T], c: &mut [T],
) {
    for j in 0..n { for i in 0..m { for p in 0..k { c[i * n + j] += a[i * k + p] * b[p * n + j]; } } }
}

kernel flat_jpi<T: f32 | f64>(
    m: index, n: index, k: index, a: &[T], b: &[T], c: &mut [T],
) {
    for j in 0..n { for p in 0..k { for i in 0..m { c[i * n + j] += a[i * k + p] * b[p * n + j]; } } }
}

kernel flat_pij<T: f32 | f64>(
    m: index, n: index, k: index, a: &[T], b: &[T], c: &mut [T],
) {
    for p in 0..k { for i in 0..m { for j in 0..n { c[i * n + j] += a[i * k + p] * b[p * n + j]; } } }
}

kernel flat_pji<T: f32 | f64>(
    m: index, n: index, k: index, a: &[T], b: &[T], c: &mut [T],
) {
    for p in 0..k { for j in 0..n { for i in 0..m { c[i * n + j] += a[i * k + p] * b[p * n + j]; } } }
}

kernel distances(m: index, n: index, k: index, a: &[f32; m, k], b: &[f32; n, k], c: &mut [f32; m, n]) {
    for i in 0..m {
        for j in 0..n {
            let mut sum: f32 = 0.0;
            for p in 0..k {
                let gap = a[i, p] - b[j, p];
                sum += gap * gap;
            }
            c[i, j] = sum;
        }
    }
}

kernel min_plus(m: index, n: index, k: index, a: &[f32; m, k], b: &[f32; k, n], c: &mut [f32; m, n]) {
    for i in 0..m {
        for j in 0..n {
            let mut least = f32::MAX;
            for p in 0..k {
                let way = a[i, p] + b[p, j];
                if way < least { least = way; }
            }
            c[i, j] = least;
        }
    }
}

// `a` is an image with a margin for the `k` by `k` weights of `b`.
kernel convolution(m: index, n: index, k: index, a: &[f32], b: &[f32; k, k], c: &mut [f32; m, n]) {
    for y in 0..m {
        for x in 0..n {
            let mut sum: f32 = 0.0;
            for u in 0..k {
                for v in 0..k { sum += a[(y + u) * (n + k) + x + v] * b[u, v]; }
            }
            c[y, x] = sum;
        }
    }
}
