//! The masks in a chain of `^`.
//!
//! `x & c`, `x | c` and plain `x` are all `(x & mask) ^ flips`. Operands of one `x` therefore combine
//! by the exclusive or of their masks, and their flips join the chain's constant.

use std::collections::BTreeMap;

use crate::ir::*;
use crate::passes::support::chains::{Chains, Leaf};
use crate::passes::support::with_constant;

#[derive(Clone, Copy, Debug, Default)]
struct Form {
    mask: u64,
    flips: u64,
}

impl Form {
    fn and(c: u64) -> Self {
        Self { mask: c, flips: 0 }
    }

    fn or(c: u64) -> Self {
        Self { mask: !c, flips: c }
    }

    fn xor(self, other: Self) -> Self {
        Self { mask: self.mask ^ other.mask, flips: self.flips ^ other.flips }
    }
}

/// Takes from `terms` the operands that combine without adding more operations than they free.
/// Returns what stands for them, and whether there were any.
pub fn combine_masks(
    f: &Function,
    chains: &Chains<'_>,
    terms: &mut Vec<Leaf>,
    constant: &mut Number,
) -> (Vec<(Leaf, u64)>, bool) {
    let mut groups: BTreeMap<Value, Vec<(Leaf, Form)>> = BTreeMap::new();
    for term in terms.drain(..) {
        let and = with_constant(f, term.value, &Op::And).map(|(x, c)| (x, Form::and(c as u64)));
        let or = with_constant(f, term.value, &Op::Or).map(|(x, c)| (x, Form::or(c as u64)));
        let (x, form) = and.or(or).unwrap_or((term.value, Form::or(0)));
        groups.entry(x).or_default().push((term, form));
    }

    let ty = constant.ty();
    let (bits, mut masked, mut changed) =
        (|all| Number::from_bits(ty, all).bits(), Vec::new(), false);
    for (x, group) in groups {
        let form = group.iter().fold(Form::default(), |all, &(_, form)| all.xor(form));
        let (mask, flips) = (bits(form.mask), bits(form.flips ^ constant.bits()));
        let is_freed = |term: &Leaf| term.value != x && chains.uses[term.value.index()] == 1;
        let freed = group.len()
            + group.iter().filter(|(term, _)| is_freed(term)).count()
            + usize::from(constant.bits() != 0);
        let added = [mask != 0, mask != 0 && mask != bits(!0), flips != 0]
            .into_iter()
            .filter(|&it| it)
            .count();
        let cancels_constant = flips == 0 && constant.bits() != 0;
        if (group.len() > 1 || cancels_constant) && added <= freed {
            masked.push((Leaf { value: x, ..group[0].0 }, mask));
            *constant = Number::from_bits(ty, flips);
            changed = true;
        } else {
            terms.extend(group.iter().map(|&(term, _)| term));
        }
    }
    (masked, changed)
}

#[cfg(test)]
mod tests {
    use super::Form;

    #[test]
    fn every_rule_holds_for_all_bytes() {
        for (c1, c2) in (0..256).flat_map(|c1| (0..256).map(move |c2| (c1, c2))) {
            let constant = Form { mask: 0, flips: c2 };
            let [one, two, three, four] = [
                Form::or(c1).xor(constant),
                Form::and(c1).xor(Form::and(c2)),
                Form::or(c1).xor(Form::or(c2)),
                Form::or(c1).xor(Form::and(c2)),
            ];
            for x in 0..256 {
                assert!((x | c1) ^ c2 == (x & one.mask) ^ one.flips, "{x} {c1} {c2}");
                assert!((x & c1) ^ (x & c2) == (x & two.mask) ^ two.flips, "{x} {c1} {c2}");
                assert!((x | c1) ^ (x | c2) == (x & three.mask) ^ three.flips, "{x} {c1} {c2}");
                assert!((x | c1) ^ (x & c2) == (x & four.mask) ^ four.flips, "{x} {c1} {c2}");
            }
        }
    }
}
