// Tests of divisibility, which need no remainder.

// run: [0 7 -7 8 2147483646 -2147483646 -2147483648 2147483647], zeros(8) => y = [1 1 1 0 1 1 0 0]
// run: whole(200, -50, 50), zeros(200)
// run: noise(200), zeros(200)
kernel sevens(x: &[i32], y: &mut [u8]) {
    for i in 0..x.len() { y[i] = (x[i] % 7 == 0) as u8; }
}

// run: [1900 2000 2024 2023 -4 -100 -400] => (4)
// run: whole(900, -2000, 2000)
kernel leap_years(year: &[i32]) -> u32 {
    let mut count: u32 = 0;
    for i in 0..year.len() {
        if year[i] % 4 == 0 && (year[i] % 100 != 0 || year[i] % 400 == 0) { count += 1; }
    }
    count
}

// run: noise(900), noise(900), whole(900, -99, 99), zeros(900)
kernel of_each_width(a: &[i8], b: &[u16], c: &[i64], y: &mut [u8]) {
    for i in 0..a.len() {
        let narrow = (a[i] % -6 == 0) as u8 + 2 * (a[i] % -128 == 0) as u8;
        let middle = 4 * (b[i] % 40000 == 0) as u8 + 8 * (((b[i] & 15) + 1) % 17 == 0) as u8;
        y[i] = narrow + middle + 16 * (c[i] % 12 != 0) as u8 + 32 * (c[i] as u64 % 3 == 0) as u8;
    }
}
