// Each job with and without `#pragma parallel`. All take `n`, two inputs and an output.

kernel product_serial(n: index, a: &[f32; n, n], b: &[f32; n, n], c: &mut [f32; n, n]) {
    for i in 0..n {
        for j in 0..n {
            let mut sum = 0.0;
            for k in 0..n {
                sum += a[i, k] * b[k, j];
            }
            c[i, j] = sum;
        }
    }
}

kernel product_parallel(n: index, a: &[f32; n, n], b: &[f32; n, n], c: &mut [f32; n, n]) {
    #pragma parallel
    for i in 0..n {
        for j in 0..n {
            let mut sum = 0.0;
            for k in 0..n {
                sum += a[i, k] * b[k, j];
            }
            c[i, j] = sum;
        }
    }
}

fn wave(x: f32, y: f32) -> f32 {
    exp(-x) * sin(y) + tanh(x * y)
}

kernel map_serial(n: index, x: &[f32; n], y: &[f32; n], out: &mut [f32; n]) {
    for i in 0..n {
        out[i] = wave(x[i], y[i]);
    }
}

kernel map_parallel(n: index, x: &[f32; n], y: &[f32; n], out: &mut [f32; n]) {
    #pragma parallel
    for i in 0..n {
        out[i] = wave(x[i], y[i]);
    }
}

kernel sum_serial(n: index, x: &[f32; n], y: &[f32; n], out: &mut [f32]) {
    let mut sum = 0.0;
    for i in 0..n {
        sum += ln(1.0 + exp(x[i])) * cos(y[i]);
    }
    out[0] = sum;
}

kernel sum_parallel(n: index, x: &[f32; n], y: &[f32; n], out: &mut [f32]) {
    let mut sum = 0.0;
    #pragma parallel
    for i in 0..n {
        sum += ln(1.0 + exp(x[i])) * cos(y[i]);
    }
    out[0] = sum;
}

kernel add_serial(n: index, x: &[f32; n], y: &[f32; n], out: &mut [f32; n]) {
    for i in 0..n {
        out[i] = x[i] + y[i];
    }
}

kernel add_parallel(n: index, x: &[f32; n], y: &[f32; n], out: &mut [f32; n]) {
    #pragma parallel
    for i in 0..n {
        out[i] = x[i] + y[i];
    }
}

kernel dot_serial(n: index, x: &[f32; n], y: &[f32; n], out: &mut [f32]) {
    let mut sum = 0.0;
    for i in 0..n {
        sum += x[i] * y[i];
    }
    out[0] = sum;
}

kernel dot_parallel(n: index, x: &[f32; n], y: &[f32; n], out: &mut [f32]) {
    let mut sum = 0.0;
    #pragma parallel
    for i in 0..n {
        sum += x[i] * y[i];
    }
    out[0] = sum;
}
