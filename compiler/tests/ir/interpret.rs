use dslc::interpret::{Argument, ForcedExit, Outcome, Settings, Stop, run};
use dslc::ir::*;

use crate::verify::{INPUT, OUTPUT, SCRATCH, guard, kernel, speculate};

const VECTOR: Type = Type::Vector(Scalar::I32, Lanes { min: 4, scalable: true });

/// Runs at 8 lanes, from the numbers 1 to 16 into 16 zeros.
fn outcome(forced_exit: Option<ForcedExit>, body: impl FnOnce(&mut Builder)) -> Outcome {
    let f = kernel(body);
    verify(&f).unwrap();
    let array = |scale: i128| {
        Argument::Array((1..=16).map(|x| Number::int(Scalar::I32, scale * x)).collect())
    };
    run(&f, &[array(1), array(0)], &Settings { vscale: 2, forced_exit, ..Settings::default() })
}

fn output(outcome: &Outcome) -> Vec<i128> {
    let Argument::Array(elements) = &outcome.arguments[1] else { unreachable!() };
    elements.iter().map(|element| element.as_int()).collect()
}

fn load(b: &mut Builder, array: ArrayId, position: i64, mask: &[Value]) -> Value {
    let position = b.index(position);
    b.typed(Op::Load(array), &[&[position], mask].concat(), VECTOR)
}

/// The lanes that `compute` makes of the numbers 1 to 8, and of the mask of the odd ones.
fn lanes(compute: impl FnOnce(&mut Builder, Value, Value) -> Value) -> Vec<i128> {
    let outcome = outcome(None, |b| {
        let x = load(b, INPUT, 0, &[]);
        let low_bit = b.op_int(Op::And, x, 1);
        let odd = b.op_int(Op::Eq, low_bit, 1);
        let operands = [b.index(0), compute(b, x, odd)];
        b.effect(Op::Store(OUTPUT), &operands);
    });
    assert_eq!(outcome.result, Ok(vec![]));
    output(&outcome)[..8].to_vec()
}

#[test]
fn lanes_move_as_documented() {
    let with_count = |op, k| {
        lanes(|b, x, _| {
            let operands = [x, b.int(VECTOR, 0), b.index(k)];
            b.op(op, &operands)
        })
    };
    assert_eq!(with_count(Op::Splice, 3), [6, 7, 8, 0, 0, 0, 0, 0]);
    assert_eq!(with_count(Op::Spread, 2), [0, 0, 2, 2, 0, 0, 6, 6]);
    assert_eq!(lanes(|b, x, _| b.op(Op::Reverse, &[x])), [8, 7, 6, 5, 4, 3, 2, 1]);
    assert_eq!(lanes(|b, x, _| b.op(Op::Reduce(Combine::Add), &[x]))[0], 36);
    assert_eq!(lanes(|b, _, odd| load(b, INPUT, 9, &[odd])), [10, 0, 12, 0, 14, 0, 16, 0]);
    let compressed = lanes(|b, x, odd| b.op(Op::Compress, &[x, odd]));
    assert_eq!(compressed[..4], [1, 3, 5, 7]);
    assert!(!compressed[4..].contains(&0), "unspecified lanes hold junk");
}

#[test]
fn broken_contracts_are_faults() {
    let fault = |body: fn(&mut Builder) -> Value| match outcome(None, |b| _ = body(b)).result {
        Err(Stop::Fault(text)) => text,
        other => panic!("{other:?}"),
    };
    assert!(
        fault(|b| load(b, INPUT, 9, &[])).ends_with("16 is outside `x`, which has 16 elements")
    );
    assert!(fault(|b| load(b, SCRATCH, 0, &[])).ends_with("read before it is written"));
    let past_the_lanes = |b: &mut Builder| {
        let operands = [load(b, INPUT, 0, &[]), b.index(8)];
        b.op(Op::Extract, &operands)
    };
    assert!(fault(past_the_lanes).ends_with("8 is not in 0..8"));
}

#[test]
fn a_chosen_guard_fails_and_hands_over_its_state() {
    let exit = |guard_number, visit| {
        let outcome = outcome(Some(ForcedExit { guard: guard_number, visit }), |b| {
            speculate(b, |b| {
                [10, 20].into_iter().for_each(|k| guard(b, |b| vec![b.int(Scalar::I32, k)]))
            });
        });
        (output(&outcome)[0], outcome.deoptimizations)
    };
    assert_eq!([exit(Some(0), 1), exit(Some(1), 1), exit(None, 1)], [(10, 1), (20, 1), (10, 1)]);
    assert_eq!(exit(None, 2), (0, 0));
}

#[test]
fn errors_have_their_numbers_and_endless_loops_stop() {
    let result = |source| {
        let f = dslc::passes::expose_checks(&dslc::lower::for_test(source).kernels[0]);
        let settings = Settings { step_limit: 1000, ..Settings::default() };
        run(&f, &[Argument::Array(vec![1f32.into(); 3])], &settings).result
    };
    let message = "subscript -2 is out of range for `x`, whose length is 3".to_owned();
    assert_eq!(
        result("kernel k(x: &[f32]) -> f32 { x[1 - x.len()] }"),
        Err(Stop::Failure { id: FailureId(0), message })
    );
    assert_eq!(result("kernel k(x: &[f32]) { while x[0] > 0.0 {} }"), Err(Stop::StepLimit));
}
