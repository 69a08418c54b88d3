// Polynomials, given by their coefficients from the constant term up.

// Horner's rule on `c[first]` and every `step`th coefficient after it.
fn horner<T>(x: T, c: &[T], first: index, step: index) -> T {
    let degree = (c.len() - 1 - first) / step;
    let mut sum = c[first + degree * step];
    for i in 0..degree {
        sum = mul_add(sum, x, c[first + (degree - 1 - i) * step]);
    }
    sum
}

// The polynomial whose constant term is `c[first]`. A long one runs as two chains, for half the
// latency; its two largest terms stay in Horner's form, for accuracy.
fn polynomial_from<T>(x: T, c: &[T], first: index) -> T {
    if c.len() - first <= 8 {
        horner(x, c, first, 1)
    } else {
        let square = x * x;
        let rest = mul_add(horner(square, c, first + 3, 2), x, horner(square, c, first + 2, 2));
        mul_add(mul_add(rest, x, c[first + 1]), x, c[first])
    }
}

fn polynomial<T>(x: T, c: &[T]) -> T {
    polynomial_from(x, c, 0)
}

// A polynomial of a pair, keeping the rounding errors of the last `steps` steps.
fn pair_polynomial<T>(x: T, x_low: T, c: &[T], steps: index) -> (T, T) {
    let rest = polynomial_from(x, c, steps);
    let (mut sum, error) = exact_mul_add(rest, x, c[steps - 1]);
    let mut low = mul_add(rest, x_low, error);
    for i in 1..steps {
        let (next, error) = exact_mul_add(sum, x, c[steps - 1 - i]);
        low = mul_add(low, x, mul_add(sum, x_low, error));
        sum = next;
    }
    (sum, low)
}

// `x + x * square * c(square)`
fn odd_series<T>(x: T, square: T, c: &[T]) -> T {
    mul_add(x * square, polynomial(square, c), x)
}
