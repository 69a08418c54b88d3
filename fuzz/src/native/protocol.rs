//! This side of the words that `bin/runner.rs` reads and prints.

use dslc::interpret::{Argument, Outcome, Stop};
use dslc::ir::{FailureId, Function, Number};

use crate::reference::Case;

pub fn call(position: usize, kernel: &Function, case: &Case, placement: u64) -> Vec<u64> {
    let (params, results) = (&kernel.signature.params, &kernel.signature.results);
    let mut words = vec![position as u64, placement, results.len() as u64, params.len() as u64];
    for (param, argument) in params.iter().zip(&case.arguments) {
        match argument {
            Argument::Scalar(number) => words.extend([0, number.bits()]),
            Argument::Array(_) if param.array == case.shared.map(|(input, _)| input) => {
                let output = case.shared.map(|(_, output)| output);
                let before = params.iter().take_while(|other| other.array != output);
                words.extend([u64::MAX, before.map(|it| 1 + u64::from(it.array.is_some())).sum()]);
            }
            Argument::Array(elements) => {
                words.extend([u64::from(param.ty.scalar().bits() / 8), elements.len() as u64]);
                words.extend(elements.iter().map(|element| element.bits()));
            }
        }
    }
    words
}

/// What `line` tells of a run. The rest is taken from `wanted`.
pub fn outcome(kernel: &Function, line: &str, wanted: &Outcome) -> Outcome {
    let (words, said) = line.split_once('|').unwrap_or_default();
    let mut words = words.split(' ').map_while(|word| u64::from_str_radix(word, 16).ok());
    let mut next = |ty| Number::from_bits(ty, words.next().expect("the line is complete"));
    let results = kernel.signature.results.iter().map(|ty| next(ty.scalar())).collect();
    let mut got = wanted.clone();
    for argument in &mut got.arguments {
        if let Argument::Array(elements) = argument {
            elements.iter_mut().for_each(|element| *element = next(element.ty()));
        }
    }
    let place = |id: FailureId| format!("fuzz.dsl:{}:", kernel.failures[id.0 as usize].span.line);
    match &wanted.result {
        _ if said.is_empty() => got.result = Ok(results),
        Err(Stop::Failure { id, message }) if said == format!("{} {message}", place(*id)) => {}
        _ => got.result = Err(Stop::Failure { id: FailureId(u32::MAX), message: said.into() }),
    }
    got
}
