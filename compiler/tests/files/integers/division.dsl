// optimize on vectors: lacks div
// optimize on vectors: lacks rem
// run: noise(99), zeros(99)
kernel unsigned_constants<T: u8 | u16 | u32 | u64>(x: &[T], y: &mut [T]) {
    for i in 0..x.len() {
        y[i] = (x[i] / 3) ^ (x[i] / 7) ^ (x[i] % 14) ^ (x[i] % 16) ^ (x[i] / (T::MAX - 2));
    }
}

// optimize on vectors: lacks div
// optimize on vectors: lacks rem
// run: noise(99), zeros(99)
kernel signed_constants<T: i8 | i16 | i32 | i64>(x: &[T], y: &mut [T]) {
    for i in 0..x.len() {
        y[i] = (x[i] / 3) ^ (x[i] / -7) ^ (x[i] % 15) ^ (x[i] / 8) ^ (x[i] % -4) ^ (x[i] / T::MIN) ^ (x[i] % -1);
    }
}

// optimize on vectors: has mul_high
// run: whole(9, 1, 9), noise(19), zeros(171)
// run: noise(1), noise(19), zeros(19)
// run: noise(60), noise(19), zeros(1140)
// run: [-1 1 -128 127 0], noise(19), zeros(95)
kernel invariants<T: i8 | u8 | i16 | u16 | i32 | u32 | i64 | u64>(d: &[T], x: &[T], y: &mut [T]) {
    for k in 0..d.len() {
        let divisor = if d[k] == 0 { 1 } else { d[k] };
        for i in 0..x.len() {
            y[k * x.len() + i] = (x[i] / divisor) ^ (x[i] % divisor);
        }
    }
}

// run: 0, zeros(0)
// run: 0, [5] => error:
kernel by_zero(d: u32, x: &mut [u32]) {
    for i in 0..x.len() { x[i] %= d; }
}

// optimize: has div
// run: noise(7), zeros(21)
kernel a_position_is_left_alone(x: &[u8], y: &mut [u8]) {
    for i in 0..y.len() { y[i] = x[i / 3]; }
}
