//! The tables that few machines can run. `tools/emulator/test.sh` runs these tests on any.

use std::sync::LazyLock;

use dslc::target::{AVX2_VNNI, AVX512, AVX512_EXTENDED, Table, Target};

fn check(target: &Target) {
    let runner = std::env::var("AVX512_RUNNER").ok();
    super::check_natively(target, 1, &[], runner.as_deref().as_slice());
}

#[test]
#[ignore = "needs AVX-512: run tools/emulator/test.sh"]
fn base() {
    check(&AVX512);
}

#[test]
#[ignore = "needs AVX-512: run tools/emulator/test.sh"]
fn extended() {
    check(&AVX512_EXTENDED);
}

/// No CPU of Bochs 2.7 has AVX-VNNI, so the same instructions stand in with their AVX-512 encoding.
#[test]
#[ignore = "needs AVX-512: run tools/emulator/test.sh"]
fn in_place_of_avx_vnni() {
    static TABLE: LazyLock<Table> = LazyLock::new(|| {
        let mut table = Table::clone(AVX2_VNNI.table);
        table.imports = "use ::core::arch::x86_64::*;\n\
            use ::core::arch::x86_64::_mm256_dpbusd_epi32 as _mm256_dpbusd_avx_epi32;\n\
            use ::core::arch::x86_64::_mm256_dpwssd_epi32 as _mm256_dpwssd_avx_epi32;";
        table
    });
    check(&Target { extensions: &["avx512vl", "avx512vnni"], table: &TABLE, ..AVX2_VNNI.clone() });
}
