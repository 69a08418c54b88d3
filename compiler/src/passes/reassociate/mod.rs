//! Reassociation of integer chains of one of `+ * & | ^`, with operands ordered by rank.
//!
//! ```text
//! (x[i] + a + 1) + (b + 2)   =>   (3 + (a + b)) + x[i]
//! ```
//!
//! A chain changes only where that saves something: constants fold, invariants can leave the loop,
//! repeated operands merge, or masks in a chain of `^` combine. Subscripts are left alone, and so is
//! a sum whose new partial results would lose its interval. Floats are regrouped by `relax`.

mod xor;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Canonical;
use super::support::chains::{Chains, Leaf, balanced, share_repeats, take_pairs};
use super::support::hot;
use super::support::ranks::Rank;
use crate::ir::*;

pub fn run(f: &Function) -> Option<Function> {
    let is_link = |inst: &Inst| kind(f, inst).is_some();
    let may_gain = |inst: &Inst| {
        inst.op == Op::Xor
            || inst
                .args
                .iter()
                .any(|&arg| f.def(arg).is_some_and(|it| kind(f, it) == kind(f, inst)))
    };
    if !f.walk(&f.body).any(|inst| is_link(inst) && may_gain(inst)) {
        return None;
    }
    let positions = hot::position_parts(f);
    let chains =
        Chains::new(f, |inst, _| kind(f, inst).filter(|_| !positions[inst.result().index()]));
    let roots = f.walk(&f.body).filter(|inst| is_link(inst) && !chains.is_interior(inst.result()));
    let plans = roots.filter_map(|root| Some((root.result(), plan(f, &chains, root)?)));
    let plans: FxHashMap<Value, Regrouping> = plans.collect();
    (!plans.is_empty()).then(|| Regrouper { rw: Rewriter::new(f), plans }.run())
}

fn kind(f: &Function, inst: &Inst) -> Option<Combine> {
    let kind = match inst.op {
        Op::Sub => Combine::Add,
        Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor => Combine::of(&inst.op)?,
        _ => return None,
    };
    f.elem(inst.result()).is_int().then_some(kind)
}

/// What a chain becomes, in the source's values.
struct Regrouping {
    kind: Combine,
    terms: Vec<Leaf>,
    /// Further terms, each under a mask.
    masked: Vec<(Leaf, u64)>,
    constant: Number,
}

fn plan(f: &Function, chains: &Chains<'_>, root: &Inst) -> Option<Regrouping> {
    let (kind, ty) = (kind(f, root)?, f.elem(root.result()));
    let (mut terms, _) = chains.terms(root);
    let (count, depth) = (terms.len(), chains.ranks[root.result().index()].depth);
    let frees_invariants =
        count > 2 && terms.iter().filter(|term| term.rank.depth < depth).count() > 1;

    let (mut constant, mut constants) = (kind.identity(ty), 0);
    for term in terms.extract_if(.., |term| f.constant(term.value).is_some()) {
        let op = if term.inverted { Op::Sub } else { kind.op() };
        constant = eval::lane(&op, &[constant, f.constant(term.value)?], ty);
        constants += 1;
    }
    let mut masked = Vec::new();
    let mut merges = false;
    match kind {
        Combine::Xor => (masked, merges) = xor::combine_masks(f, chains, &mut terms, &mut constant),
        Combine::And | Combine::Or => {
            let mut seen = FxHashSet::default();
            terms.retain(|term| seen.insert(term.value));
        }
        _ => {
            take_pairs(&mut terms, |a, b| a.inverted != b.inverted);
            merges = share_repeats(&mut terms.clone(), |half| half[0]);
        }
    }
    let is_shorter = terms.len() + constants.min(1) < count;
    (frees_invariants || merges || is_shorter).then_some(Regrouping {
        kind,
        terms,
        masked,
        constant,
    })
}

struct Regrouper<'a> {
    rw: Rewriter<'a>,
    plans: FxHashMap<Value, Regrouping>,
}

impl<'a> Rewrite<'a> for Regrouper<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        self.copy(inst);
        let Some(plan) = inst.results.first().and_then(|result| self.plans.remove(result)) else {
            return;
        };
        let (rw, kind) = (&mut self.rw, plan.kind);
        let mut terms = plan.terms;
        terms.iter_mut().for_each(|term| term.value = rw.get(term.value));
        for (term, mask) in plan.masked {
            let value = rw.get(term.value);
            terms.push(Leaf { value: rw.b.op_int(Op::And, value, mask.into()), ..term });
        }
        let (as_written, b) = (rw.get(inst.result()), &mut rw.b);
        share_repeats(&mut terms, |half| combine(b, kind, half));
        let constant = b.number(b.ty(as_written), plan.constant);
        terms.push(Leaf { rank: Rank::default(), value: constant, inverted: false });
        let total = combine(b, kind, terms);
        let regrouped = if total.inverted { b.op(Op::Neg, &[total.value]) } else { total.value };

        // A partial result that wraps would hide how narrow the total is.
        let (old, new) = (b.range(as_written), b.range(regrouped));
        if kind == Combine::Xor || new.within(old.low, old.high) {
            rw.set(inst.result(), regrouped);
        }
    }
}

/// Combines what is known early first, and a carried value last.
fn combine(b: &mut Builder, kind: Combine, mut terms: Vec<Leaf>) -> Leaf {
    let order = |term: &Leaf| (term.rank.is_carried(), term.rank);
    terms.sort_by_key(|term| (order(term), term.inverted, term.value));
    let mut link = |x: Leaf, y: Leaf| {
        let value = match (x.inverted, y.inverted) {
            (false, true) => b.canonical(Op::Sub, &[x.value, y.value]),
            (true, false) => b.canonical(Op::Sub, &[y.value, x.value]),
            _ => b.op(kind.op(), &[x.value, y.value]),
        };
        Leaf { rank: x.rank.max(y.rank), value, inverted: x.inverted && y.inverted }
    };
    let groups = terms.chunk_by(|x, y| order(x) == order(y));
    let groups: Vec<Leaf> = groups.map(|group| balanced(group, &mut link)).collect();
    groups.into_iter().reduce(link).expect("a chain has terms")
}
