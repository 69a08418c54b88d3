// Lanes along a loop that holds a search.

// report on avx2: has InsideVectorLoop
// run: [1 2 1 2 3], [1 2] => (2)
// run: [1 2], zeros(0) => (3)
// fast: whole(203, 0, 2), whole(3, 0, 2)
// fast: zeros(70), zeros(33)
kernel count_matches(text: &[u8], word: &[u8]) -> index {
    let mut count: index = 0;
    for i in 0..=text.len() - word.len() {
        let mut j: index = 0;
        while j < word.len() && text[i + j] == word[j] { j += 1; }
        if j == word.len() { count += 1; }
    }
    return count;
}

// The word bounds the inner loop, also in the lanes after the match.
// report on avx2: has InsideVectorLoop
// run: [7 1 7 1 2], [1 2] => (3)
// fast: whole(203, 0, 2), whole(6, 0, 2)
// fast: whole(67, 0, 2), whole(30, 0, 2)
kernel first_match(text: &[u8], word: &[u8]) -> index {
    for i in 0..text.len() - word.len() + 1 {
        let mut is_equal = true;
        for j in 0..word.len() {
            if text[i + j] != word[j] { is_equal = false; break; }
        }
        if is_equal { return i; }
    }
    return text.len();
}

// The counter at which each lane leaves is counted in narrow lanes.
// report on avx2: has InsideVectorLoop
// run: [0 5 9], [3 4 5 8], zeros(3) => bin = [1 3 4]
// run: [0 5], zeros(0), zeros(2) => bin = [1 1]
// fast: whole(77, 0, 20), [0 3 4 8 13 17], zeros(77)
kernel bin_of(x: &[f32], edge: &[f32], bin: &mut [u32]) {
    for i in 0..x.len() {
        let mut j: index = 1;
        while j < edge.len() && x[i] >= edge[j] { j += 1; }
        bin[i] = j as u32;
    }
}

// The lanes at the array's end are masked, and those that have left do not load.
// run: whole(75, 0, 3), zeros(75)
// run: zeros(40), zeros(40)
kernel run_from(x: &[u8], length: &mut [u8]) {
    #pragma clang loop vectorize(enable)
    for i in 0..x.len() {
        let mut j = i;
        while j < x.len() && x[j] == 0 { j += 1; }
        length[i] = (j - i) as u8;
    }
}

// Near miss: nothing bounds the inner loop in an iteration after the match.
// report on avx2: has MayNotEnd
// run: [4 3 0] => (1)
kernel first_odd(x: &[u32]) -> index {
    for i in 0..x.len() {
        let mut rest = x[i];
        while rest % 2 == 0 { rest /= 2; }
        if rest == x[i] { return i; }
    }
    return -1;
}

// With as many values as edges, the search has no check. With fewer it may still end in time.
// report on avx2: has tail FirstOverlaps
// fast: whole(77, 0, 20), [3 4 8 13 17], [1 2 3 4 5], zeros(77)
// fast: whole(77, 0, 7), [3 4 8 13 17], [1 2 3], zeros(77)
// run: [0 9 0], [3 4 13], [1 2], zeros(3) => y = [1.0 0.0 0.0]
// run: whole(77, 0, 20), [3 4 8 13 17], [1 2 3], zeros(77) => is out of range for `value`
kernel piecewise(x: &[f32], edge: &[f32], value: &[f32], y: &mut [f32]) {
    for i in 0..x.len() {
        let mut found: f32 = 0.0;
        for k in 0..edge.len() {
            if x[i] < edge[k] { found = value[k]; break; }
        }
        y[i] = found;
    }
}

// No array can be long enough, so the pragma is not passed over.
// error: InnerGuards
kernel never_ample(x: &[i32; 64], at: &mut [u8; 64]) {
    #pragma clang loop vectorize(enable)
    for i in 0..64 {
        for k in 0..64 {
            if x[i + k] == 0 { at[i] = k as u8; break; }
        }
    }
}
