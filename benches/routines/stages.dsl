// One nest for each stage, with the results between them in local arrays of run-time size.

kernel gaussian(h: index, w: index, image: &[f32; h + 4, w + 4], out: &mut [f32; h, w]) {
    let mut across: [f32; h + 4, w] = [0.0; h + 4, w];
    for y in 0..h + 4 {
        for x in 0..w {
            across[y, x] = 0.375 * image[y, x + 2] + 0.25 * (image[y, x + 1] + image[y, x + 3]) + 0.0625 * (image[y, x] + image[y, x + 4]);
        }
    }
    for y in 0..h {
        for x in 0..w {
            out[y, x] = 0.375 * across[y + 2, x] + 0.25 * (across[y + 1, x] + across[y + 3, x]) + 0.0625 * (across[y, x] + across[y + 4, x]);
        }
    }
}

kernel edges(h: index, w: index, level: i16, rgb: &[u8; h + 4, w + 4, 3], out: &mut [u8; h, w]) {
    let mut grey: [i16; h + 4, w + 4] = [0; h + 4, w + 4];
    for y in 0..h + 4 {
        for x in 0..w + 4 { grey[y, x] = (rgb[y, x, 0] as i16 + 2 * rgb[y, x, 1] as i16 + rgb[y, x, 2] as i16) >> 2; }
    }
    let mut smooth: [i16; h + 2, w + 2] = [0; h + 2, w + 2];
    for y in 0..h + 2 {
        for x in 0..w + 2 { smooth[y, x] = grey[y, x + 1] + grey[y + 1, x] + 4 * grey[y + 1, x + 1] + grey[y + 1, x + 2] + grey[y + 2, x + 1]; }
    }
    let mut slope: [i16; h, w] = [0; h, w];
    for y in 0..h {
        for x in 0..w { slope[y, x] = abs(smooth[y + 1, x + 2] - smooth[y + 1, x]) + abs(smooth[y + 2, x + 1] - smooth[y, x + 1]); }
    }
    for y in 0..h {
        for x in 0..w { out[y, x] = if slope[y, x] > level { 255 } else { 0 }; }
    }
}

// Whole-array steps, as NumPy or Fortran code has them.
kernel kinetic_energy(u: &[f64], v: &[f64], mass: &[f64], energy: &mut [f64]) -> f64 {
    let n = u.len();
    let mut uu: [f64; n] = [0.0; n];
    let mut speed: [f64; n] = [0.0; n];
    for i in 0..n { uu[i] = u[i] * u[i]; }
    for i in 0..n { speed[i] = uu[i] + v[i] * v[i]; }
    for i in 0..n { energy[i] = 0.5 * mass[i] * speed[i]; }
    let mut total: f64 = 0.0;
    for i in 0..n { total += energy[i]; }
    return total;
}

kernel attention(n: index, d: index, q: &[f32; n, d], k: &[f32; n, d], v: &[f32; n, d], out: &mut [f32; n, d]) {
    #pragma fp fast
    let mut score: [f32; n, n] = [0.0; n, n];
    for i in 0..n {
        for j in 0..n {
            let mut sum: f32 = 0.0;
            for c in 0..d { sum += q[i, c] * k[j, c]; }
            score[i, j] = 0.125 * sum;
        }
    }
    for i in 0..n {
        let mut top = f32::MIN;
        for j in 0..n { top = max(top, score[i, j]); }
        let mut total: f32 = 0.0;
        for j in 0..n {
            score[i, j] = exp(score[i, j] - top);
            total += score[i, j];
        }
        for j in 0..n { score[i, j] /= total; }
    }
    for i in 0..n {
        for c in 0..d { out[i, c] = 0.0; }
        for j in 0..n { for c in 0..d { out[i, c] += score[i, j] * v[j, c]; } }
    }
}
