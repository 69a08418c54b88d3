//! Recognises recurrences that combine a running value with others: inductions, reductions, scans.

use rustc_hash::FxHashSet;

use super::Analysis;
use super::recurrence::{Recurrence, ScanKind, Term};
use crate::ir::{Combine, FpFlags, Inst, Op, Value};
use crate::loops::Assumption;

/// Longer chains are not split into terms, which copies the terms so far at each branch.
const MAX_TERMS_DEPTH: u32 = 64;

/// The values that a carried one turns into on its way to the next iteration.
struct Chain<'a> {
    links: FxHashSet<Value>,
    /// The operations that take a link, other than branches and loops.
    steps: Vec<&'a Inst>,
    /// Every select, branch and inner loop chooses among links only, on conditions that are not.
    is_closed: bool,
    /// Something else reads a link.
    is_read: bool,
}

impl Chain<'_> {
    /// Whether each step is `a * link + b`, or a choice that does not depend on a link.
    fn is_affine(&self) -> bool {
        let linked = |step: &Inst, k: usize| self.links.contains(&step.args[k]);
        self.steps.iter().all(|step| match step.op {
            Op::Add | Op::Sub | Op::Neg => true,
            Op::Mul | Op::MulAdd => !(linked(step, 0) && linked(step, 1)),
            Op::Shl => !linked(step, 1),
            Op::Select => !linked(step, 0),
            _ => false,
        })
    }
}

impl<'a> Analysis<'a> {
    fn chain(&self, slot: usize, statements: &[&'a Inst]) -> Chain<'a> {
        let mut chain = Chain {
            links: FxHashSet::from_iter([self.l.carried[slot]]),
            steps: Vec::new(),
            is_closed: true,
            is_read: false,
        };
        let mut link_uses = 1;
        statements.iter().for_each(|inst| self.follow(inst, &mut chain, &mut link_uses));
        chain.is_closed &= chain.links.contains(&self.l.next[slot]);
        chain.is_read =
            chain.links.iter().map(|link| self.use_counts[link.index()]).sum::<u32>() > link_uses;
        chain
    }

    fn follow(&self, inst: &'a Inst, chain: &mut Chain<'a>, link_uses: &mut u32) {
        let inner = inst.as_loop();
        for (initial, &carried) in
            inner.iter().flat_map(|inner| inner.initial.iter().zip(inner.carried))
        {
            chain.links.extend(chain.links.contains(initial).then_some(carried));
        }
        for part in inst.blocks.iter().flat_map(|block| self.f.insts(block)) {
            self.follow(part, chain, link_uses);
        }
        let merges: Vec<[Value; 3]> = match (&inst.op, inner) {
            (_, Some(inner)) => (0..inner.carried.len())
                .map(|k| [inner.initial[k], inner.next[k], inst.results[k + 1]])
                .collect(),
            (Op::If { .. }, _) => {
                let yields = |k: usize| {
                    [inst.blocks[0].yields[k], inst.blocks[1].yields[k], inst.results[k]]
                };
                (0..inst.results.len()).map(yields).collect()
            }
            _ => {
                let taken = inst.args.iter().filter(|arg| chain.links.contains(arg)).count();
                if taken > 0 {
                    *link_uses += taken as u32;
                    chain.steps.push(inst);
                    chain.links.extend(&inst.results);
                }
                return;
            }
        };
        for [a, b, result] in merges {
            let taken = [a, b].iter().filter(|arm| chain.links.contains(arm)).count();
            *link_uses += taken as u32;
            chain.is_closed &= taken != 1;
            chain.links.extend((taken > 0).then_some(result));
        }
    }

    /// The one operation that the steps of `chain` apply, whatever their flags.
    fn combine(&self, chain: &Chain<'a>) -> Option<Combine> {
        let mut found = None;
        for step in &chain.steps {
            let linked: Vec<bool> = step.args.iter().map(|arg| chain.links.contains(arg)).collect();
            let combine = match (&step.op, linked.as_slice()) {
                (Op::Select, [false, true, true]) => continue,
                (Op::Not, [true]) => Combine::Xor,
                (Op::Sub, [true, false]) | (Op::MulAdd, [false, false, true]) => Combine::Add,
                // A NaN on the right would replace the running value.
                (Op::Lesser | Op::Greater, [true, false])
                    if !step.flags.contains(FpFlags::NNAN) =>
                {
                    return None;
                }
                (op, [true, false] | [false, true]) => Combine::of(op)?,
                _ => return None,
            };
            if *found.get_or_insert(combine) != combine {
                return None;
            }
        }
        found.filter(|_| chain.is_closed)
    }

    /// Whether every float operation of `chain` has one of `flags`.
    fn permits(&self, chain: &Chain<'a>, flags: FpFlags) -> bool {
        let is_exact =
            |step: &Inst| step.op == Op::Select || !self.f.elem(step.result()).is_float();
        chain.steps.iter().all(|step| is_exact(step) || step.flags.intersects(flags))
    }

    /// What `value` combines with the carried value at the start of `chain`, in source order.
    fn terms(&self, chain: &Chain<'a>, value: Value, depth: u32) -> Option<Vec<Term>> {
        if self.l.carried.contains(&value) {
            return Some(Vec::new());
        }
        let inst = self.f.def(value).filter(|_| depth > 0)?;
        match (&inst.op, inst.args.as_slice()) {
            (Op::Select, &[condition, yes, no]) => {
                let arms = [self.terms(chain, yes, depth / 2)?, self.terms(chain, no, depth / 2)?];
                let shared = arms[0].iter().zip(&arms[1]).take_while(|(a, b)| a == b).count();
                let mut terms = arms[0][..shared].to_vec();
                for (arm, truth) in arms.into_iter().zip([true, false]) {
                    terms.extend(arm.into_iter().skip(shared).map(|mut term| {
                        self.add_condition(&mut term.conditions, condition, truth);
                        term
                    }));
                }
                Some(terms)
            }
            (op, &[a, b]) => {
                let (link, value) = if chain.links.contains(&a) { (a, b) } else { (b, a) };
                let mut terms = self.terms(chain, link, depth - 1)?;
                terms.push(Term { value, is_subtracted: *op == Op::Sub, conditions: Vec::new() });
                Some(terms)
            }
            _ => None,
        }
    }

    /// The terms of a sum that runs through `statements`, none of which has blocks.
    pub(super) fn sum_terms(&self, slot: usize, statements: &[&'a Inst]) -> Option<Vec<Term>> {
        let chain = self.chain(slot, statements);
        (self.combine(&chain)? == Combine::Add)
            .then(|| self.terms(&chain, self.l.next[slot], MAX_TERMS_DEPTH))?
    }

    /// An integer term that is two products, as two terms: each may then be a widening one.
    fn products_in(&self, term: Term) -> Vec<Term> {
        let is_product = |&value: &Value| {
            let factors = self.f.operands::<2>(value, &Op::Mul);
            factors.is_some_and(|factors| factors.iter().all(|&it| self.uniformity.varies(it)))
        };
        let is_pair = |inst: &&Inst| {
            matches!(inst.op, Op::Add | Op::Sub)
                && self.use_counts[term.value.index()] == 1
                && inst.args.iter().all(is_product)
        };
        let Some(pair) = self.f.def(term.value).filter(is_pair) else { return vec![term] };
        let is_subtracted = term.is_subtracted != (pair.op == Op::Sub);
        let second = Term { value: pair.args[1], is_subtracted, ..term.clone() };
        vec![Term { value: pair.args[0], ..term }, second]
    }

    /// A recurrence that nothing reads before the loop ends, and whose lanes may go their own ways.
    pub(super) fn reduction(
        &self,
        slot: usize,
        statements: &[&'a Inst],
        assumptions: &mut Vec<Assumption>,
    ) -> Option<Recurrence<'a>> {
        let chain = self.chain(slot, statements);
        let combine = self.combine(&chain).filter(|_| !chain.is_read)?;
        let is_rounded = self.l.info.rounds_accumulator
            && self.f.elem(self.l.carried[slot]).is_float()
            && matches!(combine, Combine::Add | Combine::Mul)
            && statements.iter().any(|inst| self.has_part(inst, |op| matches!(op, Op::Loop(_))));
        if is_rounded {
            return None;
        }
        let combine = match combine {
            Combine::Add => self.permits(&chain, FpFlags::REASSOC).then_some(combine)?,
            // The products of single lanes may overflow where the source's stay near 1.
            Combine::Mul => [FpFlags::REASSOC, FpFlags::NINF]
                .into_iter()
                .all(|flag| self.permits(&chain, flag))
                .then_some(combine)?,
            Combine::Lesser | Combine::Greater => {
                self.permits(&chain, FpFlags::NSZ).then_some(combine)?
            }
            _ => self.plainest(slot, &chain, combine, assumptions),
        };
        let mut links = Vec::from_iter(chain.links);
        links.sort();
        Some(Recurrence::Reduction { slot, combine, links })
    }

    /// Once the running value is a number, a minimum that ignores NaNs is one instruction.
    fn plainest(
        &self,
        slot: usize,
        chain: &Chain<'a>,
        combine: Combine,
        assumptions: &mut Vec<Assumption>,
    ) -> Combine {
        let may_relax = self.f.elem(self.l.carried[slot]).is_float()
            && self.permits(chain, FpFlags::REASSOC | FpFlags::NSZ);
        let plainer = match combine {
            Combine::Min if may_relax => Combine::Lesser,
            Combine::Max if may_relax => Combine::Greater,
            _ => return combine,
        };
        assumptions.push(Assumption::NotNan(self.l.carried[slot]));
        plainer
    }

    /// The recurrence of one carried value through `statements`, which use no memory in a cycle.
    pub(super) fn chained(
        &self,
        slot: usize,
        statements: &[&'a Inst],
        assumptions: &mut Vec<Assumption>,
    ) -> Option<Recurrence<'a>> {
        if self.l.next[slot] == self.l.carried[slot] {
            return Some(Recurrence::Induction { slot, step: None });
        }
        if statements.iter().any(|statement| !statement.blocks.is_empty()) {
            return self.reduction(slot, statements, assumptions);
        }
        if let Some(bits) = self.shifted_bits(slot) {
            return Some(bits);
        }
        let chain = self.chain(slot, statements);
        let (ty, combine) = (self.f.elem(self.l.carried[slot]), self.combine(&chain));
        let terms = combine.and_then(|_| self.terms(&chain, self.l.next[slot], MAX_TERMS_DEPTH));
        match (combine, terms.as_deref()) {
            (Some(Combine::Add), Some([term]))
                if ty.is_int()
                    && term.conditions.is_empty()
                    && !self.f.is_inside(term.value, self.l.body) =>
            {
                return Some(Recurrence::Induction { slot, step: Some(term.clone()) });
            }
            (Some(Combine::Or), Some([term])) if !chain.is_read && ty.is_int() => {
                if let Some(bits) = self.packed_bits(slot, term) {
                    return Some(bits);
                }
            }
            _ => {}
        }
        match (combine, terms) {
            (Some(Combine::Add), Some(terms)) if !chain.is_read && ty.is_int() => {
                let terms = terms.into_iter().flat_map(|term| self.products_in(term)).collect();
                Some(Recurrence::Sum { slot, terms })
            }
            (Some(Combine::Add), Some(mut terms))
                if !chain.is_read
                    && terms.len() == 1
                    && !self.permits(&chain, FpFlags::REASSOC) =>
            {
                Some(Recurrence::Ordered { slot, term: terms.pop()? })
            }
            _ => self
                .reduction(slot, statements, assumptions)
                .or_else(|| self.scan(slot, chain, combine, assumptions)),
        }
    }

    fn scan(
        &self,
        slot: usize,
        chain: Chain<'a>,
        combine: Option<Combine>,
        assumptions: &mut Vec<Assumption>,
    ) -> Option<Recurrence<'a>> {
        let linked = |step: &Inst, k: usize| chain.links.contains(&step.args[k]);

        let is_fixed = |value: &Value| !self.f.is_inside(*value, self.l.body);
        let has_fixed_factor = |step: &&Inst| {
            let scales = matches!(step.op, Op::Mul | Op::MulAdd | Op::Shl)
                && (linked(step, 0) || linked(step, 1));
            let mut others = step.args.iter().filter(|arg| !chain.links.contains(arg));
            step.op != Op::Select
                && (!scales || step.args[..2].iter().any(is_fixed))
                && others.all(|arg| is_fixed(arg) || self.uniformity.varies(*arg))
        };
        let kind = match combine {
            // These scans keep earlier operands on the right, so they are exact.
            Some(combine @ (Combine::Lesser | Combine::Greater)) => {
                let keeps_first = |step: &&Inst| step.op == Op::Select || linked(step, 1);
                (chain.steps.iter().all(keeps_first) || self.permits(&chain, FpFlags::NSZ))
                    .then_some(ScanKind::Combine(combine))?
            }
            Some(combine) if !matches!(combine, Combine::Add | Combine::Mul) => {
                ScanKind::Combine(self.plainest(slot, &chain, combine, assumptions))
            }
            _ if !chain.is_affine() => return None,
            _ if chain.steps.iter().all(|step| step.op == Op::Select) => ScanKind::Latest,
            _ if !self.permits(&chain, FpFlags::ALGEBRA) => return None,
            _ if !chain.is_read && !self.has_exit() && chain.steps.iter().all(has_fixed_factor) => {
                ScanKind::Horner
            }
            _ => ScanKind::Affine,
        };
        Some(Recurrence::Scan { slot, kind, steps: chain.steps })
    }

    /// Whether the value in `slot` is a float accumulator that only its flags keep in order.
    pub(super) fn is_ordered_reduction(&self, slot: usize, statements: &[&'a Inst]) -> bool {
        let chain = self.chain(slot, statements);
        !chain.is_read && self.combine(&chain).is_some()
    }

    /// Whether `algebra` would make a scan of the value in `slot`.
    pub(super) fn wants_algebra(&self, slot: usize, statements: &[&'a Inst]) -> bool {
        let chain = self.chain(slot, statements);
        chain.is_affine() && !self.permits(&chain, FpFlags::ALGEBRA)
    }
}
