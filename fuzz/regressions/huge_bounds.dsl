// The bounds of both cubes saturated, and cancelled.
kernel f(a: i64, b: i64, y: &mut [i32]) {
    let p = max(a, 1 << 50);
    let q = max(b, 1 << 50);
    if p * p * p - q * q * q < 0 { y[0] = 1; } else { y[0] = 2; }
}
kernel g(a: index, b: index, y: &mut [i32]) {
    require y.len() > 8;
    let p = max(a, 1 << 50);
    let q = max(b, 1 << 50);
    let k = p * p * p - q * q * q;
    if k >= 0 { y[k] = 1; }
}
kernel stray(a: index, b: index, y: &mut [i32]) {
    require y.len() > 8;
    let p = max(a, 1 << 50);
    let q = max(b, 1 << 50);
    y[p * p * p - q * q * q + 3] = 1;
}
kernel h(a: index, b: index, y: &mut [i32]) {
    require y.len() > 8;
    let p = max(a, 1 << 50);
    let q = max(b, 1 << 50);
    let k = p * p * p - q * q * q;
    y[k + 1] = 1;
}
