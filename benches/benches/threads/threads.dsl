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

kernel blur_serial(n: index, image: &[f32; n, n], _unused: &[f32], out: &mut [f32; n, n]) {
    let mut across = [0.0; n, n];
    for y in 0..n {
        for x in 1..n - 1 {
            across[y, x] = image[y, x - 1] + 2.0 * image[y, x] + image[y, x + 1];
        }
    }
    for y in 1..n - 1 {
        for x in 1..n - 1 {
            out[y, x] = 0.0625 * (across[y - 1, x] + 2.0 * across[y, x] + across[y + 1, x]);
        }
    }
}

kernel blur_parallel(n: index, image: &[f32; n, n], _unused: &[f32], out: &mut [f32; n, n]) {
    let mut across = [0.0; n, n];
    for y in 0..n {
        for x in 1..n - 1 {
            across[y, x] = image[y, x - 1] + 2.0 * image[y, x] + image[y, x + 1];
        }
    }
    #pragma parallel
    for y in 1..n - 1 {
        for x in 1..n - 1 {
            out[y, x] = 0.0625 * (across[y - 1, x] + 2.0 * across[y, x] + across[y + 1, x]);
        }
    }
}
