//! The tiers, and what this CPU says of them.

use dslc_runtime::Isa;

#[test]
fn names_read_back_in_any_case() {
    for &isa in Isa::ALL {
        assert_eq!(isa.name().to_uppercase().parse(), Ok(isa));
    }
    assert!("avx".parse::<Isa>().unwrap_err().to_string().contains("avx512, avx2"));
}

#[test]
fn the_current_tier_is_one_that_the_cpu_has() {
    assert!(Isa::current().is_available());
    if std::env::var_os("DSLC_ISA").is_none() {
        assert_eq!(Some(&Isa::current()), Isa::ALL.iter().find(|isa| isa.is_available()));
    }
}

#[test]
fn each_tier_of_this_architecture_needs_all_that_the_next_does() {
    let sets: Vec<_> = Isa::ALL.iter().filter_map(|isa| isa.target_features()).collect();
    let has_own_tiers = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));
    assert_eq!(sets.len(), if has_own_tiers { 4 } else { 2 });
    assert!(sets.windows(2).all(|pair| pair[0].contains(pair[1])));
}
