/// Adds `a` times `x` to `y`.
kernel saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    for i in 0..y.len() { y[i] += a * x[i]; }
}

/// The dot product.
kernel dot<T: f32 | f64>(x: &[T; n], y: &[T; n]) -> T {
    let mut sum = 0 as T;
    for i in 0..n { sum += x[i] * y[i]; }
    sum
}

kernel twice<T: f32 | f64 | i64>(x: T) -> (T, bool) { (x + x, x > 0 as T) }

kernel corner(a: &[f32; m, n], x: &[f32; n]) -> f32 { if m * n > 0 { a[m - 1, 0] } else { 0.0 } }

kernel matvec(m: index, n: index, a: &[f32; m, n], x: &[f32; n], y: &mut [f32; m]) {
    for i in 0..m {
        y[i] = 0.0;
        for j in 0..n { y[i] += a[i, j] * x[j]; }
    }
}

/// Copies between any layouts.
kernel copy(
    m: index, n: index, r: index, c: index, s: index, d: index,
    from: &[i16; m stride r, n stride c],
    to: &mut [i16; m stride s, n stride d],
) {
    #pragma loop vectorize(disable)
    for i in 0..m {
        #pragma loop vectorize(disable)
        for j in 0..n { to[i, j] = from[i, j]; }
    }
}

kernel last_row(h: u8, w: index, pitch: index, image: &[u8; h stride pitch, w]) -> u8 { image[h - 1, 0] }

kernel fenceposts(n: index, posts: &[u8; 2 * n + 1]) -> index { n }

kernel scalars(b: bool, small: i8, large: u64, at: index, half: f16, z: Complex<f32>)
    -> (bool, i8, u64, index, f16, Complex<f32>) {
    (!b, small, large, at, half, z.conj())
}

kernel pick(at: &[index], half: &[f16], brain: &[bf16], z: &[Complex<f64>], keep: &[bool]) -> f64 {
    let i = at[0];
    if keep[i] { half[i] as f64 + brain[i] as f64 + z[i].im } else { 0.0 }
}

struct Particle { tag: u8, place: [f32; 2], mass: f64 }

kernel shift(by: [f32; 2], scale: &Particle, particles: &mut [Particle], count: &mut u32) -> Particle {
    for i in 0..particles.len() {
        particles[i].place[1] += by[1];
        particles[i].mass *= scale.mass;
    }
    *count += 1;
    particles[0]
}

kernel place(p: Particle) -> [f32; 2] { p.place }

kernel last_pixel(pixels: &[[u8; 3]]) -> [u8; 3] { pixels[pixels.len() - 1] }

struct Size { h: u32, w: u32 }

kernel second_row(size: Size, image: &[u8; size.h, size.w]) -> u8 { image[1, 0] }

/// Takes a time that no size tells.
kernel churn(progress: &mut [u64; 2]) {
    progress[0] = 1;
    let mut state: u64 = 1;
    for _ in 0..100_000_000 { state = state * state + 3 * (state >> 7) + 1; }
    progress[1] = state | 1;
}
