//! Loop-invariant code motion.
//!
//! ```text
//! for i in 0..n { y[i] = a * b + x[0] }
//!     =>   if 0 < n { t = a * b + x[0]; for i in 0..n { y[i] = t } }
//! ```
//!
//! Pure operations leave as many loops as they can, from under branches too; but nothing leaves a
//! rare path, and a division or square root leaves no branch. A load leaves one loop at a time, if
//! that loop does not write its array and no check comes before it.

use rustc_hash::FxHashMap;

use super::support::{LoopWrites, is_costly, loop_writes};
use crate::ir::*;

const LARGEST_REGION: usize = 200;

/// Hoists loads only out of loops that are sure to run, so that perfect nests stay perfect.
pub fn keeping_nests(f: &Function) -> Option<Function> {
    run(f, false)
}

/// Also hoists loads out of a loop that may be empty, by first testing that it is not.
pub fn with_loads(f: &Function) -> Option<Function> {
    run(f, true)
}

fn run(f: &Function, may_test: bool) -> Option<Function> {
    let (depths, moved) = (vec![0; f.value_count()], vec![false; f.value_count()]);
    let mut plan = Placement {
        f,
        may_test,
        writes: loop_writes(f),
        depths,
        moved,
        before: FxHashMap::default(),
        loops: Vec::new(),
    };
    plan.block(&f.body, Place::default());
    (!plan.before.is_empty()).then(|| Hoister { rw: Rewriter::new(f), plan }.run())
}

struct Placement<'a> {
    f: &'a Function,
    may_test: bool,
    writes: LoopWrites,
    /// How many blocks will be around each value.
    depths: Vec<u32>,
    /// By first result.
    moved: Vec<bool>,
    /// By a loop's counter, what goes before it.
    before: FxHashMap<Value, Vec<&'a Inst>>,
    /// The counter of each enclosing loop, and the depth of its body.
    loops: Vec<(Value, u32)>,
}

/// A block's nesting depth, and the least depths to which its cheap and costly instructions may move.
#[derive(Clone, Copy, Default)]
struct Place<'a> {
    depth: u32,
    floor: u32,
    costly_floor: u32,
    /// The loop whose body this is.
    owner: Option<Loop<'a>>,
}

impl<'a> Placement<'a> {
    fn block(&mut self, block: &'a Block, place: Place<'a>) {
        let f = self.f;
        self.settle(&block.params, place.depth);
        let is_hot = |it: &Loop| it.info.role != LoopRole::Conservative;
        let owner = place.owner.filter(|it| is_hot(it) && (self.may_test || is_sure_to_run(f, it)));
        // The arrays that the loop writes; `None` once no load may be hoisted, as after a check.
        let mut written = owner.map(|it| self.writes[&it.counter].clone());
        for inst in f.insts(block) {
            let is_region = !self.loops.is_empty() && is_pure_region(f, inst);
            let floor = match (inst.op.reads(), &written) {
                (Some(array), Some(written)) if !written.contains(&array) => place.depth - 1,
                _ if is_region || is_costly(&inst.op) => place.costly_floor,
                _ if inst.op.is_pure() => place.floor,
                _ => place.depth,
            };
            // What is defined inside a region still has a depth of zero.
            let inner = inst.blocks.iter().filter(|_| is_region).flat_map(|block| f.walk(block));
            let inputs = inst.uses().chain(inner.flat_map(Inst::uses));
            let needed = inputs.map(|input| self.depths[input.index()]).fold(floor, u32::max);
            if let Some(&(counter, body)) = self.loops.iter().find(|&&(_, body)| body > needed) {
                self.before.entry(counter).or_default().push(inst);
                self.moved[inst.result().index()] = true;
                self.settle(&inst.results, body - 1);
                continue;
            }
            self.settle(&inst.results, place.depth);
            self.inner_blocks(inst, place);
            let may_exit = |inst: &Inst| inst.op.may_exit();
            if written.is_some()
                && (may_exit(inst) || inst.blocks.iter().any(|it| f.walk(it).any(may_exit)))
            {
                written = None;
            }
        }
    }

    fn inner_blocks(&mut self, inst: &'a Inst, outer: Place<'a>) {
        let depth = outer.depth + 1;
        for (position, block) in inst.blocks.iter().enumerate() {
            let mut place = Place { depth, owner: inst.as_loop(), ..outer };
            match (&inst.op, position) {
                (Op::If { rare: true }, 0) | (Op::Speculate, 1) | (Op::Guard, _) => {
                    (place.floor, place.costly_floor) = (depth, depth);
                }
                (Op::If { .. }, _) => place.costly_floor = depth,
                _ => {}
            }
            let outer_loops = self.loops.len();
            self.loops.extend(place.owner.map(|it| (it.counter, depth)));
            self.block(block, place);
            self.loops.truncate(outer_loops);
        }
    }

    fn settle(&mut self, values: &[Value], depth: u32) {
        values.iter().for_each(|value| self.depths[value.index()] = depth);
    }
}

/// Whether `inst` is a small `If` that is safe anywhere, like the slow path of an elementary function.
fn is_pure_region(f: &Function, inst: &Inst) -> bool {
    let is_safe = |inst: &Inst| match inst.op {
        Op::Load(array) if !f.ty(inst.result()).is_vector() => {
            matches!(&f.array(array).storage, Storage::Constant(table) if f.range(inst.args[0]).within(0, table.len() as i128 - 1))
        }
        Op::If { .. } => true,
        _ => inst.op.is_pure(),
    };
    let mut inner = inst.blocks.iter().flat_map(|block| f.walk(block)).enumerate();
    matches!(inst.op, Op::If { .. })
        && !inst.results.is_empty()
        && inner.all(|(count, inst)| count < LARGEST_REGION && is_safe(inst))
}

fn is_sure_to_run(f: &Function, it: &Loop<'_>) -> bool {
    f.range(it.start).high < f.range(it.end).low
}

struct Hoister<'a> {
    rw: Rewriter<'a>,
    plan: Placement<'a>,
}

impl<'a> Rewrite<'a> for Hoister<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        if inst.results.first().is_some_and(|result| self.plan.moved[result.index()]) {
            return;
        }
        let Some(it) = inst.as_loop() else { return self.copy(inst) };
        let hoisted = self.plan.before.remove(&it.counter).unwrap_or_default();
        let needs_test = !is_sure_to_run(self.rw.source, &it)
            && hoisted.iter().any(|inst| inst.op.reads().is_some());
        if needs_test {
            self.rw.b.open(&[]);
        }
        hoisted.into_iter().for_each(|inst| self.rw.copy(inst));
        self.copy(inst);
        if needs_test {
            let rw = &mut self.rw;
            let (header, results) = (rw.header(it), rw.get_all(&inst.results));
            let run = rw.b.close(results);
            rw.b.open(&[]);
            let skip = rw.b.close(header.entry_state());
            let runs = rw.b.op(Op::Lt, &header.range());
            let results = rw.b.control(Op::If { rare: false }, &[runs], vec![run, skip]);
            rw.set_all(&inst.results, &results);
        }
    }
}
