/// So little work that a call's time is all overhead. `direct.c` has the same in C.
kernel scale_first(a: f32, x: &[f32], y: &mut [f32]) {
    y[0] = a * x[0];
}
