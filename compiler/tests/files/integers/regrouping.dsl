// optimize: has and v0, 435:
// optimize: has xor *, 435:
// optimize: lacks or
// run: 1000
kernel two_ors<T: i16 | u16 | i32 | u32 | i64 | u64>(x: T) -> T { (x | 123) ^ (x | 456) }

// optimize: has xor v1, 123:
// optimize: has 1 of xor
// optimize: lacks and
// run: -77, 5
kernel or_and<T: i8 | i32 | i64>(x: T, y: T) -> T { (x | 123) ^ y ^ (x & -124) }

// optimize: has and v0, 240:u8
// optimize: lacks xor
// run: 90
kernel constants_cancel(x: u8) -> u8 { (x | 15) ^ 15 }

// optimize: has or v0, 15:u8
kernel constants_do_not_cancel(x: u8) -> u8 { (x | 15) ^ 7 }

// optimize: has and v0, 6:u8
// optimize: lacks xor
// run: 91
kernel two_ands(x: u8) -> u8 { (x & 12) ^ (x & 10) }

// optimize: lacks and
kernel both_operands_used_again(x: u32) -> (u32, u32, u32) { ((x | 123) ^ (x | 456), x | 123, x | 456) }

// optimize: has and v0, 435:u32
kernel one_operand_used_again(x: u32) -> (u32, u32) { ((x | 123) ^ (x | 456), x | 123) }

// optimize: has yield v1, v1
kernel operands_cancel(x: i32, y: i32, z: i32) -> (i32, i32) { (x ^ y ^ z ^ x ^ z, x + y + z - x - z) }

// optimize: has 7:i32
// optimize: has 15:i32
// optimize: has 1 of 4:i32
// run: -5, 77
kernel constants_meet(x: i32, y: i32) -> (i32, i32, i32) { (x + 3 + y + 4, 3 * x * y * 5, x & 12 & y & 6) }

// optimize: has 2 of add
kernel common_parts(x: u64, y: u64) -> u64 { x + y + x + y }

// optimize: has mul v0, v1
// optimize: has or v0, v1
// run: 3, 5, noise(21), noise(21)
kernel invariants_leave(a: i32, b: i32, x: &mut [i32], y: &mut [i32]) {
    for i in 0..x.len() {
        x[i] = a * x[i] * b;
        y[i] = a | y[i] | b;
    }
}
