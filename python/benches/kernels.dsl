// Each has its twin in against_numba.py, with the same loops.

kernel saxpy(a: f32, x: &[f32; n], y: &mut [f32; n]) {
    for i in 0..n {
        y[i] += a * x[i];
    }
}

kernel dot(x: &[f32; n], y: &[f32; n]) -> f32 {
    let mut total = 0.0;
    for i in 0..n {
        total += x[i] * y[i];
    }
    total
}

kernel jacobi(m: index, n: index, u: &[f64; m, n], out: &mut [f64; m, n]) {
    for i in 1..m - 1 {
        for j in 1..n - 1 {
            out[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1]);
        }
    }
}

kernel matmul(m: index, n: index, p: index, a: &[f64; m, p], b: &[f64; p, n], out: &mut [f64; m, n]) {
    for i in 0..m {
        for j in 0..n {
            out[i, j] = 0.0;
        }
        for k in 0..p {
            for j in 0..n {
                out[i, j] += a[i, k] * b[k, j];
            }
        }
    }
}

kernel softmax(m: index, n: index, x: &[f32; m, n], out: &mut [f32; m, n]) {
    for i in 0..m {
        let mut top = x[i, 0];
        for j in 0..n {
            top = max(top, x[i, j]);
        }
        let mut total = 0.0;
        for j in 0..n {
            let e = exp(x[i, j] - top);
            out[i, j] = e;
            total += e;
        }
        for j in 0..n {
            out[i, j] /= total;
        }
    }
}

kernel black_scholes(
    rate: f64, sigma: f64,
    spot: &[f64; n], strike: &[f64; n], years: &[f64; n], out: &mut [f64; n],
) {
    for i in 0..n {
        let spread = sigma * sqrt(years[i]);
        let d1 = (ln(spot[i] / strike[i]) + (rate + 0.5 * sigma * sigma) * years[i]) / spread;
        let d2 = d1 - spread;
        let n1 = 0.5 + 0.5 * erf(d1 * 0.7071067811865476);
        let n2 = 0.5 + 0.5 * erf(d2 * 0.7071067811865476);
        out[i] = spot[i] * n1 - strike[i] * exp(-rate * years[i]) * n2;
    }
}

kernel gravity(x: &[f32; n], y: &[f32; n], z: &[f32; n], mass: &[f32; n], out: &mut [f32; 3, n]) {
    for i in 0..n {
        let (mut ax, mut ay, mut az) = (0.0, 0.0, 0.0);
        for j in 0..n {
            let (dx, dy, dz) = (x[j] - x[i], y[j] - y[i], z[j] - z[i]);
            let squared = dx * dx + dy * dy + dz * dz + 0.01;
            let pull = mass[j] / (squared * sqrt(squared));
            ax += pull * dx;
            ay += pull * dy;
            az += pull * dz;
        }
        out[0, i] = ax;
        out[1, i] = ay;
        out[2, i] = az;
    }
}

kernel mandelbrot(limit: i32, re: &[f64; n], im: &[f64; n], out: &mut [i32; n]) {
    for i in 0..n {
        let (mut x, mut y, mut count) = (0.0, 0.0, 0);
        while count < limit && x * x + y * y <= 4.0 {
            let next = x * x - y * y + re[i];
            y = 2.0 * x * y + im[i];
            x = next;
            count += 1;
        }
        out[i] = count;
    }
}

kernel nearest_centre(
    m: index, d: index, c: index,
    points: &[f32; m, d], centres: &[f32; c, d], out: &mut [i32; m],
) {
    for i in 0..m {
        let (mut best, mut least) = (0, 1e30);
        for j in 0..c {
            let mut distance = 0.0;
            for k in 0..d {
                let gap = points[i, k] - centres[j, k];
                distance += gap * gap;
            }
            if distance < least {
                best = j as i32;
                least = distance;
            }
        }
        out[i] = best;
    }
}
