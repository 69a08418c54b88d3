// Records that are computed as they lie in memory.

// after vectorize on avx2 avx512: lacks store_group
// run: [1 2 3 4 5 6], [2 1 0 1 3 3], zeros(6) => c = [4.0 3.0 4.0 -3.0 33.0 3.0]
// run: whole(150, -9, 9), whole(150, -9, 9), zeros(150)
kernel times_conjugate(a: &[f32], b: &[f32], c: &mut [f32]) {
    // Both members are then fused, and so computed alike.
    #pragma fp algebra
    for i in 0..c.len() / 2 {
        c[2 * i] = a[2 * i] * b[2 * i] + a[2 * i + 1] * b[2 * i + 1];
        c[2 * i + 1] = a[2 * i + 1] * b[2 * i] - a[2 * i] * b[2 * i + 1];
    }
}

// after vectorize on avx2: lacks store_group
// run: noise(150)
kernel mid_and_side(x: &mut [i32]) {
    for i in 0..x.len() / 2 {
        let (left, right) = (x[2 * i], x[2 * i + 1]);
        x[2 * i] = left + right;
        x[2 * i + 1] = left - right;
    }
}

// after vectorize on avx2 avx512: lacks store_group
// run: 2.0, 3.0, 4.0, whole(50, -9, 9), whole(150, -9, 9)
kernel push(gx: f64, gy: f64, gz: f64, dt: &[f64], v: &mut [f64]) {
    for i in 0..dt.len() {
        v[3 * i] += dt[i] * gx;
        v[3 * i + 1] += dt[i] * gy;
        v[3 * i + 2] += dt[i] * gz;
    }
}

// after vectorize on avx2: lacks store_group
// run: noise(600), zeros(600)
kernel premultiply(x: &[u8], y: &mut [u8]) {
    for i in 0..x.len() / 4 {
        let alpha = x[4 * i + 3] as u32;
        for c in 0..3 { y[4 * i + c] = (x[4 * i + c] as u32 * alpha / 255) as u8; }
        y[4 * i + 3] = alpha as u8;
    }
}

// report on avx2: has lanes
// run: whole(222, -9, 9), zeros(37)
kernel fold_six_channels(x: &[i32], y: &mut [i32]) {
    for i in 0..y.len() {
        y[i] = x[6 * i] + x[6 * i + 1] + 2 * x[6 * i + 2] + x[6 * i + 3] - x[6 * i + 4] - x[6 * i + 5];
    }
}

// Near miss: a member is left as it is, and must not be written. The pragma keeps the loop from packs.
// after vectorize on avx512: has store_group
// run: noise(150)
kernel two_of_three(x: &mut [i32]) {
    #pragma clang loop vectorize(enable)
    for i in 0..x.len() / 3 {
        x[3 * i] *= 5;
        x[3 * i + 1] *= 7;
    }
}

// report on avx2 avx512 neon: has Reduction
// run: [1 2 3 4 -5 6] => (1.0, -5.0, 3.0, 4.0, 2.0, 6.0)
// run: whole(303, -99, 99)
kernel bounding_box(p: &[f32]) -> (f32, f32, f32, f32, f32, f32) {
    let mut x0 = f32::MAX;
    let mut y0 = f32::MAX;
    let mut z0 = f32::MAX;
    let mut x1 = f32::MIN;
    let mut y1 = f32::MIN;
    let mut z1 = f32::MIN;
    for i in 0..p.len() / 3 {
        x0 = min(x0, p[3 * i]);
        y0 = min(y0, p[3 * i + 1]);
        z0 = min(z0, p[3 * i + 2]);
        x1 = max(x1, p[3 * i]);
        y1 = max(y1, p[3 * i + 1]);
        z1 = max(z1, p[3 * i + 2]);
    }
    (x0, y0, z0, x1, y1, z1)
}

// report on avx2 avx512 neon: has Reduction
// run: 101, whole(202, -9, 9), whole(202, -9, 9)
kernel complex_dot(n: index, a: &[f32; n, 2], b: &[f32; n, 2]) -> (f32, f32) {
    let mut re: f32 = 0.0;
    let mut im: f32 = 0.0;
    for i in 0..n {
        re += a[i, 0] * b[i, 0] - a[i, 1] * b[i, 1];
        im += a[i, 0] * b[i, 1] + a[i, 1] * b[i, 0];
    }
    (re, im)
}
