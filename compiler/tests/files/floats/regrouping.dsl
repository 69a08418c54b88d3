// needs: contract
// prepare on fma: has 3 of mul_add
kernel fused(a: f32, b: f32, c: f32) -> (f32, f32, f32) { (a * b + c, a * c - b, a - b * c) }

// prepare on scalar: lacks mul_add
// prepare on fma: has 2 of mul_add
kernel sum_of_products(a: f32, b: f32, c: f32) -> f32 { a * b + b * c + c * a }

// prepare: lacks mul_add
kernel not_fused(a: f32, b: f32, c: f32) -> (f32, f32, f32, f32) {
    #pragma fp fast
    let named = a * c;
    ((a * b) + c, named + b, fp(no_contract) { b * c } + a, fp(no_contract) { fp(contract) { a * a } + c })
}

// prepare on fma: has mul_add v0, v1, v2 fp(contract nsz)
kernel flags_intersect(a: f32, b: f32, c: f32) -> f32 {
    fp(strict contract nsz arcp) { fp(strict contract nsz afn) { a * b } + c }
}

// needs: reassoc
// prepare: has add v0, 3:f32
// prepare: has mul v0, 15:f32
kernel constants_fold(x: f32) -> (f32, f32) { (x + 1.0 + 2.0, 3.0 * x * 5.0) }

// prepare: lacks 3:f32
kernel constants_behind_fences(x: f32) -> (f32, f32) {
    #pragma fp fast
    let named = x + 1.0;
    ((x + 1.0) + 2.0, named + 2.0)
}

// needs: reassoc
// prepare: has add v0, v1
// report: has RegroupsSum
// run: 1, 2, [4 5] => x = [7.0 8.0]
kernel invariants_leave(a: f32, b: f32, x: &mut [f32]) {
    for i in 0..x.len() { x[i] = a + x[i] + b; }
}

// needs: reassoc
// prepare: has 2 of add
kernel common_parts(x: f32, y: f32) -> f32 { x + y + x + y }

// needs: reassoc
// prepare: has add v2, v3
kernel short_critical_path(a: f32, b: f32, c: f32, d: f32) -> f32 { a + b + c + d }

// Regrouping alone keeps the sign of a zero.
// run: -0.0, [0.0], [-0.0] => (0.0)
// run: -0.0, [0.0], [0.0] => (-0.0)
kernel signed_zeros(start: f32, x: &[f32], y: &[f32]) -> f32 {
    let mut s = start;
    for i in 0..x.len() { s = s - x[i] - y[i]; }
    s
}

// needs: algebra
// prepare: has mul v0, 4:f32
// prepare: has mul v0, 7:f32
kernel like_terms(x: f32) -> (f32, f32) { (x * 3.0 + x, x * 5.0 + x + x) }

// prepare: lacks 4:f32
kernel like_terms_in_parentheses(x: f32) -> f32 { fp(fast) { (x * 3.0) + x } }

// Each copy is relaxed by its own flags first.
// prepare: has yield 0:f32, v1
kernel early_copies_stay_apart(x: f32) -> (f32, f32) { (fp(nnan ninf) { x - x }, x - x) }

// prepare: has 1 of div
// prepare: has div v0, v1 fp(nsz)
kernel late_copies_merge(x: f32, y: f32) -> (f32, f32) {
    (fp(strict nsz nnan) { x / y }, fp(strict nsz afn) { x / y })
}

fn fast_sum(x: f32) -> f32 {
    #pragma fp fast
    x + 1.0 + 2.0
}

fn strict_sum(x: f32) -> f32 {
    #pragma fp strict
    x + 1.0 + 2.0
}

// prepare: has add v0, 3:f32
// prepare: has 2 of add
kernel fast_helper(x: f32) -> f32 { fp(strict) { fast_sum(x) + 4.0 } }

// prepare: has 3 of add
kernel strict_helper(x: f32) -> f32 { fp(fast) { strict_sum(x) + 4.0 } }

// prepare: lacks fence
// prepare: has add * fp(reassoc)
kernel an_accumulator_keeps_reassoc(x: &[f32]) -> f32 {
    let mut s: f32 = 0.0;
    for i in 0..x.len() { s += x[i]; }
    s
}

// prepare: lacks add * fp(reassoc
// prepare: lacks add * algebra
// run: noise(5)
// run: whole(99, 1, 99999999)
kernel an_ordered_sum_loses_it(x: &[f32]) -> f32 {
    #pragma fp fast
    let mut s: f32 = 0.0;
    for i in 0..x.len() { s = (s + x[i]); }
    s
}

// run: whole(99, 1, 99999999)
kernel compensated_sum(x: &[f32]) -> (f32, f32) {
    #pragma fp fast
    let mut sum: f32 = 0.0;
    let mut lost: f32 = 0.0;
    for i in 0..x.len() {
        let term = x[i] - lost;
        let next = sum + term;
        lost = (next - sum) - term;
        sum = next;
    }
    (sum, lost)
}
