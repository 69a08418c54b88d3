// The idioms of codecs.

// report on avx2 avx512: has PermutesBitFields
// run: 4, [33 67 0 0 0], zeros(4) => out = [1 2 3 4]
// fast: 11, noise(118), zeros(83)
// fast: 24, noise(252), zeros(83)
// fast: 1, noise(14), zeros(83)
// fast: 40, noise(420), zeros(83)
// run: 11, noise(100), zeros(83)
kernel unpack_bits(width: index, packed: &[u8], out: &mut [u32]) {
    require width >= 1 && width <= 40;
    let one: u32 = 1;
    for i in 0..out.len() {
        let at = i * width / 8;
        let word = packed[at] as u32 | (packed[at + 1] as u32) << 8 | (packed[at + 2] as u32) << 16 | (packed[at + 3] as u32) << 24;
        out[i] = word >> (i * width % 8) & ((one << width) - 1);
    }
}

// report on vectors: has WeighsSum
// report: lacks Scan
// run: [87 105 107 105 112 101 100 105 97] => (300286872)
// fast: noise(700)
kernel adler(bytes: &[u8]) -> u32 {
    let mut a: u32 = 1;
    let mut b: u32 = 0;
    for start in (0..bytes.len()).step_by(320) {
        for i in start..min(start + 320, bytes.len()) {
            a += bytes[i] as u32;
            b += a;
        }
        a %= 65521;
        b %= 65521;
    }
    b << 16 | a
}

// report on vectors: has WeighsSum
// run: [1 2 3] => (6, 4)
// fast: noise(150)
kernel sum_of_earlier_sums(x: &[u16]) -> (u16, u16) {
    let mut a: u16 = 0;
    let mut b: u16 = 0;
    for i in 0..x.len() {
        b += a;
        a += x[i];
    }
    (a, b)
}

// final on avx2 avx512: has mul_fractions
// run: -32768, [-32768 32767 1 -1], zeros(4) => y = [-32768 -32767 -1 1]
// fast: 12345, noise(150), zeros(150)
kernel apply_gain(gain: i16, x: &[i16], y: &mut [i16]) {
    for i in 0..x.len() { y[i] = ((x[i] as i32 * gain as i32 + 16384) >> 15) as i16; }
}

// The product of -1 and -1 does not fit 16 bits.
// final: lacks mul_fractions
// run: -32768, [-32768], zeros(1) => y = [32768]
kernel wide_gain(gain: i16, x: &[i16], y: &mut [i32]) {
    for i in 0..x.len() { y[i] = (x[i] as i32 * gain as i32 + 16384) >> 15; }
}

// One recurrence hands its value on to another, which works in a wider type.
// run: 3, noise(9), zeros(9)
kernel two_filters(m: index, x: &[u8; n], y: &mut [u8; n]) {
    #pragma clang loop vectorize_width(4) interleave_count(1)
    for i in 0..n {
        let mut a = x[i];
        for k in 0..m { a = ((a as i16 * 77 + k as i16) >> 3) as u8; }
        for k in 0..m { a = ((a as i32 * 7777 + k as i32) >> 13) as u8; }
        y[i] = a;
    }
}

// report on neon: has Tabulates
// report on scalar: lacks Tabulates
// run: [0 25 26 51 52 61 62 63 255], zeros(9) => text = [65 90 97 122 48 57 43 47 47]
// fast: noise(200), zeros(200)
kernel base64_digits(values: &[u8], text: &mut [u8]) {
    for i in 0..values.len() {
        let v = (values[i] & 63) as u32;
        let c = if v < 26 { v + 65 } else if v < 52 { v + 71 } else if v < 62 { v - 4 } else if v == 62 { 43 } else { 47 };
        text[i] = c as u8;
    }
}

// A table would lengthen the chain of a state, and takes longer than one comparison.
// report: lacks Tabulates
// fast: noise(100), zeros(100)
kernel no_tables(x: &[u8], y: &mut [u8]) {
    let mut state: u8 = 0;
    for i in 0..x.len() {
        let v = (state + x[i]) & 15;
        state = if v < 3 { v + 5 } else if v < 7 { v ^ 9 } else if v == 12 { 1 } else { v - 2 };
        y[i] = state + if x[i] - 97 < 26 { x[i] - 32 } else { x[i] };
    }
}

// The one sum of two products that does not fit wraps like any other.
// report on avx2 avx512: has PairsProducts
// run: 1, 2, [-32768 1 2 3 -32768 4 5 6], [-32768 -32768], zeros(4) => sums = [-2147483648 -163840 -229376 -294912]
// fast: 3, 47, noise(564), noise(47), zeros(12)
kernel weigh_channels(n: index, taps: index, x: &[i16; n, taps, 4], weights: &[i16; taps], sums: &mut [i32; n, 4]) {
    #pragma nounroll_and_jam
    for i in 0..n {
        let mut own: [i32; 4] = [0; 4];
        for k in 0..taps {
            for c in 0..4 { own[c] += x[i, k, c] as i32 * weights[k] as i32; }
        }
        for c in 0..4 { sums[i, c] = own[c]; }
    }
}

// The last sample ends the array, so no load may take four bytes for it.
// report on avx2 avx512: has PermutesBitFields
// run: 2, [1 2 3 255 255 254], zeros(2) => out = [66051 -2]
// fast: 83, noise(249), zeros(83)
kernel big_endian_samples(n: index, bytes: &[u8; n, 3], out: &mut [i32; n]) {
    for i in 0..n {
        out[i] = i32::from_be_bytes([bytes[i, 0], bytes[i, 1], bytes[i, 2], 0]) >> 8;
    }
}
