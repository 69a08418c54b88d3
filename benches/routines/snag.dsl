// Small loops, each of a kind that a vectorizer easily gets slow.

// Two searches that each load their best element again.
kernel extreme_positions(x: &[f32]) -> (index, index) {
    let mut low: index = 0;
    let mut high: index = 0;
    for i in 1..x.len() {
        if x[i] < x[low] {
            low = i;
        }
        if x[i] > x[high] {
            high = i;
        }
    }
    return (low, high);
}

// Some members of a record, stored under a condition.
kernel unpremultiply(rgba: &mut [u8]) {
    for p in 0..rgba.len() / 4 {
        let alpha = rgba[4 * p + 3] as u32;
        if alpha != 0 {
            for c in 0..3 {
                rgba[4 * p + c] = min((rgba[4 * p + c] as u32 * 255 + alpha / 2) / alpha, 255) as u8;
            }
        }
    }
}

// A store, and then a conditional store to the same element.
kernel bounce(n: index, dt: f32, height: &[f32; n], speed: &[f32; n], next: &mut [f32; n], aloft: &mut [f32; n]) {
    #pragma fp fast
    for p in 0..n {
        next[p] = height[p] + speed[p] * dt;
        if next[p] >= 0.0 {
            aloft[p] += dt;
        } else {
            next[p] = -0.8 * next[p];
        }
    }
}

// One branch stores what the other loads an iteration later.
kernel pass_along(side: &[i32], w: &[i32], kept: &mut [i32], passed: &mut [i32]) {
    for i in 0..side.len() {
        if side[i] < 0 {
            passed[i + 1] = kept[i] + w[i] * w[i];
        } else {
            kept[i] = passed[i] + 3 * w[i];
        }
    }
}

// A carried record, with the same step for each member.
kernel add_upper_left(above: &[u8], row: &mut [u8]) {
    let mut corner: [u8; 4] = [0, 0, 0, 0];
    for p in 0..row.len() / 4 {
        for c in 0..4 {
            row[4 * p + c] += corner[c];
            corner[c] = above[4 * p + c];
        }
    }
}

// A table of 16 floats.
kernel decode_codebook(n: index, book: &[f32; 16], packed: &[u8; n, 32], scale: &[f32; n], out: &mut [f32; n, 64]) {
    for b in 0..n {
        for j in 0..32 {
            out[b, 2 * j] = book[packed[b, j] >> 4] * scale[b];
            out[b, 2 * j + 1] = book[packed[b, j] & 15] * scale[b];
        }
    }
}

// A rounding fixed-point product.
kernel apply_gain(gain: i16, x: &[i16], y: &mut [i16]) {
    for i in 0..x.len() { y[i] = ((x[i] as i32 * gain as i32 + 16384) >> 15) as i16; }
}

// A loop that its author unrolled.
kernel six_phase_power(n: index, volts: &[f32; 6 * n], amps: &[f32; 6 * n]) -> f32 {
    #pragma fp fast
    let mut watts: f32 = 0.0;
    for t in 0..n {
        let k = 6 * t;
        watts += volts[k + 0] * amps[k + 0] + volts[k + 1] * amps[k + 1] + volts[k + 2] * amps[k + 2] + volts[k + 3] * amps[k + 3] + volts[k + 4] * amps[k + 4] + volts[k + 5] * amps[k + 5];
    }
    return watts;
}

// A subscript that lags the counter.
kernel polygon_area(n: index, x: &[f32; n], y: &[f32; n]) -> f32 {
    #pragma fp fast
    let mut twice: f32 = 0.0;
    let mut j = n - 1;
    for i in 0..n {
        twice += (x[j] + x[i]) * (y[j] - y[i]);
        j = i;
    }
    return 0.5 * twice;
}

// One iteration stores the element that all of them load.
kernel relax_from(n: index, u: index, weight: &[f32; n], dist: &mut [f32; n]) {
    #pragma fp fast
    for v in 0..n {
        dist[v] = min(dist[v], dist[u] + weight[v]);
    }
}

// Checks on data, in a loop that gains nothing from vectors.
kernel apply_moves(n: index, slot: &[i32; n], old: &[f32; n], delta: &[f32; n], new: &mut [f32; n]) {
    #pragma fp fast
    for k in 0..n {
        new[slot[k]] = old[slot[k]] - delta[k];
    }
}

// A load with a run-time stride.
kernel net_flow(n: index, sent: &[f32; n, n], owed: &[f32; n, n], net: &mut [f32; n, n]) {
    #pragma fp fast
    for p in 0..n {
        for q in 0..p {
            net[p, q] = sent[p, q] - owed[q, p];
        }
    }
}

// An imperfect nest that walks columns.
kernel soil_columns(n: index, density: &[f32; n, n], pressure: &mut [f32; n, n], seepage: &mut [f32; n, n]) {
    #pragma fp fast
    for x in 1..n {
        for z in 1..n {
            pressure[z, x] = pressure[z - 1, x] + 9.81 * density[z, x];
        }
        for z in 0..n {
            seepage[z, x] = 0.5 * seepage[z, x - 1] + density[z, x];
        }
    }
}

// A recurrence that should be added last.
kernel resonator(n: index, input: &[f32; n], p: &[f32; n], q: &[f32; n], out: &mut [f32; n]) {
    #pragma fp fast
    for t in 2..n {
        out[t] = input[t] + p[t] * out[t - 1] + q[t] * out[t - 2];
    }
}

// A float that grows by a fixed step.
kernel fade_in(n: index, step: f32, dry: &[f32; n], wet: &mut [f32; n]) {
    #pragma fp fast
    let mut gain: f32 = 0.0;
    for t in 0..n {
        wet[t] = gain * dry[t];
        gain += step;
    }
}

// Roots that may be estimated.
kernel quick_roots(x: &[f32], root: &mut [f32], inverse: &mut [f32]) {
    #pragma fp afn arcp
    for i in 0..x.len() {
        root[i] = sqrt(x[i]);
        inverse[i] = 1.0 / sqrt(x[i] + 0.01);
    }
}

// Half of the arguments of `exp` underflow.
kernel masked_weights(score: &[f32], weight: &mut [f32]) -> f32 {
    let mut total: f32 = 0.0;
    for i in 0..score.len() {
        weight[i] = exp(score[i]);
        total += weight[i];
    }
    return total;
}
