// What the default mode must not do to a result.

fn add(a: f32, b: f32) -> f32 { let mut r = a; r += b; r }
fn same(a: f32) -> f32 { a }

// run: [16777216 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1] => (16777216.0)
kernel through_helper(x: &[f32]) -> f32 {
    let mut s = 0.0;
    for i in 0..x.len() { s = add(s, x[i]); }
    s
}

// run: [16777216 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1] => (16777216.0)
kernel in_parentheses(x: &[f32]) -> f32 {
    let mut s = 0.0;
    for i in 0..x.len() { s = (s) + x[i]; }
    s
}

// run: [16777216 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1] => (16777216.0)
kernel named_afterwards(x: &[f32]) -> f32 {
    let mut s = 0.0;
    for i in 0..x.len() { s += x[i]; s = same(s); }
    s
}

// run: [16777216 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1], [0] => y = [16777216.0]
kernel element_in_parentheses(x: &[f32], y: &mut [f32]) {
    for i in 0..x.len() { y[0] = (y[0]) + x[i]; }
}

// The rows' totals are rounded in turn.
// run: 20, 1, [16777216 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1] => (16777216.0)
kernel named_between_rows(m: index, n: index, x: &[f32; n, m]) -> f32 {
    let mut s = 0.0;
    for i in 0..m {
        let mut t = s;
        for j in 0..n { t += x[j, i]; }
        s = t;
    }
    s
}

// A name on a cycle of the outer loop leaves the inner one its accumulator.
// after vectorize on vectors: has reduce.add
kernel named_outside(x: &[f32]) -> f32 {
    let mut scale = 1.0;
    for _round in 0..x.len() {
        let mut s = 0.0;
        for i in 0..x.len() { let term = x[i] * scale; s += term; }
        scale = 1.0 / s;
    }
    scale
}

// run: 0 => (0.0, 0.0)
kernel large_factors(x: f32) -> (f32, f32) { (x * 1e30 * 1e30, 1e30 * x * 1e30) }

// run: 1e30 => (1e-30)
kernel small_factors(x: f32) -> f32 { x * 1e-30 * 1e-30 }

// run: -3e38 => (3e38)
kernel large_terms(x: f32) -> f32 { x + 3e38 + 3e38 }

// run: 0 => (0.0)
kernel large_multiples(x: f32) -> f32 { fp(fast) { x * 3e38 + x * 3e38 } }

// run: 0.3, 0.3 => (0.0, 0.0, 0.0, 0.0, 0.0)
kernel equal_products(c: f32, a: f32) -> (f32, f32, f32, f32, f32) {
    let square = c * c;
    (c * c - a * a, -a * a + c * c, square - a * a, 0.7 * c + -0.7 * a, c * c - a * a - 0.0 * a)
}

// run: 0.1, 0.7, 0.7, 0.1 => (0.0, 0.0)
kernel equal_products_negated(a: f64, b: f64, c: f64, d: f64) -> (f64, f64) {
    let negated = -(c * d);
    (a * b + negated, a * b + (-(c * d)))
}

// run: [0.3 0.7 0.9], [0.3 0.7 0.9] => (0.0)
kernel equal_products_summed(c: &[f32], a: &[f32]) -> f32 {
    let mut s = 0.0;
    for i in 0..c.len() { s += c[i] * c[i] - a[i] * a[i]; }
    s
}

// needs: algebra
// prepare on fma: has mul_add
kernel fused_difference(c: f32, a: f32) -> f32 { c * c - a * a }

// The products of single lanes would overflow and underflow.
// run: [1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20 1e-20 1e20]
kernel long_product(x: &[f32]) -> f32 {
    let mut p: f32 = 1.0;
    for i in 0..x.len() { p *= x[i]; }
    p
}

// run: [1e30], [1e30]
kernel two_factors(x: &[f32], y: &[f32]) -> f32 {
    let mut p: f32 = 1e-30;
    for i in 0..x.len() { p = p * x[i] * y[i]; }
    p
}

// A strict choice takes no flags from its comparison.
// run: [-0.0 -0.0], [0.0 0.0], [1 1] => o = [0.0 0.0]
// final: lacks lesser * nsz
kernel strict_choice(a: &[f32], b: &[f32], o: &mut [f32]) {
    #pragma fp strict
    for i in 0..o.len() {
        let is_less = fp(fast) { a[i] < b[i] };
        o[i] = if is_less { a[i] } else { b[i] };
    }
}

// A broken promise spoils `m`, but both its uses see the same value.
// run: 1, [NaN NaN], [0 0] => (true)
kernel one_unspecified_value(k: i32, x: &[f32], o: &mut [f32]) -> bool {
    #pragma fp strict
    let mut said = 0;
    for i in 0..x.len() {
        let m = fp(nnan) { min(k as f32 * 0.5, x[i]) };
        o[i] = m;
        said += m.is_nan() as i32;
    }
    for i in 0..x.len() { said -= o[i].is_nan() as i32; }
    said == 0
}

// Each accumulator is rounded before it becomes a term of another.
// run: 2, [1e8 0 0 0 0 0 0 0 1 0 0 0 0 0 0 0], [0 1e8 0 0 0 0 0 0 0 0 0 0 0 0 0 0] => (1.0)
kernel difference_of_sums(n: index, x: &[f32; n, 8], y: &[f32; n, 8]) -> f32 {
    let mut s = 0.0;
    for i in 0..n {
        let (mut d, mut e) = (0.0, 0.0);
        for k in 0..8 { d += x[i, k]; }
        for k in 0..8 { e += y[i, k]; }
        d -= e;
        s += d;
    }
    s
}

// Without a loop there is no accumulator.
// run: [16777216 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1] => (16777216.0)
kernel updates_in_a_row(x: &[f32; 16]) -> f32 {
    let mut s = x[0];
    s += x[1]; s += x[2]; s += x[3]; s += x[4]; s += x[5]; s += x[6]; s += x[7]; s += x[8];
    s += x[9]; s += x[10]; s += x[11]; s += x[12]; s += x[13]; s += x[14]; s += x[15];
    s
}

// A product that was named or stored as another type has been rounded.
// final: lacks mul_add
// run: 1.0000001, 1.0000001, -1.0000002, [0] => (0.0, 0.0, 0.0)
kernel named_as_another_type(a: f32, b: f32, c: f32, y: &mut [f64; 1]) -> (f32, f32, f32) {
    let wide = fp(contract) { a * b } as f64;
    let bits = fp(contract) { a * b }.to_bits();
    y[0] = { a * b } as f64;
    (wide as f32 + c, f32::from_bits(bits) + c, y[0] as f32 + c)
}

// A sum that is rounded between the runs of an inner loop stays so once that loop is counted and unrolled.
// run: 40, [16777216 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0] => (16777216.0)
kernel after_unrolled_loop(n: index, x: &[f32; 3 * n]) -> f32 {
    let mut s = 0.0;
    for t in 0..n {
        let mut k = 0;
        while k < 3 { s += x[3 * t + k]; k += 1; }
        s = (s);
    }
    s
}

// run: 40, [16777216 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0] => (16777216.0)
kernel after_unrolled_unlike_terms(n: index, x: &[f32; 3 * n]) -> f32 {
    let mut s = 0.0;
    for t in 0..n {
        let mut k = 0;
        while k < 3 { s += x[3 * t + k] * (k + 1) as f32; k += 1; }
        s = (s);
    }
    s
}

// The loop that rounds is unrolled too.
// run: 40, [16777216 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0 1 0 0] => (16777216.0)
kernel within_unrolled_loop(n: index, x: &[f32; 3 * n]) -> f32 {
    let mut s = 0.0;
    for i in 0..n {
        let mut t = 0;
        while t < 3 {
            let mut k = 0;
            while k < 1 { s += x[3 * i + t + k]; k += 1; }
            s = (s);
            t += 1;
        }
    }
    s
}
