//! Any text gives an error, or a module that prints to a fixed point and stays inside its arrays.

#![no_main]

use dslc::interpret::{self, Argument, Settings, Stop};
use dslc::ir::{self, Number};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(module) = ir::text::read(text) else { return };
    let printed = module.to_string();
    assert_eq!(ir::text::read(&printed).unwrap().to_string(), printed);
    for source in &module.kernels {
        let kernel = dslc::passes::expose_checks(source);
        ir::verify(&kernel).unwrap();
        let arguments = kernel.signature.params.iter().map(|param| {
            let two = Number::int(param.ty.scalar(), 2);
            param.array.map_or(Argument::Scalar(two), |_| Argument::Array(vec![two; 4]))
        });
        let settings = Settings { step_limit: 2000, ..Settings::default() };
        let outcome = interpret::run(&kernel, &arguments.collect::<Vec<_>>(), &settings);
        assert!(!matches!(outcome.result, Err(Stop::Fault(_))), "{:?}", outcome.result);
    }
});
