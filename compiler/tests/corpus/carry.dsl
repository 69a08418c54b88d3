// Loops whose iterations depend on earlier ones.

kernel keep_above(limit: f32, x: &[f32], kept: &mut [f32]) -> index {
    let mut count: index = 0;
    for i in 0..x.len() {
        if x[i] > limit {
            kept[count] = x[i];
            count += 1;
        }
    }
    return count;
}

kernel prefix_sum(x: &[i32], y: &mut [i32]) {
    let mut s: i32 = 0;
    for i in 0..x.len() {
        s += x[i];
        y[i] = s;
    }
}

kernel cumulative(x: &[f32], y: &mut [f32]) {
    #pragma fp fast
    y[0] = x[0];
    for i in 1..x.len() {
        y[i] = y[i - 1] + x[i];
    }
}

kernel deltas(x: &[i32], d: &mut [i32]) {
    let mut previous: i32 = 0;
    for i in 0..x.len() {
        d[i] = x[i] - previous;
        previous = x[i];
    }
}

kernel smooth(keep: f32, x: &[f32], y: &mut [f32]) {
    #pragma fp fast
    let mut level: f32 = 0.0;
    for i in 0..x.len() {
        level = keep * level + (1.0 - keep) * x[i];
        y[i] = level;
    }
}

kernel echo(delay: index, x: &[f32], y: &mut [f32]) {
    for i in delay..x.len() {
        y[i] = x[i] + 0.5 * y[i - delay];
    }
}

kernel histogram(pixel: &[u8], count: &mut [u32]) {
    for i in 0..pixel.len() {
        count[pixel[i]] += 1;
    }
}
