/// Multiplies each element of `x` by `a`.
kernel scale<T: f32 | f64>(a: T, x: &mut [T]) {
    for i in 0..x.len() {
        x[i] *= a;
    }
}

/// Adds `a` times `x` to `y`.
kernel axpy<T: f32 | f64>(a: T, x: &[T; n], y: &mut [T; n]) {
    for i in 0..n {
        y[i] += a * x[i];
    }
}

/// The dot product.
kernel dot<T: f32 | f64>(x: &[T; n], y: &[T; n]) -> T {
    let mut sum: T = 0.0;
    for i in 0..n {
        sum += x[i] * y[i];
    }
    sum
}

/// The sum of the magnitudes.
kernel asum<T: f32 | f64>(x: &[T]) -> T {
    let mut sum: T = 0.0;
    for i in 0..x.len() {
        sum += abs(x[i]);
    }
    sum
}

/// The Euclidean length. The squares are not rescaled, so their sum must fit the type.
kernel norm<T: f32 | f64>(x: &[T]) -> T {
    let mut sum: T = 0.0;
    for i in 0..x.len() {
        sum += x[i] * x[i];
    }
    sqrt(sum)
}

/// Rotates each point `(x[i], y[i])` clockwise by the angle with cosine `c` and sine `s`.
kernel rotate<T: f32 | f64>(c: T, s: T, x: &mut [T; n], y: &mut [T; n]) {
    for i in 0..n {
        let (u, v) = (x[i], y[i]);
        x[i] = c * u + s * v;
        y[i] = c * v - s * u;
    }
}

/// Sets `z` to the products of `n` complex numbers, each a real part and then an imaginary one.
kernel complex_multiply<T: f32 | f64>(n: index, x: &[T; n, 2], y: &[T; n, 2], z: &mut [T; n, 2]) {
    for i in 0..n {
        let product = Complex::new(x[i, 0], x[i, 1]) * Complex::new(y[i, 0], y[i, 1]);
        z[i] = [product.re, product.im];
    }
}

/// Sets `y` to the product of the `m` by `n` matrix `a` and the vector `x`.
kernel matrix_vector<T: f32 | f64>(
    m: index,
    n: index,
    a: &[T; m, n],
    x: &[T; n],
    y: &mut [T; m],
) {
    for i in 0..m {
        let mut sum: T = 0.0;
        for j in 0..n {
            sum += a[i, j] * x[j];
        }
        y[i] = sum;
    }
}

/// Adds the outer product of `x` and `y` to the `m` by `n` matrix `a`.
kernel rank_one_update<T: f32 | f64>(
    m: index,
    n: index,
    x: &[T; m],
    y: &[T; n],
    a: &mut [T; m, n],
) {
    for i in 0..m {
        for j in 0..n {
            a[i, j] += x[i] * y[j];
        }
    }
}

/// Sets the `m` by `n` matrix `c` to the product of `a`, `m` by `k`, and `b`, `k` by `n`.
kernel matrix_product<T: f32 | f64>(
    m: index,
    n: index,
    k: index,
    a: &[T; m, k],
    b: &[T; k, n],
    c: &mut [T; m, n],
) {
    for i in 0..m {
        for j in 0..n {
            let mut sum: T = 0.0;
            for p in 0..k {
                sum += a[i, p] * b[p, j];
            }
            c[i, j] = sum;
        }
    }
}

/// Solves a lower triangular system: replaces `x` by the vector whose product with the `n` by `n`
/// matrix `a` is `x`. What is above the diagonal is not read.
kernel solve_lower<T: f32 | f64>(n: index, a: &[T; n, n], x: &mut [T; n]) {
    for i in 0..n {
        let mut known: T = 0.0;
        for j in 0..i {
            known += a[i, j] * x[j];
        }
        x[i] = (x[i] - known) / a[i, i];
    }
}

/// Sets `b` to the transpose of the `m` by `n` matrix `a`.
kernel transpose<T: f32 | f64>(m: index, n: index, a: &[T; m, n], b: &mut [T; n, m]) {
    for i in 0..m {
        for j in 0..n {
            b[j, i] = a[i, j];
        }
    }
}
