kernel total(x: &[f32]) -> f32 {
    let mut sum = 0.0;
    #pragma parallel
    for i in 0..x.len() {
        sum += x[i] / 3.0;
    }
    sum
}

kernel look_up(table: &[f32], at: &[u32], y: &mut [f32]) {
    #pragma parallel
    for i in 0..at.len() {
        y[i] = table[at[i]] / 3.0;
    }
}

kernel differences(x: &[f32], y: &mut [f32]) {
    #pragma parallel
    for i in 0..y.len() {
        y[i] = x[i + 1] - x[i];
    }
}

kernel smooth(n: index, x: &[f32; n + 1, n], y: &mut [f32; n, n]) {
    let mut halves: [f32; n + 1, n] = [0.0; n + 1, n];
    #pragma parallel
    for i in 0..n + 1 {
        let mut row: [f32; n] = [0.0; n];
        row.copy_from_slice(&x[i]);
        for j in 0..n {
            halves[i, j] = row[n - 1 - j] / 2.0;
        }
    }
    #pragma parallel
    for i in 0..n {
        for j in 0..n {
            y[i, j] = halves[i, j] + halves[i + 1, j];
        }
    }
}

kernel product(n: index, a: &[f32; n, n], b: &[f32; n, n], c: &mut [f32; n, n]) {
    #pragma parallel
    for i in 0..n {
        for j in 0..n {
            for k in 0..n {
                c[i, j] += a[i, k] * b[k, j];
            }
        }
    }
}
