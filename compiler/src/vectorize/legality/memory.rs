//! The order that memory imposes on a loop's statements when many iterations run in step.

use rustc_hash::FxHashSet;

use super::Analysis;
use crate::analysis::dependence::{Access, Accesses};
use crate::analysis::polynomial::Polynomial;
use crate::ir::Op;
use crate::loops::Assumption;
use crate::report::{Obstacle, Reason};
use crate::vectorize::if_conversion::condition_of;
use crate::vectorize::recurrence::CompressIndex;

/// All lanes of the statement `first` run before any of `then`.
#[derive(Clone, Copy, Debug)]
pub struct Order {
    pub first: usize,
    pub then: usize,
    /// For an order against the source's: how many iterations lie between the two accesses, so
    /// that it does not matter to a shorter step.
    pub distance: Option<u64>,
}

#[derive(Debug, Default)]
pub struct Ordering {
    pub orders: Vec<Order>,
    pub assumptions: Vec<Assumption>,
    /// Some iteration may touch an element that another writes.
    pub crosses_iterations: bool,
    pub forward_distances: Vec<u64>,
}

impl Ordering {
    fn keep(&mut self, first: &Access<'_>, then: &Access<'_>, distance: Option<u64>) {
        if first.statement != then.statement {
            self.orders.push(Order { first: first.statement, then: then.statement, distance });
        }
    }
}

impl<'a> Analysis<'a> {
    pub(super) fn order_memory(
        &self,
        accesses: &Accesses<'a>,
        cursors: &[CompressIndex],
    ) -> Result<Ordering, Reason> {
        let mut ordering = Ordering::default();
        // The source gives each iteration its own, which the lanes would share.
        let is_private = |access: &&Access<'_>| {
            access.writes
                && self.f.array(access.array).fixed_len().is_some()
                && self.uniformity.is_uniform(&access.position)
        };
        let private: FxHashSet<_> =
            accesses.all.iter().filter(is_private).map(|it| it.array).collect();
        for (a, b) in accesses.conflicts()? {
            if self.is_independent && private.contains(&a.array) {
                let array = self.f.array(a.array).name.clone();
                return Err(Obstacle::SharedLocal { array }.at(a.inst.span));
            } else if self.is_independent
                && (self.l.info.is_independent
                    || std::ptr::eq(a, b)
                    || !self.evidently_meet(accesses, a, b))
            {
                ordering.keep(a, b, None);
            } else if a.inner.is_empty() && b.inner.is_empty() {
                self.order_pair(accesses, cursors, a, b, &mut ordering)?;
            } else {
                let conditions =
                    accesses.apart(self.l, a, b).ok_or_else(|| self.collision(accesses, b))?;
                ordering.assumptions.extend(conditions.into_iter().map(Assumption::NonNegative));
                ordering.keep(a, b, None);
            }
        }
        Ok(ordering)
    }

    fn collision(&self, accesses: &Accesses<'a>, access: &Access<'a>) -> Reason {
        let (array, promise_helps) =
            (self.f.array(access.array).name.clone(), self.promise_helps(accesses, access.array));
        Obstacle::MayDepend { array, promise_helps }.at(access.inst.span)
    }

    /// Whether the ranges that two lines sweep are sure to meet, since they share an end.
    fn sweeps_meet(&self, a: &Polynomial, b: &Polynomial) -> bool {
        let iterations =
            [self.polynomials.of(self.l.start), self.polynomials.of(self.l.end).plus(-1)];
        let ends =
            |line: &Polynomial| iterations.each_ref().map(|at| line.substitute(self.l.counter, at));
        ends(a).iter().any(|end| ends(b).contains(end))
    }

    /// `a` stands before `b` in the source, and neither is in an inner loop.
    fn order_pair(
        &self,
        accesses: &Accesses<'a>,
        cursors: &[CompressIndex],
        a: &Access<'a>,
        b: &Access<'a>,
        ordering: &mut Ordering,
    ) -> Result<(), Reason> {
        let line = |access: &Access<'_>| {
            let (slope, rest) = access.position.linear_in(self.l.counter)?;
            (accesses.is_invariant(&slope) && accesses.is_invariant(&rest)).then_some((slope, rest))
        };
        if std::ptr::eq(a, b) {
            // A store's own lanes land in order.
            let moves = line(a).and_then(|(slope, _)| slope.as_constant()).is_some_and(|s| s != 0);
            ordering.crosses_iterations |= !moves;
            return Ok(());
        }
        if self.are_members_at_cursor(cursors, a, b) {
            return Ok(());
        }
        let lines = line(a).zip(line(b));
        if let Some(((slope, rest_a), (slope_b, rest_b))) = &lines
            && slope == slope_b
        {
            let gap = rest_a - rest_b;
            match (slope.as_constant(), gap.as_constant()) {
                (Some(0), _) => {}
                (Some(slope), Some(gap)) if slope.unsigned_abs() < 1 << 32 => {
                    // `b` comes to the element of `a` this many iterations later.
                    let (later, remainder) =
                        (i128::from(gap) / i128::from(slope), gap.wrapping_rem(slope));
                    let is_backward = later < 0;
                    if remainder == 0 && is_backward && a.statement == b.statement {
                        return Err(self.collision(accesses, b));
                    }
                    match (remainder, is_backward) {
                        (0, false) => ordering.keep(a, b, None),
                        (0, true) => ordering.keep(b, a, Some(later.unsigned_abs() as u64)),
                        _ => return Ok(()),
                    }
                    ordering.crosses_iterations |= later != 0;
                    let is_reload = later > 0 && a.writes && !b.writes;
                    ordering.forward_distances.extend(is_reload.then_some(later as u64));
                    return Ok(());
                }
                (Some(slope), None) if slope.unsigned_abs() < 1 << 32 => {
                    let behind = gap.times(-slope.signum());
                    ordering
                        .assumptions
                        .push(Assumption::Distance { behind, per_iteration: slope.abs() });
                    ordering.keep(a, b, None);
                    ordering.crosses_iterations = true;
                    return Ok(());
                }
                _ => {
                    if let Some(conditions) = accesses.apart(self.l, a, b) {
                        ordering
                            .assumptions
                            .extend(conditions.into_iter().map(Assumption::NonNegative));
                        ordering.keep(a, b, None);
                        return Ok(());
                    }
                }
            }
        }
        let is_reached = |access: &&Access<'a>| {
            let is_twin =
                |it: &&Access<'a>| (it.array, &it.position) == (access.array, &access.position);
            accesses.all.iter().filter(is_twin).any(|it| self.is_certain(it, self.first_check()))
        };
        if lines.is_some()
            && !self.sweeps_meet(&a.position, &b.position)
            && [a, b].iter().all(is_reached)
        {
            ordering
                .assumptions
                .push(Assumption::NoAlias([a.position.clone(), b.position.clone()]));
            return Ok(());
        }
        ordering.crosses_iterations = true;
        ordering.keep(a, b, None);
        if let Some(lead) = self.lead_over_cursor(accesses, cursors, a, b) {
            ordering.assumptions.push(Assumption::NonNegative(lead));
        } else if a.statement == b.statement {
            return Err(self.collision(accesses, b));
        } else {
            ordering.keep(b, a, Some(1));
        }
        Ok(())
    }

    /// Whether every iteration in the range could make this access, so that its positions are in
    /// the array and do not wrap.
    pub(super) fn is_certain(&self, access: &Access<'a>, first_check: usize) -> bool {
        condition_of(access.inst).is_none()
            && !self.has_exit()
            && self.is_statement(access)
            && access.statement <= first_check
    }

    /// The number of the first statement that may fail.
    pub(super) fn first_check(&self) -> usize {
        self.f.insts(self.l.body).take_while(|inst| !self.has_part(inst, Op::may_exit)).count()
    }

    /// Whether the access is in no branch or inner loop.
    pub(super) fn is_statement(&self, access: &Access<'a>) -> bool {
        std::ptr::eq(self.f.inst(self.l.body.insts[access.statement]), access.inst)
    }

    /// Whether both store different members of the record at a cursor.
    fn are_members_at_cursor(
        &self,
        cursors: &[CompressIndex],
        a: &Access<'a>,
        b: &Access<'a>,
    ) -> bool {
        let gap = (&a.position - &b.position).as_constant().filter(|&gap| gap != 0);
        cursors.iter().any(|cursor| {
            [a, b].iter().all(|access| access.writes && cursor.users.contains(&access.inst.args[0]))
                && gap.is_some_and(|gap| gap.unsigned_abs() < cursor.pace.into())
        })
    }

    /// In a filter that works in place, how far the reading starts ahead of the writing, which
    /// never catches up.
    fn lead_over_cursor(
        &self,
        accesses: &Accesses<'a>,
        cursors: &[CompressIndex],
        read: &Access<'a>,
        write: &Access<'a>,
    ) -> Option<Polynomial> {
        let slot = cursors
            .iter()
            .find(|cursor| {
                !cursor.descends
                    && cursor.pace == 1
                    && write.position.mentions(self.l.carried[cursor.slot])
            })?
            .slot;
        let (slope, _) = read.position.linear_in(self.l.counter)?;
        let lead = (&read.position - &write.position)
            .substitute(self.l.counter, &self.polynomials.of(self.l.start))
            .substitute(self.l.carried[slot], &self.polynomials.of(self.l.initial[slot]));
        let reads_on = !read.writes && !read.position.mentions(self.l.carried[slot]);
        (reads_on && slope.as_constant()? >= 1 && accesses.is_invariant(&lead)).then_some(lead)
    }
}
