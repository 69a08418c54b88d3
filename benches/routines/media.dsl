// Audio, video and compression.

// The G.711 mu-law code of each sample.
// args(n): noise(n), zeros(n)
kernel mu_law(pcm: &[i16], code: &mut [u8]) {
    for i in 0..pcm.len() {
        let mut sample = pcm[i] as i32;
        let mut sign: i32 = 0;
        if sample < 0 {
            sample = -sample;
            sign = 128;
        }
        sample = min(sample, 32635) + 132;
        let mut exponent: i32 = 0;
        for e in 1..8 {
            if sample >= (128 << e) { exponent = e as i32; }
        }
        let mantissa = (sample >> (exponent + 3)) & 15;
        code[i] = (255 - (sign | (exponent << 4) | mantissa)) as u8;
    }
}

// The sums of absolute residuals of FLAC's five fixed predictors, and the best order.
// args(n): whole(n + 4, -30000, 30000), zeros(5)
kernel best_predictor(x: &[i32], totals: &mut [i64]) -> index {
    let mut sums: [i64; 5] = [0; 5];
    for i in 4..x.len() {
        let e0 = x[i];
        let e1 = e0 - x[i - 1];
        let e2 = e1 - (x[i - 1] - x[i - 2]);
        let e3 = e2 - (x[i - 1] - 2 * x[i - 2] + x[i - 3]);
        let e4 = e3 - (x[i - 1] - 3 * x[i - 2] + 3 * x[i - 3] - x[i - 4]);
        sums[0] += abs(e0) as i64;
        sums[1] += abs(e1) as i64;
        sums[2] += abs(e2) as i64;
        sums[3] += abs(e3) as i64;
        sums[4] += abs(e4) as i64;
    }
    let mut best: index = 0;
    for k in 0..5 {
        totals[k] = sums[k];
        if sums[k] < sums[best] { best = k; }
    }
    return best;
}

// A full search for the motion of one 16 by 16 block.
// sizes: 3, 9, 33
// args(r): r, noise(256), noise((r + 16) * (r + 16))
kernel block_motion(r: index, block: &[u8; 16, 16], frame: &[u8; r + 16, r + 16]) -> (index, index, u32) {
    let mut best: u32 = 4000000000;
    let mut best_x: index = 0;
    let mut best_y: index = 0;
    for dy in 0..r {
        for dx in 0..r {
            let mut cost: u32 = 0;
            for y in 0..16 {
                for x in 0..16 {
                    cost += abs(block[y, x] as i32 - frame[dy + y, dx + x] as i32) as u32;
                }
            }
            if cost < best {
                best = cost;
                best_x = dx;
                best_y = dy;
            }
        }
    }
    return (best_x, best_y, best);
}

// H.264's filter for the weak horizontal edges of luma.
// sizes: 16, 640, 30000
// args(w): w, 40, 12, 3, whole(6 * w, 100, 125)
kernel deblock(w: index, alpha: i32, beta: i32, limit: i32, rows: &mut [u8; 6, w]) {
    for x in 0..w {
        let p2 = rows[0, x] as i32;
        let p1 = rows[1, x] as i32;
        let p0 = rows[2, x] as i32;
        let q0 = rows[3, x] as i32;
        let q1 = rows[4, x] as i32;
        let q2 = rows[5, x] as i32;
        if abs(p0 - q0) < alpha && abs(p1 - p0) < beta && abs(q1 - q0) < beta {
            let mut reach = limit;
            let middle = (p0 + q0 + 1) >> 1;
            if abs(p2 - p0) < beta {
                rows[1, x] = (p1 + min(max(((p2 + middle) >> 1) - p1, -limit), limit)) as u8;
                reach += 1;
            }
            if abs(q2 - q0) < beta {
                rows[4, x] = (q1 + min(max(((q2 + middle) >> 1) - q1, -limit), limit)) as u8;
                reach += 1;
            }
            let delta = min(max(((q0 - p0) * 4 + (p1 - q1) + 4) >> 3, -reach), reach);
            rows[2, x] = min(max(p0 + delta, 0), 255) as u8;
            rows[3, x] = min(max(q0 - delta, 0), 255) as u8;
        }
    }
}

// One level of the reversible 5/3 wavelet along each row.
// sizes: (4, 10), (32, 100), (400, 700)
// args(h, m): h, m, whole(h * 2 * m, -500, 500), zeros(h * m), zeros(h * m)
kernel lifting(h: index, m: index, x: &[i32; h, 2 * m], low: &mut [i32; h, m], high: &mut [i32; h, m]) {
    for y in 0..h {
        for k in 0..m {
            let right = if k + 1 < m { x[y, 2 * k + 2] } else { x[y, 2 * k] };
            high[y, k] = x[y, 2 * k + 1] - ((x[y, 2 * k] + right) >> 1);
        }
        for k in 0..m {
            let left = if k > 0 { high[y, k - 1] } else { high[y, 0] };
            low[y, k] = x[y, 2 * k] + ((left + high[y, k] + 2) >> 2);
        }
    }
}

// A window, the autocorrelation and Levinson's recursion, as a speech coder has them.
// sizes: 60, 480, 20000
// args(n): real(n + 20), real(n + 20, 0.5, 1), zeros(n + 20), zeros(10)
kernel linear_prediction(x: &[f64], window: &[f64], shaped: &mut [f64], lpc: &mut [f64]) -> f64 {
    #pragma fp fast
    let n = x.len();
    for i in 0..n { shaped[i] = x[i] * window[i]; }
    let mut r: [f64; 11] = [0.0; 11];
    for lag in 0..11 {
        let mut sum: f64 = 0.0;
        for i in lag..n { sum += shaped[i] * shaped[i - lag]; }
        r[lag] = sum;
    }
    let mut error = r[0] * 1.001 + 0.001;
    let mut old: [f64; 10] = [0.0; 10];
    for i in 0..10 {
        let mut rest = r[i + 1];
        for j in 0..i { rest -= lpc[j] * r[i - j]; }
        let k = rest / error;
        for j in 0..i { old[j] = lpc[j]; }
        for j in 0..i { lpc[j] = old[j] - k * old[i - 1 - j]; }
        lpc[i] = k;
        error *= 1.0 - k * k;
    }
    return error;
}
