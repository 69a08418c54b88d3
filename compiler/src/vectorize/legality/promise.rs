//! What `vectorize(assume_safety)` may override: the dependences that the compiler only cannot rule
//! out, and never one that the subscripts show to be there.

use super::{Analysis, parts};
use crate::analysis::dependence::{Access, Accesses};
use crate::analysis::polynomial::Polynomial;
use crate::ir::{ArrayId, Inst, Loop, Op};

use crate::vectorize::if_conversion::condition_of;

/// A store and a load this many iterations apart, or fewer, are seen to meet.
const FURTHEST: i64 = 64;

impl<'a> Analysis<'a> {
    /// Whether different iterations evidently bring `a` and `b`, one of them a store, to one element.
    pub(super) fn evidently_meet(
        &self,
        accesses: &Accesses<'a>,
        a: &Access<'a>,
        b: &Access<'a>,
    ) -> bool {
        // An element that is kept in a register is loaded and stored only if its loop is entered.
        let is_entry = |condition| {
            let range = self.f.operands(condition, &Op::Lt);
            self.f.loops(self.l.body).any(|inner| range == Some([inner.start, inner.end]))
        };
        let is_statement = |access: &Access<'a>| {
            let is_branch =
                |inst: &&Inst| matches!(inst.op, Op::If { .. }) && !is_entry(inst.args[0]);
            let mut inside =
                self.f.walk(self.l.body).filter(is_branch).flat_map(|it| parts(self.f, it));
            condition_of(access.inst).is_none_or(is_entry)
                && !inside.any(|it| std::ptr::eq(it, access.inst))
        };
        let is_nest = !a.inner.is_empty() || !b.inner.is_empty();
        self.are_a_constant_apart(a, b)
            || is_nest && is_statement(a) && is_statement(b) && accesses.certainly_meet([a, b])
    }

    fn are_a_constant_apart(&self, a: &Access<'a>, b: &Access<'a>) -> bool {
        let trips = self.f.range(self.l.end).minus(self.f.range(self.l.start)).high;
        let is_always = |access: &Access<'a>| condition_of(access.inst).is_none();
        let Some(slope) = self.uniformity.slope(&a.position) else { return false };
        let Some(gap) = self.gap(a, b).filter(|_| trips > 1) else { return false };
        let sweeps = !a.inner.is_empty();
        match (slope.as_constant(), gap.as_constant()) {
            (Some(0), gap) => gap == Some(0) || (sweeps && gap.is_some()),
            _ if !is_always(a) || !is_always(b) => false,
            (Some(slope), Some(gap)) => {
                let (slope, gap) = (i128::from(slope), i128::from(gap));
                gap != 0 && gap % slope == 0 && (gap / slope).abs() < trips
            }
            (Some(_), None) => false,
            // Whole rows apart; the inner loops make up for a few columns.
            (None, _) => (-FURTHEST..=FURTHEST).filter(|&rows| rows != 0).any(|rows| {
                let columns = (&gap - &slope.times(rows)).as_constant();
                columns.is_some_and(|columns| columns == 0 || sweeps)
            }),
        }
    }

    /// The position of `a` less that of `b`, where their inner loops have the same ranges and stand
    /// at the same iterations.
    fn gap(&self, a: &Access<'a>, b: &Access<'a>) -> Option<Polynomial> {
        let moving = |access: &Access<'a>| -> Vec<Loop<'a>> {
            access.inner.iter().copied().filter(|l| access.position.mentions(l.counter)).collect()
        };
        let (own, others) = (moving(a), moving(b));
        let mut position = b.position.clone();
        for (own, other) in own.iter().zip(&others) {
            ([own.start, own.end] == [other.start, other.end]).then_some(())?;
            position = position.substitute(other.counter, &Polynomial::atom(own.counter));
        }
        (own.len() == others.len()).then(|| &a.position - &position)
    }

    /// Whether the promise would lift an obstacle that comes from `array`.
    pub(super) fn promise_helps(&self, accesses: &Accesses<'a>, array: ArrayId) -> bool {
        let is_evident = |&(a, b): &(&Access<'a>, &Access<'a>)| {
            a.array == array && !std::ptr::eq(a, b) && self.evidently_meet(accesses, a, b)
        };
        let conflicts = accesses.conflicts().unwrap_or_default();
        !self.is_promised() && !conflicts.iter().any(is_evident)
    }

    pub(super) fn is_promised(&self) -> bool {
        self.l.info.pragmas.vectorize == Some(dslc_dsl::Vectorize::AssumeSafety)
    }
}
