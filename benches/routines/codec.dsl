// Bytes, bit fields and pixels, as their specifications describe them.

fn base64_digit(v: u32) -> u8 {
    let c = if v < 26 { v + 65 } else if v < 52 { v + 71 } else if v < 62 { v - 4 } else if v == 62 { 43 } else { 47 };
    return c as u8;
}

kernel to_base64(bytes: &[u8], text: &mut [u8]) {
    for i in 0..bytes.len() / 3 {
        let word = (bytes[3 * i] as u32) << 16 | (bytes[3 * i + 1] as u32) << 8 | bytes[3 * i + 2] as u32;
        for k in 0..4 { text[4 * i + k] = base64_digit(word >> (18 - 6 * k) & 63); }
    }
}

// Stops before the first group that holds a bad character, and returns the number of good groups.
kernel from_base64(value: &[u8; 256], text: &[u8], bytes: &mut [u8]) -> index {
    for i in 0..text.len() / 4 {
        let a = value[text[4 * i]];
        let b = value[text[4 * i + 1]];
        let c = value[text[4 * i + 2]];
        let d = value[text[4 * i + 3]];
        if a | b | c | d > 63 { return i; }
        bytes[3 * i] = a << 2 | b >> 4;
        bytes[3 * i + 1] = b << 4 | c >> 2;
        bytes[3 * i + 2] = c << 6 | d;
    }
    return text.len() / 4;
}

// Fields of up to 24 bits, packed from the low end. The input has three spare bytes.
kernel unpack_bits(width: index, packed: &[u8], out: &mut [u32]) {
    require width >= 1 && width <= 24;
    let one: u32 = 1;
    for i in 0..out.len() {
        let at = i * width / 8;
        let word = packed[at] as u32 | (packed[at + 1] as u32) << 8 | (packed[at + 2] as u32) << 16 | (packed[at + 3] as u32) << 24;
        out[i] = word >> (i * width % 8) & ((one << width) - 1);
    }
}

kernel adler(bytes: &[u8]) -> u32 {
    let mut a: u32 = 1;
    let mut b: u32 = 0;
    for start in (0..bytes.len()).step_by(5552) {
        for i in start..min(start + 5552, bytes.len()) {
            a += bytes[i] as u32;
            b += a;
        }
        a %= 65521;
        b %= 65521;
    }
    return b << 16 | a;
}

// Undoes Paeth's predictor on a row of four-byte pixels.
kernel undo_paeth(filtered: &[u8], above: &[u8], row: &mut [u8]) {
    for i in 0..min(4, row.len()) { row[i] = filtered[i] + above[i]; }
    for i in 4..row.len() {
        let a = row[i - 4] as i16;
        let b = above[i] as i16;
        let c = above[i - 4] as i16;
        let from_a = abs(b - c);
        let from_b = abs(a - c);
        let from_c = abs(a + b - 2 * c);
        let guess = if from_a <= from_b && from_a <= from_c { a } else if from_b <= from_c { b } else { c };
        row[i] = filtered[i] + guess as u8;
    }
}

kernel yuv420_to_rgb(h: index, w: index, luma: &[u8; 2 * h, 2 * w], cb: &[u8; h, w], cr: &[u8; h, w], rgb: &mut [u8; 2 * h, 2 * w, 3]) {
    for y in 0..2 * h {
        for x in 0..2 * w {
            let l = 74 * (luma[y, x] as i32 - 16) + 32;
            let u = cb[y / 2, x / 2] as i32 - 128;
            let v = cr[y / 2, x / 2] as i32 - 128;
            rgb[y, x, 0] = clamp((l + 102 * v) >> 6, 0, 255) as u8;
            rgb[y, x, 1] = clamp((l - 25 * u - 52 * v) >> 6, 0, 255) as u8;
            rgb[y, x, 2] = clamp((l + 129 * u) >> 6, 0, 255) as u8;
        }
    }
}

// Blocks of 32 four-bit weights against blocks of 32 bytes, each block with a scale.
kernel block_dot(n: index, weight_scale: &[f32; n], weights: &[u8; n, 16], x_scale: &[f32; n], x: &[i8; n, 32]) -> f32 {
    let mut total: f32 = 0.0;
    for b in 0..n {
        let mut sum: i32 = 0;
        for k in 0..16 {
            sum += ((weights[b, k] & 15) as i32 - 8) * x[b, k] as i32;
            sum += ((weights[b, k] >> 4) as i32 - 8) * x[b, 16 + k] as i32;
        }
        total += sum as f32 * weight_scale[b] * x_scale[b];
    }
    return total;
}

// Each output pixel has its own window of the input row, and its own weights.
kernel resize_rows(h: index, wide: index, w: index, taps: index, first: &[u32; w], weight: &[i16; w, taps], image: &[u8; h, wide, 4], out: &mut [u8; h, w, 4]) {
    for y in 0..h {
        for x in 0..w {
            let mut sum: [i32; 4] = [8192; 4];
            for k in 0..taps {
                for c in 0..4 { sum[c] += image[y, first[x] as index + k, c] as i32 * weight[x, k] as i32; }
            }
            for c in 0..4 { out[y, x, c] = clamp(sum[c] >> 14, 0, 255) as u8; }
        }
    }
}
