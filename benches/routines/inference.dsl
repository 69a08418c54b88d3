// Layers of neural networks, and what comes after them.

// RMS normalization, and then rotary positions on each head of 64.
// sizes: (1, 2), (4, 8), (128, 32)
// args(t, k): t, k, real(t * k * 64), real(k * 64), real(t * 32), real(t * 32), zeros(t * k * 64)
kernel norm_and_rotate(t: index, heads: index, x: &[f32; t, heads, 64], gain: &[f32; heads, 64], cosines: &[f32; t, 32], sines: &[f32; t, 32], out: &mut [f32; t, heads, 64]) {
    for p in 0..t {
        let mut squares: f32 = 0.0;
        for k in 0..heads {
            for j in 0..64 { squares += x[p, k, j] * x[p, k, j]; }
        }
        let scale = 1.0 / sqrt(squares / (64 * heads) as f32 + 0.00001);
        for k in 0..heads {
            for j in 0..32 {
                let a = x[p, k, 2 * j] * scale * gain[k, 2 * j];
                let b = x[p, k, 2 * j + 1] * scale * gain[k, 2 * j + 1];
                out[p, k, 2 * j] = a * cosines[p, j] - b * sines[p, j];
                out[p, k, 2 * j + 1] = a * sines[p, j] + b * cosines[p, j];
            }
        }
    }
}

// A 3 by 3 convolution of each channel, with a bias and ReLU6.
// sizes: (4, 4, 8), (14, 14, 32), (56, 56, 144)
// args(h, w, c): h, w, c, real((h + 2) * (w + 2) * c), real(9 * c), real(c), zeros(h * w * c)
kernel depthwise(h: index, w: index, c: index, x: &[f32; h + 2, w + 2, c], weights: &[f32; 3, 3, c], bias: &[f32; c], out: &mut [f32; h, w, c]) {
    for row in 0..h {
        for column in 0..w {
            for k in 0..c {
                let mut sum = bias[k];
                for dy in 0..3 {
                    for dx in 0..3 { sum += x[row + dy, column + dx, k] * weights[dy, dx, k]; }
                }
                out[row, column, k] = min(max(sum, 0.0), 6.0);
            }
        }
    }
}

// A dense layer on bytes, with each output requantized.
// sizes: (2, 8, 24), (8, 64, 128), (32, 512, 768)
// args(b, m, n): b, m, n, 3, noise(b * n), noise(m * n), whole(m, -999, 999), whole(m, 100000, 900000), zeros(b * m)
kernel quantized_dense(batch: index, m: index, n: index, zero: i32, x: &[u8; batch, n], weights: &[i8; m, n], bias: &[i32; m], scale: &[i32; m], out: &mut [u8; batch, m]) {
    for b in 0..batch {
        for j in 0..m {
            let mut sum = bias[j];
            for k in 0..n { sum += x[b, k] as i32 * weights[j, k] as i32; }
            let scaled = ((sum as i64 * scale[j] as i64 + 1073741824) >> 31) as i32;
            out[b, j] = min(max(scaled + zero, 0), 255) as u8;
        }
    }
}

fn sigmoid(x: f32) -> f32 {
    return 1.0 / (1.0 + exp(-x));
}

// One step of an LSTM.
// sizes: (8, 8), (32, 48), (256, 300)
// args(m, n): m, n, real(n), real(m), real(4 * m * n, -0.1, 0.1), real(4 * m * m, -0.1, 0.1), real(4 * m), zeros(4 * m), real(m), zeros(m)
kernel lstm_step(m: index, n: index, x: &[f32; n], state: &[f32; m], wx: &[f32; 4 * m, n], wh: &[f32; 4 * m, m], bias: &[f32; 4 * m], gates: &mut [f32; 4 * m], cell: &mut [f32; m], out: &mut [f32; m]) {
    #pragma fp fast
    for g in 0..4 * m {
        let mut sum = bias[g];
        for k in 0..n { sum += wx[g, k] * x[k]; }
        for k in 0..m { sum += wh[g, k] * state[k]; }
        gates[g] = sum;
    }
    for j in 0..m {
        let input = sigmoid(gates[j]);
        let forget = sigmoid(gates[m + j]);
        let output = sigmoid(gates[3 * m + j]);
        cell[j] = forget * cell[j] + input * tanh(gates[2 * m + j]);
        out[j] = output * tanh(cell[j]);
    }
}

// Non-maximum suppression of boxes that are sorted by score.
// sizes: 20, 200, 2000
// args(n): n, 0.3, real(4 * n, 0, 1) * np.tile([9, 9, 2, 2], n), zeros(n)
kernel suppress(n: index, threshold: f32, boxes: &[f32; n, 4], dropped: &mut [u8; n]) -> index {
    #pragma fp strict
    for i in 0..n { dropped[i] = 0; }
    let mut kept: index = 0;
    for i in 0..n {
        if dropped[i] != 0 { continue; }
        kept += 1;
        let area = boxes[i, 2] * boxes[i, 3];
        for j in i + 1..n {
            let width = min(boxes[i, 0] + boxes[i, 2], boxes[j, 0] + boxes[j, 2]) - max(boxes[i, 0], boxes[j, 0]);
            let height = min(boxes[i, 1] + boxes[i, 3], boxes[j, 1] + boxes[j, 3]) - max(boxes[i, 1], boxes[j, 1]);
            let common = max(width, 0.0) * max(height, 0.0);
            if common > threshold * (area + boxes[j, 2] * boxes[j, 3] - common) { dropped[j] = 1; }
        }
    }
    return kept;
}

// The forward pass of Viterbi's algorithm, with back pointers.
// sizes: (6, 5), (30, 32), (100, 200)
// args(t, s): t + 1, s, whole(s * s, -999, 0), whole((t + 1) * s, -999, 0), zeros((t + 1) * s), zeros((t + 1) * s)
kernel viterbi(steps: index, states: index, transition: &[i32; states, states], emission: &[i32; steps, states], score: &mut [i32; steps, states], back: &mut [u16; steps, states]) {
    for s in 0..states { score[0, s] = emission[0, s]; }
    for t in 1..steps {
        for s in 0..states {
            let mut best: i32 = -2000000000;
            let mut from: index = 0;
            for p in 0..states {
                let candidate = score[t - 1, p] + transition[p, s];
                if candidate > best {
                    best = candidate;
                    from = p;
                }
            }
            score[t, s] = best + emission[t, s];
            back[t, s] = from as u16;
        }
    }
}
