/// The position of the first element that equals `wanted`, or the length if none does.
kernel find<T: u8 | i32>(wanted: T, x: &[T]) -> index {
    for i in 0..x.len() {
        if x[i] == wanted {
            return i;
        }
    }
    x.len()
}

/// The position of the last element that equals `wanted`, or the length if none does.
kernel find_last<T: u8 | i32>(wanted: T, x: &[T]) -> index {
    for i in (0..x.len()).rev() {
        if x[i] == wanted {
            return i;
        }
    }
    x.len()
}

/// How many elements equal `wanted`.
kernel count<T: u8 | i32>(wanted: T, x: &[T]) -> index {
    let mut found = 0;
    for i in 0..x.len() {
        if x[i] == wanted {
            found += 1;
        }
    }
    found
}

/// How many bytes `x` and `y` have in common at their start.
kernel common_prefix(x: &[u8], y: &[u8]) -> index {
    let end = min(x.len(), y.len());
    let mut i = 0;
    while i < end && x[i] == y[i] {
        i += 1;
    }
    i
}

/// Copies the elements above `limit` to the start of `kept`, in order, and returns their number.
/// `kept` needs room for those alone, and the rest of it is not touched.
kernel filter_above<T: f32 | i32>(limit: T, x: &[T], kept: &mut [T]) -> index {
    let mut used = 0;
    for i in 0..x.len() {
        if x[i] > limit {
            kept[used] = x[i];
            used += 1;
        }
    }
    used
}

/// Moves the elements other than `unwanted` to the start of `x`, in order, and returns their
/// number. The rest of `x` is not touched.
kernel remove<T: u8 | i32>(unwanted: T, x: &mut [T]) -> index {
    let mut used = 0;
    for i in 0..x.len() {
        if x[i] != unwanted {
            x[used] = x[i];
            used += 1;
        }
    }
    used
}

/// The inverse of a filter: deals the `packed` values, in order, to the places of `y` where
/// `present` is not 0, and sets the others to `filler`. Returns how many values it took.
kernel spread<T: f32 | i32>(filler: T, present: &[u8; n], packed: &[T], y: &mut [T; n]) -> index {
    let mut taken = 0;
    for i in 0..n {
        if present[i] != 0 {
            y[i] = packed[taken];
            taken += 1;
        } else {
            y[i] = filler;
        }
    }
    taken
}

/// Replaces each element by the wrapping sum of it and all before it.
kernel prefix_sum<T: i32 | i64>(x: &mut [T]) {
    for i in 1..x.len() {
        x[i] += x[i - 1];
    }
}

/// Sets `y` to the elements of `x` at `positions`.
kernel gather(x: &[f32], positions: &[u32; n], y: &mut [f32; n]) {
    for i in 0..n {
        y[i] = x[positions[i]];
    }
}

/// Stores the elements of `x` at `positions` of `y`. Of two for one position, the later stays.
kernel scatter(x: &[f32; n], positions: &[u32; n], y: &mut [f32]) {
    for i in 0..n {
        y[positions[i]] = x[i];
    }
}

/// Sets `y` to the elements of `x`, the last first.
kernel reverse(x: &[f32; n], y: &mut [f32; n]) {
    for i in 0..n {
        y[i] = x[n - 1 - i];
    }
}

/// Replaces each hash by its remainder on division by `buckets`.
kernel to_buckets(buckets: u32, hashes: &mut [u32]) {
    for i in 0..hashes.len() {
        hashes[i] %= buckets;
    }
}

/// Scales each hash into `0..buckets` by its high bits, which is cheaper than a remainder.
kernel scale_to_buckets(buckets: u32, hashes: &mut [u32]) {
    for i in 0..hashes.len() {
        hashes[i] = mul_high(hashes[i], buckets);
    }
}

/// Sets bit `i % 8` of byte `i / 8` to whether `x[i]` is above `limit`. Spare bits become 0.
kernel bitmap_above(limit: f32, x: &[f32; n], bitmap: &mut [u8; div_ceil(n, 8)]) {
    let whole = n / 8;
    for byte in 0..whole {
        bitmap[byte] = bits_above(limit, x, 8 * byte, 8);
    }
    if whole < bitmap.len() {
        bitmap[whole] = bits_above(limit, x, 8 * whole, n % 8);
    }
}

fn bits_above(limit: f32, x: &[f32], start: index, count: index) -> u8 {
    let mut bits: u8 = 0;
    for bit in 0..count {
        bits |= ((x[start + bit] > limit) as u8) << bit as u8;
    }
    bits
}

/// The sum of the elements whose bit is set in a validity bitmap: bit `i % 8` of byte `i / 8`.
/// The other elements may hold anything.
kernel sum_valid<T: f32 | f64>(x: &[T], validity: &[u8]) -> T {
    require validity.len() >= div_ceil(x.len(), 8);
    let mut sum: T = 0.0;
    for i in 0..x.len() {
        if (validity[i / 8] >> (i % 8) as u8) & 1 == 1 {
            sum += x[i];
        }
    }
    sum
}
