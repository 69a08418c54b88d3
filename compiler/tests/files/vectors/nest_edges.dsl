// Nests whose windows are cut short near the ends of an array.

// report on avx2: has tail FirstOverlaps
// run: [1 10], [1 2 3], zeros(3) => y = [1 12 23]
// run: noise(5), noise(30), zeros(30)
// run: noise(5), noise(20), zeros(30)
kernel causal(h: &[i32], x: &[i32], y: &mut [i32]) {
    for i in 0..y.len() {
        let mut sum: i32 = 0;
        for k in 0..h.len() {
            if k <= i { sum += h[k] * x[i - k]; }
        }
        y[i] = sum;
    }
}

// report on avx2: has SplitAtEdges { parts: 3 }
// report on avx2: has tail FirstOverlaps
// run: 4, 1, [1 2 3 4], zeros(4) => y = [3 6 9 7]
// run: 3, 5, [1 2 3], zeros(3) => y = [6 6 6]
// run: 30, 3, noise(30), zeros(30)
kernel clamped(w: index, r: index, x: &[i32; w], y: &mut [i32; w]) {
    for i in 0..w {
        let mut sum: i32 = 0;
        for j in max(i - r, 0)..min(i + r + 1, w) { sum += x[j]; }
        y[i] = sum;
    }
}
