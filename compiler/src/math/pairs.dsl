// Arithmetic at about twice the precision of `T`. A pair `(x, x_low)` stands for the sum of its
// parts.

// The exact sum, if `|a| >= |b|`.
fn ordered_sum<T>(a: T, b: T) -> (T, T) {
    let sum = a + b;
    (sum, (a - sum) + b)
}

// The exact sum, if the greater of the two also has the greater magnitude.
fn unordered_sum<T>(a: T, b: T) -> (T, T) {
    ordered_sum(greater(a, b), lesser(b, a))
}

// The exact product.
fn exact_product<T>(a: T, b: T) -> (T, T) {
    let product = a * b;
    (product, mul_add(a, b, -product))
}

// `a * b + c` and its rounding error. Their difference from `c` must be exact, as it is when they
// are within a factor of two.
fn exact_mul_add<T>(a: T, b: T, c: T) -> (T, T) {
    let sum = mul_add(a, b, c);
    (sum, mul_add(a, b, c - sum))
}

fn pair_square<T>(x: T, x_low: T) -> (T, T) {
    let (square, error) = exact_product(x, x);
    (square, mul_add(x + x, x_low, error))
}

fn pair_product<T>(a: T, a_low: T, b: T, b_low: T) -> (T, T) {
    let (product, error) = exact_product(a, b);
    (product, mul_add(a, b_low, mul_add(a_low, b, error)))
}

// `a / b`, with one division. `b_low` must be no more than a few ULP of `b`.
fn pair_quotient<T>(a: T, a_low: T, b: T, b_low: T) -> (T, T) {
    let inverse = 1.0 / b;
    let quotient = a * inverse;
    (quotient, (mul_add(-quotient, b, a) + mul_add(-quotient, b_low, a_low)) * inverse)
}

// `n * unit + x`, where `x` is small enough for the last place of the sum to hold all of it.
fn add_multiple<T>(n: T, unit: T, unit_low: T, x: T, x_low: T) -> (T, T) {
    let sum = mul_add(n, unit, x);
    (sum, (mul_add(n, unit, -sum) + x) + mul_add(n, unit_low, x_low))
}

fn rounded_sum_with_multiple<T>(n: T, unit: T, unit_low: T, x: T, x_low: T) -> T {
    let (sum, low) = add_multiple(n, unit, unit_low, x, x_low);
    sum + low
}
