//! Scans: a running value that the loop reads, as in `s += x[i]; y[i] = s` or `s = a * s + b`.
//!
//! Each vector finds its own prefixes, and only one operation waits for the vector before. Floats
//! need `algebra`, unless they are only compared or chosen.

use rustc_hash::FxHashSet;

use super::affine::{Affine, Factor, Semiring, is_backward, last_factor};
use super::chain::{Chain, as_plain_extreme};
use super::first_order::{FirstOrder, last_of, next_lanes};
use super::{Boxed, Hooks, Overlap, Properties, Recurrence};
use crate::ir::{Combine, FpFlags, Function, Inst, Op, Value};
use crate::loops::Assumption;
use crate::report::Remark;
use crate::vectorize::emit::Emitter;
use crate::vectorize::legality::Analysis;

/// How many additions deep a term is searched for choices.
const MAX_DEPTH: u32 = 8;

pub struct Scan<'a> {
    pub slot: usize,
    kind: Kind,
    /// Once the lanes are known, the value passes between steps as this does.
    carry: FirstOrder,
    /// They compute the next value from the last.
    pub steps: Vec<&'a Inst>,
    links: FxHashSet<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// `next = a * last + b`: sums, products and linear recurrences.
    Affine,
    Combine(Combine),
    /// The latest value that was assigned under a condition.
    Latest,
}

pub fn recognise<'a>(
    of: &Analysis<'a>,
    chain: &Chain<'a>,
    assumptions: &mut Vec<Assumption>,
) -> Option<Boxed<'a>> {
    let mut scan = Scan::new(of, chain)?;
    if let Kind::Combine(combine) = &mut scan.kind {
        *combine = chain.cheapest(of, *combine, assumptions);
    }
    Some(Box::new(scan))
}

/// Whether `term` may be a choice, or a sum of them.
fn is_chosen(f: &Function, term: Value, depth: u32) -> bool {
    f.def(term).is_some_and(|inst| match inst.op {
        Op::Select => true,
        Op::Add | Op::Sub | Op::Neg => {
            depth == 0 || inst.args.iter().all(|&arg| is_chosen(f, arg, depth - 1))
        }
        _ => false,
    })
}

impl Recurrence for Scan<'_> {
    fn slots(&self) -> Vec<usize> {
        vec![self.slot]
    }

    fn properties(&self) -> Properties {
        Properties { overlap: Overlap::Never, rounds_by_vector: true, ..Properties::PLAIN }
    }

    fn remark(&self, is_float: bool) -> Option<Remark> {
        Some(Remark::Scan { is_float })
    }

    fn relaxed(&self, inst: &Inst) -> Option<(Op, Vec<Value>)> {
        let Kind::Combine(combine) = self.kind else { return None };
        let is_step = self.steps.iter().any(|step| std::ptr::eq(*step, inst));
        as_plain_extreme(combine, inst, |arg| is_step && self.links.contains(arg))
    }
}

impl Hooks for Scan<'_> {
    /// A vector that has the value in every lane.
    type State = Value;

    fn start<'a>(&'a self, e: &mut Emitter<'a>) -> Value {
        self.carry.start(e)
    }

    fn define<'a>(&'a self, e: &mut Emitter<'a>, carry: Value) -> Option<Value> {
        let ring = self.semiring(e, carry);
        let functions = self.iterations(e, ring);
        Some(self.run(e, ring, functions, carry))
    }

    fn step<'a>(&'a self, e: &mut Emitter<'a>, carry: Value, defined: Option<Value>) -> Value {
        self.carry.step(e, carry, defined)
    }

    fn finish<'a>(&'a self, e: &mut Emitter<'a>, carry: Value, at: Value) -> Vec<Value> {
        self.carry.finish(e, carry, at)
    }
}

impl<'a> Scan<'a> {
    pub fn new(of: &Analysis<'a>, chain: &Chain<'a>) -> Option<Self> {
        let kind = match chain.combine() {
            // These scans keep earlier operands on the right, so they are exact.
            Some(combine @ (Combine::Lesser | Combine::Greater)) => {
                let keeps_first =
                    |step: &&Inst| step.op == Op::Select || chain.links.contains(&step.args[1]);
                (chain.steps.iter().all(keeps_first) || chain.permits(of, FpFlags::NSZ))
                    .then_some(Kind::Combine(combine))?
            }
            Some(combine) if !matches!(combine, Combine::Add | Combine::Mul) => {
                Kind::Combine(combine)
            }
            _ if !chain.is_affine() => return None,
            _ if chain.steps.iter().all(|step| step.op == Op::Select) => Kind::Latest,
            // The lanes that have nothing before them add a positive zero.
            _ if !chain.permits(of, FpFlags::NSZ) => return None,
            _ => chain.permits(of, FpFlags::ALGEBRA).then_some(Kind::Affine)?,
        };
        Some(Self {
            slot: chain.slot,
            kind,
            carry: FirstOrder { slot: chain.slot },
            steps: chain.steps.clone(),
            links: chain.links.clone(),
        })
    }

    pub fn is_affine(&self) -> bool {
        self.kind == Kind::Affine
    }

    fn semiring(&self, e: &Emitter<'_>, carry: Value) -> Semiring {
        let elem = e.rw.b.elem(carry);
        match self.kind {
            Kind::Affine if elem.is_int() && self.only_restarts() => {
                Semiring::new(Combine::And, Combine::Add, elem)
            }
            Kind::Affine => Semiring {
                restarts: elem.is_float() && self.may_restart(),
                skips: self.may_skip(e.body.of.f),
                ..Semiring::new(Combine::Mul, Combine::Add, elem)
            },
            Kind::Combine(plus) => {
                let mut flags = self.combining().fold(FpFlags::all(), |all, step| all & step.flags);
                // The source makes no promise about a running value that it leaves alone.
                if self.steps.iter().any(|step| step.op == Op::Select) {
                    flags -= FpFlags::NNAN | FpFlags::NINF;
                }
                Semiring { flags, ..Semiring::new(Combine::Mul, plus, elem) }
            }
            Kind::Latest => Semiring::new(Combine::And, Combine::Or, elem.unsigned()),
        }
    }

    fn combining(&self) -> impl Iterator<Item = &'a Inst> {
        self.steps.iter().copied().filter(|step| step.op != Op::Select)
    }

    /// Whether an iteration may run none of the source's arithmetic. Relaxation moves the choice
    /// of a conditional addition onto its term.
    pub fn may_skip(&self, f: &Function) -> bool {
        let terms = self.combining().flat_map(|step| &step.args);
        self.steps.iter().any(|step| step.op == Op::Select)
            || terms
                .filter(|term| !self.links.contains(term))
                .any(|&it| is_chosen(f, it, MAX_DEPTH))
    }

    /// Whether some choice has an arm that owes nothing to the running value.
    fn may_restart(&self) -> bool {
        let is_fresh = |arm: &Value| !self.links.contains(arm);
        self.steps.iter().any(|step| step.op == Op::Select && step.args[1..].iter().any(is_fresh))
    }

    /// Whether the steps only add to the running value or start it anew. Each factor is then 0 or 1,
    /// and can be a mask.
    fn only_restarts(&self) -> bool {
        let uses = |step: &Inst| step.args.iter().filter(|arg| self.links.contains(arg)).count();
        self.combining().all(|step| step.op == Op::Add && uses(step) == 1)
    }

    /// For each part, each lane's iteration as a function of the running value.
    pub fn iterations(&self, e: &mut Emitter<'a>, ring: Semiring) -> Vec<Affine> {
        let slot = self.slot;
        let Kind::Combine(combine) = self.kind else {
            return e.each_part(|e, part| {
                ring.iteration(e, slot, &self.steps, |e, value| e.vector(value, part))
            });
        };
        e.define(e.body.of.l.carried[slot], |e, _| e.identity(combine, e.slot_type(slot)));
        self.steps.iter().for_each(|step| e.statement(step));
        self.combining().for_each(|step| e.rw.stand_at(step));
        e.each_part(|e, part| Affine {
            scale: Factor::One,
            shift: Factor::Lanes(next_lanes(e, slot, part)),
        })
    }

    /// Gives the running value its lanes, starting from `carry`, and returns the carry after them.
    pub fn run(
        &self,
        e: &mut Emitter<'a>,
        ring: Semiring,
        iterations: Vec<Affine>,
        mut carry: Value,
    ) -> Value {
        let (l, elem) = (e.body.of.l, e.rw.b.elem(carry));
        let (mut befores, mut afters) = (Vec::new(), Vec::new());
        for (part, function) in iterations.into_iter().enumerate() {
            let prefixes = ring.prefixes(e, function);
            // All lanes of the carry are alike, so it serves in either order.
            let alike = if is_backward(e, prefixes) { e.op(Op::Reverse, &[carry]) } else { carry };
            let after = ring.apply(e, prefixes, alike);
            let before = match function {
                Affine { scale: Factor::One, shift: Factor::Lanes(term) }
                    if self.is_affine() && elem.is_int() =>
                {
                    e.unreversed(&Op::Sub, &[after, term], elem, FpFlags::empty())
                }
                _ => e.shifted_in(carry, after),
            };
            carry = if e.parts[part].count.is_some() {
                last_of(e, after, carry, part)
            } else {
                let whole = Affine {
                    scale: last_factor(e, prefixes.scale),
                    shift: last_factor(e, prefixes.shift),
                };
                ring.apply(e, whole, carry)
            };
            befores.push(e.restored(before, self.slot));
            afters.push(e.restored(after, self.slot));
        }
        e.vectors[l.carried[self.slot].index()] = befores;
        self.steps.iter().for_each(|step| e.statement(step));
        e.vectors[l.next[self.slot].index()] = afters;
        carry
    }
}
