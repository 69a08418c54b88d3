//! What the vectorizer asks of a [`Chain`]: its terms, and the cheapest way to combine them.

pub use crate::analysis::chain::Chain;
use crate::ir::{Combine, FpFlags, Inst, Op, Value};
use crate::loops::Assumption;
use crate::vectorize::legality::{Analysis, Condition};

/// Longer chains are not split into terms, which copies the terms so far at each branch.
const MAX_TERMS_DEPTH: u32 = 64;

/// What an iteration combines with the running value, if all conditions hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Term {
    pub value: Value,
    pub is_subtracted: bool,
    pub conditions: Vec<Condition>,
}

impl<'a> Chain<'a> {
    pub fn new(of: &Analysis<'a>, slot: usize, statements: &[&'a Inst]) -> Self {
        Self::through(of.f, of.l, slot, statements, &of.use_counts)
    }

    pub fn permits(&self, of: &Analysis<'_>, flags: FpFlags) -> bool {
        self.has_flags(of.f, flags)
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
