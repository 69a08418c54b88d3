// The kernels of `shaped.dsl`, as they are written with scalars alone.

kernel advance(n: index, dt: f32, velocity: &[f32; n, 3], position: &mut [f32; n, 3]) {
    for i in 0..n {
        let x = position[i, 0] + dt * velocity[i, 0];
        let y = position[i, 1] + dt * velocity[i, 1];
        let z = position[i, 2] + dt * velocity[i, 2];
        (position[i, 0], position[i, 1], position[i, 2]) = (x, y, z);
    }
}

kernel amplify(gain: f32, x: &mut [u16]) {
    for i in 0..x.len() {
        x[i] = (gain * f32::from_f16_bits(x[i])).to_f16_bits();
    }
}

kernel correlate(n: index, a: &[f32; n, 2], b: &[f32; n, 2], out: &mut [f32; n, 2]) {
    for i in 0..n {
        let re = a[i, 0] * b[i, 0] + a[i, 1] * b[i, 1];
        let im = a[i, 1] * b[i, 0] - a[i, 0] * b[i, 1];
        (out[i, 0], out[i, 1]) = (re, im);
    }
}

kernel dot(n: index, w: &[u8; n, 18], x: &[f32; n, 32]) -> f32 {
    let mut total = 0.0;
    for b in 0..n {
        let mut sum = 0.0;
        for k in 0..16 {
            let byte = w[b, 2 + k];
            sum += ((byte & 15) as f32 - 8.0) * x[b, k] + ((byte >> 4) as f32 - 8.0) * x[b, 16 + k];
        }
        total += sum * f32::from_f16_bits(w[b, 0] as u16 | (w[b, 1] as u16) << 8);
    }
    total
}

kernel premultiply(n: index, pixels: &mut [u8; n, 4]) {
    for i in 0..n {
        let (r, g, b, a) = (pixels[i, 0], pixels[i, 1], pixels[i, 2], pixels[i, 3]);
        (pixels[i, 0], pixels[i, 1]) = (weighted(r, a), weighted(g, a));
        (pixels[i, 2], pixels[i, 3]) = (weighted(b, a), a);
    }
}

fn weighted(colour: u8, alpha: u8) -> u8 { ((colour as u16 * alpha as u16 + 127) / 255) as u8 }

kernel matvec(m: index, n: index, a: &[f32; m, n], x: &[f32; n], y: &mut [f32; m]) {
    for i in 0..m {
        let mut sum = 0.0;
        for j in 0..n {
            sum += a[i, j] * x[j];
        }
        y[i] = sum;
    }
}

/// `a` holds the transpose, so the product is a sum of its rows.
kernel vecmat(m: index, n: index, a: &[f32; n, m], x: &[f32; n], y: &mut [f32; m]) {
    for i in 0..m {
        let mut sum = 0.0;
        for j in 0..n {
            sum += a[j, i] * x[j];
        }
        y[i] = sum;
    }
}
