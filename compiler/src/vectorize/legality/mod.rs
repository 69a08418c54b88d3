//! Whether an if-converted loop can run many iterations in step, and in what order its parts must.
//! Nothing here depends on a width, and nothing changes the program.

mod bits;
mod graph;
mod memory;
mod neighbours;
mod order;
mod patterns;
mod promise;
mod slices;

mod uniformity;

use self::graph::Graph;
pub use self::graph::parts;
use self::memory::Ordering;
use self::order::{Tasks, cut_cycles};
pub use self::patterns::{AccessPattern, AccessPatterns, MAX_GROUP};
pub use self::slices::Condition;
pub use self::uniformity::Uniformity;
use super::if_conversion::condition_of;
use super::isolate::the_loop;
use super::recurrence::{self, Boxed, Claim, CompressIndex, Lookahead};
use crate::analysis::dependence::Accesses;
use crate::analysis::polynomial::Polynomials;
use crate::ir::{ArrayId, FpFlags, Function, Inst, Interval, Loop, Op};
use crate::loops::Assumption;
use crate::report::{Obstacle, Reason};
use crate::target::Target;

/// That every position in `array` fits an `i32`.
fn has_32_bit_positions(array: ArrayId) -> Assumption {
    Assumption::Length(array, Interval::at_most(i32::MAX.into()))
}

#[derive(Clone, Copy, Debug)]
pub enum Task<'a> {
    Statement(&'a Inst),
    /// Gives a recurrence's values their lanes.
    Recurrence(usize),
}

/// What is known of an if-converted loop.
pub struct Analysis<'a> {
    pub f: &'a Function,
    pub l: Loop<'a>,
    pub target: &'a Target,
    pub polynomials: &'a Polynomials<'a>,
    pub uniformity: Uniformity,
    pub use_counts: Vec<u32>,
    /// Some float minimum or maximum has `nnan`, so a NaN cannot fill its idle lanes.
    pub assumes_numbers: bool,
    /// Iterations are known, or promised, not to depend on each other through memory.
    pub is_independent: bool,
}

/// A loop that can be vectorized.
pub struct Body<'a> {
    pub of: Analysis<'a>,
    /// What decides whether the iterations of a step all go on and pass their checks. It has no
    /// effects, so a step can be given up until these are done.
    pub deciding: Vec<Task<'a>>,
    pub committing: Vec<Task<'a>>,
    pub recurrences: Vec<Boxed<'a>>,
    /// The numbers of reductions that are alike, as many to a team as an interleave group has members.
    pub teams: Vec<Vec<usize>>,
    pub patterns: AccessPatterns,
    pub lookahead: Option<Vec<Lookahead<'a>>>,
    /// What must be true for the vector code to be right. A guard tests it before the loop.
    pub assumptions: Vec<Assumption>,
    /// The shortest dependence distance that a step must not span.
    pub max_step: Option<(u64, Reason)>,
    pub crosses_iterations: bool,
    /// For each load of what an earlier statement has stored, the iterations between the two.
    pub forward_distances: Vec<u64>,
    /// Why a part stays serial, where that is more than a pragma tolerates.
    pub obstacle: Option<Reason>,
}

impl Body<'_> {
    /// The number of the recurrence that carries `slot`.
    pub fn recurrence_of(&self, slot: usize) -> usize {
        self.recurrences
            .iter()
            .position(|it| it.slots().contains(&slot))
            .expect("each slot has a recurrence")
    }

    pub fn is_float(&self, recurrence: &Boxed<'_>) -> bool {
        recurrence.slots().iter().any(|&slot| self.of.f.elem(self.of.l.carried[slot]).is_float())
    }

    /// Whether `statement` runs before it is known if the step has the loop's exit.
    pub fn decides(&self, statement: &Inst) -> bool {
        let is_it = |task: &Task<'_>| matches!(task, Task::Statement(inst) if std::ptr::eq(*inst, statement));
        self.of.has_exit() && self.deciding.iter().any(is_it)
    }

    /// Whether a result may depend on which iterations share a lane: by its roundings, or by which
    /// zero an extreme is.
    pub fn regroups_floats(&self) -> bool {
        self.recurrences.iter().any(|it| it.as_reduction().is_some() && self.is_float(it))
    }
}

impl<'a> Analysis<'a> {
    pub fn new(f: &'a Function, polynomials: &'a Polynomials<'a>, target: &'a Target) -> Self {
        let l = the_loop(f);

        Self {
            f,
            l,
            target,
            polynomials,
            uniformity: Uniformity::of(f, l),
            use_counts: f.use_counts(),
            assumes_numbers: f.walk(l.body).any(|inst| {
                matches!(inst.op, Op::Min | Op::Max) && inst.flags.contains(FpFlags::NNAN)
            }),
            is_independent: l.info.is_independent
                || l.info.pragmas.vectorize == Some(dslc_dsl::Vectorize::AssumeSafety),
        }
    }

    pub fn has_exit(&self) -> bool {
        self.f.int_constant(self.l.stop) != Some(0)
    }

    pub fn has_checks(&self) -> bool {
        self.f.walk(self.l.body).any(|inst| inst.op.may_exit())
    }

    /// The loop as the tasks of a step, or why it cannot be vectorized.
    pub fn into_body(self) -> Result<Body<'a>, Reason> {
        self.check_inner_loops()?;
        let accesses = Accesses::of(self.f, self.polynomials, self.l);
        let (cursors, updates): (Vec<_>, Vec<_>) = CompressIndex::all(&self).into_iter().unzip();
        let Ordering { mut orders, mut assumptions, crosses_iterations, forward_distances } =
            self.order_memory(&accesses, &cursors)?;
        let limited = cursors.iter().flat_map(|cursor| cursor.limited(&self));
        assumptions.extend(limited.map(|it| Assumption::Within(it, Interval::NO_WRAP)));

        let graph = Graph::of(self.f, self.l);
        let max_step = cut_cycles(&graph, &mut orders);
        let claims = cursors
            .into_iter()
            .zip(updates)
            .map(|(cursor, statements)| Claim { recurrence: Box::new(cursor), statements });
        let claims = claims.chain(recurrence::selections(&self)).collect();
        let Tasks { deciding, committing, mut recurrences, obstacle } =
            self.tasks(&accesses, self.components(&graph, &orders), claims, &mut assumptions)?;

        let patterns = self.patterns(&accesses, &recurrences, &mut assumptions);
        // A step after the loop would be out of phase.
        for recurrence in recurrences.iter_mut().filter(|_| patterns.phase.is_none()) {
            if let Some(deferred) = recurrence.deferred(&self) {
                *recurrence = deferred;
            }
        }
        let inner_loops = self.f.walk(self.l.body).filter_map(Inst::as_loop);
        assumptions.extend(
            inner_loops.filter_map(|inner| self.counted_along(inner)).map(has_32_bit_positions),
        );
        assumptions.sort();
        assumptions.dedup();
        Ok(Body {
            lookahead: Lookahead::of_filters(&self, &recurrences),
            teams: self.teams(&recurrences, &patterns),
            of: self,
            deciding,
            committing,
            recurrences,
            patterns,
            assumptions,
            max_step,
            crosses_iterations,
            forward_distances,
            obstacle,
        })
    }

    pub fn has_part(&self, statement: &Inst, test: impl Fn(&Op) -> bool) -> bool {
        parts(self.f, statement).any(|inst| test(&inst.op))
    }

    fn check_inner_loops(&self) -> Result<(), Reason> {
        let statements = || self.f.insts(self.l.body);
        let checking = statements().filter(|inst| self.has_part(inst, Op::may_exit)).count();
        for statement in statements() {
            for inst in parts(self.f, statement) {
                if matches!(inst.op, Op::Speculate | Op::Guard) {
                    return Err(Obstacle::InnerGuards.at(inst.span));
                }
                if let Op::Allocate(array) | Op::Allocated(array) = inst.op {
                    return Err(Obstacle::SharedLocal { array: self.f.array(array).name.clone() }
                        .at(inst.span));
                }
                let Some(inner) = inst.as_loop() else { continue };
                // A lane that the source never reaches might not finish. But all lanes make the
                // loop's own checks together, so none waits for that to fail one.
                let is_own = std::ptr::eq(inst, statement) && self.has_part(inst, Op::may_exit);
                let may_leave = self.has_exit() || checking > usize::from(is_own);
                let is_open =
                    self.uniformity.diverges(inner) || self.f.int_constant(inner.stop) != Some(0);
                if may_leave && is_open && self.walked_array(inner).is_none() {
                    return Err(Obstacle::MayNotEnd.at(inst.span));
                }
            }
        }
        Ok(())
    }

    /// An array that each iteration of `inner` loads a new element of, and so bounds their number.
    pub fn walked_array(&self, inner: Loop<'_>) -> Option<ArrayId> {
        let walks = |load: &&Inst| {
            matches!(load.op, Op::Load(_))
                && condition_of(load).is_none()
                && self.polynomials.of(load.args[0]).linear_in(inner.counter).is_some_and(
                    |(slope, rest)| {
                        matches!(slope.as_constant(), Some(1 | -1))
                            && rest.atoms().all(|atom| !self.f.is_inside(atom, inner.body))
                    },
                )
        };
        self.f.insts(inner.body).find(walks)?.op.reads()
    }

    /// The array that bounds `inner`, if lanes leave that loop at counters which are read afterwards.
    pub fn counted_along(&self, inner: Loop<'_>) -> Option<ArrayId> {
        let is_counted = self.uniformity.diverges(inner) && self.reads_counter(inner);
        is_counted.then(|| self.walked_array(inner))?
    }

    /// Whether more is asked of the counter at which `inner` stops than if it is a uniform end.
    pub fn reads_counter(&self, inner: Loop<'_>) -> bool {
        let reached = inner.inst.results[0];
        let asks_if_finished = |inst: &&Inst| {
            inst.op.is_comparison()
                && !self.uniformity.any_varies(&[inner.start, inner.end])
                && (inst.args == [reached, inner.end] || inst.args == [inner.end, reached])
        };
        let uses = self.use_counts[reached.index()] as usize;
        uses > 0 && self.f.walk(self.l.body).filter(asks_if_finished).count() < uses
    }
}
