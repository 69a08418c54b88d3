// With `a` and `b` one array, the store to `b` came before the load from `a`.
kernel f(a: &[f32], z: &[f32], b: &mut [f32], c: &mut [f32], d: &mut [f32]) {
    require b.len() == a.len();
    let mut prev = 0.0;
    #pragma clang loop vectorize(enable)
    for i in 0..a.len() {
        c[i] = prev;
        d[i] = a[i];
        if z[i] > 0.0 { b[i] = 1.0; }
        prev = b[i];
    }
}
