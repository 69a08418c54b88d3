// The layout of a float. Throughout the library, `T` is `f32` or `f64`.

fn by_type<T>(single: f32, double: f64) -> T {
    if T::EPSILON as f64 > f64::EPSILON { single as T } else { double as T }
}

fn is_single<T>(x: T) -> bool {
    T::EPSILON as f64 > f64::EPSILON
}

fn width<T>(x: T) -> u32 {
    if is_single(x) { 32 } else { 64 }
}

fn fraction_width<T>(x: T) -> u32 {
    if is_single(x) { 23 } else { 52 }
}

fn exponent_bias<T>() -> T {
    by_type(127.0, 1023.0)
}

fn cast<From, To>(x: From) -> To {
    x as To
}

// Compares bits as signed integers, the only comparison that every tier has.
fn signed_less<U: u32 | u64>(a: U, b: U) -> bool {
    if U::MAX as u64 == u64::MAX { (a as i64) < (b as i64) } else { (a as i32) < (b as i32) }
}

// Whether `|x| > limit` or `x` is NaN. As integers, interleaved vectors can share one comparison of
// their maximum, but few tiers have a maximum of 64 bits.
fn exceeds<T>(x: T, limit: T) -> bool {
    if is_single(x) { signed_less(limit.to_bits(), abs(x).to_bits()) } else { !(abs(x) <= limit) }
}

// `exceeds`, but false if `x` is exempt.
fn exceeds_unless<T>(is_exempt: bool, x: T, limit: T) -> bool {
    let size = zero_if(is_exempt, abs(x));
    if is_single(x) { signed_less(limit.to_bits(), size.to_bits()) } else { !(size <= limit) }
}

// On the bits, this is one `and`, or only a mask on the operation before it.
fn zero_if<T>(condition: bool, x: T) -> T {
    T::from_bits(if condition { 0 } else { x.to_bits() })
}

fn has_sign<T>(x: T) -> bool {
    signed_less(x.to_bits(), 0)
}

// `x`, negated if `sign` has its sign bit set.
fn times_sign<T>(x: T, sign: T) -> T {
    T::from_bits(x.to_bits() ^ sign.to_bits() ^ abs(sign).to_bits())
}

// `x`, which has the sign of `sign` already unless it is +0.
fn restore_sign<T>(x: T, sign: T) -> T {
    T::from_bits(x.to_bits() | (sign.to_bits() ^ abs(sign).to_bits()))
}

// `x`, clamped to `-limit..=limit`. A NaN stays.
fn saturate<T>(x: T, limit: T) -> T {
    greater(-limit, lesser(limit, x))
}

// A sum with this number is rounded to an integer, which the sum's low bits then hold. Such a sum
// is called `shifted` everywhere.
fn shifter<T>() -> T {
    1.5 / T::EPSILON
}

// `n`, the integer nearest to `x * factor`: as `(n + bias)` shifted, and as a float.
fn nearest<T>(x: T, factor: T, bias: T) -> (T, T) {
    let offset = shifter() + bias;
    let shifted = mul_add(x, factor, offset);
    (shifted, shifted - offset)
}

// Like `nearest`, for an `n` in `-reach..reach`, with a test of that range which vectors can share:
// they are joined by a single `or` each. `reach` is a power of two.
//
// The results are a float whose low bits hold `n + reach`; `n` times `integer_unit()`; and whether
// `n` is out of range or `x` is NaN. In range, that float is 2 but for its low bits. As 2 has just
// one bit set, any float out of range has a further one, or is 0. To be 0, `x * factor` would have
// to be exactly a number of few bits, and `factor` has too many for that.
fn nearest_within<T>(x: T, factor: T, reach: T) -> (T, T, bool) {
    let unit: T = integer_unit();
    let offset = 2.0 + reach * unit;
    let shifted = mul_add(x, factor * unit, offset);
    let allowed = (2.0 + (2.0 * reach - 1.0) * unit).to_bits();
    (shifted, shifted - offset, shifted.to_bits() & !allowed != 0)
}

// The last place of 2.
fn integer_unit<T>() -> T {
    2.0 * T::EPSILON
}

// The float whose exponent field is the shifted integer.
fn from_exponent<T>(shifted: T) -> T {
    T::from_bits(shifted.to_bits() << fraction_width(shifted))
}

// `2^n`, which must be normal.
fn two_to<T>(n: T) -> T {
    from_exponent(n + (shifter() + exponent_bias()))
}

fn min_positive<T>() -> T {
    two_to(1.0 - exponent_bias())
}

// `x * 2^n` for a shifted `n`. The result must be normal.
fn scale_normal<T>(x: T, shifted: T) -> T {
    T::from_bits(x.to_bits() + from_exponent(shifted).to_bits())
}

// `x * 2^n` for a shifted `n`, with overflow and gradual underflow.
fn scale_any<T>(x: T, shifted: T) -> T {
    let zero: T = shifter();
    scale(x, cast(shifted.to_bits() - zero.to_bits()))
}
