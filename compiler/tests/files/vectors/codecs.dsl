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
