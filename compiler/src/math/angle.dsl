// Reduces an angle to `x = n pi / 2 + r`, with `|r|` no more than a hair above `pi / 4`.

// Minus `pi / 2` in three parts, for an `n` from `nearest_within`.
fn angle_steps<T>() -> (T, T, T) {
    let (first, second, third) = half_pi();
    let unit: T = integer_unit();
    (-first / unit, -second / unit, -third / unit)
}

// `n` in both forms; `x` less `n` times the first part of `pi / 2`, which is exact; and whether
// three parts are too few for `x`, or it is not finite.
fn angle_first_step<T>(x: T) -> (T, T, T, bool) {
    let (first, _, _) = angle_steps();
    let (shifted, n, huge) = nearest_within(x, 2.0 / T::PI, two_to(by_type(15.0, 31.0)));
    (shifted, n, mul_add(n, first, x), huge)
}

// A float whose low bits are those of `n`, and `r`. Each step adds -0 to a zero, so -0 stays.
fn angle_reduce<T>(x: T) -> (T, T) {
    let (_, second, third) = angle_steps();
    let (shifted, n, rest, huge) = angle_first_step(x);
    if unlikely(huge) {
        let (shifted, r, _) = angle_reduce_huge(x);
        (shifted, r)
    } else {
        (shifted, mul_add(n, third, mul_add(n, second, rest)))
    }
}

// Likewise with `r` as a pair. Next to a multiple of `pi / 2`, its low part may reach 2% of `r`.
fn angle_reduce_pair<T>(x: T) -> (T, T, T) {
    let (_, second, third) = angle_steps();
    let (shifted, n, rest, huge) = angle_first_step(x);
    if unlikely(huge) {
        angle_reduce_huge(x)
    } else {
        let (step, step_low) = exact_product(n, second);
        // Exact even if `rest` is the smaller, since it is a multiple of the ULP of `step`.
        let (r, error) = ordered_sum(rest, step);
        (shifted, r, mul_add(n, third, error + step_low))
    }
}

// NaN, which often marks missing data, is spared the long way.
fn angle_reduce_huge<T>(x: T) -> (T, T, T) {
    if unlikely(is_finite(x)) { payne_hanek(x) } else { (0.0, T::NAN, 0.0) }
}

// Payne and Hanek's reduction, in floating point. A huge `x` is an integer times `2^(16 j)`, and
// only `2^(16 j) * 2 / pi` modulo 4 matters to the product, which a row of a table holds.
fn payne_hanek<T>(x: T) -> (T, T, T) {
    let wide = x as f64;
    let unused_bits = (52 - fraction_width(x)) as u64;
    // Row 0 is for a last place of 2^-48, which is an exponent field of 1027.
    let row = (((abs(wide).to_bits() >> 52) + unused_bits - 1027) >> 4) & 63;
    let integer = wide * f64::from_bits((1023 + 48 - (row << 4)) << 52);
    let (n, turns, turns_low) = if is_single(x) {
        let leading = TWO_OVER_PI[row, 0];
        let n = round_ties_even(integer * leading);
        (n, mul_add(integer, TWO_OVER_PI[row, 1], mul_add(integer, leading, -n)), 0.0)
    } else {
        quarter_turns(integer, row)
    };
    let (unit, unit_low, _) = half_pi();
    let shifted = modulo_4(n) as T + shifter();
    if is_single(x) {
        let r = turns * unit;
        (shifted, r as T, (r - (r as T) as f64) as T)
    } else {
        let (product, error) = pair_product(turns, turns_low, unit, unit_low);
        let (r, r_low) = ordered_sum(product, error);
        (shifted, r as T, r_low as T)
    }
}

fn modulo_4(x: f64) -> f64 {
    mul_add(round_ties_even(0.25 * x), -4.0, x)
}

// The exact sum of any two numbers.
fn exact_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

// `integer` times a row, modulo 4, as an integer and a pair. Up to 62 bits cancel.
fn quarter_turns(integer: f64, row: u64) -> (f64, f64, f64) {
    let (first, first_low) = exact_product(integer, TWO_OVER_PI[row, 0]);
    let (second, second_low) = exact_product(integer, TWO_OVER_PI[row, 1]);
    let (third, third_low) = exact_product(integer, TWO_OVER_PI[row, 2]);
    let leading = modulo_4(first) + first_low;
    let n = round_ties_even(leading + second);
    let (large, large_low) = exact_sum(leading - n, second);
    let (small, small_low) = exact_sum(second_low, third);
    let (turns, error) = exact_sum(large, small);
    let least = mul_add(integer, TWO_OVER_PI[row, 3], third_low + small_low);
    (n, turns, (large_low + error) + least)
}
