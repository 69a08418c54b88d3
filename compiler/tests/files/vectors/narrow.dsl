// Integer work that stays in narrow lanes.

// after vectorize on avx2: has widening_dot
// run: [231 240 245 241 205 252 207 244 249 207 221 206 206 255 240 218 254 248 237 211 203 249 234 224 211 240 221 246 249 216 206 226 254 221 206], [-119 -126 -119 -106 -118 -115 -101 -115 -126 -126 -119 -126 -123 -127 -125 -103 -105 -100 -112 -115 -125 -114 -115 -126 -121 -115 -128 -110 -111 -119 -108 -125 -107 -112 -118] => (-934187)
// run: noise(300), noise(300)
kernel unsigned_by_signed(x: &[u8], y: &[i8]) -> i32 {
    let mut sum: i32 = 0;
    for i in 0..x.len() { sum = y[i] as i32 * x[i] as i32 + sum; }
    sum
}

// after vectorize on avx2: has widening_dot
// run: [912 -258 938 -844 -45 -221 -789 -651 575 -496 -764 260 101 -805 -828 341 360 112 -220] => (6466248)
// run: noise(300)
kernel energy(x: &[i16]) -> i32 {
    let mut sum: i32 = 0;
    for i in 0..x.len() {
        let sample = x[i] as i32;
        sum += sample * sample;
    }
    sum
}

// Near miss: the product is taken in eight bits.
// after vectorize on avx2: lacks widening_dot
// run: [55 14 34 39 70 58 54 5 26 65 17 48 84 81 23 24 41 91 67 9 17 39 6 82 59 39 56 70 73 81 64 32 36 21 95] => (3647)
// run: noise(300)
kernel product_wraps_first(x: &[u8]) -> u32 {
    let mut sum: u32 = 0;
    for i in 0..x.len() { sum += (x[i] * x[i]) as u32; }
    sum
}

// after vectorize on avx2: has abs_diff
// after vectorize on avx2: has widening_sum
// run: [131 233 240 206 50 68 103 234 52 227 119 68 127 85 45 228 131 237 83 246 53 152 128 182 26 62 105 12 172 246 250 144 170 29 147], [68 215 150 212 189 65 148 99 16 0 249 81 159 213 144 215 236 174 167 7 81 253 0 247 238 191 22 116 1 245 61 103 86 87 121] => (3088)
// run: noise(300), noise(300)
kernel differences_in_wide_integers(x: &[u8], y: &[u8]) -> i32 {
    let mut sum: i32 = 0;
    for i in 0..x.len() { sum += abs(x[i] as i32 - y[i] as i32); }
    sum
}

// after vectorize on avx2: has widening_sum
// run: [204 52 197 213 117 140 5 104 120 34 191 222 156 114 48 190 227 31 133 1 75 217 29 237 7 97 97 54 88 234 224 240 244 148 38], [12 238 104 10 227 103 33 174 102 51 189 45 88 112 202 1 17 219 29 153 96 199 200 85 58 196 96 111 67 206 230 75 209 13 140] => (3262)
// run: noise(300), noise(300)
kernel differences_by_a_branch(x: &[u8], y: &[u8]) -> u32 {
    let mut sum: u32 = 0;
    for i in 0..x.len() { sum += (if x[i] > y[i] { x[i] - y[i] } else { y[i] - x[i] }) as u32; }
    sum
}

// Near miss: the difference is taken in eight bits.
// after vectorize on avx2: lacks abs_diff
// run: [116 51 68 23 59 108 106 113 48 51 83 64 11 49 41 93 24 110 92 36 73 46 1 38 108 26 1 119 83 20 124 38 94 1 14], [-34 -6 -61 -13 -44 -23 -85 -28 -19 -16 -124 -70 -6 -53 -101 -110 -5 -72 -107 -48 -104 -108 -45 -24 -84 -46 -39 -118 -49 -97 -107 -107 -118 -4 -8] => (2501)
kernel difference_wraps_first(x: &[i8], y: &[i8]) -> i32 {
    let mut sum: i32 = 0;
    for i in 0..x.len() { sum += abs((x[i] - y[i]) as i32); }
    sum
}

// report on avx2: has 32 lanes
// report on avx2: has WideningSum
// run: [3 7 4 2 6 4 9 7 9 1 8 3 4 1 9 4 1 6 4 6 1 2 5 6 1 5 3 5 1 7 5 1 7 5 0] => (17)
// run: whole(700, 3, 6) => (700)
kernel count_in_range(x: &[u8]) -> u64 {
    let mut count: u64 = 0;
    for i in 0..x.len() { count += (x[i] >= 3 && x[i] <= 6) as u64; }
    count
}

// after vectorize on avx2: has saturating_add
// run: 100, [231 29 116 146 158 135 235 177 47 231 211 100 207 218 63 67 32 224 165 19 156 186 215 55 89 4 228 73 156 21 55 24 34 41 150] => x = [255 129 216 246 255 235 255 255 147 255 255 200 255 255 163 167 132 255 255 119 255 255 255 155 189 104 255 173 255 121 155 124 134 141 250]
kernel brighten(by: u8, x: &mut [u8]) {
    for i in 0..x.len() { x[i] = min(x[i] as u32 + by as u32, 255) as u8; }
}

// after vectorize on avx2: has saturating_sub
// run: [5 32767 32767 32767 5 -32768 -32768 32767 32767 32767 -32768 5 32767 5 5 5 5 32767 32767], [5 -8 -4 2 6 1 -7 -6 5 -1 2 1 -6 3 3 5 -1 -5 -5] => x = [0 -32768 -32768 -32765 1 32767 32761 -32768 -32762 -32768 32767 -4 -32768 -2 -2 0 -6 -32768 -32768]
// run: noise(150), noise(150)
kernel clamped_difference(y: &[i16], x: &mut [i16]) {
    for i in 0..x.len() { x[i] = clamp(x[i] as i32 - y[i] as i32, -32768, 32767) as i16; }
}

// after vectorize on avx2: has average
// run: 201, [234 182 142 92 88 210 4 205 161 130 99 79 223 232 60 146 193 18 99 99 207 124 255 13 58 156 50 173 172 177 83 6 23 100 255] => x = [218 192 172 147 145 206 103 203 181 166 150 140 212 217 131 174 197 110 150 150 204 163 228 107 130 179 126 187 187 189 142 104 112 151 228]
kernel rounded_mean(by: u8, x: &mut [u8]) {
    for i in 0..x.len() { x[i] = ((1 + x[i] as u16 + by as u16) / 2) as u8; }
}

// Near miss: the sum loses its carry.
// after vectorize on avx2: lacks average
// run: 201, [16 139 243 104 23 114 169 160 113 188 233 8 16 62 98 55 159 61 126 33 56 179 172 130 210 86 138 156 33 200 89 123 251 5 156] => x = [109 42 94 25 112 30 57 53 29 67 89 105 109 4 22 0 52 3 36 117 1 62 59 38 78 16 42 51 117 73 17 34 98 103 51]
kernel mean_wraps_first(by: u8, x: &mut [u8]) {
    for i in 0..x.len() { x[i] = (x[i] + by + 1) >> 1; }
}

// after vectorize on avx2: has mul_high
// run: -30000, [-37 740 -524 743 -886 494 530 498 549 868 933 142 -552 -214 363 174 -801 -421 -7] => x = [16 -339 239 -341 405 -227 -243 -228 -252 -398 -428 -66 252 97 -167 -80 366 192 3]
// run: -32768, noise(150)
kernel fixed_point_gain(gain: i16, x: &mut [i16]) {
    for i in 0..x.len() { x[i] = ((x[i] as i32 * gain as i32) >> 16) as i16; }
}

// report on avx2: has lanes, interleave
// after vectorize on avx2: has count_ones
// run: [37 704 266 3 468 150 123 759 82 946 253 327 376 246 980 629 498 6 857], [713 762 1 606 969 329 534 402 361 324 274 649 220 875 860 809 597 302 463] => (39)
// run: noise(300), noise(300)
kernel common_bits(x: &[u16], y: &[u16]) -> index {
    let mut bits = 0;
    for i in 0..x.len() { bits += (x[i] & y[i]).count_ones() as index; }
    bits
}

// report on avx2: has lanes, interleave
// after vectorize in loops on avx2: lacks rem
// after vectorize in loops on avx2: lacks div
// run: [-693 405 -981 213 198 -593 -532 864 -988 156 -381 -817 -532 -514 -579 -215 361 325 197] => x = [-3 5 -1 3 8 -3 -2 4 -8 6 -1 -7 -2 -4 -9 -5 1 5 7]
// run: noise(150)
kernel last_digit(x: &mut [i16]) {
    for i in 0..x.len() { x[i] %= 10; }
}

// report on avx2: has lanes, interleave
// after vectorize in loops on avx2: lacks div
// run: -7, [-554 -423 724 497 -716 -577 556 887 -653 -756 241 213 260 444 717 501 222 -2 -545] => x = [79 60 -103 -71 102 82 -79 -126 93 108 -34 -30 -37 -63 -102 -71 -31 0 77]
// run: -1, noise(150)
// run: 0, noise(150)
kernel divide_by_an_invariant(by: i32, x: &mut [i32]) {
    for i in 0..x.len() { x[i] /= by; }
}

// after vectorize on avx2: has mul_high
// run: 4000000000, [892 449 644 313 707 260 80 611 191 603 476 819 558 665 97 692 759 655 354] => x = [830 418 599 291 658 242 74 569 177 561 443 762 519 619 90 644 706 610 329]
// run: 77, noise(150)
kernel scale_into_range(range: u32, x: &mut [u32]) {
    for i in 0..x.len() { x[i] = (range as u64 * x[i] as u64 / 4294967296) as u32; }
}

// after vectorize on avx2: has average
// run: [581 486 967 534 858 14 309 14 573 169 619 163 671 805 319 388 285 858 481 872], zeros(19) => y = [534 727 751 696 436 162 162 294 371 394 391 417 738 562 354 337 572 670 677]
// run: noise(151), zeros(150)
kernel mean_with_the_next(x: &[u16], y: &mut [u16]) {
    for i in 0..y.len() { y[i] = ((x[i] as i32 + x[i + 1] as i32 + 1) >> 1) as u16; }
}

// report on avx2: has 32 lanes
// report on avx2: has WideningSum
// run: [41 41 41 40 39 39 40 41 41 41 39 41 39 41 39 40 39 40 41 39 39 40 41 39 40 40 40 39 41 40 40 41 39 41 39] => (-3)
// run: whole(700, 41, 41) => (-700)
kernel balance_of_brackets(text: &[u8]) -> i32 {
    let mut depth: i32 = 0;
    for i in 0..text.len() {
        if text[i] == 40 { depth += 1; } else if text[i] == 41 { depth -= 1; }
    }
    depth
}

// Near miss: no multiplier serves every iteration.
// after vectorize on avx2: lacks mul_high
// run: [3 78 30 36 49 57 33 9 62 51 63 20 52 86 93 62 69 8 99] => x = [333 12 33 27 20 17 30 111 16 19 15 50 19 11 10 16 14 125 10]
// run: whole(150, -40, 40)
kernel divisor_varies(x: &mut [i32]) {
    for i in 0..x.len() { x[i] = 1000 / x[i]; }
}

// report on avx2: has lanes, interleave
// after vectorize in loops on avx2: lacks div
// after vectorize in loops on avx2: lacks rem
// run: [0 3599 3600 86399 86400 90061], zeros(6), zeros(6) => hours = [0 0 1 23 0 1], minutes = [0 59 0 59 0 1]
// run: noise(150), zeros(150), zeros(150)
kernel time_of_day(stamps: &[u32], hours: &mut [u8], minutes: &mut [u8]) {
    for i in 0..stamps.len() {
        let seconds = stamps[i] % 86400;
        hours[i] = (seconds / 3600) as u8;
        minutes[i] = (seconds / 60 % 60) as u8;
    }
}

// report on avx2: has lanes, interleave
// after vectorize in loops on avx2: lacks rem
// run: 3, [0 1 2 3 4 5 6 65535 65534] => (4)
// run: 7, noise(150)
// run: 0, noise(150)
kernel count_multiples(of: u16, x: &[u16]) -> index {
    let mut found = 0;
    for i in 0..x.len() {
        if x[i] % of == 0 { found += 1; }
    }
    found
}

// after vectorize on avx2: has count_ones
// run: [0 1 255 4294967295 1431655765], zeros(5) => weights = [0 1 8 32 16]
// run: noise(150), zeros(150)
kernel weight_of_each(x: &[u32], weights: &mut [u8]) {
    for i in 0..x.len() { weights[i] = count_ones(x[i]) as u8; }
}

// Near miss: widening copies the sign into bits that count too.
// run: [-1 1 -128 127] => (65)
// run: noise(300)
kernel bits_after_widening(x: &[i8]) -> u32 {
    let mut bits: u32 = 0;
    for i in 0..x.len() { bits += count_ones(x[i] as i32); }
    bits
}

// Near miss: the count decides what is counted.
// report on avx2: lacks WideningSum
// run: [1 1 1 5 5 5 5 5 5 0 9] => (6)
// run: noise(300)
kernel count_above_the_count(x: &[u8]) -> u32 {
    let mut count: u32 = 0;
    for i in 0..x.len() {
        if x[i] as u32 > count { count += 1; }
    }
    count
}

// Near miss: the lower bound is not the type's.
// run: [-100 100 -128 5], [-100 100 0 5] => x = [-127 127 -127 10]
// run: noise(150), noise(150)
kernel symmetric_clamp(y: &[i8], x: &mut [i8]) {
    for i in 0..x.len() { x[i] = clamp(x[i] as i32 + y[i] as i32, -127, 127) as i8; }
}

// Near miss: the sum wraps before it is limited.
// after vectorize on avx2: lacks saturating_add
// run: 100, [200 155 10] => x = [44 255 110]
// run: 100, noise(150)
kernel limit_comes_too_late(by: u8, x: &mut [u8]) {
    for i in 0..x.len() { x[i] = min((x[i] + by) as u32, 255) as u8; }
}

// Near miss: a division rounds toward zero, and the high half of a product downward.
// run: 3, [-1 1 -30000 30000] => x = [0 0 -1 1]
// run: -30000, noise(150)
kernel gain_by_division(gain: i16, x: &mut [i16]) {
    for i in 0..x.len() { x[i] = (x[i] as i32 * gain as i32 / 65536) as i16; }
}
