// Nests that are imperfect, triangular, or carry a dependence on every loop.

kernel scaled_product(n: index, alpha: f32, beta: f32, a: &[f32; n, n], b: &[f32; n, n], c: &mut [f32; n, n]) {
    for i in 0..n {
        for j in 0..n {
            let mut sum: f32 = 0.0;
            for k in 0..n { sum += a[i, k] * b[k, j]; }
            c[i, j] = alpha * sum + beta * c[i, j];
        }
    }
}

kernel gram(m: index, n: index, x: &[f64; m, n], g: &mut [f64; n, n]) {
    for i in 0..n {
        for j in 0..=i {
            g[i, j] = 0.0;
            for k in 0..m { g[i, j] += x[k, i] * x[k, j]; }
            g[j, i] = g[i, j];
        }
    }
}

kernel eliminate(n: index, a: &[f64; n, n], lu: &mut [f64; n, n]) {
    for i in 0..n { for j in 0..n { lu[i, j] = a[i, j]; } }
    for k in 0..n {
        for i in k + 1..n {
            lu[i, k] /= lu[k, k];
            for j in k + 1..n { lu[i, j] -= lu[i, k] * lu[k, j]; }
        }
    }
}

// One tridiagonal system with constant coefficients along each row.
kernel sweep_rows(h: index, w: index, d: &[f32; h, w], ratio: &mut [f32; h, w], u: &mut [f32; h, w]) {
    require w > 0;
    for y in 0..h {
        ratio[y, 0] = -0.25;
        u[y, 0] = 0.25 * d[y, 0];
        for x in 1..w {
            let pivot = 1.0 / (4.0 + ratio[y, x - 1]);
            ratio[y, x] = -pivot;
            u[y, x] = (d[y, x] + u[y, x - 1]) * pivot;
        }
        for x in (0..w - 1).rev() { u[y, x] -= ratio[y, x] * u[y, x + 1]; }
    }
}

kernel edit_distance(a: &[u8], b: &[u8], row: &mut [i32]) -> i32 {
    for j in 0..=b.len() { row[j] = j as i32; }
    for i in 0..a.len() {
        let mut diagonal = row[0];
        row[0] = i as i32 + 1;
        for j in 0..b.len() {
            let replaced = diagonal + (a[i] != b[j]) as i32;
            diagonal = row[j + 1];
            row[j + 1] = min(replaced, min(row[j], row[j + 1]) + 1);
        }
    }
    return row[b.len()];
}

kernel gauss_seidel(h: index, w: index, source: &[f64; h, w], u: &mut [f64; h, w]) {
    for y in 1..h - 1 {
        for x in 1..w - 1 {
            u[y, x] = 0.25 * (u[y - 1, x] + u[y, x - 1] + u[y, x + 1] + u[y + 1, x] + source[y, x]);
        }
    }
}

kernel diffuse(steps: index, h: index, w: index, u: &mut [f64; h, w], next: &mut [f64; h, w]) {
    for t in 0..steps {
        for y in 1..h - 1 {
            for x in 1..w - 1 { next[y, x] = 0.5 * u[y, x] + 0.125 * (u[y - 1, x] + u[y + 1, x] + u[y, x - 1] + u[y, x + 1]); }
        }
        for y in 1..h - 1 {
            for x in 1..w - 1 { u[y, x] = next[y, x]; }
        }
    }
}

// Written as a Fortran programmer would, with the first subscript innermost.
kernel upwind_by_columns(h: index, w: index, source: &[f32; h, w], u: &mut [f32; h, w]) {
    for x in 1..w {
        for y in 1..h { u[y, x] = 0.5 * u[y - 1, x - 1] + 0.25 * u[y - 1, x] + source[y, x]; }
    }
}
