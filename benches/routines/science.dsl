// Solvers and simulations.

// One step of conjugate gradients with a tridiagonal matrix.
// sizes: 83, 1000, 200000
// args(n): real(n + 2, 3, 4), real(n + 2), real(n + 2), zeros(n + 2), real(n + 2), zeros(n + 2), zeros(n + 2), zeros(n + 2)
kernel gradient_step(diagonal: &[f64], off: &[f64], p: &[f64], x: &mut [f64], r: &[f64], q: &mut [f64], next_r: &mut [f64], next_p: &mut [f64]) -> f64 {
    let n = p.len();
    q[0] = diagonal[0] * p[0] + off[0] * p[1];
    for i in 1..n - 1 { q[i] = off[i - 1] * p[i - 1] + diagonal[i] * p[i] + off[i] * p[i + 1]; }
    q[n - 1] = off[n - 2] * p[n - 2] + diagonal[n - 1] * p[n - 1];
    let mut rr: f64 = 0.0;
    let mut pq: f64 = 0.0;
    for i in 0..n { rr += r[i] * r[i]; }
    for i in 0..n { pq += p[i] * q[i]; }
    let alpha = rr / pq;
    for i in 0..n { x[i] += alpha * p[i]; }
    for i in 0..n { next_r[i] = r[i] - alpha * q[i]; }
    let mut next: f64 = 0.0;
    for i in 0..n { next += next_r[i] * next_r[i]; }
    let beta = next / rr;
    for i in 0..n { next_p[i] = next_r[i] + beta * p[i]; }
    return next;
}

// A red-black sweep for Poisson's equation, with the largest change.
// sizes: (10, 14), (60, 70), (700, 900)
// args(h, w): h, w, 1.5, real(h * w), real(h * w)
kernel red_black(h: index, w: index, omega: f32, f: &[f32; h, w], u: &mut [f32; h, w]) -> f32 {
    #pragma fp fast
    let mut largest: f32 = 0.0;
    for colour in 0..2 {
        for y in 1..h - 1 {
            for x in (1 + (y + colour) % 2..w - 1).step_by(2) {
                let mean = 0.25 * (u[y - 1, x] + u[y + 1, x] + u[y, x - 1] + u[y, x + 1] - f[y, x]);
                let change = omega * (mean - u[y, x]);
                u[y, x] += change;
                largest = max(largest, abs(change));
            }
        }
    }
    return largest;
}

// The fluxes of the shallow-water equations by the HLL solver.
// sizes: 83, 1000, 200000
// args(n): real(n + 1, 1, 2), real(n + 1, -4, 4), zeros(n), zeros(n)
kernel shallow_fluxes(depth: &[f64], flow: &[f64], mass: &mut [f64], momentum: &mut [f64]) -> f64 {
    #pragma fp fast
    let mut fastest: f64 = 0.0;
    for i in 0..mass.len() {
        let hl = depth[i];
        let hr = depth[i + 1];
        let ul = flow[i] / hl;
        let ur = flow[i + 1] / hr;
        let cl = sqrt(9.81 * hl);
        let cr = sqrt(9.81 * hr);
        let sl = min(ul - cl, ur - cr);
        let sr = max(ul + cl, ur + cr);
        let fl = flow[i] * ul + 4.905 * hl * hl;
        let fr = flow[i + 1] * ur + 4.905 * hr * hr;
        if sl >= 0.0 {
            mass[i] = flow[i];
            momentum[i] = fl;
        } else if sr <= 0.0 {
            mass[i] = flow[i + 1];
            momentum[i] = fr;
        } else {
            mass[i] = (sr * flow[i] - sl * flow[i + 1] + sl * sr * (hr - hl)) / (sr - sl);
            momentum[i] = (sr * fl - sl * fr + sl * sr * (flow[i + 1] - flow[i])) / (sr - sl);
        }
        fastest = max(fastest, max(abs(sl), abs(sr)));
    }
    return fastest;
}

// The eccentric anomaly of each orbit, by Newton's method.
// sizes: 20, 500, 20000
// args(n): real(n, 0, 6), real(n, 0, 0.7), zeros(n), zeros(n)
kernel kepler(mean: &[f64], eccentricity: &[f64], x: &mut [f64], y: &mut [f64]) {
    for i in 0..mean.len() {
        let e = eccentricity[i];
        let mut anomaly = mean[i];
        for turn in 0..20 {
            let step = (anomaly - e * sin(anomaly) - mean[i]) / (1.0 - e * cos(anomaly));
            anomaly -= step;
            if abs(step) < 0.000000000001 { break; }
        }
        x[i] = cos(anomaly) - e;
        y[i] = sqrt(1.0 - e * e) * sin(anomaly);
    }
}

// Householder's reflection of the first column, applied to the others.
// sizes: (10, 6), (70, 50), (700, 500)
// args(m, n): m + 1, n + 1, real((m + 1) * (n + 1)), zeros(m + 1)
kernel reflect(m: index, n: index, a: &mut [f64; m, n], v: &mut [f64; m]) {
    let mut squares: f64 = 0.0;
    for i in 0..m { squares += a[i, 0] * a[i, 0]; }
    let norm = if a[0, 0] > 0.0 { -sqrt(squares) } else { sqrt(squares) };
    for i in 0..m { v[i] = a[i, 0]; }
    v[0] -= norm;
    let scale = 1.0 / (squares - norm * a[0, 0]);
    for j in 0..n {
        let mut along: f64 = 0.0;
        for i in 0..m { along += v[i] * a[i, j]; }
        along *= scale;
        for i in 0..m { a[i, j] -= along * v[i]; }
    }
}

// A leapfrog step of Maxwell's equations in two dimensions.
// sizes: (10, 14), (40, 60), (700, 900)
// args(h, w): h, w, 0.001, real(h * w, 0.001, 0.002), real(h * w), real(h * w), real(h * w)
kernel maxwell(h: index, w: index, dt: f32, medium: &[f32; h, w], ez: &mut [f32; h, w], hx: &mut [f32; h, w], hy: &mut [f32; h, w]) {
    for y in 0..h - 1 {
        for x in 0..w { hx[y, x] -= dt * (ez[y + 1, x] - ez[y, x]); }
    }
    for y in 0..h {
        for x in 0..w - 1 { hy[y, x] += dt * (ez[y, x + 1] - ez[y, x]); }
    }
    for y in 1..h {
        for x in 1..w {
            ez[y, x] += medium[y, x] * (hy[y, x] - hy[y, x - 1] - hx[y, x] + hx[y - 1, x]);
        }
    }
}
