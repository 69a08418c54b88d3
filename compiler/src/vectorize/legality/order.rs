//! Cuts a loop's dependence graph into strongly connected components, and makes a task of each.

use rustc_hash::FxHashSet;

use super::graph::Graph;
use super::memory::Order;
use super::{Analysis, Task};
use crate::analysis::dependence::Accesses;
use crate::ir::{Inst, Op, Value};
use crate::loops::Assumption;
use crate::report::{Obstacle, Reason};
use crate::vectorize::if_conversion::condition_of;
use crate::vectorize::recurrence::{self, Boxed, Chain, Claim, Serial};

/// No step spans a dependence this long, so it need not order any statements.
const FAR: u64 = 1 << 12;

/// A strongly connected component of the dependence graph.
pub struct Component<'a> {
    slots: Vec<usize>,
    statements: Vec<&'a Inst>,
    /// Some dependence through memory lies on a cycle in it.
    is_through_memory: bool,
    /// An exit or a check waits for it.
    is_deciding: bool,
}

/// The tasks of a step in their order, as far as they are known.
#[derive(Default)]
pub struct Tasks<'a> {
    pub deciding: Vec<Task<'a>>,
    pub committing: Vec<Task<'a>>,
    pub recurrences: Vec<Boxed<'a>>,
    pub obstacle: Option<Reason>,
}

/// The graph with `orders` added, and for each node the number of its component.
fn with_orders<'a>(
    values: &Graph<'a>,
    orders: &[Order],
) -> (Graph<'a>, Vec<Vec<usize>>, Vec<usize>) {
    let mut graph = values.clone();
    orders.iter().for_each(|order| graph.order(order.first, order.then));
    let components = graph.components();
    let mut component_of = vec![0; components.iter().map(Vec::len).sum()];
    for (number, component) in components.iter().enumerate() {
        component.iter().for_each(|&node| component_of[node] = number);
    }
    (graph, components, component_of)
}

/// Removes the orders that a step no longer than their distance cannot break, where that cuts a
/// cycle. Returns the shortest such distance.
pub fn cut_cycles(values: &Graph<'_>, orders: &mut Vec<Order>) -> Option<(u64, Reason)> {
    let (_, _, component_of) = with_orders(values, orders);
    let is_cut = |order: &mut Order| {
        let is_on_cycle = component_of[order.first] == component_of[order.then];
        order.distance > Some(1) && (is_on_cycle || order.distance >= Some(FAR))
    };
    let shortest = orders.extract_if(.., is_cut).min_by_key(|order| order.distance)?;
    let (iterations, span) = (shortest.distance?, values.statements[shortest.then].span);
    Some((iterations, Obstacle::Distance { iterations }.at(span)))
}

impl<'a> Analysis<'a> {
    /// Each after those that it needs.
    pub(super) fn components(&self, values: &Graph<'a>, orders: &[Order]) -> Vec<Component<'a>> {
        let (graph, components, component_of) = with_orders(values, orders);
        let on_cycles =
            orders.iter().filter(|order| component_of[order.first] == component_of[order.then]);
        let through_memory: FxHashSet<usize> =
            on_cycles.map(|order| component_of[order.first]).collect();
        let count = graph.statements.len();
        let checks = (0..count).filter(|&node| self.has_part(graph.statements[node], Op::may_exit));
        let decides = graph.ancestors(checks.chain(graph.node(self.l.stop)).collect());
        let each = components.iter().enumerate().map(|(number, nodes)| {
            let (statements, carried) = nodes.split_at(nodes.partition_point(|&node| node < count));
            Component {
                slots: carried.iter().map(|node| node - count).collect(),
                statements: statements.iter().map(|&node| graph.statements[node]).collect(),
                is_through_memory: through_memory.contains(&number),
                is_deciding: decides[nodes[0]],
            }
        });
        each.collect()
    }

    /// `claims` are the recurrences that were found without the graph.
    pub(super) fn tasks(
        &self,
        accesses: &Accesses<'a>,
        components: Vec<Component<'a>>,
        claims: Vec<Claim<'a>>,
        assumptions: &mut Vec<Assumption>,
    ) -> Result<Tasks<'a>, Reason> {
        let claimed: FxHashSet<*const Inst> =
            claims.iter().flat_map(|claim| &claim.statements).map(|&inst| inst as _).collect();
        let owners: Vec<Vec<usize>> = claims.iter().map(|claim| claim.recurrence.slots()).collect();
        let recurrences = claims.into_iter().map(|claim| claim.recurrence).collect();
        let mut tasks = Tasks { recurrences, ..Tasks::default() };
        for mut component in components {
            let stores = |inst: &&&Inst| {
                component.is_deciding && self.has_part(inst, |op| op.writes().is_some())
            };
            if let Some(store) = component.statements.iter().find(stores) {
                return Err(Obstacle::ExitDependsOnStore.at(store.span));
            }
            let is_acyclic = component.slots.is_empty() && component.statements.len() == 1;
            component.statements.retain(|&inst| !claimed.contains(&(inst as _)));
            let Component { ref slots, ref statements, is_deciding, .. } = component;
            let own =
                match owners.iter().position(|owned| owned.iter().any(|slot| slots.contains(slot)))
                {
                    Some(_) if slots.len() > 1 || !statements.is_empty() => {
                        return Err(self.true_recurrence(accesses, &component));
                    }
                    Some(owner) => vec![Task::Recurrence(owner)],
                    None if is_acyclic => statements.iter().copied().map(Task::Statement).collect(),
                    None => self.cycle(accesses, &component, &mut tasks, assumptions)?,
                };
            if is_deciding { &mut tasks.deciding } else { &mut tasks.committing }.extend(own);
        }
        Ok(tasks)
    }

    /// Adds the recurrences of `cycle` to `tasks`, and returns what a step must do for them.
    fn cycle(
        &self,
        accesses: &Accesses<'a>,
        cycle: &Component<'a>,
        tasks: &mut Tasks<'a>,
        assumptions: &mut Vec<Assumption>,
    ) -> Result<Vec<Task<'a>>, Reason> {
        let Component { slots, statements, .. } = cycle;
        // Steps can be in phase with the words of only one bitmap.
        let has_bitmap = tasks.recurrences.iter().any(|it| it.bitmap_store().is_some());
        let recognised = if !cycle.is_through_memory {
            recurrence::of_cycle(self, slots, statements, assumptions)
        } else if slots.is_empty() && !has_bitmap {
            recurrence::of_memory_cycle(self, statements).map(|only| vec![only])
        } else {
            None
        };
        let found = match recognised {
            Some(found) => found,
            None => vec![self.serial(accesses, cycle, tasks)?],
        };
        let keeps_statements = found.iter().any(|it| it.properties().keeps_statements);
        let first = tasks.recurrences.len();
        tasks.recurrences.extend(found);
        let kept = statements.iter().copied().filter(|_| keeps_statements).map(Task::Statement);
        Ok((first..tasks.recurrences.len()).map(Task::Recurrence).chain(kept).collect())
    }

    /// `cycle` as scalar code that runs once for each lane.
    fn serial(
        &self,
        accesses: &Accesses<'a>,
        cycle: &Component<'a>,
        tasks: &mut Tasks<'a>,
    ) -> Result<Boxed<'a>, Reason> {
        let reason = self.true_recurrence(accesses, cycle);
        // A compress index has no lanes for scalar code to read.
        let is_at_cursor = |inst: &Inst| {
            let mut cursors = tasks.recurrences.iter().filter_map(|it| it.as_compress_index());
            cursors
                .any(|cursor| inst.args.first().is_some_and(|first| cursor.users.contains(first)))
        };
        // Nor can scalar code that runs once for each lane give one value for them all.
        let is_shared = |&result: &Value| {
            !self.uniformity.varies(result) && self.use_counts[result.index()] > 0
        };
        let is_in_the_way = |inst: &&Inst| {
            is_at_cursor(inst)
                || inst.results.iter().any(is_shared)
                || self.has_part(inst, Op::may_exit)
        };
        if (cycle.is_deciding && self.has_exit()) || cycle.statements.iter().any(is_in_the_way) {
            return Err(reason);
        }
        let serial = Serial::new(self, cycle.slots.clone(), cycle.statements.clone());
        if serial.speculation.is_none() && !self.is_tolerated(cycle) {
            tasks.obstacle.get_or_insert(reason);
        }
        Ok(Box::new(serial))
    }

    /// Ordered reductions and updates through colliding indices block no pragma. Nor do conditional
    /// stores that are promised not to collide.
    fn is_tolerated(&self, Component { slots, statements, .. }: &Component<'a>) -> bool {
        let is_indirect = |inst: &&Inst| {
            inst.op.writes().is_some()
                && (self.uniformity.slope(&self.polynomials.of(inst.args[0])).is_none()
                    || (self.is_promised() && condition_of(inst).is_some()))
        };
        slots.iter().all(|&slot| Chain::new(self, slot, statements).is_accumulator())
            && (!slots.is_empty() || statements.iter().any(is_indirect))
    }

    fn true_recurrence(
        &self,
        accesses: &Accesses<'a>,
        Component { slots, statements, .. }: &Component<'a>,
    ) -> Reason {
        let store = statements.iter().find_map(|inst| Some((inst.span, inst.op.writes()?)));
        if let Some((span, array)) = store {
            let (name, promise_helps) =
                (self.f.array(array).name.clone(), self.promise_helps(accesses, array));
            return Obstacle::MemoryRecurrence { array: name, promise_helps }.at(span);
        }
        let span = statements.last().map_or(self.l.inst.span, |inst| inst.span);
        let algebra_helps =
            matches!(slots[..], [slot] if Chain::new(self, slot, statements).wants_algebra(self));
        Obstacle::Recurrence { algebra_helps, is_nested: false }.at(span)
    }
}
