//! Finds the loads at positions that a loop sets to its counter now and then, so that
//! `if x[i] < x[at] { at = i; }` is the same argmin as one that keeps its key in a variable.

use super::{Element, Next, Replacement, replace};
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::{Function, Inst, Interval, Loop, Op, Value};
use crate::loops::Assumption;
use crate::vectorize::legality::Condition;
use crate::vectorize::prepare::small_loops;

pub fn carry_loads(f: &Function) -> Option<Function> {
    let polynomials = Polynomials::new(f);
    replace(f, small_loops(f).filter_map(|l| Some((l, searches(f, &polynomials, l)?))))
}

/// A carried position that is set to the counter when the condition holds.
struct Position {
    carried: Value,
    initial: Value,
    condition: Condition,
}

fn searches<'a>(
    f: &'a Function,
    polynomials: &Polynomials<'_>,
    l: Loop<'a>,
) -> Option<Replacement<'a>> {
    let position = |slot: usize| {
        let (carried, [condition, yes, no]) =
            (l.carried[slot], f.operands(l.next[slot], &Op::Select)?);
        let is_set = [[carried, l.counter], [l.counter, carried]]
            .iter()
            .position(|arms| *arms == [yes, no])?
            == 1;
        Some(Position { carried, initial: l.initial[slot], condition: (condition, is_set) })
    };
    let positions: Vec<Position> = (0..l.carried.len()).filter_map(position).collect();
    let runs = Assumption::trip_count(&[l], Interval::at_least(1));
    let mut found = Replacement { assumptions: vec![runs], ..Replacement::default() };
    for inst in f.insts(l.body) {
        if inst.op.may_exit() {
            let [subscript, extent] = f.operands(inst.args[0], &Op::InRange)?;
            let at = positions
                .iter()
                .find(|at| at.carried == subscript && !f.is_inside(extent, l.body))?;
            // The position is the first one or some counter, so these show that its check passes.
            let [first, extent, start, end] =
                [at.initial, extent, l.start, l.end].map(|value| Polynomial::opaque(f, value));
            let margins = [start, (&extent - &first).plus(-1), first, &extent - &end];
            found.assumptions.extend(margins.map(Assumption::NonNegative));
            found.checks.push(inst);
        } else if !inst
            .blocks
            .iter()
            .flat_map(|block| f.walk(block))
            .all(|inner| inner.op.is_pure())
        {
            return None;
        } else {
            found
                .elements
                .extend(positions.iter().find_map(|at| element(f, polynomials, l, at, inst)));
        }
    }
    Some(found)
}

/// The element that `load` reads at the position `at`, if the loop also loads it at its counter.
fn element<'a>(
    f: &'a Function,
    polynomials: &Polynomials<'_>,
    l: Loop<'a>,
    at: &Position,
    load: &'a Inst,
) -> Option<Element<'a>> {
    let (array, position) = (load.op.reads()?, polynomials.of(load.args[0]));
    let follows = position.mentions(at.carried)
        && position.atoms().all(|atom| atom == at.carried || !f.is_inside(atom, l.body));
    (follows && f.insts(l.body).all(|inst| inst.op.writes() != Some(array))).then_some(())?;
    let current = position.substitute(at.carried, &Polynomial::atom(l.counter));
    let twin = f
        .insts(l.body)
        .find(|other| other.op == load.op && polynomials.of(other.args[0]) == current)?;
    let next = Next::If(at.condition, twin.result());
    Some(Element { array, ty: f.ty(load.result()), position, accesses: vec![load], next })
}
