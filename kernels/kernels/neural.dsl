/// Replaces each negative element by zero, and keeps a NaN.
kernel relu(x: &mut [f32]) {
    for i in 0..x.len() {
        x[i] = if x[i] < 0.0 { 0.0 } else { x[i] };
    }
}

/// Sets `y` to the logistic function of `x`.
kernel sigmoid(x: &[f32; n], y: &mut [f32; n]) {
    #pragma fp afn
    for i in 0..n {
        y[i] = 1.0 / (1.0 + exp(-x[i]));
    }
}

/// Sets `y` to the Gaussian error linear unit of `x`, by `erf` and not by the `tanh` formula.
kernel gelu(x: &[f32; n], y: &mut [f32; n]) {
    #pragma fp afn
    for i in 0..n {
        y[i] = 0.5 * x[i] * (1.0 + erf(x[i] * 0.70710678));
    }
}

/// Sets `y` to the exponentials of `x`, scaled to a sum of 1. Large elements do not overflow.
kernel softmax(x: &[f32; n], y: &mut [f32; n]) {
    #pragma fp afn arcp
    let mut greatest = f32::NEG_INFINITY;
    for i in 0..n {
        greatest = max(greatest, x[i]);
    }
    let mut sum: f32 = 0.0;
    for i in 0..n {
        let power = exp(x[i] - greatest);
        y[i] = power;
        sum += power;
    }
    for i in 0..n {
        y[i] /= sum;
    }
}

/// Brings each of the `rows` of `x` to mean 0 and variance 1, then applies `gain` and `bias`.
/// `epsilon` is added to the variance.
kernel layer_norm(
    rows: index,
    n: index,
    epsilon: f32,
    x: &[f32; rows, n],
    gain: &[f32; n],
    bias: &[f32; n],
    y: &mut [f32; rows, n],
) {
    for row in 0..rows {
        let mut sum: f32 = 0.0;
        for j in 0..n {
            sum += x[row, j];
        }
        let mean = sum / n as f32;
        let mut squares: f32 = 0.0;
        for j in 0..n {
            let gap = x[row, j] - mean;
            squares += gap * gap;
        }
        let factor = 1.0 / sqrt(squares / n as f32 + epsilon);
        for j in 0..n {
            y[row, j] = (x[row, j] - mean) * factor * gain[j] + bias[j];
        }
    }
}

/// Sets `q` to `x` times `scale`, rounded to even and saturated. A NaN gives 0.
kernel quantize_i8(scale: f32, x: &[f32; n], q: &mut [i8; n]) {
    for i in 0..n {
        q[i] = round_ties_even(x[i] * scale) as i8;
    }
}

/// Sets `bits` to the nearest IEEE half floats.
kernel to_f16(x: &[f32; n], bits: &mut [u16; n]) {
    for i in 0..n {
        bits[i] = to_f16_bits(x[i]);
    }
}
