//! Fence elimination, with common subexpression elimination across floating-point flags.
//!
//! ```text
//! fence(a * b fp(reassoc contract)) + a * b fp(contract)   =>   t = a * b fp(contract); t + t
//! ```
//!
//! A fence marks a float that must be rounded as written. Once the fast-math rewrites are made, the
//! fences go, and operations that then differ only in their flags merge and keep the intersection.
//!
//! What the fences forbade lives on in the flags. Arithmetic keeps `reassoc` only if its result had
//! neither a name nor parentheses, so that the vectorizer may regroup it as an accumulator's update.
//! It keeps `algebra` unless it had parentheses. An update loses `contract`, which tells it from
//! arithmetic that had no fence at all. The copy is made by `simplify`'s walk, whose rules therefore
//! apply too.

use rustc_hash::FxHashMap;

use super::simplify;
use super::support::conditions::arms;
use crate::ir::*;

pub fn run(f: &Function) -> Option<Function> {
    let insts: Vec<&Inst> = f.walk(&f.body).collect();
    let forbidden = forbidden_flags(f, &insts);

    // Equal computations have one representative, which collects the intersection.
    let mut representatives: Vec<Value> = (0..f.value_count() as u32).map(Value).collect();
    let mut flags = vec![FpFlags::all(); f.value_count()];
    let mut computations = FxHashMap::default();
    for inst in insts.iter().filter(|inst| inst.op.is_lanewise()) {
        let result = inst.result();
        let mut args: Vec<Value> =
            inst.args.iter().map(|arg| representatives[arg.index()]).collect();
        if matches!(inst.op, Op::Fence(_)) {
            representatives[result.index()] = args[0];
            continue;
        }
        if inst.op.is_commutative() {
            args.sort();
        }
        let first = *computations.entry((&inst.op, args, f.ty(result))).or_insert(result);
        representatives[result.index()] = first;
        let is_arithmetic = matches!(inst.op, Op::Add | Op::Sub | Op::Mul | Op::Div | Op::MulAdd);
        flags[first.index()] &=
            if is_arithmetic { inst.flags - forbidden[result.index()] } else { inst.flags };
    }
    let flags: Vec<FpFlags> = representatives.iter().map(|first| flags[first.index()]).collect();
    Some(simplify::without_fences(f, &flags))
}

/// What the nearest fences around each value take from it, also through a choice between values.
fn forbidden_flags(f: &Function, insts: &[&Inst]) -> Vec<FpFlags> {
    let mut forbidden = vec![FpFlags::empty(); f.value_count()];
    let mut pending: Vec<(Value, FpFlags)> = (insts.iter())
        .filter_map(|inst| match inst.op {
            Op::Fence(Fence::Update) => Some((inst.args[0], FpFlags::CONTRACT)),
            Op::Fence(Fence::Name) => Some((inst.args[0], FpFlags::REASSOC)),
            Op::Fence(Fence::Parentheses) => {
                Some((inst.args[0], FpFlags::REASSOC | FpFlags::ALGEBRA))
            }
            _ => None,
        })
        .collect();
    while let Some((value, flags)) = pending.pop() {
        if !forbidden[value.index()].contains(flags) {
            forbidden[value.index()] |= flags;
            pending.extend(
                arms(f, value).into_iter().flat_map(|(_, arms)| arms).map(|arm| (arm, flags)),
            );
        }
    }
    forbidden
}
