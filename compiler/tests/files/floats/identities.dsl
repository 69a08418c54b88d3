// needs: nnan
// prepare: has yield true:bool
kernel equals_itself(x: f32) -> bool { x == x }

// needs: nsz
// prepare: lacks add
kernel plus_zero(x: f32) -> f32 { x + 0.0 }

// prepare: lacks sub
// run: -0.0 => (-0.0)
kernel minus_zero(x: f32) -> f32 { fp(strict) { x - 0.0 } }

// An exact rewrite applies across parentheses.
// needs: nsz
// prepare: has 1 of sub v1, v0
// prepare: lacks neg
kernel negated_difference(x: f64, y: f64) -> f64 { 0.0 - (x - y) }

// prepare: lacks sub v1, v0
kernel negated_strict_difference(x: f64, y: f64) -> f64 { fp(nsz) { 0.0 - fp(strict) { x - y } } }

// needs: nnan ninf
// prepare: has yield 0:f32
kernel minus_itself(x: f32) -> f32 { x - x }

// needs: nnan ninf nsz
// prepare: has yield 0:f32
kernel times_zero(x: f32) -> f32 { x * 0.0 }

// An integer converts to a finite number that is not -0, so no flag is needed.
// prepare: has yield true:bool, 0:f32
// prepare: lacks add
kernel inferred(n: i32) -> (bool, f32, f32) {
    #pragma fp strict
    let x = n as f32;
    (x == x, x - x, x + 0.0)
}

// A broken promise spoils its own result, and not the strict code that tests it.
// run: NaN => (true)
kernel a_flag_is_no_evidence(x: f32) -> bool {
    #pragma fp strict
    is_nan(fp(nnan) { x * 3.0 })
}

// prepare: has mul v0, 0.25:f32
kernel power_of_two(x: f32) -> f32 { fp(strict) { x / 4.0 } }

// needs: arcp
// prepare: lacks div
kernel by_a_constant(x: f32) -> f32 { x / 5.0 }

// needs: arcp
// prepare: has 1 of div 1:f64
// prepare: has 1 of div
kernel shared_reciprocal(x: f64, y: f64, d: f64) -> (f64, f64) { (x / d, y / d) }

// needs: arcp
// prepare: has div 1:f32, v0
// report: has MultipliesByReciprocal
// run: 4.0, [2 8] => x = [0.5 2.0]
kernel hoisted_reciprocal(d: f32, x: &mut [f32]) {
    for i in 0..x.len() { x[i] /= d; }
}

// prepare: lacks mul
kernel a_single_division_stays(x: f32, y: f32) -> f32 { fp(arcp) { x / y } }

// needs: afn
// prepare on avx2: has rsqrt_estimate
// run: [inf NaN] => x = [0.0 NaN]
kernel estimated_root(x: &mut [f32]) {
    for i in 0..x.len() { x[i] = 1.0 / sqrt(x[i] * x[i] + 4.0); }
}

// prepare on avx2 avx512: has rsqrt_estimate
// run: whole(500, 0, 4000) => (true)
kernel estimate_is_within_4_ulp(x: &[f32]) -> bool {
    let mut worst: u32 = 0;
    for i in 0..x.len() {
        let estimate = fp(afn) { 1.0 / sqrt(x[i] * x[i] + 4.0) };
        let precise = (1.0 / sqrt(x[i] as f64 * x[i] as f64 + 4.0)) as f32;
        worst = max(worst, abs_diff(estimate.to_bits(), precise.to_bits()));
    }
    worst < 4
}

// A coarse estimate takes a subnormal operand for zero, so that is scaled first.
// prepare on avx2 avx512: has rsqrt_estimate
// prepare on avx2: has select *4096
// run: [0 -0.0 inf -inf -1 NaN] => x = [inf -inf 0.0 NaN NaN NaN]
kernel inverse_root_of_anything(x: &mut [f32]) {
    #pragma fp afn
    for i in 0..x.len() { x[i] = 1.0 / sqrt(x[i]); }
}

// needs: afn
// prepare on avx512: has rsqrt_estimate
// run: [0 -0.0 inf -inf -1 NaN 4], zeros(7) => y = [0.0 -0.0 inf NaN NaN NaN 2.0]
kernel root_of_anything(x: &[f32], y: &mut [f32]) {
    for i in 0..x.len() { y[i] = sqrt(x[i]); }
}

// prepare on portable: has convert_in_range
// prepare on portable: has saturate
// final on avx2 avx512: has truncate_or_lowest
// prepare on sve: lacks select
// run: noise(99), zeros(99)
kernel quantize(x: &[f32], q: &mut [i8]) {
    for i in 0..x.len() { q[i] = clamp(round(x[i]), -128.0, 127.0) as i8; }
}

// `min` and `max` have already replaced a NaN.
// prepare on portable: has convert_in_range
// prepare: lacks select
// run: noise(99), zeros(99)
kernel quantize_without_nan(x: &[f32], q: &mut [u8]) {
    #pragma fp strict
    for i in 0..x.len() { q[i] = min(max(x[i], 0.0), 255.0) as u8; }
}

// prepare: lacks convert_in_range
// run: noise(99), zeros(99)
kernel quantize_too_widely(x: &[f32], q: &mut [i8]) {
    for i in 0..x.len() { q[i] = clamp(x[i], -129.0, 127.0) as i8; }
}

// prepare on avx2: has lesser
// run: noise(99)
kernel capped(x: &mut [f32]) {
    #pragma fp strict
    for i in 0..x.len() { x[i] = min(x[i], 6.0); }
}

// prepare on avx2: has greater
// run: [NaN 3 -inf NaN 2] => (3.0)
kernel peak(x: &[f32]) -> f32 {
    let mut peak = f32::MIN;
    for i in 0..x.len() { peak = max(peak, x[i]); }
    peak
}

// Adding zero would turn a negative zero positive, but a square is never one.
// prepare on fma: has 1 of mul_add
// run: -0.0, 1.0 => (0.0, 0.0)
kernel from_zero(a: f32, b: f32) -> (f32, f32) {
    return (0.0 + a * a, 0.0 + a * b);
}
