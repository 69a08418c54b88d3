//! Large programs through the whole compiler. Its work is measured in bytes allocated, which, unlike
//! time, is the same on every run.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use dslc::passes::expose_checks;
use dslc::pipeline;
use dslc::target::{AVX2, SCALAR, Target};

struct Counting;

thread_local! {
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
}

// SAFETY: every call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn work(text: &str, target: &Target) -> usize {
    let before = ALLOCATED.get();
    for kernel in &dslc::lower::for_test(text).kernels {
        pipeline::compile(&expose_checks(kernel), target, &mut |_, _| {});
    }
    ALLOCATED.get() - before
}

/// Four times the size may take up to six times the work; a square law would take sixteen.
fn grows_linearly(size: usize, target: &Target, program: impl Fn(usize) -> String) {
    work(&program(1), target);
    let (small, large) = (work(&program(size / 4), target), work(&program(size), target));
    assert!(large < 6 * small, "{small} bytes, then {large}");
}

fn in_a_loop(body: &str) -> String {
    format!("kernel k(n: index, x: &[f32], y: &mut [f32]) {{ for i in 0..n {{ {body} }} }}")
}

#[test]
fn a_long_expression() {
    grows_linearly(10_000, &AVX2, |terms| {
        let sum: String = (0..terms).map(|k| format!(" + x[i + {}] * {k}.5", k % 100)).collect();
        in_a_loop(&format!("y[i] = 0.0{sum};"))
    });
}

#[test]
fn a_long_loop_body() {
    grows_linearly(5_000, &AVX2, |statements| {
        let statement = |k| format!("y[{statements} * i + {k}] = x[i + {k}] * {k}.5;\n");
        in_a_loop(&(0..statements).map(statement).collect::<String>())
    });
}

#[test]
fn many_kernels() {
    grows_linearly(1_000, &SCALAR, |kernels| {
        let kernel =
            |k| in_a_loop(&format!("y[i] = x[i] * {k}.5;")).replacen("k(", &format!("k{k}("), 1);
        (0..kernels).map(kernel).collect()
    });
}

#[test]
fn deep_nesting() {
    for open in ["if x[i] > y[i] { y[i] += 1.0;", "for i in 0..n { y[i] += x[i];"] {
        work(&in_a_loop(&(open.repeat(200) + &"}".repeat(200))), &AVX2);
    }
}

#[test]
fn a_deep_nest_that_needs_a_guard_at_each_level() {
    grows_linearly(200, &AVX2, |depth| {
        let open = "for i in 0..x[i] as index { y[i] += x[i];";
        in_a_loop(&(open.repeat(depth) + &"}".repeat(depth)))
    });
}
