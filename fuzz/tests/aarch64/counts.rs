//! What the code does, by the instructions that it executes and not by the compiler's own word.

use dslc::interpret::Argument;
use dslc::ir::Number;
use dslc::target::{NEON, NEON_DOTPROD, SCALAR, SVE};
use dslc_fuzz::passes::lower;

use crate::native;

#[test]
#[ignore = "needs an AArch64 emulator: .ci/aarch64 runs it"]
fn aarch64_one_sve_binary_does_a_quarter_of_the_work_at_512_bits() {
    const LEN: usize = 16_000;
    let text = "kernel saxpy(a: f32, x: &[f32], y: &mut [f32]) {
        for i in 0..y.len() { y[i] = a * x[i] + y[i]; }
    }";
    let module = lower(text).unwrap();
    let array = Argument::Array(vec![Number::from(1.5f32); LEN]);
    let calls = [(&module.kernels[0], vec![Argument::Scalar(2.0f32.into()), array.clone(), array])];
    let counts = native("saxpy").count_instructions(&calls, &[(&SCALAR, 1), (&SVE, 1), (&SVE, 4)]);
    let [scalar, short, long] = counts.unwrap().concat()[..] else { panic!("a count is missing") };
    println!("scalar: {scalar}, 128 bits: {short}, 512 bits: {long}");
    // Two loads, a multiply-add and a store are the least for each element, or vector.
    assert!(scalar >= 4 * LEN as u64 && short >= LEN as u64 && 2 * short < scalar);
    assert!((3.6..=4.0).contains(&(short as f64 / long as f64)));
}

#[test]
#[ignore = "needs an AArch64 emulator: .ci/aarch64 runs it"]
fn aarch64_dot_products_are_used_unless_hidden() {
    let text = "kernel dot(x: &[i8], y: &[i8]) -> i32 {
        let mut sum: i32 = 0;
        for i in 0..x.len() { sum += x[i] as i32 * y[i] as i32; }
        sum
    }";
    let module = lower(text).unwrap();
    let array = Argument::Array(vec![Number::int(dslc::ir::Scalar::I8, -3); 1 << 15]);
    let calls = [(&module.kernels[0], vec![array.clone(), array])];
    let counts = native("dotprod").count_instructions(&calls, &[(&NEON, 1), (&NEON_DOTPROD, 1)]);
    let [hidden, used] = counts.unwrap().concat()[..] else { panic!("a count is missing") };
    assert!(4 * used < 3 * hidden, "{used} instructions with the feature, {hidden} without");
}
