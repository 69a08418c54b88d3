// Inner loops whose ranges are moved, cut or joined.

// report on avx2: has InsideVectorLoop
// run: 2, [1 2 3 4], zeros(3) => y = [5 9 13]
// run: 3, noise(22), zeros(20)
kernel moving(k: index, x: &[i32], y: &mut [i32]) {
    for i in 0..y.len() {
        let mut digits: i32 = 0;
        for j in i..i + k { digits = 3 * digits + x[j]; }
        y[i] = digits;
    }
}

// Near miss: once the window's end wraps, it is empty.
// run: 9223372036854775805, zeros(3) => counts = [2 0 0]
// run: -7, zeros(3) => counts = [2 2 2]
kernel wrapping_window(first: i64, counts: &mut [i32]) {
    for i in 0..counts.len() {
        let mut count: i32 = 0;
        let start = first as index + i;
        #pragma nounroll
        for j in start..start + 2 { count += 1; }
        counts[i] = count;
    }
}

// With a negative diagonal, the columns after `k` see another `d[i, k]` than those before it.
// report on avx2: has SplitAtCollision
// run: 2, [-1 5 3 0] => d = [-2 3 1 0]
// run: 11, whole(121, -1, 50)
kernel shortest_paths(n: index, d: &mut [i32; n, n]) {
    for k in 0..n {
        for i in 0..n {
            for j in 0..n { d[i, j] = min(d[i, j], d[i, k] + d[k, j]); }
        }
    }
}

// Near miss: the element that all iterations load lies before their range.
// report: lacks SplitAtCollision
// run: 2, [1 2 3 4] => a = [1 0 3 4]
kernel eliminate(n: index, a: &mut [i32; n, n]) {
    for k in 0..n {
        for i in 0..n {
            for j in k + 1..n { a[i, j] -= a[i, k] * a[k, j]; }
        }
    }
}

// report on avx2: has LatestResultsLast
// run: [1 1], [1 1 0 0 0 0] => y = [1 1 2 3 5 8]
// run: noise(13), noise(20)
kernel recursive(weights: &[i32], y: &mut [i32]) {
    for i in weights.len()..y.len() {
        let mut sum: i32 = 0;
        for k in 0..weights.len() { sum += weights[k] * y[i - 1 - k]; }
        y[i] = sum;
    }
}

// Near miss: the latest term must come first.
// report: lacks LatestResultsLast
// run: [1e8 1 1 1 -1e8 1], [1 1 1 1 1 1 0] => y = [1.0 1.0 1.0 1.0 1.0 1.0 1.0]
kernel ordered_recursive(weights: &[f32], y: &mut [f32]) {
    #pragma fp strict
    for i in weights.len()..y.len() {
        let mut sum: f32 = 0.0;
        for k in 0..weights.len() { sum += weights[k] * y[i - 1 - k]; }
        y[i] = sum;
    }
}

// report on avx2: has UnrolledInside
// run: 18, noise(256), noise(288), zeros(3)
kernel block_distance(w: index, block: &[u8; 16, 16], image: &[u8; 16, w], costs: &mut [u32]) {
    for x in 0..costs.len() {
        let mut cost: u32 = 0;
        for i in 0..16 {
            for j in 0..16 { cost += abs_diff(block[i, j], image[i, x + j]) as u32; }
        }
        costs[x] = cost;
    }
}

// The stores of different rows collide, so the last row's must win.
// report on avx2: has Jammed
// run: 5, 1, [1 2 3 4 5], [2], zeros(6) => y = [2.0 4.0 6.0 8.0 10.0 -10.0]
// run: 9, 11, whole(99, 1, 9), whole(11, 1, 9), zeros(10)
kernel colliding(m: index, n: index, a: &[f32; m, n], x: &[f32; n], y: &mut [f32]) {
    for i in 0..m {
        let mut sum: f32 = 0.0;
        for j in 0..n { sum += a[i, j] * x[j]; }
        y[i] = sum;
        y[i + 1] = -sum;
    }
}

// after vectorize on avx2: has transpose
// run: 2, 3, [1 2 3 4 5 6], zeros(6) => turned = [4 1 5 2 6 3]
// run: 9, 10, noise(90), zeros(90)
kernel rotate(m: index, n: index, a: &[i32; m, n], turned: &mut [i32; n, m]) {
    for i in 0..m {
        for j in 0..n { turned[j, m - 1 - i] = a[i, j]; }
    }
}

// Near miss: the iterations also shift an array, and so must keep their order.
// report: lacks LatestResultsLast
// run: [1 2 3 4 5 6 7], [1 1 1 1 1 1 0] => history = [2 3 4 5 6 7 7], y = [1 1 1 1 1 1 6]
kernel shifting(history: &mut [i32], y: &mut [i32]) {
    for i in history.len() - 1..y.len() {
        let mut sum: i32 = 0;
        for k in 0..history.len() - 1 {
            sum += y[i - 1 - k];
            history[k] = history[k + 1];
        }
        y[i] = sum;
    }
}

// Either loop may be the longer one, and each element gets its terms in the order of `i`.
// report on avx2: has Interchanged
// run: [1 2 3], [1 10], zeros(4) => y = [1 32 63 30]
// run: noise(45), noise(7), noise(51)
// run: noise(7), noise(45), noise(51)
// run: noise(9), zeros(0), noise(3)
kernel spread_taps(x: &[i32], h: &[i32], y: &mut [i32]) {
    for i in 0..x.len() {
        for k in 0..h.len() { y[i + k] = 3 * y[i + k] + x[i] * h[k]; }
    }
}

// report on avx2: has Interchanged
// run: noise(45), noise(7), noise(53)
kernel spread_backward(x: &[u32], h: &[u32], y: &mut [u32]) {
    for i in 0..x.len() {
        for k in 1..h.len() { y[i + 8 - k] = 3 * y[i + 8 - k] + (x[i] ^ h[k]); }
    }
}

// Near miss: an iteration reads another diagonal.
// report: lacks Interchanged
// run: noise(45), noise(7), noise(52)
kernel two_diagonals(x: &[u32], h: &[u32], y: &mut [u32]) {
    for i in 0..x.len() {
        for k in 0..h.len() { y[i + k] += y[i + k + 1] ^ x[i] * h[k]; }
    }
}

// All of the row before lies below the row that is being made.
// report on avx2: has InsideVectorLoop
// run: 3, 2, [1 0 1 1], [1 2 0 0 0 0] => state = [1 2 3 2 5 2]
// run: 4, 37, noise(1369), noise(148)
kernel recurrent(steps: index, n: index, w: &[u32; n, n], state: &mut [u32; steps, n]) {
    for t in 1..steps {
        for j in 0..n {
            let mut sum: u32 = 0;
            for i in 0..n { sum += state[t - 1, i] * w[i, j]; }
            state[t, j] = sum;
        }
    }
}

// Near miss: the last element that is read is the first that is made.
// report on avx2: lacks InsideVectorLoop
// run: 4, 37, noise(1406), noise(148)
kernel one_too_far(steps: index, n: index, w: &[u32], state: &mut [u32]) {
    for t in 1..steps {
        for j in 0..n {
            let mut sum: u32 = 0;
            for i in 0..=n { sum += state[(t - 1) * n + i] * w[i * n + j]; }
            state[t * n + j] = sum;
        }
    }
}
