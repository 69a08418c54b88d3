//! Loop distribution: each group of statements gets a copy of the loops around it.
//!
//! ```text
//! for i { for j { c[i, j] = 0; for k { c[i, j] += .. } } }
//!   =>   for i { for j { c[i, j] = 0 } }  for i { for j { for k { c[i, j] += .. } } }
//! ```
//!
//! The groups are the strongly connected components of the dependence graph. Arithmetic and loads of
//! arrays that the loop does not write are repeated in each copy. Statements that share any other
//! value stay together, since no scalar is expanded into an array.

use std::cmp::Ordering;

use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::is_innermost;
use super::tidied;
use crate::analysis::components::strongly_connected;
use crate::analysis::dependence::Accesses;
use crate::analysis::polynomial::Polynomials;
use crate::ir::{Function, Inst, Loop, LoopId, Op, Rewrite, Rewriter, Value, When};
use crate::loops::{as_version, has_stop};
use crate::vectorize::isolate::the_loop;
use crate::vectorize::legality::parts;

/// The levels of a nest that are distributed, from the inside out.
const MOST_LEVELS: usize = 4;
const MOST_GROUPS: usize = 8;

/// The isolated nest `f` cut into nests that are as perfect as its dependences allow, and the loops
/// that were distributed. `None` unless the outermost is among them.
pub fn distribute_nest(f: &Function) -> Option<(Function, Vec<LoopId>)> {
    let (mut f, mut distributed) = (f.clone(), Vec::new());
    for _ in 0..MOST_LEVELS {
        let root = f.insts(&f.body).find_map(Inst::as_loop)?;
        let polynomials = Polynomials::new(&f);
        let accesses = Accesses::of(&f, &polynomials, root).without_tests();
        let around_loops =
            [root].into_iter().chain(f.loops(root.body)).filter(|&l| !is_innermost(&f, l));
        let found: Vec<_> =
            around_loops.filter_map(|l| Some((l, groups(&f, &accesses, l, true)?))).collect();
        let is_deepest = |l: &Loop<'_>| {
            found
                .iter()
                .all(|(other, _)| !f.is_inside(other.counter, l.body) || other.counter == l.counter)
        };
        let deepest: Vec<_> = found.iter().filter(|(l, _)| is_deepest(l)).collect();
        let is_done = deepest.first()?.0.counter == root.counter;
        distributed.extend(deepest.iter().map(|(l, _)| l.id()));
        let groups = deepest.into_iter().map(|(l, groups)| (l.counter, groups.clone())).collect();
        f = tidied(Distributor { rw: Rewriter::new(&f), groups }.run());
        if is_done {
            return Some((f, distributed));
        }
    }
    None
}

/// The isolated loop `f`, with its recurrences in loops of their own.
pub fn distribute_loop(f: &Function) -> Option<Function> {
    let (l, polynomials) = (the_loop(f), Polynomials::new(f));
    let accesses = Accesses::of(f, &polynomials, l).without_tests();
    let groups = FxHashMap::from_iter([(l.counter, groups(f, &accesses, l, false)?)]);
    Some(tidied(Distributor { rw: Rewriter::new(f), groups }.run()))
}

/// Statements, and after those the carried values, by their numbers in a loop.
type Group = Vec<usize>;

/// The groups of `l` in an order that keeps its dependences, if there are several. Neighbours stay
/// together unless one has an inner loop, if that is `for_nests`, or else a recurrence.
fn groups(
    f: &Function,
    accesses: &Accesses<'_>,
    l: Loop<'_>,
    for_nests: bool,
) -> Option<Vec<Group>> {
    let statements: Vec<&Inst> = f.insts(l.body).collect();
    let is_open = !has_stop(f, l) && (!for_nests || l.is_unconstrained());
    let (dependences, _) = is_open.then(|| accesses.dependences().ok())??;
    let written: FxHashSet<_> = f.walk(l.body).filter_map(|inst| inst.op.writes()).collect();
    let mut needs = vec![Vec::new(); statements.len() + l.carried.len()];
    // The node that gives each value which cannot be computed again.
    let mut owners: FxHashMap<Value, usize> =
        l.carried.iter().copied().zip(statements.len()..).collect();
    let (mut is_repeated, mut holders) = (vec![false; needs.len()], FxHashMap::default());
    let mut tie = |a: usize, b: usize| {
        needs[a].push(b);
        needs[b].push(a);
    };
    for (node, &statement) in statements.iter().enumerate() {
        let used: Vec<usize> = parts(f, statement)
            .flat_map(Inst::uses)
            .filter_map(|value| owners.get(&value).copied())
            .collect();
        let is_plain = |inst: &Inst| {
            // With a permission, two copies of a float minimum may choose differently.
            let is_a_choice = matches!(inst.op, Op::Min | Op::Max) && !inst.flags.is_empty();
            inst.as_loop().is_none()
                && !is_a_choice
                && inst.op.writes().is_none()
                && inst.op.reads().is_none_or(|array| !written.contains(&array))
        };
        is_repeated[node] = used.is_empty() && parts(f, statement).all(is_plain);
        used.into_iter().for_each(|owner| tie(node, owner));
        owners.extend(
            statement.results.iter().filter(|_| !is_repeated[node]).map(|&result| (result, node)),
        );
        holders.extend(parts(f, statement).map(|inst| (std::ptr::from_ref(inst), node)));
    }
    for (next, node) in l.next.iter().zip(statements.len()..) {
        owners.get(next).into_iter().for_each(|&owner| tie(node, owner));
    }
    let mut carried_by_it = Vec::new();
    for dependence in &dependences {
        let mut outside =
            dependence.directions.iter().take_while(|(counter, _)| *counter != l.counter);
        let ends = [dependence.source, dependence.sink]
            .map(|access| holders.get(&std::ptr::from_ref(access.inst)));
        if let [Some(&source), Some(&sink)] = ends
            && outside.all(|(_, it)| *it == Ordering::Equal)
        {
            needs[sink].push(source);
            carried_by_it
                .extend((dependence.carrier() == Some(l.counter)).then_some([source, sink]));
        }
    }
    let stands_alone = |group: &Group| match for_nests {
        true => group
            .iter()
            .filter_map(|&node| statements.get(node))
            .any(|inst| parts(f, inst).any(|it| it.as_loop().is_some())),
        false => {
            group.last() >= Some(&statements.len())
                || carried_by_it.iter().any(|ends| ends.iter().all(|end| group.contains(end)))
        }
    };
    let components = strongly_connected(&needs).into_iter().filter(|group| !is_repeated[group[0]]);
    let components: Vec<Group> = components.collect();
    let merged = components.chunk_by(|a, b| !stands_alone(a) && !stands_alone(b));
    let repeated: Group = (0..statements.len()).filter(|&node| is_repeated[node]).collect();
    let groups: Vec<Group> =
        merged.map(|neighbours| [neighbours.concat(), repeated.clone()].concat()).collect();
    (2..=MOST_GROUPS).contains(&groups.len()).then_some(groups)
}

struct Distributor<'a> {
    rw: Rewriter<'a>,
    /// By the counter of their loop.
    groups: FxHashMap<Value, Vec<Group>>,
}

impl<'a> Rewrite<'a> for Distributor<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some((l, groups)) =
            inst.as_loop().and_then(|l| Some((l, self.groups.remove(&l.counter)?)))
        else {
            return self.copy(inst);
        };
        let mut header = self.rw.header(l);
        for (number, group) in (1..).zip(&groups) {
            let piece = |rw: &mut Rewriter<'a>| {
                let params = rw.b.open_loop(&header);
                rw.set_all(&l.body.params, &params);
                let statements = rw.source.insts(l.body).enumerate();
                statements
                    .filter(|(node, _)| group.contains(node))
                    .for_each(|(_, inst)| rw.copy(inst));
                let mut yields = vec![rw.b.bool(false)];
                for (slot, node) in (l.body.insts.len()..).take(l.next.len()).enumerate() {
                    yields.push(rw.get(if group.contains(&node) {
                        l.next[slot]
                    } else {
                        l.carried[slot]
                    }));
                }
                let mut info = *l.info;
                // Under a demand for vectors, the pragma goes on to allow a recurrence lane by lane.
                info.pragmas.distribute =
                    info.pragmas.distribute.filter(|_| info.pragmas.vectorize.is_some());
                rw.stand_at(inst);
                rw.b.close_loop(info, &header, yields)
            };
            // An inner loop's pieces are numbered once the outermost loop is distributed around them.
            let is_outermost = the_loop(self.rw.source).counter == l.counter;
            let results = if is_outermost {
                as_version(&mut self.rw, When::Piece(number), true, piece)
            } else {
                piece(&mut self.rw)
            };
            header = header.resumed(&[&[header.start()], &results[1..]].concat(), header.end());
            self.rw.set_all(&inst.results, &results);
        }
    }
}
