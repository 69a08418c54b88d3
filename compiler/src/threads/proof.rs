//! Proves that the iterations of a parallel loop are independent, but for reductions.
//!
//! An array that [has no owner](crate::analysis::ownership) is left to dependence analysis, whose
//! answer may rest on tests at run time. If one of those fails, the loop stays on one thread.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::allocations::Lent;
use crate::analysis::chain::Chain;
use crate::analysis::dependence::{Access, Accesses};
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::*;
use crate::loops::has_stop;
use crate::report::{Obstacle, Reason, Report, Sharing};

/// A pair of arrays with more pairs of accesses than this is not tried in place.
const MOST_PAIRS_IN_PLACE: usize = 1024;

#[derive(Default)]
pub struct Proof {
    /// The operation of each carried value.
    pub reductions: Vec<Combine>,
    /// None of these may be negative.
    pub conditions: BTreeSet<Polynomial>,
    /// The partitioned arrays whose subscripts must not wrap.
    pub must_not_wrap: BTreeSet<ArrayId>,
    /// The pairs `(input, output)` that are right in place only if the iterations keep their order.
    pub spoiled: Vec<(ArrayId, ArrayId)>,
}

impl Proof {
    /// Whether it rests on tests that ordinary arguments might fail.
    pub fn has_tests(&self) -> bool {
        self.conditions.iter().any(|condition| condition.constant_term() < 1 << 16)
    }
}

/// The proof of each parallel loop by its counter, unless `report` is told that some has none.
pub fn prove_all(f: &Function, report: &mut Report) -> Option<FxHashMap<Value, Proof>> {
    // No guard has shown yet that positions do not wrap.
    let mut f = f.clone();
    f.may_wrap = true;
    let (f, polynomials, use_counts) = (&f, Polynomials::new(&f), f.use_counts());
    let lent = Lent::find(f);
    let proofs =
        f.loops(&f.body).filter_map(|l| Some((l, l.info.pragmas.parallel?))).map(|(l, pragma)| {
            let proof = prove(f, &polynomials, &use_counts, &lent, l);
            Some((
                l.counter,
                proof.map_err(|reason| report.refuse_pragma(l.id(), pragma, reason)).ok()?,
            ))
        });
    proofs.collect::<Vec<_>>().into_iter().collect()
}

pub fn ownership(f: &Function, l: Loop<'_>, array: ArrayId) -> Option<Ownership> {
    let key = (l.info.pragmas.parallel?, array);
    f.ownership.iter().find(|&&(pragma, array, _)| (pragma, array) == key).map(|entry| entry.2)
}

fn prove<'a>(
    f: &'a Function,
    polynomials: &'a Polynomials<'a>,
    use_counts: &[u32],
    lent: &Lent,
    l: Loop<'a>,
) -> Result<Proof, Reason> {
    let refusal = |sharing, cause: Option<&Inst>| {
        Obstacle::NotParallel(sharing).at(cause.unwrap_or(l.inst).span)
    };
    if has_stop(f, l) {
        return Err(refusal(Sharing::EarlyExit, f.def(l.stop)));
    }
    let (mut proof, statements) = (Proof::default(), Vec::from_iter(f.insts(l.body)));
    for slot in 0..l.carried.len() {
        let chain = Chain::through(f, l, slot, &statements, use_counts);
        proof
            .reductions
            .push(reduction(f, l, &chain).map_err(|(sharing, cause)| refusal(sharing, cause))?);
    }
    let mut allocated = Vec::new();
    for inst in f.walk(l.body) {
        let Op::Allocate(array) = inst.op else { continue };
        allocated.push(array);
        // Only an IR file can use an array outside of the loop that allocates it.
        if !lent.is_left_to_tasks(f, array) {
            let array = f.array(array).name.clone();
            return Err(refusal(
                Sharing::Element { array, other: inst.span, other_writes: true, is_update: false },
                Some(inst),
            ));
        }
    }
    let accesses = Accesses::of(f, polynomials, l);
    let mut unowned = Accesses::of(f, polynomials, l);
    unowned.all.retain(|access| {
        let ownership =
            ownership(f, l, access.array).filter(|_| !allocated.contains(&access.array));
        proof.must_not_wrap.extend(
            (ownership == Some(Ownership::Partitioned { may_wrap: true })).then_some(access.array),
        );
        ownership.is_none() && !allocated.contains(&access.array)
    });
    for (a, b) in unowned.conflicts()? {
        let [store, other] = if a.writes { [a, b] } else { [b, a] };
        let conditions = unowned
            .apart(l, a, b)
            .ok_or_else(|| refusal(shared_element(f, store, other), Some(store.inst)))?;
        proof.conditions.extend(conditions);
    }
    for &pair in f.aliasing.pairs() {
        match conditions_in_place(&accesses, l, pair, &proof.conditions) {
            Some(conditions) => proof.conditions.extend(conditions),
            None => proof.spoiled.push(pair),
        }
    }
    Ok(proof)
}

fn shared_element(f: &Function, store: &Access<'_>, other: &Access<'_>) -> Sharing {
    let loads_it = |operand: &Value| {
        f.operands(*operand, &Op::Load(store.array)) == Some([store.inst.args[0]])
    };
    let is_update = f.def(store.inst.args[1]).is_some_and(|step| step.args.iter().any(loads_it));
    // The load of an update says nothing that its store does not.
    let other = if is_update && other.position == store.position { store } else { other };
    Sharing::Element {
        array: f.array(store.array).name.clone(),
        other: other.inst.span,
        other_writes: other.writes,
        is_update,
    }
}

/// The operation of a carried value, or else what is wrong with it, and where.
fn reduction<'a>(
    f: &'a Function,
    l: Loop<'_>,
    chain: &Chain<'a>,
) -> Result<Combine, (Sharing, Option<&'a Inst>)> {
    let combine = chain.combine().filter(|_| !chain.is_read());
    let mut arithmetic = chain.steps.iter().copied().filter(|step| step.op != Op::Select);
    let Some(combine) = combine else {
        return Err((
            Sharing::Variable,
            f.def(l.next[chain.slot]).filter(|def| def.as_loop().is_none()).or(arithmetic.next()),
        ));
    };
    // Chunks are merged in order, so the earlier of two zeros can be kept, as lanes cannot keep it.
    let keeps_earlier = matches!(combine, Combine::Lesser | Combine::Greater)
        && arithmetic.clone().all(|step| chain.links.contains(&step.args[1]));
    if keeps_earlier || chain.reduction(f).is_some() {
        return Ok(combine);
    }
    let sharing = match combine {
        Combine::Add | Combine::Mul => Sharing::Order { is_product: combine == Combine::Mul },
        _ => Sharing::SignOfZero,
    };
    Err((sharing, arithmetic.min_by_key(|step| step.flags.contains(FpFlags::REASSOC))))
}

/// What must hold for the iterations to be independent with `input` and `output` as one array. All
/// calls pay for it, so it is only what is `tested` anyway, or what keeps a store from itself.
fn conditions_in_place<'a>(
    accesses: &Accesses<'a>,
    l: Loop<'a>,
    (input, output): (ArrayId, ArrayId),
    tested: &BTreeSet<Polynomial>,
) -> Option<Vec<Polynomial>> {
    let loads = accesses.all.iter().filter(|access| access.array == input);
    let stores = || accesses.all.iter().filter(|access| access.array == output && access.writes);
    let mut all = Vec::new();
    for (count, (load, store)) in
        loads.flat_map(|load| stores().map(move |store| (load, store))).enumerate()
    {
        let conditions = accesses.apart(l, load, store).filter(|_| count < MOST_PAIRS_IN_PLACE)?;
        (load.position == store.position || conditions.iter().all(|it| tested.contains(it)))
            .then_some(())?;
        all.extend(conditions);
    }
    Some(all)
}
