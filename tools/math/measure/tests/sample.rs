//! A seeded sample of every function, on every tier that the CPU has.

use std::env;
use std::process::Command;

use dslc_math_measure::error::{self, Worst};
use dslc_math_measure::{BOUNDS, Float, Function, functions};
use dslc_runtime::Isa;

const SAMPLES: usize = 16_000;

fn beyond_bounds<T: Float>(function: &Function) -> Vec<String> {
    let describe = |(Worst { ulp, x, y }, bound): (Worst<T>, f64)| {
        let name = function.name;
        (ulp > bound).then(|| format!("{name}({x:e}, {y:e}) in {}: {ulp} ULP > {bound}", T::NAME))
    };
    error::sampled::<T>(function, SAMPLES).into_iter().zip(BOUNDS).filter_map(describe).collect()
}

/// Starts these tests again on each other tier, unless `DSLC_ISA` has chosen one.
#[test]
fn other_tiers_pass_too() {
    if let Ok(name) = env::var("DSLC_ISA") {
        return assert_eq!(name.parse(), Ok(Isa::current()));
    }
    for isa in Isa::ALL.iter().filter(|&&isa| isa.is_available() && isa != Isa::current()) {
        let run = Command::new(env::current_exe().unwrap()).env("DSLC_ISA", isa.name()).output();
        let run = run.unwrap();
        assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stdout));
    }
}

#[test]
fn errors_are_within_their_bounds() {
    let both = |function| [beyond_bounds::<f32>(function), beyond_bounds::<f64>(function)].concat();
    let failures: Vec<_> = functions().iter().flat_map(both).collect();
    assert!(failures.is_empty(), "on {}: {failures:#?}", Isa::current());
}

/// After a change to the library, `cargo run -p dslc-math-measure -- digests` prints the new file.
#[test]
fn every_tier_gives_the_same_bits() {
    let digests: Vec<_> = functions().iter().map(error::digests).collect();
    let recorded: Vec<_> = include_str!("digests.txt").lines().collect();
    assert_eq!(digests, recorded, "on {}", Isa::current());
}

/// The bound would allow a neighbour, but users rely on these.
#[test]
fn simple_results_are_exact() {
    let cases: &[(&str, [f64; 2], f64)] = &[
        ("exp2", [10.0, 0.0], 1024.0),
        ("exp2", [-140.0, 0.0], 0.5f64.powi(140)),
        ("exp10", [3.0, 0.0], 1000.0),
        ("exp10", [10.0, 0.0], 1e10),
        ("exp_m1", [-60.0, 0.0], -1.0),
        ("log2", [0.125, 0.0], -3.0),
        ("log10", [1000.0, 0.0], 3.0),
        ("log10", [1e10, 0.0], 10.0),
        ("tanh", [25.0, 0.0], 1.0),
        ("erf", [-7.0, 0.0], -1.0),
        ("erfc", [-7.0, 0.0], 2.0),
        ("cbrt", [-27.0, 0.0], -3.0),
        ("hypot", [5.0, 12.0], 13.0),
        ("powf", [-3.0, 5.0], -243.0),
        ("powf", [49.0, 0.5], 7.0),
        ("powf", [10.0, 10.0], 1e10),
        ("powf", [0.8125, 1.0], 0.8125),
    ];
    fn call<T: Float>(function: &Function, [x, y]: [f64; 2]) -> f64 {
        let [precise, _] =
            error::results(function, &(vec![T::round_from(x)], vec![T::round_from(y)]));
        precise[0].into()
    }
    let functions = functions();
    for &(name, arguments, expected) in cases {
        let function = functions.iter().find(|function| function.name == name).unwrap();
        let results = [call::<f32>(function, arguments), call::<f64>(function, arguments)];
        assert_eq!(results, [expected; 2], "{name}{arguments:?}");
    }
}
