//! Floating-point options that are applied to IR.

use dslc::ir::{FpFlags, Op};
use dslc::{lower, passes};

#[test]
fn options_replace_the_default_mode_and_leave_pragmas() {
    let text = "kernel k(x: f32, y: f32) -> (f32, f32, f32, f32) {
        (x + y, fp(afn) { x - y }, fp(strict) { x * y }, fp(fast) { x / y })
    }";
    let kernel = &lower::for_test(text).kernels[0];
    let f = passes::apply_fp_words(kernel, "no_contract nsz").unwrap();
    let flags = |op: Op| f.walk(&f.body).find(|inst| inst.op == op).unwrap().flags;
    assert_eq!(flags(Op::Add), FpFlags::REASSOC | FpFlags::NSZ);
    assert_eq!(flags(Op::Sub), FpFlags::REASSOC | FpFlags::NSZ | FpFlags::AFN);
    assert_eq!(flags(Op::Mul), FpFlags::empty());
    assert_eq!(flags(Op::Div), FpFlags::all());
    assert!(passes::apply_fp_words(kernel, "quick").is_err());
}
