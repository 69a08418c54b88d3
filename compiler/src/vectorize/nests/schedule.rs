//! A nest with its dependences, a schedule for it as data, and the code that the two give.

use super::band::{band, interchange, set_finished};
use super::blocks::{blocks_of_rows, in_blocks_of_rows};
use super::candidates::is_same;
use super::fold::fold_sums;
use super::jam::{self, Edge};
use super::pack::{Packed, pack};
use super::partial_sums::share_partial_sums;
use super::price::Price;
use super::statement_order::use_loads_at_once;
use super::tidied;
use super::unroll::{unroll_records, with_whole_blocks};
use crate::analysis::dependence::{Accesses, Dependence};
use crate::analysis::polynomial::Polynomial;
use crate::ir::{Function, Inst, Loop, LoopId, LoopInfo, Op, Rewrite, Rewriter, Value};
use crate::legalize::Pricer;
use crate::report::{Reason, Remark};
use crate::target::{Cpu, Target};

use crate::vectorize::isolate::the_loop;
use crate::vectorize::legality::parts;
use crate::vectorize::prepare::{carry_stores, promote_elements};

/// What is known of an isolated nest.
pub struct Nest<'a> {
    pub f: &'a Function,
    target: &'a Target,
    pub cpu: &'a Cpu,
    pub root: Loop<'a>,
    pub band: Vec<Loop<'a>>,
    pub accesses: &'a Accesses<'a>,
    /// All that there are, provided that no condition is negative.
    pub dependences: Result<Vec<Dependence<'a, 'a>>, Reason>,
    pub conditions: Vec<Polynomial>,
}

#[derive(Clone)]
pub struct Schedule<'a> {
    /// The loops of the band, outermost first.
    pub order: Vec<Loop<'a>>,
    /// The counters of those that run backward.
    pub reversed: Vec<Value>,
    pub jam: Option<Jam<'a>>,
    /// The last loop, if it alone is serial, and runs a few iterations at a time for all the rest of the nest.
    pub blocked: Option<Loop<'a>>,
}

impl<'a> Schedule<'a> {
    pub fn new(order: Vec<Loop<'a>>, jam: Option<Jam<'a>>) -> Self {
        Self { order, reversed: Vec::new(), jam, blocked: None }
    }
}

#[derive(Clone, Copy)]
pub struct Jam<'a> {
    pub l: Loop<'a>,
    pub rows: u32,
    pub edge: Edge,
}

#[derive(Clone)]
pub struct Scheduled<'a> {
    pub schedule: Schedule<'a>,
    pub function: Function,
    pub price: Price,
    /// What was done to which loop.
    pub changes: Vec<(LoopId, Remark)>,
}

/// What a schedule copies into panels, in terms of the nest's own loops.
pub struct Panelled<'a> {
    /// Each of these reads all of it.
    pub rows: Loop<'a>,
    /// The columns and the depth.
    pub extents: [Loop<'a>; 2],
    /// For each column and step in depth.
    pub element_bytes: u32,
    pub only_saves_misses: bool,
}

impl<'a> Nest<'a> {
    pub fn new(f: &'a Function, accesses: &'a Accesses<'a>, target: &'a Target) -> Self {
        let (root, analysed) = (the_loop(f), accesses.dependences());
        let conditions = analysed.as_ref().map_or(Vec::new(), |(_, conditions)| conditions.clone());
        let dependences = analysed.map(|(dependences, _)| dependences);
        Self {
            f,
            target,
            cpu: &target.cpu,
            root,
            band: band(f, root),
            accesses,
            dependences,
            conditions,
        }
    }

    /// Whether a condition compares extents, and so may well fail. The others only ask that one is not
    /// tiny or huge.
    pub fn may_overlap(&self) -> bool {
        self.conditions.iter().any(|condition| condition.atoms().count() > 1)
    }

    /// Whether `l` carries no dependence in any order of the loops.
    pub fn is_independent(&self, l: Loop<'_>) -> bool {
        self.is_independent_within(&[], l)
    }

    /// Whether `l` carries no dependence once the loops `outside` are around it.
    fn is_independent_within(&self, outside: &[Loop<'_>], l: Loop<'_>) -> bool {
        let crosses = |dependence: &Dependence<'_, '_>, l: Loop<'_>| {
            dependence.direction(l).is_some_and(|it| it.is_ne())
        };
        let is_carried = |it: &Dependence<'_, '_>| {
            crosses(it, l) && !outside.iter().any(|&outer| crosses(it, outer))
        };
        self.dependences.as_ref().is_ok_and(|all| !all.iter().any(is_carried))
    }

    /// A dependence between iterations of the outermost loop, as an obstacle.
    pub fn carried_by_root(&self) -> Result<Option<Reason>, Reason> {
        let mut all = self.dependences.as_ref().map_err(Reason::clone)?.iter();
        Ok(all
            .find(|it| it.carrier() == Some(self.root.counter))
            .map(|it| self.accesses.collision(it.sink)))
    }

    /// The source's schedule with this many rows jammed in order, and their skew, if its dependences allow.
    pub fn jam_in_order(&self, rows: u32) -> Option<(Function, u32)> {
        jam::jam_in_order(&self.with_scalars_replaced(self.reorder(&self.source_schedule())), rows)
    }

    /// What later passes will do to any schedule, so that it is jammed and priced as it will run.
    fn with_scalars_replaced(&self, function: Function) -> Function {
        let function = promote_elements(&function).unwrap_or(function);
        let has_short_vectors = self.target.register_bits > 0 && !self.target.scalable;
        tidied(carry_stores(&function, has_short_vectors).unwrap_or(function))
    }

    pub fn loops(&self) -> impl Iterator<Item = Loop<'a>> {
        parts(self.f, self.root.inst).filter_map(Inst::as_loop)
    }

    /// The source's loop `id`, if its bounds are known before the nest.
    pub fn fixed_loop(&self, id: LoopId) -> Option<Loop<'a>> {
        let is_fixed = |bound: Value| !self.f.is_inside(bound, self.root.body);
        self.loops().find(|l| l.is_copy_of(id) && is_fixed(l.start) && is_fixed(l.end))
    }

    pub fn build(&self, schedule: &Schedule<'a>, pricer: &mut Pricer<'_>) -> Scheduled<'a> {
        let Some(Jam { l, rows, edge: Edge::Ordered }) = schedule.jam else {
            return self.finish(schedule, self.reorder(schedule), pricer);
        };
        let Some((function, by)) = self.jam_in_order(rows) else {
            let price = Price { cycles: f32::INFINITY, ..Price::default() };
            return Scheduled {
                schedule: schedule.clone(),
                function: self.f.clone(),
                price,
                changes: Vec::new(),
            };
        };
        let remarks =
            [Remark::Jammed { rows }].into_iter().chain((by > 0).then_some(Remark::Skewed { by }));
        let changes = remarks.map(|remark| (l.id(), remark)).collect();
        Scheduled {
            schedule: schedule.clone(),
            price: Price::of(&function, pricer),
            function,
            changes,
        }
    }

    /// Like [`Self::build`], with panels of this many vectors for the loop around the jammed one.
    pub fn pack(
        &self,
        schedule: &Schedule<'a>,
        vectors: u32,
        pricer: &mut Pricer<'_>,
    ) -> Option<(Scheduled<'a>, Panelled<'a>)> {
        let rows = schedule.jam?.l;
        let outside =
            schedule.order.iter().position(|l| l.counter == rows.counter)?.checked_sub(1)?;
        let Packed { function, depth, element_bytes, only_saves_misses } =
            pack(&self.reorder(schedule), outside, vectors, pricer.target)?;
        let depth = self.fixed_loop(depth)?;
        let (columns, mut scheduled) =
            (schedule.order[outside], self.finish(schedule, function, pricer));
        scheduled.changes.push((columns.id(), Remark::Packed));
        Some((
            scheduled,
            Panelled { rows, extents: [columns, depth], element_bytes, only_saves_misses },
        ))
    }

    /// Like [`Self::build`], without the short inner loops, if there are any.
    pub fn unroll(
        &self,
        schedule: &Schedule<'a>,
        pricer: &mut Pricer<'_>,
    ) -> Option<Scheduled<'a>> {
        let ordered = self.reorder(schedule);
        let (function, loops) = unroll_records(&ordered, the_loop(&ordered))?;
        let mut scheduled = self.finish(schedule, function, pricer);
        scheduled.changes.extend(loops.into_iter().map(|id| (id, Remark::UnrolledForOuterLanes)));
        Some(scheduled)
    }

    /// The source's schedule, with each sum over a constant patch made by one loop.
    pub fn fold(&self, pricer: &mut Pricer<'_>) -> Option<Scheduled<'a>> {
        let schedule = self.source_schedule();
        let (function, loops) = fold_sums(&self.reorder(&schedule), pricer.target)?;
        let mut scheduled = self.finish(&schedule, function, pricer);
        scheduled.changes.extend(loops.into_iter().map(|id| (id, Remark::UnrolledInside)));
        Some(scheduled)
    }

    /// `schedule` in blocks of `depth`, which is the last loop of its band or the one inside that.
    pub fn in_blocks(
        &self,
        schedule: &Schedule<'a>,
        depth: Loop<'a>,
        pricer: &mut Pricer<'_>,
    ) -> Option<Scheduled<'a>> {
        let scheduled = if depth.carried.is_empty() {
            self.build(&Schedule { blocked: Some(depth), ..schedule.clone() }, pricer)
        } else {
            let mut parked = self.finish(
                schedule,
                in_blocks_of_rows(&self.reorder(schedule), self.cpu)?,
                pricer,
            );
            parked.changes.push(self.runs_in_blocks(depth));
            parked
        };
        let whole = with_whole_blocks(&scheduled.function, depth.id(), self.cpu.prefetch_streams);
        Some(Scheduled { function: whole.map_or(scheduled.function, tidied), ..scheduled })
    }

    pub fn source_schedule(&self) -> Schedule<'a> {
        Schedule::new(self.band.clone(), None)
    }

    fn reorder(&self, schedule: &Schedule<'a>) -> Function {
        Reorder { rw: Rewriter::new(self.f), nest: self, schedule }.run()
    }

    /// Jams and prices `function`, whose loops are in order.
    fn finish(
        &self,
        schedule: &Schedule<'a>,
        function: Function,
        pricer: &mut Pricer<'_>,
    ) -> Scheduled<'a> {
        let mut changes = Vec::new();
        if !is_same(&schedule.order, &self.band) {
            let lines = schedule.order.iter().map(|l| l.inst.span.line).collect();
            changes.push((self.root.id(), Remark::Interchanged { lines }));
        }
        changes.extend(schedule.blocked.map(|l| self.runs_in_blocks(l)));
        let reversed = schedule.order.iter().filter(|l| schedule.reversed.contains(&l.counter));
        changes.extend(reversed.map(|l| (l.id(), Remark::Reversed)));
        let mut function = self.with_scalars_replaced(function);
        if let Some(Jam { l, rows, edge }) = schedule.jam {
            function = tidied(jam::jam(&function, edge, self.cpu));
            function = share_partial_sums(&function).map_or(function, tidied);
            function = use_loads_at_once(&function).unwrap_or(function);
            changes.push((l.id(), Remark::Jammed { rows }));
        }
        Scheduled {
            schedule: schedule.clone(),
            price: Price::of(&function, pricer),
            function,
            changes,
        }
    }

    fn runs_in_blocks(&self, l: Loop<'_>) -> (LoopId, Remark) {
        (l.id(), Remark::Blocked { rows: self.cpu.prefetch_streams })
    }
}

/// Puts a band in order, and marks its loops for the steps that follow.
struct Reorder<'s, 'a> {
    rw: Rewriter<'a>,
    nest: &'s Nest<'a>,
    schedule: &'s Schedule<'a>,
}

impl<'a> Rewrite<'a> for Reorder<'_, 'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let (nest, Schedule { order, reversed, jam, blocked }) = (self.nest, self.schedule);
        let marked = |l: Loop<'a>| {
            let is_around = |outer: &Loop<'a>| {
                outer.counter != l.counter && nest.f.is_inside(l.counter, outer.body)
            };
            let outside: Vec<Loop<'a>> = match order.iter().position(|it| it.counter == l.counter) {
                Some(depth) => order[..depth].to_vec(),
                None => nest.loops().filter(is_around).collect(),
            };
            let mut info =
                LoopInfo { is_independent: nest.is_independent_within(&outside, l), ..*l.info };
            info.directives.jam = jam.filter(|jam| jam.l.counter == l.counter).map(|jam| jam.rows);
            info
        };
        match inst.as_loop() {
            Some(l) if nest.band.first().is_some_and(|root| root.counter == l.counter) => {
                let blocks = blocked
                    .map(|l| blocks_of_rows(&mut self.rw, l, order[order.len() - 2], nest.cpu));
                interchange(self, &nest.band, order, reversed, |rw, l| match &blocks {
                    Some((_, piece)) if is_same(blocked.as_slice(), &[l]) => (
                        *piece,
                        LoopInfo { expected_trips: Some(nest.cpu.prefetch_streams), ..marked(l) },
                    ),
                    _ => ([l.start, l.end].map(|bound| rw.get(bound)), marked(l)),
                });
                blocks.into_iter().for_each(|(blocks, _)| blocks.close(&mut self.rw));
                set_finished(&mut self.rw, l);
            }
            Some(l) => self.copy_as(Op::Loop(Box::new(marked(l))), inst),
            None => self.copy(inst),
        }
    }
}
