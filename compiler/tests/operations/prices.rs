//! Prices follow the code that legalization makes.

use dslc::ir::Scalar::*;
use dslc::ir::{Lanes, Op, Scalar};
use dslc::legalize::Pricer;
use dslc::target::{self, AVX2, Cost};

use crate::case::Case;
use crate::catalogue::Catalogue;

fn price(op: &Op, elem: Scalar, lanes: u32) -> Cost {
    let case = Case::new(String::new(), Some(Lanes::fixed(lanes)), 1, |s| {
        let args = [s.input(elem), s.input(elem)];
        s.output_op(op.clone(), &args);
    });
    let f = &case.function;
    Pricer::new(&AVX2).cost(f, f.walk(&f.body).find(|inst| inst.op == *op).unwrap())
}

#[test]
fn each_register_counts_and_latency_does_not_add_up() {
    let [part, one, four] = [2, 8, 32].map(|lanes| price(&Op::Add, F32, lanes));
    assert_eq!(part, one);
    assert_eq!((four.compute, four.latency), (4.0 * one.compute, one.latency));
}

#[test]
fn an_expansion_costs_more_than_a_row_and_lane_by_lane_says_so() {
    let [row, expansion] = [U16, U32].map(|elem| price(&Op::MulHigh, elem, 4));
    assert!(row.compute < expansion.compute && !expansion.lane_by_lane);
    assert!(price(&Op::Div, U64, 4).lane_by_lane);
}

#[test]
fn every_instruction_has_a_price() {
    for target in [&AVX2, &target::SVE] {
        let mut pricer = Pricer::new(target);
        let mut visit = |case: Case| {
            let f = &case.function;
            for inst in f.walk(&f.body).filter(|inst| inst.blocks.is_empty()) {
                let cost = pricer.cost(f, inst);
                let is_store = matches!(inst.op, Op::Store(_));
                assert!(
                    cost.throughput().is_finite() && (!is_store || cost.store > 0.0),
                    "{}",
                    case.name
                );
            }
        };
        Catalogue { target, vscale: 1, visit: &mut visit }.all();
    }
}
