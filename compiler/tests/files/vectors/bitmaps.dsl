// Bits, nibbles and half floats.

// after vectorize on avx2: has mask_to_bits
// run: [3 6 6 3 4 2 7 5 4 0 1 2 7 1 1 6 0 6 2 3 0 7 5 9 7 2 7 3 1 5 9 0], zeros(1) => words = [1709347014]
// run: noise(320), zeros(10)
kernel pack_words(x: &[i32], words: &mut [u32]) {
    for w in 0..words.len() {
        let mut word: u32 = 0;
        for bit in 0..32 { word |= ((x[32 * w + bit] > 4) as u32) << bit as u32; }
        words[w] = word;
    }
}

// after vectorize on avx2: has mask_to_bits
// run: [0 0 1 0 1 0 2 1 1 0 0 1 2 2 2 0 1 0 0 2 1 1 1 1 1 2 2 1 0 2 0 1 0 2 0 2 1] => (71033751956)
// run: whole(70, 0, 2)
kernel pack_under_a_branch(x: &[u8]) -> u64 {
    let mut bits: u64 = 0;
    for i in 0..min(x.len(), 64) {
        if x[i] == 1 { bits |= 1 << i as u64; }
    }
    bits
}

// Near miss: each term has two bits.
// report on avx2: lacks PacksBits
// after vectorize on avx2: lacks mask_to_bits
// run: [0 0 1 2 2 0 0 0 0 1 0 2 2 2 0 1 0 2 0] => (324148)
kernel fields_overlap(x: &[u32]) -> u32 {
    let mut bits: u32 = 0;
    for i in 0..x.len() { bits |= (x[i] & 3) << i as u32; }
    bits
}

// after vectorize on avx2: has repeat
// after vectorize on avx2: lacks gather
// run: [19 197 177], [1 9 5 8 8 2 2 6 9 5 7 7 5 3 2 8 1 4 9] => x = [1 9 0 0 8 0 0 0 9 0 7 0 0 0 2 8 1 0 0]
// run: noise(19), noise(150)
// run: noise(9), noise(150)
kernel clear_where_unset(bitmap: &[u8], x: &mut [i32]) {
    for i in 0..x.len() {
        if bitmap[i >> 3] & (1 << (i & 7) as u8) == 0 { x[i] = 0; }
    }
}

// after vectorize on avx2: has repeat
// after vectorize on avx2: lacks gather
// run: [175 73 191], [6 5 5 8 3 2 5 5 1 5 7 3 4 5 8 3 3 1 6] => (53)
// run: noise(19), noise(150)
kernel sum_times_bit(bitmap: &[u8], x: &[i32]) -> i32 {
    let mut sum: i32 = 0;
    for i in 0..x.len() { sum += x[i] * ((bitmap[i / 8] >> (i % 8) as u8) & 1) as i32; }
    sum
}

// Near miss: neighbours have their bits in different bytes.
// after vectorize on avx2: lacks repeat
// run: [63 4 233 22 253 20 13 210], [2 7 9 8 4 9 2 2 2 1 2 8 5 9 9 2 5 2 7] => x = [2 0 9 0 4 0 2 0 2 0 0 8 0 0 0 2 5 2 0]
// run: noise(8), noise(150)
kernel bits_across_bytes(bitmap: &[u8], x: &mut [i32]) {
    for i in 0..x.len() {
        if (bitmap[i % 8] >> (i / 8) as u8) & 1 == 0 { x[i] = 0; }
    }
}

// report on avx2: has lanes, interleave
// code on avx2: has _mm256_cvtph_ps
// code on avx2: has _mm256_cvtps_ph
// run: [17664 17664 18432 17664 17664 15360 17920 18560 18432 18432 18176] => x = [19328 19328 19968 19328 19328 16896 19584 20160 19968 19968 19776]
// run: whole(150, 0, 31744)
kernel triple_halves(x: &mut [u16]) {
    for i in 0..x.len() { x[i] = (3.0 * f32::from_f16_bits(x[i])).to_f16_bits(); }
}

// report on avx2: has lanes, interleave
// code on avx2: has _mm256_cvtph_ps
// run: [17664 17664 18432 17664 17664 15360 17920 18560 18432 18432 18176] => (9.0)
// run: noise(150)
kernel greatest_half(x: &[u16]) -> f32 {
    let mut greatest: f32 = 0.0;
    for i in 0..x.len() { greatest = greatest.max(f32::from_f16_bits(x[i])); }
    greatest
}

// Near miss: the other half format.
// report on avx2: has lanes, interleave
// code on avx2: lacks _mm256_cvtph_ps
// run: [16544 16544 16640 16544 16544 16256 16576 16656 16640 16640 16608], zeros(11) => y = [5.0 5.0 8.0 5.0 5.0 1.0 6.0 9.0 8.0 8.0 7.0]
kernel brain_floats(x: &[u16], y: &mut [f32]) {
    for i in 0..x.len() { y[i] = f32::from_bf16_bits(x[i]); }
}

// after vectorize on avx2: has store_group
// run: [79 110 134 161 105 234 45 76 180 40 217 224 202 89 100 71 251 86 228], zeros(38) => out = [15 4 14 6 6 8 1 10 9 6 10 14 13 2 12 4 4 11 8 2 9 13 0 14 10 12 9 5 4 6 7 4 11 15 6 5 4 14]
// run: noise(70), zeros(140)
kernel nibbles_by_pairs(packed: &[u8], out: &mut [u8]) {
    for i in 0..packed.len() {
        out[2 * i] = packed[i] % 16;
        out[2 * i + 1] = packed[i] / 16;
    }
}

// after vectorize on avx2: has repeat
// after vectorize on avx2: lacks gather
// run: [176 8 74 222 137 252 110 122 86 214 128 160 150 55 100 132 217 183 135], zeros(37) => out = [0 11 8 0 10 4 14 13 9 8 12 15 14 6 10 7 6 5 6 13 0 8 0 10 6 9 7 3 4 6 4 8 9 13 7 11 7]
// run: noise(70), zeros(139)
kernel nibbles_by_position(packed: &[u8], out: &mut [u8]) {
    for i in 0..out.len() { out[i] = (packed[i / 2] >> (4 * (i % 2)) as u8) & 15; }
}

// Near miss: a byte's two halves go to places that are far apart.
// after vectorize on avx2: lacks repeat
// run: [16 50 84 118], zeros(8) => out = [0 2 4 6 1 3 5 7]
// run: noise(70), zeros(140)
kernel nibbles_in_planes(packed: &[u8], out: &mut [u8]) {
    let n = packed.len();
    for i in 0..out.len() { out[i] = (packed[i % n] >> (4 * (i / n)) as u8) & 15; }
}
