// Loops of the kinds that vectorizers have got wrong.

// Names and parentheses leave the compiler no freedom here, even under `fast`.
kernel compensated_sum(x: &[f32]) -> (f32, f32) {
    #pragma fp fast
    let mut sum: f32 = 0.0;
    let mut lost: f32 = 0.0;
    for i in 0..x.len() {
        let term = x[i] - lost;
        let next = sum + term;
        lost = (next - sum) - term;
        sum = next;
    }
    return (sum, lost);
}

kernel rounded_product(a: &[f32], b: &[f32], c: &[f32], y: &mut [f32]) {
    for i in 0..y.len() {
        y[i] = ((a[i] * b[i]) + c[i]) - a[i];
    }
}

kernel sum_in_order(x: &[f64]) -> f64 {
    let mut s: f64 = 0.0;
    for i in 0..x.len() {
        s = (s + x[i]);
    }
    return s;
}

// A running value that the loop reads keeps its order by default.
kernel distribution(p: &[f32], cdf: &mut [f32]) {
    let mut s: f32 = 0.0;
    for i in 0..p.len() {
        s += p[i];
        cdf[i] = s;
    }
}

// The product of the extents wraps to 0.
kernel huge_shape(m: index, n: index, a: &mut [u8; m, n]) {
    a[1, 1] = 1;
}

kernel take_ticket(queue: &[u8], next: &mut [u32], ticket: &mut [u32]) {
    for i in 0..queue.len() {
        ticket[i] = next[queue[i]];
        next[queue[i]] += 1;
    }
}

kernel last_store_wins(slot: &[i32], value: &[i32], out: &mut [i32]) {
    for i in 0..slot.len() {
        out[slot[i]] = value[i];
    }
}

kernel window_peak(x: &[i32], y: &mut [i32]) {
    let mut a: i32 = 0;
    let mut b: i32 = 0;
    let mut c = x[0];
    for i in 0..y.len() {
        a = b;
        b = c;
        c = x[i + 1];
        y[i] = max(max(a, b), c);
    }
}

kernel guarded_quotient(top: &[i32], bottom: &[i32], y: &mut [i32]) {
    for i in 0..y.len() {
        y[i] = if bottom[i] == 0 { 0 } else { top[i] / bottom[i] };
    }
}

// Stops at the zero, with the earlier quotients stored.
kernel unguarded_quotient(top: &[u32], bottom: &[u32], y: &mut [u32]) {
    for i in 0..y.len() {
        y[i] = top[i] / bottom[i];
    }
}

// Stops at the bad position, after the first store of that iteration.
kernel bad_position(position: &[i32], table: &[i32], seen: &mut [i32], y: &mut [i32]) {
    for i in 0..y.len() {
        seen[i] = position[i];
        y[i] = table[position[i]];
    }
}

kernel last_match(key: i32, x: &[i32]) -> i64 {
    let mut offset: i64 = -1;
    for i in 0..x.len() {
        if x[i] == key {
            offset = 4 * i as i64;
        }
    }
    return offset;
}

kernel least_number(x: &[f32]) -> f32 {
    #pragma fp strict
    let mut low = f32::INFINITY;
    for i in 0..x.len() {
        low = min(low, x[i]);
    }
    return low;
}

kernel saturating_casts(x: &[f32], a: &mut [i32], b: &mut [u8], c: &mut [u64]) {
    for i in 0..x.len() {
        a[i] = x[i] as i32;
        b[i] = x[i] as u8;
        c[i] = x[i] as u64;
    }
}

kernel extreme_products(x: &[u8], w: &[i8]) -> i32 {
    let mut s: i32 = 0;
    for i in 0..x.len() {
        s += x[i] as i32 * w[i] as i32;
    }
    return s;
}

// The distance is 3, -1 or 0 by turns: below any vector's length.
kernel shift_onto_itself(distance: i64, x: &mut [u32]) {
    for i in 3..x.len() - 1 {
        x[i] = x[i - distance as index] + 1;
    }
}

// `extra` is shorter than the loop, and is read only where it exists.
kernel short_operand(extra: &[i16], y: &mut [i16]) {
    for i in 0..y.len() {
        if i < extra.len() {
            y[i] += extra[i];
        }
    }
}

// The fourth byte of each pixel is not written.
kernel keep_alpha(gray: &[u8], rgba: &mut [u8]) {
    for i in 0..gray.len() {
        for channel in 0..3 {
            rgba[4 * i + channel] = gray[i];
        }
    }
}

// The subscript wraps around 64 bits: an error from the second iteration on.
kernel huge_stride(stride: index, x: &[u32], y: &mut [u32]) {
    for i in 0..y.len() {
        y[i] = x[i * stride];
    }
}

kernel narrow_counter(x: &[u8], y: &mut [u8]) -> u8 {
    let mut turn: u8 = 250;
    for i in 0..x.len() {
        y[i] = x[i] ^ turn;
        turn += 3;
    }
    return turn;
}
