/// Converts RGB pixels to grey, with the weights of BT.601 in 256ths.
kernel rgb_to_grey(rgb: &[u8; n, 3], grey: &mut [u8; n]) {
    for i in 0..n {
        let [r, g, b] = rgb[i];
        grey[i] = ((77 * r as u32 + 150 * g as u32 + 29 * b as u32 + 128) >> 8) as u8;
    }
}

/// Turns RGBA pixels into BGRA, or back.
kernel swap_red_blue(pixels: &mut [u8; n, 4]) {
    for i in 0..n {
        (pixels[i, 0], pixels[i, 2]) = (pixels[i, 2], pixels[i, 0]);
    }
}

/// Replaces each byte by its entry in a table of 256, such as a gamma curve.
kernel apply_table(table: &[u8; 256], pixels: &mut [u8]) {
    for i in 0..pixels.len() {
        pixels[i] = table[pixels[i]];
    }
}

/// Lays one plane over another, to the nearest value. An `alpha` of 255 is opaque.
kernel blend(top: &[u8; n], alpha: &[u8; n], bottom: &mut [u8; n]) {
    for i in 0..n {
        let a = alpha[i] as u32;
        bottom[i] = ((top[i] as u32 * a + bottom[i] as u32 * (255 - a) + 127) / 255) as u8;
    }
}

/// Sets each byte of `target` to the mean of it and that of `source`. A half is rounded up.
kernel average(source: &[u8; n], target: &mut [u8; n]) {
    for i in 0..n {
        target[i] = ((source[i] as u16 + target[i] as u16 + 1) >> 1) as u8;
    }
}

/// A 3 by 3 Gaussian blur that repeats the pixels at the edges. A stride is the distance from one
/// row to the next, so either image may be padded, or part of a larger one.
kernel blur(
    height: index,
    width: index,
    source_stride: index,
    source: &[u8; height stride source_stride, width],
    target_stride: index,
    target: &mut [u8; height stride target_stride, width],
) {
    for y in 0..height {
        let (above, below) = (max(y - 1, 0), min(y + 1, height - 1));
        for x in 0..width {
            let sum = across(&source[above], x) + 2 * across(&source[y], x) + across(&source[below], x);
            target[y, x] = ((sum + 8) >> 4) as u8;
        }
    }
}

fn across(row: &[u8], x: index) -> u32 {
    row[max(x - 1, 0)] as u32 + 2 * row[x] as u32 + row[min(x + 1, row.len() - 1)] as u32
}

/// Draws the Mandelbrot set: counts the steps, up to `most`, before the orbit of each point
/// `re[i] + im[i] i` leaves the circle of radius 2. The counts are the same on every CPU.
kernel escape_times(most: u32, re: &[f32; n], im: &[f32; n], steps: &mut [u32; n]) {
    #pragma fp strict
    #pragma clang loop vectorize(enable)
    for i in 0..n {
        let mut x: f32 = 0.0;
        let mut y: f32 = 0.0;
        let mut count: u32 = 0;
        while count < most && x * x + y * y <= 4.0 {
            (x, y) = (x * x - y * y + re[i], 2.0 * x * y + im[i]);
            count += 1;
        }
        steps[i] = count;
    }
}

/// Converts video in planar YUV 4:2:0, with the matrix and the limited range of BT.601, to within 2
/// of the exact colours. Both sides of the picture are even.
kernel yuv420_to_rgb(
    height: index,
    width: index,
    luma: &[u8; height, width],
    cb: &[u8; height / 2, width / 2],
    cr: &[u8; height / 2, width / 2],
    rgb: &mut [u8; height, width, 3],
) {
    require height % 2 == 0 && width % 2 == 0;
    for y in 0..height {
        #pragma clang loop interleave(disable)
        for x in 0..width {
            // In 64ths.
            let l = (149 * luma[y, x] as i32 >> 1) - 1192 + 32;
            let (u, v) = (cb[y / 2, x / 2] as i32 - 128, cr[y / 2, x / 2] as i32 - 128);
            rgb[y, x] = [level(l + 102 * v), level(l - 25 * u - 52 * v), level(l + 129 * u)];
        }
    }
}

fn level(sixty_fourths: i32) -> u8 {
    clamp(sixty_fourths >> 6, 0, 255) as u8
}
