//! Follows a carried value through the operations that make its next one.

use rustc_hash::FxHashSet;

use crate::ir::{Combine, FpFlags, Inst, Op, Scalar, Value};
use crate::loops::Assumption;
use crate::vectorize::legality::{Analysis, Condition};

/// Longer chains are not split into terms, which copies the terms so far at each branch.
const MAX_TERMS_DEPTH: u32 = 64;

/// The values that a carried one turns into on its way to the next iteration.
pub struct Chain<'a> {
    pub(super) slot: usize,
    pub(super) elem: Scalar,
    pub(super) links: FxHashSet<Value>,
    /// The operations that take a link, other than branches and loops.
    pub(super) steps: Vec<&'a Inst>,
    /// Every select, branch and inner loop chooses among links only, on conditions that are not.
    is_closed: bool,
    /// How often something else reads a link.
    pub(super) reads: u32,
    /// It passes through an inner loop, or stands beside one in its cycle.
    pub(super) meets_loop: bool,
}

/// What an iteration combines with the running value, if all conditions hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Term {
    pub value: Value,
    pub is_subtracted: bool,
    pub conditions: Vec<Condition>,
}

impl<'a> Chain<'a> {
    pub fn new(of: &Analysis<'a>, slot: usize, statements: &[&'a Inst]) -> Self {
        let mut chain = Self {
            slot,
            elem: of.f.elem(of.l.carried[slot]),
            links: FxHashSet::from_iter([of.l.carried[slot]]),
            steps: Vec::new(),
            is_closed: true,
            reads: 0,
            meets_loop: statements
                .iter()
                .any(|inst| of.has_part(inst, |op| matches!(op, Op::Loop(_)))),
        };
        let mut link_uses = 1;
        statements.iter().for_each(|inst| follow(of, inst, &mut chain, &mut link_uses));
        chain.is_closed &= chain.links.contains(&of.l.next[slot]);
        chain.reads = chain
            .links
            .iter()
            .map(|link| of.use_counts[link.index()])
            .sum::<u32>()
            .saturating_sub(link_uses);
        chain
    }

    pub fn is_read(&self) -> bool {
        self.reads > 0
    }

    /// Whether each step is `a * link + b`, or a choice that does not depend on a link.
    pub fn is_affine(&self) -> bool {
        let linked = |step: &Inst, k: usize| self.links.contains(&step.args[k]);
        self.steps.iter().all(|step| match step.op {
            Op::Add | Op::Sub | Op::Neg => true,
            Op::Mul | Op::MulAdd => !(linked(step, 0) && linked(step, 1)),
            Op::Shl => !linked(step, 1),
            Op::Select => !linked(step, 0),
            _ => false,
        })
    }

    /// The one operation that the steps apply, whatever their flags.
    pub fn combine(&self) -> Option<Combine> {
        let mut found = None;
        for step in &self.steps {
            let linked: Vec<bool> = step.args.iter().map(|arg| self.links.contains(arg)).collect();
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
        found.filter(|_| self.is_closed)
    }

    /// Whether every float operation has one of `flags`.
    pub fn permits(&self, of: &Analysis<'_>, flags: FpFlags) -> bool {
        let is_exact = |step: &Inst| step.op == Op::Select || !of.f.elem(step.result()).is_float();
        self.steps.iter().all(|step| is_exact(step) || step.flags.intersects(flags))
    }

    /// What an iteration combines with the carried value, in source order, if that is all by `combine`.
    pub fn terms(&self, of: &Analysis<'_>, combine: Combine) -> Option<Vec<Term>> {
        (self.combine()? == combine)
            .then(|| terms_up_to(of, self, of.l.next[self.slot], MAX_TERMS_DEPTH))?
    }

    /// The cheapest form of `combine`. Once the running value is a number, a minimum that ignores
    /// NaNs is one instruction.
    pub fn cheapest(
        &self,
        of: &Analysis<'_>,
        combine: Combine,
        assumptions: &mut Vec<Assumption>,
    ) -> Combine {
        let plain = match combine {
            Combine::Min if self.elem.is_float() => Combine::Lesser,
            Combine::Max if self.elem.is_float() => Combine::Greater,
            _ => return combine,
        };
        let may_relax = self.permits(of, FpFlags::REASSOC | FpFlags::NSZ);
        if may_relax || of.assumes_numbers {
            assumptions.push(Assumption::NotNan(of.l.carried[self.slot]));
        }
        if may_relax { plain } else { combine }
    }

    /// Whether it is an accumulator that nothing but its flags could keep in order.
    pub fn is_accumulator(&self) -> bool {
        !self.is_read() && self.combine().is_some()
    }

    /// Whether `algebra` would make a scan of it.
    pub fn wants_algebra(&self, of: &Analysis<'_>) -> bool {
        self.is_affine() && !self.permits(of, FpFlags::ALGEBRA)
    }
}

/// `inst`, a `Min` or `Max` that takes one of `links`, as the plain comparison that `combine` is.
pub fn as_plain_extreme(
    combine: Combine,
    inst: &Inst,
    is_link: impl Fn(&Value) -> bool,
) -> Option<(Op, Vec<Value>)> {
    let is_plain = matches!(combine, Combine::Lesser | Combine::Greater);
    let side = is_plain.then(|| inst.args.iter().position(is_link))??;
    Some((combine.op(), vec![inst.args[1 - side], inst.args[side]]))
}

fn follow<'a>(of: &Analysis<'a>, inst: &'a Inst, chain: &mut Chain<'a>, link_uses: &mut u32) {
    let inner = inst.as_loop();
    for (initial, &carried) in
        inner.iter().flat_map(|inner| inner.initial.iter().zip(inner.carried))
    {
        chain.links.extend(chain.links.contains(initial).then_some(carried));
    }
    for part in inst.blocks.iter().flat_map(|block| of.f.insts(block)) {
        follow(of, part, chain, link_uses);
    }
    let merges: Vec<[Value; 3]> = match (&inst.op, inner) {
        (_, Some(inner)) => (0..inner.carried.len())
            .map(|k| [inner.initial[k], inner.next[k], inst.results[k + 1]])
            .collect(),
        (Op::If { .. }, _) => {
            let yields =
                |k: usize| [inst.blocks[0].yields[k], inst.blocks[1].yields[k], inst.results[k]];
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

/// What `value` combines with the carried value at the start of `chain`, in source order.
fn terms_up_to<'a>(
    of: &Analysis<'a>,
    chain: &Chain<'a>,
    value: Value,
    depth: u32,
) -> Option<Vec<Term>> {
    if of.l.carried.contains(&value) {
        return Some(Vec::new());
    }
    let inst = of.f.def(value).filter(|_| depth > 0)?;
    match (&inst.op, inst.args.as_slice()) {
        (Op::Select, &[condition, yes, no]) => {
            let arms =
                [terms_up_to(of, chain, yes, depth / 2)?, terms_up_to(of, chain, no, depth / 2)?];
            let shared = arms[0].iter().zip(&arms[1]).take_while(|(a, b)| a == b).count();
            let mut terms = arms[0][..shared].to_vec();
            for (arm, truth) in arms.into_iter().zip([true, false]) {
                terms.extend(arm.into_iter().skip(shared).map(|mut term| {
                    of.add_condition(&mut term.conditions, condition, truth);
                    term
                }));
            }
            Some(terms)
        }
        (op, &[a, b]) => {
            let (link, value) = if chain.links.contains(&a) { (a, b) } else { (b, a) };
            let mut terms = terms_up_to(of, chain, link, depth - 1)?;
            terms.push(Term { value, is_subtracted: *op == Op::Sub, conditions: Vec::new() });
            Some(terms)
        }
        _ => None,
    }
}
