// `erf |x| = 1 - e^-u`, where `u = -ln erfc |x|` is nearly a parabola. One polynomial serves the
// whole range, since the larger `u` is, the less its error matters.

// From these on, the result rounds to 1.
const ERF_END_F32: f32 = 4.0;
const ERF_END_F64: f64 = 6.0;

fn erf_f32(x: f32) -> f32 { erf_single(x as f64, &ERF_WIDE, &EXP_M1_WIDE) as f32 }
fn erf_f32_afn(x: f32) -> f32 { erf_single(x, &ERF_QUICK_F32, &EXP_M1_QUICK_F32) }

// A large `n` means a small `e^-u`, so the reduction needs only one step.
fn erf_single<T>(x: T, erf_terms: &[T], exp_terms: &[T]) -> T {
    let (log2_e, _) = log2_of_e();
    let (ln_2, _) = ln_of_2();
    let size = lesser(ERF_END_F32 as T, abs(x));
    let u = mul_add(size, polynomial(size, erf_terms), size);
    let (shifted, n) = nearest(u, -log2_e, exponent_bias());
    let (power, r) = (from_exponent(shifted), mul_add(n, -ln_2, -u));
    times_sign(mul_add(-power, exp_m1_small(r, exp_terms), 1.0 - power), x)
}

fn erf_f64(x: f64) -> f64 {
    let size = lesser(ERF_END_F64, abs(x));
    let rest = polynomial_from(size, &ERF_F64, 1, 2);
    let (ratio, ratio_low) = exact_mul_add(size, rest, ERF_F64[0]);
    let (u, error) = exact_product(size, ratio);
    let (sum, low) = exp_m1_pair(-u, -mul_add(size, ratio_low, error), &EXP_M1_F64);
    copysign(sum + low, x)
}

// Taylor's series at `a` is `erf(a + d) = erf a + d erf' a` times the sum over `i` and `j` of
// `(-2 a d)^i (-d^2)^j / (i! j! (i + 2 j + 1))`. These are its terms for each `j`, less the first.
const ERF_STEP_0: [f64; 5] = [-1.0, 2.0 / 3.0, -1.0 / 3.0, 2.0 / 15.0, -2.0 / 45.0];
const ERF_STEP_1: [f64; 4] = [-1.0 / 3.0, 1.0 / 2.0, -2.0 / 5.0, 2.0 / 9.0];
const ERF_STEP_2: [f64; 2] = [1.0 / 10.0, -1.0 / 6.0];
const ERF_STEP_3: f64 = -1.0 / 42.0;

// Two gathers and a short step from the nearest sixty-fourth beat a polynomial of 23 terms.
fn erf_f64_afn(x: f64) -> f64 {
    let size = lesser(ERF_END_F64, abs(x));
    let offset = shifter() / 64.0;
    let shifted = size + offset;
    let (a, row) = (shifted - offset, shifted.to_bits() & 511);
    let d = size - a;
    let (product, square) = (a * d, d * d);
    let inner = mul_add(square, ERF_STEP_3, polynomial(product, &ERF_STEP_2));
    let outer = mul_add(square, inner, polynomial(product, &ERF_STEP_1));
    let excess = mul_add(square, outer, product * polynomial(product, &ERF_STEP_0));
    times_sign(mul_add(ERF_POINTS[row, 1], mul_add(d, excess, d), ERF_POINTS[row, 0]), x)
}
