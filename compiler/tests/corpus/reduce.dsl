// Reductions to a few values.

kernel sum(x: &[f32]) -> f32 {
    let mut s: f32 = 0.0;
    for i in 0..x.len() {
        s += x[i];
    }
    return s;
}

kernel dot(x: &[f64], y: &[f64]) -> f64 {
    let mut s: f64 = 0.0;
    for i in 0..x.len() {
        s += x[i] * y[i];
    }
    return s;
}

kernel ordered_dot(x: &[f32], y: &[f32]) -> f32 {
    #pragma fp strict
    let mut s: f32 = 0.0;
    for i in 0..x.len() {
        s += x[i] * y[i];
    }
    return s;
}

kernel cosine_parts(x: &[f32], y: &[f32]) -> (f32, f32, f32) {
    let mut xy: f32 = 0.0;
    let mut xx: f32 = 0.0;
    let mut yy: f32 = 0.0;
    for i in 0..x.len() {
        xy += x[i] * y[i];
        xx += x[i] * x[i];
        yy += y[i] * y[i];
    }
    return (xy, xx, yy);
}

kernel extremes(x: &[f32]) -> (f32, f32) {
    let mut low = f32::MAX;
    let mut high = f32::MIN;
    for i in 0..x.len() {
        low = min(low, x[i]);
        high = max(high, x[i]);
    }
    return (low, high);
}

kernel dot_i8(x: &[i8], y: &[i8]) -> i32 {
    let mut s: i32 = 0;
    for i in 0..x.len() {
        s += x[i] as i32 * y[i] as i32;
    }
    return s;
}

kernel abs_differences(x: &[u8], y: &[u8]) -> u64 {
    let mut s: u64 = 0;
    for i in 0..x.len() {
        s += abs_diff(x[i], y[i]) as u64;
    }
    return s;
}

kernel hamming(x: &[u64], y: &[u64]) -> u32 {
    let mut s: u32 = 0;
    for i in 0..x.len() {
        s += count_ones(x[i] ^ y[i]);
    }
    return s;
}

kernel count_byte(wanted: u8, text: &[u8]) -> index {
    let mut count: index = 0;
    for i in 0..text.len() {
        if text[i] == wanted {
            count += 1;
        }
    }
    return count;
}

kernel revenue(from: i32, to: i32, day: &[i32], price: &[f64], discount: &[f64]) -> f64 {
    let mut total: f64 = 0.0;
    for i in 0..day.len() {
        if day[i] >= from && day[i] < to && discount[i] > 0.02 {
            total += price[i] * discount[i];
        }
    }
    return total;
}
