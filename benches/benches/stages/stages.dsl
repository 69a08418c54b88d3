// Three filters, each as plain stages and fused by hand over rings of rows.

fn binomial(a: f32, b: f32, c: f32, d: f32, e: f32) -> f32 {
    0.375 * c + 0.25 * (b + d) + 0.0625 * (a + e)
}

fn blur_row(w: index, row: &[f32; w + 4], out: &mut [f32; w]) {
    for x in 0..w { out[x] = binomial(row[x], row[x + 1], row[x + 2], row[x + 3], row[x + 4]); }
}

kernel blur_stages(h: index, w: index, image: &[f32; h + 4, w + 4], out: &mut [f32; h, w]) {
    let mut across = [0.0; h + 4, w];
    for y in 0..h + 4 { blur_row(w, &image[y], &mut across[y]); }
    for y in 0..h {
        for x in 0..w { out[y, x] = binomial(across[y, x], across[y + 1, x], across[y + 2, x], across[y + 3, x], across[y + 4, x]); }
    }
}

kernel blur_by_hand(h: index, w: index, image: &[f32; h + 4, w + 4], out: &mut [f32; h, w]) {
    let mut ring = [0.0; 5, w];
    for y in 0..4 { blur_row(w, &image[y], &mut ring[y]); }
    for y in 0..h {
        let (a, b, c, d, e) = (y % 5, (y + 1) % 5, (y + 2) % 5, (y + 3) % 5, (y + 4) % 5);
        blur_row(w, &image[y + 4], &mut ring[e]);
        for x in 0..w { out[y, x] = binomial(ring[a, x], ring[b, x], ring[c, x], ring[d, x], ring[e, x]); }
    }
}

fn sharpen(value: f32, detail: f32) -> f32 {
    if abs(detail) < 0.01 { value } else { value + 1.5 * detail }
}

kernel unsharp_stages(h: index, w: index, image: &[f32; h + 4, w + 4], out: &mut [f32; h, w]) {
    let mut across = [0.0; h + 4, w];
    for y in 0..h + 4 { blur_row(w, &image[y], &mut across[y]); }
    let mut blurred = [0.0; h, w];
    for y in 0..h {
        for x in 0..w { blurred[y, x] = binomial(across[y, x], across[y + 1, x], across[y + 2, x], across[y + 3, x], across[y + 4, x]); }
    }
    let mut detail = [0.0; h, w];
    for y in 0..h {
        for x in 0..w { detail[y, x] = image[y + 2, x + 2] - blurred[y, x]; }
    }
    for y in 0..h {
        for x in 0..w { out[y, x] = sharpen(image[y + 2, x + 2], detail[y, x]); }
    }
}

kernel unsharp_by_hand(h: index, w: index, image: &[f32; h + 4, w + 4], out: &mut [f32; h, w]) {
    let mut ring = [0.0; 5, w];
    for y in 0..4 { blur_row(w, &image[y], &mut ring[y]); }
    for y in 0..h {
        let (a, b, c, d, e) = (y % 5, (y + 1) % 5, (y + 2) % 5, (y + 3) % 5, (y + 4) % 5);
        blur_row(w, &image[y + 4], &mut ring[e]);
        for x in 0..w {
            let value = image[y + 2, x + 2];
            out[y, x] = sharpen(value, value - binomial(ring[a, x], ring[b, x], ring[c, x], ring[d, x], ring[e, x]));
        }
    }
}

/// Sobel's gradients around `(y + 1, x + 1)`.
fn gradient(image: &[f32; m, n], y: index, x: index) -> (f32, f32) {
    let (rising, falling) = (image[y, x + 2] - image[y + 2, x], image[y + 2, x + 2] - image[y, x]);
    (
        (falling + rising) + 2.0 * (image[y + 1, x + 2] - image[y + 1, x]),
        (falling - rising) + 2.0 * (image[y + 2, x + 1] - image[y, x + 1]),
    )
}

fn three(t: &[f32; m, n], y: index, x: index) -> f32 {
    (t[y, x] + t[y, x + 1]) + t[y, x + 2]
}

fn nine(t: &[f32; m, n], a: index, b: index, c: index, x: index) -> f32 {
    (three(t, a, x) + three(t, b, x)) + three(t, c, x)
}

fn response(xx: f32, yy: f32, xy: f32) -> f32 {
    let trace = xx + yy;
    ((xx * yy) - (xy * xy)) - (0.04 * (trace * trace))
}

/// Harris's corner detector.
kernel corners_stages(h: index, w: index, image: &[f32; h + 4, w + 4], out: &mut [f32; h, w]) {
    let mut dx = [0.0; h + 2, w + 2];
    let mut dy = [0.0; h + 2, w + 2];
    for y in 0..h + 2 {
        for x in 0..w + 2 { (dx[y, x], dy[y, x]) = gradient(image, y, x); }
    }
    let mut xx = [0.0; h + 2, w + 2];
    let mut yy = [0.0; h + 2, w + 2];
    let mut xy = [0.0; h + 2, w + 2];
    for y in 0..h + 2 { for x in 0..w + 2 { xx[y, x] = dx[y, x] * dx[y, x]; } }
    for y in 0..h + 2 { for x in 0..w + 2 { yy[y, x] = dy[y, x] * dy[y, x]; } }
    for y in 0..h + 2 { for x in 0..w + 2 { xy[y, x] = dx[y, x] * dy[y, x]; } }
    let mut sum_xx = [0.0; h, w];
    let mut sum_yy = [0.0; h, w];
    let mut sum_xy = [0.0; h, w];
    for y in 0..h { for x in 0..w { sum_xx[y, x] = nine(&xx, y, y + 1, y + 2, x); } }
    for y in 0..h { for x in 0..w { sum_yy[y, x] = nine(&yy, y, y + 1, y + 2, x); } }
    for y in 0..h { for x in 0..w { sum_xy[y, x] = nine(&xy, y, y + 1, y + 2, x); } }
    for y in 0..h {
        for x in 0..w { out[y, x] = response(sum_xx[y, x], sum_yy[y, x], sum_xy[y, x]); }
    }
}

fn products(image: &[f32; m, n], y: index, xx: &mut [f32], yy: &mut [f32], xy: &mut [f32]) {
    for x in 0..xx.len() {
        let (dx, dy) = gradient(image, y, x);
        (xx[x], yy[x], xy[x]) = (dx * dx, dy * dy, dx * dy);
    }
}

kernel corners_by_hand(h: index, w: index, image: &[f32; h + 4, w + 4], out: &mut [f32; h, w]) {
    let mut xx = [0.0; 3, w + 2];
    let mut yy = [0.0; 3, w + 2];
    let mut xy = [0.0; 3, w + 2];
    for y in 0..2 { products(image, y, &mut xx[y], &mut yy[y], &mut xy[y]); }
    for y in 0..h {
        let (a, b, c) = (y % 3, (y + 1) % 3, (y + 2) % 3);
        products(image, y + 2, &mut xx[c], &mut yy[c], &mut xy[c]);
        for x in 0..w { out[y, x] = response(nine(&xx, a, b, c, x), nine(&yy, a, b, c, x), nine(&xy, a, b, c, x)); }
    }
}
