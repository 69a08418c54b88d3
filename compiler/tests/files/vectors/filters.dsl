// Filters and their inverse.

// report on avx2: has Compresses
// after vectorize on avx2: has compress
// run: [2 2 3 2 2 2 2 2 3 2 1 3 2 2 1 1 1 2 3] => (19), x = [2 2 3 2 2 2 2 2 3 2 1 3 2 2 1 1 1 2 3]
// run: whole(150, 0, 3)
kernel remove_zeros_in_place(x: &mut [i32]) -> index {
    let mut used = 0;
    for i in 0..x.len() {
        let value = x[i];
        if value == 0 { continue; }
        x[used] = value;
        used += 1;
    }
    used
}

// after vectorize on avx2: has compress
// run: [32 97 32 32 98 99 10 100] => (4), text = [97 98 99 100 98 99 10 100]
// run: whole(150, 30, 34)
kernel strip_blanks(text: &mut [u8]) -> index {
    let mut write = 0;
    let mut read = 0;
    while read < text.len() {
        let byte = text[read];
        read += 1;
        if byte != b' ' && byte != b'\n' { text[write] = byte; write += 1; }
    }
    write
}

// Near miss: the cursor starts ahead, so later iterations read what was kept.
// report on avx2: has Tests*
// run: [5 0 0 0 0 0 0 0 0 0 0 0] => x = [5 0 5 5 5 5 5 5 5 5 5 5]
// run: whole(150, 0, 2)
kernel cursor_ahead(x: &mut [i32]) {
    let mut used = 2;
    for i in 0..x.len() - 1 {
        if x[i] != 0 { x[used] = x[i]; used += 1; }
    }
}

// report on avx2: has Compresses
// after vectorize on avx2: has compress
// run: [4 1 6 2 9 9 8 6 4 9 8 4 0 3 2 9 7 9 2], [99 99 99 99 99 99 99 99 99 99 99 99 99 99 99 99 99 99 99] => (8), out = [1 4 5 9 13 15 16 17 99 99 99 99 99 99 99 99 99 99 99]
// run: noise(150), noise(150)
// run: noise(150), noise(30)
kernel positions_of_odd(x: &[i32], out: &mut [u32]) -> index {
    let mut used = 0;
    for i in 0..x.len() {
        if x[i] & 1 == 1 {
            used += 1;
            out[used - 1] = i as u32;
        }
    }
    used
}

// report on avx2: has Compresses
// after vectorize on avx2: has compress
// run: [4 3 1 8 4 3 1 3 2 6 3 8 4 9 1 7 8 6 7], zeros(19), zeros(19) => low = [4 3 1 4 3 1 3 2 3 4 1 0 0 0 0 0 0 0 0], high = [8 6 8 9 7 8 6 7 0 0 0 0 0 0 0 0 0 0 0]
// run: whole(150, 0, 9), noise(150), noise(150)
kernel partition(x: &[i32], low: &mut [i32], high: &mut [i32]) {
    let mut lows = 0;
    let mut highs = 0;
    for i in 0..x.len() {
        if x[i] < 5 { low[lows] = x[i]; lows += 1; } else { high[highs] = x[i]; highs += 1; }
    }
}

// report on avx2: has Compresses
// after vectorize on avx2: has expand
// run: [0 0 0 1 0 1 1 1 1 0 1 0 1 0 1 1 1 1 0], [1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19], zeros(19) => out = [-1 -1 -1 1 -1 2 3 4 5 -1 6 -1 7 -1 8 9 10 11 -1]
// run: whole(150, 0, 1), noise(150), noise(150)
// run: whole(150, 0, 1), noise(30), noise(150)
kernel spread_out(present: &[i32], packed: &[i32], out: &mut [i32]) {
    let mut next = 0;
    for i in 0..present.len() {
        if present[i] != 0 { out[i] = packed[next]; next += 1; } else { out[i] = -1; }
    }
}

// report on avx2: has Compresses
// after vectorize on avx2: has expand
// run: [11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29], [1 1 2 2 2 1 1 0 0 2 1 2 1 0 0 2 0 1 2] => x = [1 1 2 2 2 1 1 11 12 2 1 2 1 13 14 2 15 1 2]
// run: noise(150), whole(150, 0, 2)
kernel fill_holes(spare: &[i32], x: &mut [i32]) {
    let mut next = 0;
    for i in 0..x.len() {
        if x[i] != 0 { continue; }
        x[i] = spare[next];
        next += 1;
    }
}

// Near miss: the condition reads what was kept last.
// report on avx2: lacks Compresses
// after vectorize on avx2: lacks compress
// run: [0 4 2 5 8 9 10 8 10 14 14 14 15 16 15 18 18 20 23], zeros(20) => (12), out = [0 4 5 8 9 10 14 15 16 18 20 23 0 0 0 0 0 0 0 0]
kernel keep_rising(x: &[i32], out: &mut [i32]) -> index {
    let mut used = 1;
    for i in 0..x.len() {
        if x[i] > out[used - 1] { out[used] = x[i]; used += 1; }
    }
    used
}

// Near miss: the condition reads the next packed value.
// after vectorize on avx2: lacks expand
// run: [1 4 5 99], zeros(10) => out = [0 1 0 0 1 1 0 0 0 0]
kernel mark_listed(sorted: &[i32], out: &mut [i32]) {
    let mut next = 0;
    for i in 0..out.len() {
        if sorted[next] == i as i32 { out[i] = 1; next += 1; }
    }
}
