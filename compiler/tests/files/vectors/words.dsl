// Bitmaps of wider words, in either order of bits, and in memory.

// after vectorize on avx2 avx512 neon: has mask_from_bits
// run: [5 1], whole(70, 1, 1) => (3)
// run: noise(3), whole(150, -9, 9)
// run: noise(2), whole(150, -9, 9)
kernel sum_where_valid(valid: &[u64], x: &[i32]) -> i32 {
    let mut sum: i32 = 0;
    for i in 0..x.len() {
        if (valid[i / 64] >> (i % 64) as u64) & 1 == 1 { sum += x[i]; }
    }
    sum
}

// after vectorize on avx2: has mask_from_bits
// run: 3, noise(19), zeros(149)
kernel bits_to_bytes(from: index, bitmap: &[u8], out: &mut [u8]) {
    for i in from..out.len() { out[i] = (bitmap[i / 8] >> (i % 8) as u8) & 1; }
}

// after vectorize on avx2: has mask_from_bits
// run: noise(4), noise(128)
kernel clear_by_word(bitmap: &[u32], x: &mut [i16]) {
    for w in 0..bitmap.len() {
        for j in 0..32 {
            x[32 * w + j] *= (bitmap[w] & (1 << j as u32) == 0) as i16;
        }
    }
}

// after vectorize on avx2: has mask_to_bits
// run: [9 0 0 9 9] => (19)
// run: whole(150, 0, 9)
kernel shift_in(x: &[i32]) -> u32 {
    let mut word: u32 = 0;
    for i in 0..x.len() { word = (word << 1) | (x[i] > 4) as u32; }
    word
}

// after vectorize on avx2: has mask_to_bits
// run: whole(70, 0, 9)
// run: whole(37, 0, 9)
kernel first_bit_highest(x: &[i32]) -> u64 {
    let mut word: u64 = 0;
    for i in 0..min(x.len(), 64) { word |= ((x[i] > 4) as u64) << (63 - i) as u64; }
    word
}

// report on avx2: has PacksBits
// run: [1 0 0 1 0 0 0 0 0 1 1], [16 0] => bitmap = [25 6]
// run: whole(150, 0, 2), noise(19)
// run: whole(150, -40, 2), noise(18)
kernel mark_positive(x: &[f32], bitmap: &mut [u8]) {
    for i in 0..x.len() {
        if x[i] > 0.0 { bitmap[i / 8] |= 1 << (i % 8) as u8; }
    }
}

// report on avx2: has PacksBits
// run: 5, whole(150, 0, 9), noise(3)
kernel mark_from(from: index, x: &[i32], bitmap: &mut [u64]) {
    for i in from..x.len() { bitmap[i >> 6] |= ((x[i] > 4) as u64) << (i & 63) as u64; }
}

// Near miss: eight iterations share a word of 32 bits.
// report on avx2: lacks PacksBits
// run: whole(150, 0, 9), zeros(19)
kernel bytes_in_words(x: &[i32], words: &mut [u32]) {
    for i in 0..x.len() { words[i / 8] |= ((x[i] > 4) as u32) << (i % 8) as u32; }
}

// report on avx2: has Scan
// run: [1 34 1 1 34 1], zeros(6) => inside = [0 1 1 1 0 0]
// run: whole(150, 32, 36), zeros(150)
kernel in_quotes(text: &[u8], inside: &mut [u8]) {
    let mut quoted = false;
    for i in 0..text.len() {
        if text[i] == 34 { quoted = !quoted; }
        inside[i] = quoted as u8;
    }
}
