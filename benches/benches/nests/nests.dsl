// Textbook nests, none with a pragma. All but the last two add to `c` or overwrite it, and take the same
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

// The product with the prologues and epilogues that programs give it.

kernel added(m: index, n: index, k: index, a: &[f64; m, k], b: &[f64; k, n], c: &mut [f64; m, n]) {
    for i in 0..m {
        for j in 0..n {
            for p in 0..k { c[i, j] += a[i, p] * b[p, j]; }
        }
    }
}

kernel assigned(m: index, n: index, k: index, a: &[f64; m, k], b: &[f64; k, n], c: &mut [f64; m, n]) {
    for i in 0..m {
        for j in 0..n {
            let mut s = 0.0;
            for p in 0..k { s += a[i, p] * b[p, j]; }
            c[i, j] = s;
        }
    }
}

kernel continued(m: index, n: index, k: index, a: &[f64; m, k], b: &[f64; k, n], c: &mut [f64; m, n]) {
    for i in 0..m {
        for j in 0..n {
            let mut s = c[i, j];
            for p in 0..k { s += a[i, p] * b[p, j]; }
            c[i, j] = s;
        }
    }
}

kernel zeroed_first(m: index, n: index, k: index, a: &[f64; m, k], b: &[f64; k, n], c: &mut [f64; m, n]) {
    for i in 0..m {
        for j in 0..n {
            c[i, j] = 0.0;
            for p in 0..k { c[i, j] += a[i, p] * b[p, j]; }
        }
    }
}

kernel scaled_terms(m: index, n: index, k: index, a: &[f64; m, k], b: &[f64; k, n], c: &mut [f64; m, n]) {
    for i in 0..m {
        for j in 0..n {
            for p in 0..k { c[i, j] += 1.5 * a[i, p] * b[p, j]; }
        }
    }
}

kernel scaled_sum(m: index, n: index, k: index, a: &[f64; m, k], b: &[f64; k, n], c: &mut [f64; m, n]) {
    for i in 0..m {
        for j in 0..n {
            let mut s = 0.0;
            for p in 0..k { s += a[i, p] * b[p, j]; }
            c[i, j] = 1.5 * s + 0.5 * c[i, j];
        }
    }
}

kernel scaled_row(m: index, n: index, k: index, a: &[f64; m, k], b: &[f64; k, n], c: &mut [f64; m, n]) {
    for i in 0..m {
        for j in 0..n { c[i, j] *= 0.5; }
        for p in 0..k {
            for j in 0..n { c[i, j] += a[i, p] * b[p, j]; }
        }
    }
}

kernel biased(m: index, n: index, k: index, a: &[f64; m, k], b: &[f64; k, n], c: &mut [f64; m, n]) {
    for i in 0..m {
        for j in 0..n {
            let mut s = b[0, j];
            for p in 0..k { s += a[i, p] * b[p, j]; }
            c[i, j] = s;
        }
    }
}

kernel clamped(m: index, n: index, k: index, a: &[f64; m, k], b: &[f64; k, n], c: &mut [f64; m, n]) {
    for i in 0..m {
        for j in 0..n {
            let mut s = 0.0;
            for p in 0..k { s += a[i, p] * b[p, j]; }
            c[i, j] = clamp(s, 0.0, 6.0);
        }
    }
}

kernel by_columns(m: index, n: index, k: index, a: &[f64; m, k], b: &[f64; k, n], c: &mut [f64; m, n]) {
    for j in 0..n {
        for i in 0..m { c[i, j] = 0.0; }
        for p in 0..k {
            for i in 0..m { c[i, j] += a[i, p] * b[p, j]; }
        }
    }
}

// Factorizations in place, without pivoting.

kernel lu(n: index, a: &mut [f64; n, n]) {
    for k in 0..n {
        for i in k + 1..n {
            a[i, k] /= a[k, k];
            for j in k + 1..n { a[i, j] -= a[i, k] * a[k, j]; }
        }
    }
}

kernel cholesky(n: index, a: &mut [f64; n, n]) {
    for i in 0..n {
        for j in 0..i {
            for k in 0..j { a[i, j] -= a[i, k] * a[j, k]; }
            a[i, j] /= a[j, j];
        }
        for k in 0..i { a[i, i] -= a[i, k] * a[i, k]; }
        a[i, i] = sqrt(a[i, i]);
    }
}
