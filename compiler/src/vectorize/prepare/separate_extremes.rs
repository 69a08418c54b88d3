//! Drops the `else` from `if x < low { .. } else if x > high { .. }`, where both start at one value.
//! No `x` is then beyond both, and the two extremes owe nothing to each other.

use rustc_hash::FxHashMap;

use super::small_loops;
use crate::ir::{Function, Inst, Loop, Op, Rewrite, Rewriter, Value};

pub fn separate_extremes(f: &Function) -> Option<Function> {
    let mut elses = FxHashMap::default();
    for l in small_loops(f) {
        for slot in 0..l.carried.len() {
            elses.extend(needless_choices(f, l, slot).unwrap_or_default());
        }
    }
    (!elses.is_empty()).then(|| Separate { rw: Rewriter::new(f), elses }.run())
}

/// If `slot` is the extreme in such an `else`: the choices that only say so, and their second arms.
fn needless_choices(f: &Function, l: Loop<'_>, slot: usize) -> Option<Vec<(Value, Value)>> {
    let (second, [test, kept, updated]) = (l.carried[slot], f.operands(l.next[slot], &Op::Select)?);
    let compared: [Value; 2] = f.operands(test, &Op::Lt)?;
    let (first, side) = (0..l.carried.len())
        .filter(|&other| other != slot)
        .find_map(|other| Some((other, compared.iter().position(|&it| it == l.carried[other])?)))?;
    let (key, first_rises) = (compared[1 - side], side == 0);
    let is_pair = kept == second
        && l.initial[first] == l.initial[slot]
        && is_extreme(f, l.next[first], [key, l.carried[first]], first_rises)
        && is_extreme(f, updated, [key, second], !first_rises);
    is_pair.then_some(())?;

    let beyond_second = if first_rises { [key, second] } else { [second, key] };
    let companion = |inst: &Inst| {
        let &[own, otherwise, inner] = inst.args.as_slice() else { return None };
        let [inner_test, _, unchanged] = f.operands(inner, &Op::Select)?;
        let is_needless = inst.op == Op::Select
            && own == test
            && unchanged == otherwise
            && f.operands(inner_test, &Op::Lt) == Some(beyond_second);
        is_needless.then(|| (inst.result(), inner))
    };
    Some(f.walk(l.body).filter_map(companion).chain([(l.next[slot], updated)]).collect())
}

/// Whether `value` is `key` where that is beyond `best`, and else `best`.
fn is_extreme(f: &Function, value: Value, [key, best]: [Value; 2], rises: bool) -> bool {
    let (plain, whole, order) = match rises {
        true => (Op::Greater, Op::Max, [best, key]),
        false => (Op::Lesser, Op::Min, [key, best]),
    };
    let is_chosen = |[test, yes, no]: [Value; 3]| {
        [yes, no] == [key, best] && f.operands(test, &Op::Lt) == Some(order)
    };
    let is_either = |pair: [Value; 2]| pair == [key, best] || pair == [best, key];
    f.operands(value, &plain) == Some([key, best])
        || f.operands(value, &Op::Select).is_some_and(is_chosen)
        || (f.elem(value).is_int() && f.operands(value, &whole).is_some_and(is_either))
}

struct Separate<'a> {
    rw: Rewriter<'a>,
    /// What takes the place of each choice.
    elses: FxHashMap<Value, Value>,
}

impl<'a> Rewrite<'a> for Separate<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some(&arm) = inst.results.first().and_then(|result| self.elses.get(result)) else {
            return self.copy(inst);
        };
        let arm = self.rw.get(arm);
        self.rw.set(inst.result(), arm);
    }
}
