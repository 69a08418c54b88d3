//! Overlapped tiling: the producers of a parallel stage move into its loop.
//!
//! ```text
//! t = allocate; for y in 0..h + 2 { t[y] = f(y) }  parallel for y in 0..h { out[y] = t[y] + t[y + 2] }
//!     =>   parallel for each s, B apart {
//!              t = allocate; for y in s..s + B + 2 { t[y] = f(y) }  for y in s..s + B { out[y] = t[y] + t[y + 2] }
//!          }
//! ```
//!
//! Neighbouring bands both compute the rows between them, and so share nothing. The stages of a band are
//! then fused as any are, which leaves each thread a window of its own in place of the array.

use std::collections::BTreeMap;
use std::ptr;

use super::arithmetic::Arithmetic;
use super::groups::{self, Group};
use super::reach::{self, MOST_RATE, Run, Stage};
use super::runs;
use super::tiles::{LIMIT, Member, ROWS};
use crate::analysis::polynomial::Polynomials;
use crate::ir::*;
use crate::loops::{Iterations, guard, loop_over};
use crate::report::{Remark, Report};
use crate::target::Cpu;

/// A band has this many times the rows that its neighbours compute too.
const ROWS_PER_SHARED_ROW: i64 = 8;
/// And at least as many as make a chunk, if each takes this long, or one cycle if it is thin.
const ROW_CYCLES: u32 = 256;

pub fn run(f: &Function, cpu: &Cpu, report: &mut Report) -> Option<Function> {
    let f =
        &runs::guard(f, report, |stages| stages.iter().any(|l| l.info.pragmas.parallel.is_some()))?;
    let polynomials = Polynomials::new(f);
    let runs = reach::analyse(f, &polynomials);
    let mut chosen = Vec::new();
    for run in &runs {
        let groups = groups::find(f, &polynomials, run).into_iter();
        chosen.extend(
            groups
                .filter(|group| may_overlap(f, run, group))
                .map(|group| (run, Group { has_strips: false, ..group })),
        );
    }
    for Stage { l, .. } in chosen.iter().flat_map(|(run, group)| group.stages(run)) {
        report.remark(l.id(), l.inst.span, Remark::ParallelInBands);
    }
    (!chosen.is_empty()).then(|| Bander { rw: Rewriter::new(f), chosen: &chosen, cpu }.run())
}

/// Whether the last stage is parallel, and any iterations of the others may be repeated or left out.
fn may_overlap(f: &Function, run: &Run<'_>, group: &Group) -> bool {
    let stages = group.stages(run);
    let (consumer, producers) = stages.split_last().expect("a group has stages");
    let is_repeatable = |stage: &Stage<'_>| {
        let mut written = stage.reaches.iter().filter(|(_, reach)| reach.writes);
        stage.l.carried.is_empty()
            && written.all(|(array, reach)| {
                let keeps_to_one_row = || {
                    reach
                        .rows
                        .as_ref()
                        .is_some_and(|rows| rows.low.len() == 1 && rows.low == rows.high)
                };
                group.folded.contains(array) && (!reach.reads || keeps_to_one_row())
            })
    };
    let is_allocated_here =
        |&array: &ArrayId| f.insts(run.block).any(|inst| inst.op == Op::Allocate(array));
    // A test against wrapping would count bands for iterations.
    let may_wrap = |pragma| {
        f.ownership
            .iter()
            .any(|it| (it.0, it.2) == (pragma, Ownership::Partitioned { may_wrap: true }))
    };
    consumer.l.info.pragmas.parallel.is_some_and(|pragma| !may_wrap(pragma))
        && !group.is_producer(consumer)
        && group.links.keys().eq(&group.folded)
        && group.folded.iter().all(is_allocated_here)
        && producers.iter().all(is_repeatable)
        && groups::deferred(f, run, stages).is_some_and(|deferred| deferred.is_empty())
}

struct Bander<'a, 'r> {
    rw: Rewriter<'a>,
    chosen: &'r [(&'r Run<'a>, Group)],
    cpu: &'r Cpu,
}

impl<'a> Rewrite<'a> for Bander<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inline(&mut self, block: &'a Block, args: &[Value]) -> Vec<Value> {
        let f = self.rw.source;
        self.rw.set_all(&block.params, args);
        let own: Vec<_> = self.chosen.iter().filter(|(run, _)| ptr::eq(run.block, block)).collect();
        let mut members = Vec::new();
        for inst in f.insts(block) {
            // Every guard comes before the first store.
            if inst.as_loop().is_some() && members.is_empty() {
                members = own.iter().map(|(run, group)| self.guarded_members(run, group)).collect();
            }
            let is_stage = |stage: &Stage<'_>| ptr::eq(stage.l.inst, inst);
            match own
                .iter()
                .zip(&members)
                .find(|((run, group), _)| group.stages(run).iter().any(is_stage))
            {
                Some(((run, group), members)) if group.stages(run).last().is_some_and(is_stage) => {
                    self.bands(run, group, members)
                }
                Some(_) => {}
                None if matches!(inst.op, Op::Allocate(array) if own.iter().any(|it| it.1.folded.contains(&array))) =>
                {
                    let succeeds = self.rw.b.bool(true);
                    self.rw.set(inst.result(), succeeds);
                }
                None => dslc_dsl::limits::with_stack(|| self.copy(inst)),
            }
        }
        self.rw.get_all(&block.yields)
    }
}

impl<'a> Bander<'a, '_> {
    fn guarded_members(&mut self, run: &Run<'a>, group: &Group) -> Vec<Member> {
        let (rw, stages, mut assumptions) = (&mut self.rw, group.stages(run), Vec::new());
        let members =
            stages.iter().map(|stage| Member::new(rw, stage, group, &mut assumptions)).collect();
        let are_small = Iterations::of(rw, stages[0].l).test(rw, &assumptions);
        guard(&mut rw.b, are_small, &[]);
        members
    }

    fn bands(&mut self, run: &Run<'a>, group: &Group, members: &[Member]) {
        let stages = group.stages(run);
        let (consumer, [start, end]) =
            (stages[stages.len() - 1].l, members[stages.len() - 1].ranges[ROWS]);
        self.rw.stand_at(consumer.inst);
        let is_thin = group
            .links
            .keys()
            .all(|array| run.strides[array].as_constant().is_some_and(|it| it < MOST_RATE));
        let least = (self.cpu.chunk_cycles / if is_thin { 1 } else { ROW_CYCLES }).max(2);
        let m = Arithmetic::new(&mut self.rw.b);
        let rows =
            members.iter().flat_map(|member| member.bands.values()).map(|(_, bands)| bands[ROWS]);
        let shared = rows.fold(m.of(0), |sum, band| sum + band.high - band.low);
        let size = (shared * ROWS_PER_SHARED_ROW).max(i64::from(least)).min(LIMIT);
        let (count, size) =
            ((m.of(end) - start).max(0).min(2 * LIMIT).div_ceil(size).value, size.value);

        let initial = self.rw.get_all(consumer.initial);
        let header = Header::new([self.rw.b.index(0), count], self.rw.b.index(1), &initial);
        let params = self.rw.b.open_loop(&header);
        let m = Arithmetic::new(&mut self.rw.b);
        let first = m.of(params[0]) * size + start;
        let ranges = needed_ranges(&m, members, [first.value, (first + size).min(end).value]);
        group.folded.iter().for_each(|&array| self.allocate(run, array));
        let mut next = vec![self.rw.b.bool(false)];
        for (&Stage { l, .. }, range) in stages.iter().zip(ranges) {
            let info =
                LoopInfo { pragmas: LoopHints { parallel: None, ..l.info.pragmas }, ..*l.info };
            let header = Header::new(range, self.rw.get(l.step), &params[1..=l.carried.len()]);
            next.extend(&loop_over(&mut self.rw, l, info, &header)[1..]);
        }
        let pragmas =
            LoopHints { parallel: consumer.info.pragmas.parallel, ..LoopHints::default() };
        let last =
            self.rw.b.close_loop(LoopInfo { pragmas, ..LoopInfo::scalar(None) }, &header, next);
        for (Stage { l, .. }, member) in stages.iter().zip(members) {
            let counter = self.rw.b.op(Op::Max, &member.ranges[ROWS]);
            self.rw.set_all(&l.inst.results, &[&[counter], &last[1..]].concat());
        }
    }

    /// All of it, of which fusion then keeps a window. The error is the one that conservative code has.
    fn allocate(&mut self, run: &Run<'a>, array: ArrayId) {
        let f = self.rw.source;
        let is_allocation = |inst: &Inst| inst.op == Op::Allocate(array);
        let allocation =
            f.insts(run.block).find(|inst| is_allocation(inst)).expect("the run allocates it");
        let check = f.walk(&f.body).find(|inst| {
            matches!(inst.op, Op::Require(_)) && f.def(inst.args[0]).is_some_and(is_allocation)
        });
        // No copy, whose result would take the place of the one that the run yields.
        let count = self.rw.get(allocation.args[0]);
        let succeeds = self.rw.b.typed(Op::Allocate(array), &[count], Type::BOOL);
        self.rw.b.effect(check.expect("an allocation is checked").op.clone(), &[succeeds, count]);
    }
}

/// Bounds inference, from the last stage back: the iterations that store the rows which later ones need.
fn needed_ranges(m: &Arithmetic<'_>, members: &[Member], last: [Value; 2]) -> Vec<[Value; 2]> {
    let (mut ranges, mut needed) = (Vec::new(), BTreeMap::<ArrayId, [Value; 2]>::new());
    let hull =
        |[a, b]: [Value; 2], [c, d]: [Value; 2]| [m.of(a).min(c).value, m.of(b).max(d).value];
    for member in members.iter().rev() {
        let written = member.bands.iter().filter(|(_, (writes, _))| *writes);
        let parts = written.filter_map(|(array, (_, bands))| {
            let (&[low, high], band) = (needed.get(array)?, bands[ROWS]);
            let start = (m.of(low) - band.high + (band.rate - 1)).div_floor(band.rate);
            Some([start.value, ((m.of(high) - band.low).div_floor(band.rate) + 1).value])
        });
        let [start, end] = member.ranges[ROWS];
        let within =
            |[from, to]: [Value; 2]| [m.of(from).max(start).value, m.of(to).min(end).value];
        let range = if ranges.is_empty() {
            last
        } else {
            parts.reduce(hull).map_or([start, start], within)
        };
        for (&array, (_, bands)) in &member.bands {
            let band = bands[ROWS];
            let rows = [
                m.of(range[0]) * band.rate + band.low,
                (m.of(range[1]) - 1) * band.rate + band.high,
            ]
            .map(|row| row.value);
            needed.entry(array).and_modify(|known| *known = hull(*known, rows)).or_insert(rows);
        }
        ranges.insert(0, range);
    }
    ranges
}
