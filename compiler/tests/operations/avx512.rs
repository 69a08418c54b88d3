//! The tables that few machines can run. `emulator/test.sh` runs these tests on any.

use dslc::target::{AVX512, AVX512_EXTENDED, Target};

fn check(target: &Target) {
    let runner = std::env::var("AVX512_RUNNER").ok();
    super::check_natively(target, 1, &[], runner.as_deref().as_slice());
}

#[test]
#[ignore = "needs AVX-512: run emulator/test.sh"]
fn base() {
    check(&AVX512);
}

#[test]
#[ignore = "needs AVX-512: run emulator/test.sh"]
fn extended() {
    check(&AVX512_EXTENDED);
}
