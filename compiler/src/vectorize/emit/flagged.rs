//! Inner loops that keep their own record of what is live, as jammed `while` loops do. Their flags
//! are the lanes' masks already, so they need no other.

use super::Emitter;
use crate::ir::{Function, Loop, Op, Value};

const MOST_FLAGS: usize = 16;

impl<'a> Emitter<'a> {
    /// The slots of the flags, if `l` has no effects and runs while any flag is set. Each starts set
    /// and can only be cleared, and nothing that is read afterwards changes once all are clear.
    pub(super) fn live_flags(&self, l: Loop<'a>) -> Option<Vec<usize>> {
        let (f, uses) = (self.body.of.f, &self.body.of.use_counts);
        let [goes_on] = f.operands(l.stop, &Op::Not)?;
        let flag = |next: Value| {
            let slot = l.next.iter().position(|&own| own == next)?;
            let only_clears = f.operands::<2>(next, &Op::And)?.contains(&l.carried[slot]);
            (only_clears && f.int_constant(l.initial[slot]) == Some(1)).then_some(slot)
        };
        let flags: Vec<usize> =
            alternatives(f, goes_on).into_iter().map(flag).collect::<Option<_>>()?;
        let settles = |slot: usize| {
            f.operands(l.next[slot], &Op::Select).is_some_and(|[condition, _, otherwise]| {
                otherwise == l.carried[slot] && flags.iter().any(|&flag| l.next[flag] == condition)
            })
        };
        let is_read = |result: usize| uses[l.inst.results[result].index()] > 0;
        let is_flagged = !self.varies(l.start)
            && !self.varies(l.end)
            && !is_read(0)
            && (0..l.carried.len()).all(|slot| !is_read(1 + slot) || settles(slot))
            && f.walk(l.body).all(|inst| inst.op.is_pure());
        is_flagged.then_some(flags)
    }

    pub(super) fn flagged_loop(&mut self, l: Loop<'a>, flags: &[usize]) {
        let parts = self.parts.len();
        let places = || flags.iter().flat_map(|flag| flag * parts..(flag + 1) * parts);
        let mut initial = self.pack(l.initial, l.carried);
        places().for_each(|place| initial[place] = self.mask_or_all(self.context[place % parts]));
        let args = [self.rw.get_all(&l.inst.args[..3]), initial].concat();
        let results = self.repeat(Self::inner_info(l), &args, |e, params| {
            let live: Vec<Value> = places().map(|place| params[1 + place]).collect();
            e.while_any(&live, params, |e| {
                e.unpack(&l.body.params, params);
                e.statements(l.body);
                [vec![e.rw.b.bool(false)], e.pack(l.next, l.carried)].concat()
            })
        });
        self.unpack(&l.inst.results[1..], &results[1..]);
    }
}

/// The conditions of which `condition` says that at least one holds.
fn alternatives(f: &Function, condition: Value) -> Vec<Value> {
    let (mut open, mut found) = (vec![condition], Vec::new());
    // Conditions may share parts, so a long search is given up.
    while let Some(condition) = open.pop() {
        match f.operands::<2>(condition, &Op::Or).filter(|_| open.len() + found.len() < MOST_FLAGS)
        {
            Some(both) => open.extend(both),
            None => found.push(condition),
        }
    }
    found
}
