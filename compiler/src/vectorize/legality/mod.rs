//! Whether an if-converted loop can run many iterations in step, and in what order its parts must.
//! Nothing here depends on a width, and nothing changes the program.

mod bits;
mod chains;
mod cursors;
mod graph;
mod memory;
mod patterns;
mod promise;
mod recurrence;
mod selections;
mod shortcuts;
mod uniformity;

use rustc_hash::FxHashSet;

use self::graph::Graph;
pub use self::graph::parts;
use self::memory::Ordering;
pub use self::patterns::{AccessPattern, AccessPatterns, MAX_GROUP};
pub use self::recurrence::*;
pub use self::uniformity::Uniformity;
use super::if_conversion::condition_of;
use super::isolate::the_loop;
use crate::analysis::dependence::Accesses;
use crate::analysis::polynomial::Polynomials;
use crate::ir::{ArrayId, Combine, FpFlags, Function, Inst, Interval, Loop, Op, Value};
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
    is_independent: bool,
}

/// A loop that can be vectorized.
pub struct Body<'a> {
    pub of: Analysis<'a>,
    /// What decides whether the iterations of a step all go on and pass their checks. It has no
    /// effects, so a step can be given up until these are done.
    pub deciding: Vec<Task<'a>>,
    pub committing: Vec<Task<'a>>,
    pub recurrences: Vec<Recurrence<'a>>,
    /// The numbers of reductions that are alike, as many to a team as a loaded record has members.
    pub teams: Vec<Vec<usize>>,
    pub patterns: AccessPatterns,
    pub lookahead: Option<Vec<Lookahead<'a>>>,
    /// What must be true for the vector code to be right. A guard tests it before the loop.
    pub assumptions: Vec<Assumption>,
    /// The shortest dependence distance that a step must not span.
    pub max_step: Option<(u64, Reason)>,
    pub crosses_iterations: bool,
    /// Why a part stays serial, where that is more than a pragma tolerates.
    pub obstacle: Option<Reason>,
}

impl Body<'_> {
    pub fn is_float(&self, recurrence: &Recurrence<'_>) -> bool {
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
        self.recurrences
            .iter()
            .any(|r| matches!(r, Recurrence::Reduction { .. }) && self.is_float(r))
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

    pub fn legalize(self) -> Result<Body<'a>, Reason> {
        self.check_inner_loops()?;
        let accesses = Accesses::of(self.f, self.polynomials, self.l);
        let (cursors, mut replaced): (Vec<Cursor>, Vec<Vec<&Inst>>) =
            self.cursors().into_iter().unzip();
        let Ordering { mut orders, mut assumptions, crosses_iterations } =
            self.order_memory(&accesses, &cursors)?;

        let values = Graph::of(self.f, self.l);
        let with_orders = |orders: &[memory::Order]| {
            let mut graph = values.clone();
            orders.iter().for_each(|order| graph.order(order.first, order.then));
            let components = graph.components();
            let mut component_of = vec![0; graph.statements.len() + self.l.carried.len()];
            for (number, component) in components.iter().enumerate() {
                component.iter().for_each(|&node| component_of[node] = number);
            }
            (graph, components, component_of)
        };
        // A cycle through memory is cut by a step no longer than its distance. So is a load of what
        // a vector store has just written, which would stall.
        let (_, _, component_of) = with_orders(&orders);
        let is_cut = |order: &memory::Order| {
            order.distance > Some(1)
                && (component_of[order.first] == component_of[order.then]
                    || order.distance >= Some(1 << 12))
        };
        let max_step = orders
            .iter()
            .filter(|order| is_cut(order))
            .min_by_key(|order| order.distance)
            .and_then(|order| {
                let (iterations, span) = (order.distance?, values.statements[order.then].span);
                Some((iterations, Obstacle::Distance { iterations }.at(span)))
            });
        orders.retain(|order| !is_cut(order));
        let (graph, components, component_of) = with_orders(&orders);
        let through_memory: FxHashSet<usize> = orders
            .iter()
            .filter(|order| component_of[order.first] == component_of[order.then])
            .map(|order| component_of[order.first])
            .collect();

        assumptions.extend(
            cursors
                .iter()
                .flat_map(|cursor| self.limited(cursor))
                .map(|it| Assumption::Within(it, Interval::NO_WRAP)),
        );
        let mut recurrences: Vec<Recurrence> =
            cursors.into_iter().map(Recurrence::Cursor).collect();
        for (choice, statements) in self.choices() {
            recurrences.push(Recurrence::Choice(choice));
            replaced.push(statements);
        }
        let replaced: FxHashSet<*const Inst> =
            replaced.iter().flatten().map(|&inst| std::ptr::from_ref(inst)).collect();
        let selections = recurrences.len();

        let checks = (0..graph.statements.len())
            .filter(|&node| self.has_part(graph.statements[node], Op::may_exit));
        let decides = graph.ancestors(checks.chain(graph.node(self.l.stop)).collect());
        let (mut deciding, mut committing, mut obstacle) = (Vec::new(), Vec::new(), None);
        for (number, component) in components.iter().enumerate() {
            let (nodes, carried) = component
                .split_at(component.partition_point(|&node| node < graph.statements.len()));
            let slots: Vec<usize> =
                carried.iter().map(|node| node - graph.statements.len()).collect();
            let mut statements: Vec<&Inst> =
                nodes.iter().map(|&node| graph.statements[node]).collect();
            let is_deciding = decides[component[0]];
            if let Some(store) = statements
                .iter()
                .find(|inst| is_deciding && self.has_part(inst, |op| op.writes().is_some()))
            {
                return Err(Obstacle::ExitDependsOnStore.at(store.span));
            }
            let tasks = if is_deciding { &mut deciding } else { &mut committing };

            statements.retain(|&inst| !replaced.contains(&std::ptr::from_ref(inst)));
            let owns = |recurrence: &Recurrence| {
                recurrence.slots().iter().any(|slot| slots.contains(slot))
            };
            if let Some(selection) = recurrences[..selections].iter().position(owns) {
                if slots.len() > 1 || !statements.is_empty() {
                    return Err(self.true_recurrence(&accesses, &slots, &statements));
                }
                tasks.push(Task::Recurrence(selection));
                continue;
            }
            if slots.is_empty() && nodes.len() == 1 {
                tasks.extend(statements.into_iter().map(Task::Statement));
                continue;
            }
            let has_bitmap = recurrences.iter().any(|r| matches!(r, Recurrence::Bitmap { .. }));
            if let Some(bitmap) =
                self.bitmap_update(&statements).filter(|_| slots.is_empty() && !has_bitmap)
            {
                tasks.push(Task::Recurrence(recurrences.len()));
                recurrences.push(bitmap);
                continue;
            }
            let recognised = (!through_memory.contains(&number))
                .then(|| self.recognise(&slots, &statements, &mut assumptions));
            let Some(recognised) = recognised.flatten() else {
                let reason = self.true_recurrence(&accesses, &slots, &statements);
                // A cursor has no lanes for scalar code to read.
                let is_at_cursor = |inst: &Inst| {
                    recurrences.iter().any(|recurrence| {
                        matches!(recurrence, Recurrence::Cursor(cursor) if inst.args.first().is_some_and(|first| cursor.users.contains(first)))
                    })
                };
                // Nor can scalar code that runs once for each lane give one value for them all.
                let is_shared = |&result: &Value| {
                    !self.uniformity.varies(result) && self.use_counts[result.index()] > 0
                };
                if (is_deciding && self.has_exit())
                    || statements
                        .iter()
                        .any(|inst| is_at_cursor(inst) || inst.results.iter().any(is_shared))
                    || statements.iter().any(|inst| self.has_part(inst, Op::may_exit))
                {
                    return Err(reason);
                }
                let shortcut = self.shortcut(&slots, &statements);
                if shortcut.is_none() && !self.is_tolerated(&slots, &statements) {
                    obstacle.get_or_insert(reason);
                }
                tasks.push(Task::Recurrence(recurrences.len()));
                recurrences.push(Recurrence::Serial(Serial { slots, statements, shortcut }));
                continue;
            };
            let runs_statements = matches!(
                recognised[0],
                Recurrence::Reduction { .. } | Recurrence::Induction { .. }
            );
            for recurrence in recognised {
                if let Recurrence::Reduction { slot, combine: Combine::Min | Combine::Max, .. }
                | Recurrence::Scan {
                    slot,
                    kind: ScanKind::Combine(Combine::Min | Combine::Max),
                    ..
                } = recurrence
                    && self.assumes_numbers
                    && self.f.elem(self.l.carried[slot]).is_float()
                {
                    assumptions.push(Assumption::NotNan(self.l.carried[slot]));
                }
                tasks.push(Task::Recurrence(recurrences.len()));
                recurrences.push(recurrence);
            }
            tasks.extend(statements.into_iter().filter(|_| runs_statements).map(Task::Statement));
        }

        let patterns = self.patterns(&accesses, &recurrences, &mut assumptions);
        for recurrence in recurrences.iter_mut().filter(|_| patterns.phase.is_none()) {
            if let Some(deferred) = self.deferred(recurrence) {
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
            lookahead: self.lookahead(&recurrences),
            teams: self.teams(&recurrences, &patterns),
            of: self,
            deciding,
            committing,
            recurrences,
            patterns,
            assumptions,
            max_step,
            crosses_iterations,
            obstacle,
        })
    }

    fn has_part(&self, statement: &Inst, test: impl Fn(&Op) -> bool) -> bool {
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

    fn recognise(
        &self,
        slots: &[usize],
        statements: &[&'a Inst],
        assumptions: &mut Vec<Assumption>,
    ) -> Option<Vec<Recurrence<'a>>> {
        match *slots {
            [slot] if statements.is_empty() && self.l.next[slot] != self.l.carried[slot] => {
                Some(vec![Recurrence::Previous { slot }])
            }
            [slot] => Some(vec![self.chained(slot, statements, assumptions)?]),
            // Several accumulators may pass through one inner loop.
            _ => slots.iter().map(|&slot| self.reduction(slot, statements, assumptions)).collect(),
        }
    }

    /// Ordered reductions and updates through colliding indices block no pragma. Nor do conditional
    /// stores that are promised not to collide.
    fn is_tolerated(&self, slots: &[usize], statements: &[&'a Inst]) -> bool {
        let is_indirect = |inst: &&Inst| {
            inst.op.writes().is_some()
                && (self.uniformity.slope(&self.polynomials.of(inst.args[0])).is_none()
                    || (self.is_promised() && condition_of(inst).is_some()))
        };
        slots.iter().all(|&slot| self.is_ordered_reduction(slot, statements))
            && (!slots.is_empty() || statements.iter().any(is_indirect))
    }

    fn true_recurrence(
        &self,
        accesses: &Accesses<'a>,
        slots: &[usize],
        statements: &[&'a Inst],
    ) -> Reason {
        let store = statements.iter().find_map(|inst| Some((inst.span, inst.op.writes()?)));
        if let Some((span, array)) = store {
            let (name, promise_helps) =
                (self.f.array(array).name.clone(), self.promise_helps(accesses, array));
            return Obstacle::MemoryRecurrence { array: name, promise_helps }.at(span);
        }
        let span = statements.last().map_or(self.l.inst.span, |inst| inst.span);
        let algebra_helps = matches!(*slots, [slot] if self.wants_algebra(slot, statements));
        Obstacle::Recurrence { algebra_helps, is_nested: false }.at(span)
    }
}
