// Ranges that are split, or lose an iteration, for the sake of their subscripts.

// report: has PeeledForLag
// after vectorize on avx512: has splice
// after vectorize: lacks gather
// fast: noise(70), noise(70)
// fast: noise(1), noise(1)
// fast: noise(0), noise(0)
// run: noise(70), noise(69)
kernel polygon(x: &[i32], y: &[i32]) -> (i32, i64) {
    let mut twice: i32 = 0;
    let mut j = x.len() - 1;
    for i in 0..x.len() {
        twice += (x[j] + x[i]) * (y[j] - y[i]);
        j = i;
    }
    (twice, j as i64)
}

// after vectorize: lacks gather
// fast: noise(70), zeros(70)
// fast: noise(2), zeros(2)
// run: noise(1), zeros(1)
kernel two_behind(x: &[i32], y: &mut [i32]) {
    let mut j = x.len() - 1;
    let mut k = x.len() - 2;
    for i in 0..x.len() {
        y[i] = x[k] - x[i];
        k = j;
        j = i;
    }
}

// report: has SplitAtCollision
// fast: 70, 0, whole(70, -9, 9), whole(70, 0, 99)
// fast: 70, 33, whole(70, -9, 9), whole(70, 0, 99)
// fast: 70, 69, whole(70, -9, 9), whole(70, 0, 99)
// run: 70, 70, whole(70, -9, 9), whole(70, 0, 99)
kernel relax_from(n: index, u: index, weight: &[i32; n], dist: &mut [i32; n]) {
    for v in 0..n { if dist[u] + weight[v] < dist[v] { dist[v] = dist[u] + weight[v]; } }
}

// report: has SplitAtCollision
// report on vectors: has lanes
// fast: 70, noise(70)
// fast: 71, noise(71)
// fast: 1, noise(1)
kernel crossing(n: index, a: &mut [i32; n]) {
    for i in 0..n { a[i] += a[n - 1 - i]; }
}

// report: lacks SplitAtCollision
kernel never_meet(n: index, a: &mut [i32; n]) {
    for k in 0..n { for j in k + 1..n { a[j] -= a[k]; } }
}
