// Which zero came of this depended on the order in which each copy of the loop made the operands.
kernel k(x: &[f32; n], y: &mut [f32; n], c: u32, n: index) {
    let floor = f32::from_bits(c & 0x80000000);
    for i in 0..n { y[i] = floor.max(x[i] * 0.0); }
}
