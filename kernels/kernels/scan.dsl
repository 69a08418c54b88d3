/// Sets `starts` to where each record starts, if records of these `lengths` lie end to end.
/// Returns the end of the last. The sums wrap.
kernel offsets(lengths: &[u32; n], starts: &mut [u32; n]) -> u32 {
    let mut end: u32 = 0;
    for i in 0..n {
        starts[i] = end;
        end += lengths[i];
    }
    end
}

/// Sets `y[i]` to the product of `x[0]` to `x[i]`, such as the growth from a series of rates.
/// Products are grouped in any way, and that of any stretch of `x` must be finite.
kernel running_product(x: &[f32; n], y: &mut [f32; n]) {
    #pragma fp fast
    let mut product: f32 = 1.0;
    for i in 0..n {
        product *= x[i];
        y[i] = product;
    }
}

/// Replaces each element by the greatest so far. A NaN is passed over.
kernel running_max<T: f32 | i32>(x: &mut [T]) {
    for i in 1..x.len() {
        x[i] = max(x[i - 1], x[i]);
    }
}

/// Replaces each element by the least so far. A NaN is passed over.
kernel running_min<T: f32 | i32>(x: &mut [T]) {
    for i in 1..x.len() {
        x[i] = min(x[i - 1], x[i]);
    }
}

/// Replaces each element by the exclusive or of it and all before it. This decodes a series in
/// which each value is stored as the bits that changed.
kernel running_xor(x: &mut [u32]) {
    for i in 1..x.len() {
        x[i] ^= x[i - 1];
    }
}

/// Replaces each element by the change in its difference from the one before, so that evenly
/// spaced time stamps become zeros. Two prefix sums undo it.
kernel delta_of_deltas(x: &mut [i64]) {
    let mut older: i64 = 0;
    let mut old: i64 = 0;
    for i in 0..x.len() {
        let new = x[i];
        x[i] = new - 2 * old + older;
        older = old;
        old = new;
    }
}

/// Adds to each element the result 8 places before it. This decodes differences that were taken
/// in 8 interleaved channels, or at that distance so as to decode quickly.
kernel prefix_sum_by_8(x: &mut [i32]) {
    for i in 8..x.len() {
        x[i] += x[i - 8];
    }
}
