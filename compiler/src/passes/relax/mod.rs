//! Takes the liberties that each floating-point operation's flags allow.
//!
//! A rewrite needs its flags on every operation that it consumes, and what it makes carries their
//! intersection. Nothing that changes a rounding looks through a fence. This runs before guards are
//! placed, so vector, remainder and conservative code all round alike.

mod identities;
mod overflow;
mod products;
mod recurrences;
mod roots;
mod sums;

use rustc_hash::{FxHashMap, FxHashSet};

use super::support::chains::{Chains, Leaf};
use super::support::conditions::arms;
use super::support::float_bounds::{AllFloatBounds, FloatBounds};
use super::support::hot;
use super::support::ranks::Rank;
use super::support::unfenced;
use crate::ir::*;
use crate::report::{Remark, Report};
use crate::target::Target;

pub fn run(f: &Function, target: &Target, report: &mut Report) -> Option<Function> {
    let works_on_floats = |inst: &Inst| inst.op.is_lanewise() && f.elem(inst.args[0]).is_float();
    f.walk(&f.body).any(works_on_floats).then(|| Relaxer::new(f, target, report).run())
}

struct Relaxer<'a, 'r> {
    rw: Rewriter<'a>,
    target: &'r Target,
    report: &'r mut Report,
    chains: Chains<'a>,
    divisors: products::Divisors,
    /// Of the new function: a regrouped chain may overflow where the source's does not.
    bounds: AllFloatBounds,
    /// The results under an update's fence, with the carried value that each becomes, if any.
    updates: FxHashMap<Value, Option<Value>>,
    subscript_parts: Vec<bool>,
    use_counts: Vec<u32>,
    /// The new products that have several uses.
    shared: FxHashSet<Value>,
    /// The values that the new loops carry.
    carried: FxHashSet<Value>,
    /// The innermost loop.
    enclosing: LoopId,
    waits_for_divider: bool,
    /// For each root that is estimated, the exact one.
    exact_roots: FxHashMap<Value, Value>,
    /// The source's values that were given their new ones before their turn.
    made_early: FxHashSet<Value>,
}

impl<'a> Rewrite<'a> for Relaxer<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        if let Some(it) = inst.as_loop() {
            return self.repeat(&it);
        }
        if inst.results.first().is_some_and(|result| self.made_early.contains(result)) {
            return;
        }
        if let Some(blended) = self.with_blended_term(inst) {
            return self.rw.set(inst.result(), blended);
        }
        if !inst.op.is_lanewise() || !self.rw.source.elem(inst.args[0]).is_float() {
            return self.copy(inst);
        }
        if self.chains.is_interior(inst.result()) {
            return;
        }
        let new = match inst.op {
            Op::Add | Op::Sub => {
                let (terms, flags) = self.terms(inst);
                self.sum(terms, flags)
            }
            Op::Mul | Op::Div
                if inst.op == Op::Mul
                    || self.divisors.inverts(self.rw.source, inst, &self.chains.ranks) =>
            {
                let (terms, flags) = self.terms(inst);
                self.product(terms, flags)
            }
            Op::Convert if self.subscript_parts[inst.result().index()] => {
                let x = self.rw.get(inst.args[0]);
                self.subscript(x, self.rw.source.ty(inst.result()), inst.flags)
            }
            _ => {
                let args = self.rw.get_all(&inst.args);
                self.simplified(
                    inst.op.clone(),
                    &args,
                    self.rw.source.ty(inst.result()),
                    inst.flags,
                )
            }
        };
        let new =
            if inst.op == Op::Sqrt { self.estimate_sqrt(inst, new).unwrap_or(new) } else { new };
        if inst.op == Op::Mul && self.use_counts[inst.result().index()] > 1 {
            self.shared.insert(new);
        }
        self.rw.set(inst.result(), new);
    }
}

impl<'a, 'r> Relaxer<'a, 'r> {
    fn new(f: &'a Function, target: &'r Target, report: &'r mut Report) -> Self {
        let divisors = products::Divisors::of(f);
        let link = |inst: &Inst, ranks: &[Rank]| match inst.op {
            _ if !inst.flags.contains(FpFlags::REASSOC) => None,
            Op::Add | Op::Sub => Some(Combine::Add),
            Op::Mul => Some(Combine::Mul),
            Op::Div => divisors.inverts(f, inst, ranks).then_some(Combine::Mul),
            _ => None,
        };
        let (mut chains, updates) = (Chains::new(f, link), updates(f));
        for root in f.walk(&f.body).filter(|inst| inst.op.is_lanewise()) {
            let kind = link(root, &chains.ranks).filter(|_| !chains.is_interior(root.result()));
            if kind.is_some_and(|kind| overflow::is_possible(f, &chains, &updates, root, kind)) {
                chains.dissolve(root);
            }
        }
        let (rw, bounds) = (Rewriter::new(f), AllFloatBounds::default());
        let subscript_parts = hot::subscript_parts(f);
        Self {
            rw,
            target,
            report,
            chains,
            divisors,
            bounds,
            updates,
            subscript_parts,
            use_counts: f.use_counts(),
            shared: FxHashSet::default(),
            carried: FxHashSet::default(),
            enclosing: LoopId::default(),
            waits_for_divider: false,
            exact_roots: FxHashMap::default(),
            made_early: FxHashSet::default(),
        }
    }

    fn repeat(&mut self, it: &Loop<'a>) {
        let (f, args) = (self.rw.source, self.rw.header(*it));
        let outer = std::mem::replace(&mut self.enclosing, it.id());
        let inductions: Vec<_> =
            (0..it.carried.len()).filter_map(|slot| self.induction(it, slot)).collect();
        self.rw.stand_at(it.inst);
        let mut params = self.rw.b.open_loop(&args);
        for (k, (&carried, &next)) in it.carried.iter().zip(it.next).enumerate() {
            if f.elem(carried).is_float()
                && !self.bounds(args.initial()[k]).may_be_nan
                && stays_a_number(f, carried, next, 4)
            {
                self.bounds.exclude_nan(&self.rw.b, params[k + 1]);
            }
        }
        self.carried.extend(&params[1..]);
        for induction in &inductions {
            params[1 + induction.slot] = self.substitute(induction, params[0]);
        }
        let outer_waits =
            std::mem::replace(&mut self.waits_for_divider, roots::waits_for_divider(f, it));
        let yields = self.inline(it.body, &params);
        self.waits_for_divider = outer_waits;
        self.rw.stand_at(it.inst);
        let body = self.rw.b.close(yields);
        let mut results = self.rw.b.control(it.inst.op.clone(), &args, vec![body]);
        // A loop that runs to its end need not carry an induction at all.
        for induction in inductions.iter().filter(|_| f.int_constant(it.stop) == Some(0)) {
            let reached = self.rw.b.op(Op::Max, &args.range());
            results[1 + induction.slot] = self.value_before(induction, reached);
        }
        self.enclosing = outer;
        self.rw.set_all(&it.inst.results, &results);
    }

    /// The new values of the chain that ends in `root`, with the one that it updates ranked last.
    fn terms(&mut self, root: &Inst) -> (Vec<Leaf>, FpFlags) {
        let (mut terms, flags) = self.chains.terms(root);
        if let Some(&carried) = self.updates.get(&root.result()) {
            let own = terms.iter().position(|term| Some(term.value) == carried);
            let urgency = terms.iter().map(|term| term.rank.urgency).max();
            let is_running =
                |term: &Leaf| term.rank.is_carried() && Some(term.rank.urgency) == urgency;
            if let Some(own) = own.or(terms.iter().position(is_running)) {
                terms[own].rank = Rank::LAST;
            }
        }
        terms.iter_mut().for_each(|term| term.value = self.rw.get(term.value));
        (terms, flags)
    }

    fn bounds(&mut self, value: Value) -> FloatBounds {
        self.bounds.of(&self.rw.b, value)
    }

    /// [`Self::simplified`], for a result of the first operand's type.
    fn arithmetic(&mut self, op: Op, args: &[Value], flags: FpFlags) -> Value {
        self.simplified(op, args, self.rw.b.ty(args[0]), flags)
    }

    fn remark(&mut self, remark: Remark) {
        self.report.remark(self.enclosing, self.rw.b.span, remark);
    }
}

fn updates(f: &Function) -> FxHashMap<Value, Option<Value>> {
    let mut updates = FxHashMap::default();
    for inst in f.walk(&f.body).filter(|inst| inst.op == Op::Fence(Fence::Update)) {
        updates.insert(inst.args[0], None);
    }
    for it in f.walk(&f.body).filter_map(Inst::as_loop) {
        for (&carried, &next) in it.carried.iter().zip(it.next) {
            updates.entry(unfenced(f, next)).and_modify(|own| *own = Some(carried));
        }
    }
    updates
}

/// Whether `next` cannot be NaN unless `carried` is.
fn stays_a_number(f: &Function, carried: Value, next: Value, depth: u32) -> bool {
    let next = unfenced(f, next);
    let holds = |&value: &Value| depth > 0 && stays_a_number(f, carried, value, depth - 1);
    match (arms(f, next), f.def(next)) {
        (Some((_, arms)), _) => arms.iter().all(holds),
        (_, Some(inst)) if inst.flags.contains(FpFlags::NNAN) => false,
        (_, Some(Inst { op: Op::Min | Op::Max, args, .. })) => args.iter().any(holds),
        (_, Some(Inst { op: Op::Lesser | Op::Greater, args, .. })) => holds(&args[1]),
        _ => next == carried,
    }
}
