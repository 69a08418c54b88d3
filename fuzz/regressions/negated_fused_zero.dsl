// Mismatch in machine code neon
// a = 2.0
// b = 2.0
#pragma fp strict
kernel negated(a: f32, b: f64) -> (f32, f64) {
    (-mul_add(a, a, -4.0), -mul_add(b, b, -4.0))
}
