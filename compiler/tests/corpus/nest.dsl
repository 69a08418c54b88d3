// Loop nests, each written the way a textbook gives it.

kernel matrix_vector(m: index, n: index, a: &[f32; m, n], x: &[f32; n], y: &mut [f32; m]) {
    for i in 0..m {
        let mut s: f32 = 0.0;
        for j in 0..n {
            s += a[i, j] * x[j];
        }
        y[i] = s;
    }
}

kernel matrix_product(m: index, n: index, k: index, a: &[f32; m, k], b: &[f32; k, n], c: &mut [f32; m, n]) {
    for i in 0..m {
        for j in 0..n {
            let mut s: f32 = 0.0;
            for p in 0..k {
                s += a[i, p] * b[p, j];
            }
            c[i, j] = s;
        }
    }
}

// The same product over flat slices, in the loop order that suits a C compiler.
kernel matrix_update(m: index, n: index, k: index, a: &[f64], b: &[f64], c: &mut [f64]) {
    for i in 0..m {
        for p in 0..k {
            for j in 0..n {
                c[i * n + j] += a[i * k + p] * b[p * n + j];
            }
        }
    }
}

kernel fir(x: &[f32], h: &[f32], y: &mut [f32]) {
    for i in 0..y.len() {
        let mut s: f32 = 0.0;
        for k in 0..h.len() {
            s += h[k] * x[i + k];
        }
        y[i] = s;
    }
}

kernel box_blur(h: index, w: index, src: &[u8; h, w], dst: &mut [u8; h, w]) {
    for y in 1..h - 1 {
        for x in 1..w - 1 {
            let mut s: u32 = 0;
            for dy in -1..=1 {
                for dx in -1..=1 {
                    s += src[y + dy, x + dx] as u32;
                }
            }
            dst[y, x] = (s / 9) as u8;
        }
    }
}

kernel jacobi(h: index, w: index, u: &[f64; h, w], v: &mut [f64; h, w]) {
    for y in 1..h - 1 {
        for x in 1..w - 1 {
            v[y, x] = 0.25 * (u[y - 1, x] + u[y + 1, x] + u[y, x - 1] + u[y, x + 1]);
        }
    }
}

kernel attraction(x: &[f32], y: &[f32], mass: &[f32], ax: &mut [f32], ay: &mut [f32]) {
    #pragma fp fast
    for i in 0..x.len() {
        let mut fx: f32 = 0.0;
        let mut fy: f32 = 0.0;
        for j in 0..x.len() {
            let dx = x[j] - x[i];
            let dy = y[j] - y[i];
            let inverse = 1.0 / sqrt(dx * dx + dy * dy + 0.01);
            let pull = mass[j] * inverse * inverse * inverse;
            fx += dx * pull;
            fy += dy * pull;
        }
        ax[i] = fx;
        ay[i] = fy;
    }
}

kernel nearest_centre(n: index, k: index, point: &[f32; n, 3], centre: &[f32; k, 3], label: &mut [u32; n]) {
    for i in 0..n {
        let mut best = f32::MAX;
        let mut at: u32 = 0;
        for c in 0..k {
            let mut distance: f32 = 0.0;
            for d in 0..3 {
                let gap = point[i, d] - centre[c, d];
                distance += gap * gap;
            }
            if distance < best {
                best = distance;
                at = c as u32;
            }
        }
        label[i] = at;
    }
}

kernel mandelbrot(h: index, w: index, limit: u32, steps: &mut [u32; h, w]) {
    #pragma fp strict
    for row in 0..h {
        for column in 0..w {
            let cx = 3.0 * column as f32 / w as f32 - 2.0;
            let cy = 2.0 * row as f32 / h as f32 - 1.0;
            let mut x: f32 = 0.0;
            let mut y: f32 = 0.0;
            let mut count: u32 = 0;
            while count < limit && x * x + y * y <= 4.0 {
                let next = x * x - y * y + cx;
                y = 2.0 * x * y + cy;
                x = next;
                count += 1;
            }
            steps[row, column] = count;
        }
    }
}

// A second-order filter on each channel of interleaved frames.
kernel filter_bank(frames: index, channels: index, x: &[f32; frames, channels], y: &mut [f32; frames, channels]) {
    for c in 0..channels {
        let mut z1: f32 = 0.0;
        let mut z2: f32 = 0.0;
        for t in 0..frames {
            let out = 0.2 * x[t, c] + z1;
            z1 = 0.4 * x[t, c] + 0.37 * out + z2;
            z2 = 0.2 * x[t, c] - 0.2 * out;
            y[t, c] = out;
        }
    }
}

kernel layer_norm(rows: index, n: index, x: &[f32; rows, n], gain: &[f32; n], y: &mut [f32; rows, n]) {
    for r in 0..rows {
        let mut sum: f32 = 0.0;
        for i in 0..n {
            sum += x[r, i];
        }
        let mean = sum / n as f32;
        let mut squares: f32 = 0.0;
        for i in 0..n {
            squares += (x[r, i] - mean) * (x[r, i] - mean);
        }
        let scale = 1.0 / sqrt(squares / n as f32 + 1e-3);
        for i in 0..n {
            y[r, i] = (x[r, i] - mean) * scale * gain[i];
        }
    }
}
