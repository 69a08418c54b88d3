use dslc_dsl::Scalar;
use dslc_dsl::typed::{Constant, Function};

use super::*;

fn types_of(function: &Function) -> Vec<String> {
    function.variables.iter().map(|each| format!("{}: {}", each.name, each.ty)).collect()
}

#[test]
fn literals_take_their_type_from_later_uses() {
    let program = accept(
        "fn half<T: f32 | f64>(x: T) -> T { x / 2 as T }
        kernel k(x: &[f32], u: &[u8]) {
            let (mut s, mut c, n, d) = (0.0, 0, 1, half(1.0));
            let mut m = 0;
            let e = abs_diff(m, 3);
            s += x[0];
            c += u[0];
            m = -1i16;
        }",
    );
    let kernel = &program.functions[program.kernels[0]];
    assert_eq!(types_of(kernel), ["s: f32", "c: u8", "n: index", "d: f64", "m: i16", "e: u16"]);
}

#[test]
fn literals_are_exact() {
    let program = accept(
        "kernel k() -> (i8, u64, f32, f32, u8) {
            (-128, 0xffff_ffff_ffff_ffff as u64, 1.00000005960464477539063, 1f32, b'\\n')
        }",
    );
    let expected = [
        Constant::from_int(Scalar::I8, -128),
        Constant::from_int(Scalar::U64, -1),
        Constant::from_float(Scalar::F32, 1.0 + f64::from(f32::EPSILON)),
        Constant::from_float(Scalar::F32, 1.0),
        Constant::from_int(Scalar::U8, 10),
    ];
    assert_eq!(program.functions[0].constants, expected);
}

#[test]
fn a_generic_kernel_is_exported_for_each_listed_type() {
    let program = accept("kernel k<T: f64 | f32, I: u8 | index>(x: &[T], i: I) -> T { x[i] }");
    let names: Vec<_> = program.kernels.iter().map(|&id| &program.functions[id].name).collect();
    assert_eq!(names, ["k_f64_u8", "k_f64_index", "k_f32_u8", "k_f32_index"]);
}

#[test]
fn a_users_function_shadows_a_built_in_and_a_variable_does_not() {
    accept(
        "fn sqrt(x: u8) -> u8 { x }
        kernel k(u: u8) -> u8 { let max = max(u.sqrt(), sqrt(u)); max.max(1) }",
    );
}

#[test]
fn errors_point_at_their_causes() {
    check(
        "kernel k(x: &[f32]) {
    for i in 0..x.len() {
        x[i] = log(x[i]) + x[i] * i;
    }
}",
        "
error: cannot change the array `x`
 --> test.dsl:3:9
  |
1 | kernel k(x: &[f32]) {
  |          - declared here
2 |     for i in 0..x.len() {
3 |         x[i] = log(x[i]) + x[i] * i;
  |         ^^^^ not mutable
  |
  = help: declare it with `&mut`

error: cannot find the function `log`
 --> test.dsl:3:16
  |
3 |         x[i] = log(x[i]) + x[i] * i;
  |                ^^^ unknown function
  |
  = help: built-ins have Rust's names; write `ln`

error: mismatched types
 --> test.dsl:3:35
  |
3 |         x[i] = log(x[i]) + x[i] * i;
  |                                   ^ expected `f32`, found `index`
  |
  = help: nothing converts by itself; write `as f32`",
    );
}

#[test]
fn each_wrong_statement_draws_one_error() {
    for (statements, expected) in [
        ("let z = v * 2;", "a floating-point literal has a point"),
        ("let z: usize = 1; let w = z + 1.0;", "write `index`"),
        ("let z: i64 = n;", "expected `i64`, found `index`"),
        ("let z = u + 256;", "the range is 0..=255"),
        ("let z = v * 1e39;", "does not fit `f32`"),
        ("let z = -u;", "`-` does not apply to `u8`"),
        ("let z = v << 1;", "`<<` does not apply to `f32`"),
        ("let z = u as bool;", "cannot convert `u8` to `bool`"),
        ("let z = true as f32;", "cannot convert `bool` to `f32`"),
        ("let z = sqrt(n);", "`sqrt` does not apply to `index`"),
        ("let z = powf(v);", "`powf` takes 2 arguments"),
        ("let z = fabsf(v);", "write `abs`"),
        ("let z = fma(v, v, v);", "write `mul_add`"),
        ("let z = pow(v, v);", "write `powf`"),
        ("let total = 1; let z = totl;", "did you mean `total`?"),
        ("let z = u8::PI;", "`u8` has no constant `PI`"),
        ("let z = hidden(v);", "cannot find the function `hidden`"),
        ("let z = lesser(v, v);", "cannot find the function `lesser`"),
        ("let z = f32::from_bits(u);", "expected `u32`, found `u8`"),
        ("let (p, q) = v;", "expected a tuple of 2, found `f32`"),
        ("let z = (v, v).2;", "has no part 2"),
        ("let z = if n > 0 { v };", "has no `else`"),
        ("let z = if n > 0 { v } else { n };", "expected `f32`, found `index`"),
        ("if n { }", "compare the number"),
        ("v = 1.0;", "declare it as `mut v`"),
        ("x.len() = 1;", "cannot assign to this"),
        ("{ let z = 1; } y[z] = v;", "cannot find `z`"),
        ("break;", "`break` is outside a loop"),
        ("return v;", "expected no value, found `f32`"),
        ("for i in n { }", "`for` needs a range"),
        ("for i in 0..u { }", "write `as index`"),
        ("let z = x[v];", "expected an integer, found `f32`"),
        ("let z = x[0, 1];", "the array has 1 axis"),
        ("y[0] = a[0];", "an element needs 1 more subscript"),
        ("y[0] = x;", "take one element"),
        ("let z = v[0];", "expected an array"),
        ("let z = &mut x[1..];", "cannot change the array `x`"),
        ("let z = ([0.0; n], 1);", "this must be a constant"),
        ("let z = [0.0; -1];", "an extent cannot be negative"),
        ("let z: [f32; 2, 2] = [0.0; 3];", "expected extents [2, 2], found [3]"),
        ("let z = [[1, 2], [3]];", "differ in shape"),
        ("let z = [0; 2]; z[0] = 1;", "declare it with `let mut`"),
    ] {
        one(&in_kernel(statements), expected);
    }
}

#[test]
fn arrays_must_suit_the_helper() {
    let helpers = "fn copy(to: &mut [f32], from: &[f32]) {}\nfn cube(c: &[f32; 1, 1, 1]) {}\n";
    accept(&(helpers.to_owned() + &in_kernel("copy(y, &a[0]); copy(&mut y[1..], x); cube(x);")));
    for (statements, expected) in [
        ("copy(y, y);", "a mutable array is passed twice"),
        ("let alias = &y[..]; copy(y, alias);", "a mutable array is passed twice"),
        ("copy(x, y);", "cannot change the array `x`"),
        ("copy(&y[1..], x);", "borrow it with `&mut`"),
        ("let mut z = [0.0; 2]; copy(z, x);", "put `&mut` before it"),
        ("copy(y, a);", "not a flat array"),
        ("cube(a);", "expected 3 axes, found 2"),
        ("copy(y, &x[0]);", "expected an array, found one element"),
        ("let z = [u; 2]; copy(y, &z);", "expected elements of `f32`, found `u8`"),
    ] {
        one(&(helpers.to_owned() + &in_kernel(statements)), expected);
    }
}

#[test]
fn each_wrong_item_draws_one_error() {
    for (text, expected) in [
        ("kernel f() {} kernel try_f() {}", "two kernels generate the name `try_f`"),
        ("kernel f<T: f32>() {} kernel f_f32() {}", "two kernels generate the name `f_f32`"),
        ("kernel f() {} kernel f() {}", "`f` is defined twice"),
        ("kernel f(x: u8, x: u8) {}", "`x` is defined twice"),
        ("fn g(_: u8, _: u8) {} kernel f(_: u8) {}", "a kernel's parameters need names"),
        ("kernel f<T>(x: T) {}", "must list its types"),
        ("kernel f<T: u8 | u8>(x: T) {}", "`u8` is listed twice"),
        ("kernel f<T: f32 | f64>(x: T) { let z = nothing; }", "cannot find `nothing`"),
        ("fn g<T: u32 | f64>(x: T) {} kernel f() { g(1u8); }", "expected `u32` or `f64`"),
        ("fn unused() { let z = 1 + 1.0; }", "mismatched types"),
        ("kernel f() -> f32 { 1.0; }", "end with `return value;`"),
        ("kernel f(n: index) -> u8 { while n > 0 { return 1; } }", "found no value"),
        ("kernel f(x: [f32]) {}", "arrays are passed by reference"),
        ("kernel f(x: &[u8], y: &[f32; x[0]]) {}", "not allowed in an extent"),
        ("fn f() { g(); } fn g() { f(); }", "`f` is recursive"),
        ("const A: u8 = B; const B: u8 = A;", "`A` depends on itself"),
        ("const A: u8 = 1 / 0; const B: u8 = A + 1;", "divides by zero"),
        ("const T: [u8; 1] = [1]; const A: u8 = T[1];", "subscript is out of range"),
        ("const A: f32 = exp(1.0);", "this must be a constant"),
        ("const T: [u8; 1] = [1]; kernel f() { T[0] = 2; }", "cannot change the constant `T`"),
    ] {
        one(text, expected);
    }
}

#[test]
fn elementary_functions_come_from_the_library_by_type_and_flag() {
    let program = accept("kernel k(x: f32) { _ = exp(x); fp(afn) { _ = x.exp(); _ = exp(1.0); } }");
    let callees = program.functions[0].callees.iter().map(|&id| &program.functions[id]);
    assert!(callees.clone().all(|callee| callee.in_library));
    let names: Vec<_> = callees.map(|callee| &callee.name).collect();
    assert_eq!(names, ["exp_f32", "exp_f32_afn", "exp_f64"]);
}

#[test]
fn a_test_for_what_the_flags_assume_away_draws_a_warning() {
    for (statements, expected) in [
        ("fp(nnan) { is_nan(v); }", "`is_nan` is used under `nnan`"),
        ("fp(nnan) { x[n + 1] != x[n + 1]; }", "`x != x` is used under `nnan`"),
        ("fp(ninf) { v.is_finite(); }", "`is_finite` is used under `ninf`"),
        ("fp(fast) { min(v, f32::NEG_INFINITY); }", "an infinity is used under `ninf`"),
    ] {
        one(&in_kernel(&statements.replace("{ ", "{ _ = ")), &format!("warning: {expected}"));
    }
    accept(&in_kernel("_ = fp(fast no_nnan) { is_nan(v) | (v != v) };"));
    accept(&in_kernel("_ = fp(nnan) { n != n || v != x[0] };"));
}
