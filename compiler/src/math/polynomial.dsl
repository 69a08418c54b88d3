// Polynomials, given by their coefficients from the constant term up.

// `c[at] + c[at + 1] * x`, as far as `c` goes.
fn two_terms<T>(x: T, c: &[T], at: index) -> T {
    if at + 1 < c.len() { mul_add(c[at + 1], x, c[at]) } else { c[at] }
}

// Likewise for one, two or four terms.
fn group<T>(x: T, c: &[T], at: index, terms: index) -> T {
    if terms == 1 {
        c[at]
    } else if terms == 2 || at + 2 >= c.len() {
        two_terms(x, c, at)
    } else {
        mul_add(two_terms(x, c, at + 2), x * x, two_terms(x, c, at))
    }
}

// The polynomial whose constant term is `c[first]`. The first `serial` terms follow Horner's rule,
// which rounds least. The others go in groups, as in Estrin's scheme: a core can overlap only a few
// iterations, so a loop's speed depends on its longest chain.
fn polynomial_from<T>(x: T, c: &[T], first: index, serial: index) -> T {
    let start = first + serial;
    let count = c.len() - start;
    let (terms, power) =
        if count > 16 { (4, (x * x) * (x * x)) } else if count > 6 { (2, x * x) } else { (1, x) };
    let last = (count - 1) / terms;
    let mut sum = group(x, c, start + last * terms, terms);
    for i in (0..last).rev() {
        sum = mul_add(sum, power, group(x, c, start + i * terms, terms));
    }
    for i in (first..start).rev() {
        sum = mul_add(sum, x, c[i]);
    }
    sum
}

fn polynomial<T>(x: T, c: &[T]) -> T {
    polynomial_from(x, c, 0, 0)
}

// A polynomial of a pair, keeping the rounding errors of the last `steps` steps.
fn pair_polynomial<T>(x: T, x_low: T, c: &[T], steps: index) -> (T, T) {
    let rest = polynomial_from(x, c, steps, 1);
    let (mut sum, error) = exact_mul_add(rest, x, c[steps - 1]);
    let mut low = mul_add(rest, x_low, error);
    for i in (0..steps - 1).rev() {
        let (next, error) = exact_mul_add(sum, x, c[i]);
        low = mul_add(low, x, mul_add(sum, x_low, error));
        sum = next;
    }
    (sum, low)
}

// `x + x * square * c(square)`
fn odd_series<T>(x: T, square: T, c: &[T]) -> T {
    mul_add(x * square, polynomial(square, c), x)
}
