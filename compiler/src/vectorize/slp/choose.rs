//! Decides where packs beat both scalar code and lanes across iterations.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Subject;
use super::butterflies::short_trips;
use super::plan::{Ladder, Plan, Planner, SHORT_DOUBLING};
use super::trace::{Trace, has_pragmas, is_plain, is_traceable, results_of, with_inner};
use crate::analysis::polynomial::Polynomials;
use crate::ir::{Block, Function, Inst, Loop, LoopRole, Op, Storage, Value};
use crate::legalize::Pricer;
use crate::report::Cost;
use crate::vectorize::decide::{Decisions, is_demanded};
use crate::vectorize::estimate;

/// Packs must win by this much, for their size.
const MARGIN: f32 = 0.92;

/// Packs for several passes may seem this much dearer than those for each alone, whose price leaves
/// out that each waits for the stores of the one before.
const FUSED_PASSES: f32 = 1.25;

/// A vector of the loop vectorizer that takes this many cycles is too dear for the end of each row.
const HEAVY_VECTOR: f32 = 100.0;

/// The cycles that it takes to combine the lanes of a reduction.
const HORIZONTAL_STEP: f32 = 6.0;

/// Where the loop vectorizer would compute the same registers, but four or more at a time, packs may
/// be this much dearer. They only count more often, and have far less to do than its masked tail.
const FINER: f32 = 1.15;

pub enum Choice {
    Loop(Box<Version>),
    /// The loop vectorizer has the loop, but for up to `most` iterations that its `stride` leaves over.
    Remainder {
        stride: u32,
        most: u32,
        version: Box<Version>,
    },

    /// The loop has further versions, for these trip counts of the loop inside it.
    ShortInner {
        trips: Value,
        line: u32,
        versions: Vec<(i64, Version)>,
    },
    /// So many instructions, from this one on.
    Region(usize, Box<Subject>, Rc<Plan>),
}

pub struct Version {
    pub subject: Subject,
    pub ladder: Ladder,
    pub cost: Cost,
}

impl Version {
    fn new(subject: Subject, ladder: Ladder, trips: f32, scalar_cycles: f32) -> Self {
        let (cycles, first) = (ladder.cycles / trips.max(1.0), &ladder.plans[0]);
        let cost = Cost { cycles, scalar_cycles, bound: first.bound, widths: vec![first.lanes()] };
        Self { subject, ladder, cost }
    }
}

/// Each with the instruction that it replaces.
type Choices<'f> = Vec<(&'f Inst, Choice)>;

pub fn choose<'f>(f: &'f Function, pricer: &mut Pricer<'_>) -> Choices<'f> {
    let (polynomials, uses, rivals, improved) = Default::default();
    Chooser { f, pricer, polynomials, uses, rivals, improved }.block(&f.body, None).0
}

/// What the loop vectorizer would make of a loop.
#[derive(Clone, Copy)]
struct Rival {
    cycles: f32,
    /// The iterations in a vector, if it has any.
    stride: Option<u32>,
    /// Likewise in a step.
    step: Option<u32>,
    keeps_records: bool,
}

struct Chooser<'f, 'p, 't> {
    f: &'f Function,
    pricer: &'p mut Pricer<'t>,
    polynomials: OnceCell<Polynomials<'f>>,
    uses: OnceCell<Vec<u32>>,
    /// By a loop's counter. Most kernels have no seeds, and never need them.
    rivals: Option<FxHashMap<Value, Rival>>,
    /// Likewise, the cycles of the loops that have packs in them.
    improved: FxHashMap<Value, f32>,
}

impl<'f> Chooser<'f, '_, '_> {
    fn polynomials(&self) -> &Polynomials<'f> {
        self.polynomials.get_or_init(|| Polynomials::new(self.f))
    }

    fn rival(&mut self, l: Loop<'_>) -> Rival {
        let rivals = self.rivals.get_or_insert_with(|| {
            let decisions = Decisions::without_tails(self.f, self.pricer).by_loop.into_iter();
            decisions
                .map(|(counter, it)| {
                    (
                        counter,
                        Rival {
                            cycles: it.cycles,
                            keeps_records: it.plan.as_ref().is_ok_and(|plan| plan.keeps_records),
                            stride: it.plan.as_ref().ok().map(|plan| plan.stride.min),
                            step: it.plan.ok().map(|plan| plan.stride.min * plan.interleave),
                        },
                    )
                })
                .collect()
        });
        rivals[&l.counter]
    }

    /// The cycles of `insts` as scalar code around the best that is known for the loops in them,
    /// apart from `whole`.
    fn cycles(&mut self, insts: &[&'f Inst], results: &[Value], whole: Option<Value>) -> f32 {
        let mut known = FxHashMap::default();
        for l in with_inner(self.f, insts).filter_map(Inst::as_loop) {
            if l.info.role == LoopRole::Source && Some(l.counter) != whole {
                self.rival_if_planned(l)
                    .into_iter()
                    .for_each(|cycles| _ = known.insert(l.counter, cycles));
            }
        }
        let planned = |inst: &Inst| known.get(&inst.as_loop()?.counter).copied();
        estimate::statements(self.f, insts, results, self.pricer, &planned).cycles
    }

    fn rival_if_planned(&self, l: Loop<'_>) -> Option<f32> {
        let rival = || Some(self.rivals.as_ref()?.get(&l.counter)?.cycles);
        self.improved.get(&l.counter).copied().or_else(rival)
    }

    /// The choices in `block`, which is in the loop `around`, and the cycles that its regions save.
    fn block(&mut self, block: &'f Block, around: Option<Loop<'f>>) -> (Choices<'f>, f32) {
        let (f, mut choices, mut saved) = (self.f, Vec::new(), 0.0);
        let insts: Vec<(&Inst, bool)> =
            f.insts(block).map(|inst| (inst, is_traceable(f, inst))).collect();
        for run in insts.chunk_by(|a, b| a.1 && b.1) {
            let (is_straight, run): (bool, Vec<&Inst>) =
                (run[0].1, run.iter().map(|&(inst, _)| inst).collect());
            let (mut parts, mut saved_by_parts) = (Vec::new(), 0.0);
            for part in run.chunk_by(|a, b| a.as_loop().or(b.as_loop()).is_none()) {
                let (found, gain) = match part[0].as_loop() {
                    Some(l) => {
                        (dslc_dsl::limits::with_stack(|| self.nest(l, around.is_none())), 0.0)
                    }
                    None if is_straight => self.region(part, around, 0.0).unwrap_or_default(),
                    None => self.branch(part[0], around),
                };
                parts.extend(found);
                saved_by_parts += gain;
            }
            // One loop by itself is not worth unrolling, but several may be the passes over a block.
            let has_passes =
                is_straight && with_inner(f, &run).filter_map(Inst::as_loop).nth(1).is_some();
            let whole = has_passes.then(|| self.region(&run, around, saved_by_parts)).flatten();
            let (found, gain) = whole.unwrap_or((parts, saved_by_parts));
            choices.extend(found);
            saved += gain;
        }
        (choices, saved)
    }

    fn branch(&mut self, inst: &'f Inst, around: Option<Loop<'f>>) -> (Choices<'f>, f32) {
        let blocks = match inst.op {
            Op::If { rare } => &inst.blocks[usize::from(rare)..],
            Op::Speculate => &inst.blocks[..1],
            _ => &[],
        };
        let (mut choices, mut saved) = (Vec::new(), 0.0);
        for block in blocks {
            let (found, gain) = dslc_dsl::limits::with_stack(|| self.block(block, around));
            choices.extend(found);
            saved += gain / blocks.len() as f32;
        }
        (choices, saved)
    }

    /// Packs for all of `insts`, if they save more cycles than `to_beat`.
    fn region(
        &mut self,
        insts: &[&'f Inst],
        around: Option<Loop<'f>>,
        to_beat: f32,
    ) -> Option<(Choices<'f>, f32)> {
        let f = self.f;
        with_inner(f, insts).filter(|inst| inst.op.array().is_some()).nth(1)?;
        let trace = Trace::of_region(
            f,
            self.polynomials(),
            insts,
            self.uses.get_or_init(|| f.use_counts()),
        )?;
        let mut subject = Subject::new(trace, f, insts)?;
        subject.dependences.reloads = reloads(f, &subject.trace, insts, around);
        let (plan, cycles) = Planner::new(f, &subject, self.pricer, false).best(1)?;
        if let Some(l) = with_inner(f, insts).find_map(Inst::as_loop) {
            self.rival(l);
        }
        let used = results_of(insts)
            .into_iter()
            .zip(&subject.trace.is_used)
            .filter_map(|(value, &is_used)| is_used.then_some(value));
        let before = self.cycles(insts, &used.collect::<Vec<_>>(), None);
        let wins = cycles < (MARGIN * before).min(FUSED_PASSES * (before - to_beat));
        wins.then(|| {
            (
                vec![(insts[0], Choice::Region(insts.len(), Box::new(subject), plan))],
                before - cycles,
            )
        })
    }

    fn nest(&mut self, l: Loop<'f>, is_outermost: bool) -> Choices<'f> {
        let f = self.f;
        let hints = &l.info.pragmas;
        let asks_for_lanes = is_demanded(l) || hints.interleave.or(hints.predicate).is_some();
        if l.info.role != LoopRole::Source || asks_for_lanes {
            return Vec::new();
        } else if has_pragmas(l) {
            return self.inner_nests(l);
        }
        let subject = self.subject(l, None, is_outermost);
        let (mut choices, saved) = match subject {
            // Packs for the whole loop do all that those for its regions could.
            Some(_) => (self.inner_nests(l), 0.0),
            None => self.block(l.body, Some(l)),
        };
        let short = subject.is_none().then(|| self.short_inner(l)).flatten();
        if choices.is_empty() && subject.is_none() && short.is_none() {
            return choices;
        }
        let (mut rival, trips) = (self.rival(l), estimate::trips(f, l));

        if is_outermost && f.constant(l.end).is_none() {
            // A ladder's cycles include its remainder, and those of an outermost loop leave out its tail.
            rival.cycles *= 1.0 + rival.stride.unwrap_or(0) as f32 / trips.max(1.0);
        }
        let scalar = self.cycles(&[l.inst], &l.inst.results, Some(l.counter)) - trips * saved;
        let mut best = scalar.max(0.0);
        if rival.stride.is_some() && scalar >= MARGIN * rival.cycles {
            (choices, best) = (Vec::new(), rival.cycles);
        } else {
            choices.extend(short.map(|versions| (l.inst, versions)));
        }
        // Packs inside the loop have met the margin already.
        let to_beat = if choices.is_empty() { MARGIN * best } else { best };

        let rival = Some(rival).filter(|rival| rival.stride.is_some() && best == rival.cycles);
        if let Some((choice, cycles)) =
            subject.and_then(|subject| self.whole_loop(l, subject, rival, to_beat, is_outermost))
        {
            (choices, best) = (vec![(l.inst, choice)], cycles);
        }
        self.improved.insert(l.counter, best);
        choices
    }

    fn inner_nests(&mut self, l: Loop<'f>) -> Choices<'f> {
        let inner = self.f.insts(l.body).filter_map(Inst::as_loop);
        inner.flat_map(|inner| self.nest(inner, false)).collect()
    }

    /// Packs for all of `l` or for its remainder, and the cycles of the loop then. `rival` is given if
    /// its vectors are what is `to_beat`.
    fn whole_loop(
        &mut self,
        l: Loop<'f>,
        subject: Subject,
        rival: Option<Rival>,
        to_beat: f32,
        is_outermost: bool,
    ) -> Option<(Choice, f32)> {
        let (f, each, trips) = (self.f, self.scalar_iteration(l), estimate::trips(self.f, l));
        let masks_records = |rival: &Rival| rival.keeps_records && self.pricer.target.predicated;
        let (if_finer, may_be_short) = (
            rival.filter(masks_records).map_or(to_beat, |rival| FINER * rival.cycles),
            !is_outermost && f.constant(l.end).is_none(),
        );
        // The most that steps of this many iterations may take. A longer step must pay for what it does
        // to a short loop, whoever plans it.
        let allowance = |copies: u32| {
            let longer = rival.and_then(|it| if may_be_short { it.step } else { it.stride });
            let doublings = longer.and_then(|longer| (longer / copies).checked_ilog2());
            match doublings.unwrap_or(0) {
                doublings if may_be_short => to_beat * SHORT_DOUBLING.powi(doublings as i32),
                2.. => if_finer,
                _ => to_beat,
            }
        };
        // A rival's cycles include its tail, so the ladder's remainder counts too.
        let wins =
            |ladder: &Ladder| rival.is_none() || ladder.cycles < allowance(ladder.plans[0].copies);
        let mut planner = Planner::new(f, &subject, self.pricer, true);
        if let Some(ladder) = planner.ladder(trips, each, allowance(1), is_outermost).filter(wins) {
            let cycles = ladder.cycles;
            return Some((
                Choice::Loop(Box::new(Version::new(subject, ladder, trips, each))),
                cycles,
            ));
        }
        let rival = rival.filter(|_| may_be_short)?;
        let stride = rival.stride.filter(|&stride| stride >= 16)?;
        // A short range that is all in packs needs no horizontal steps either.
        let totals = subject.reductions.len();
        let vector = rival.cycles / trips * stride as f32 + HORIZONTAL_STEP * totals as f32;
        let (is_dear, few) = (vector >= HEAVY_VECTOR || totals > 2, (stride / 4) as f32);
        let ladder = is_dear.then(|| planner.ladder(few, each, vector / 2.0, false))??;
        let most = (stride - 1).min((few * vector / ladder.cycles) as u32);
        let version = Box::new(Version::new(subject, ladder, few, each));
        Some((Choice::Remainder { stride, most, version }, rival.cycles))
    }

    /// The cycles of one iteration of `l`, with no vectors at all.
    fn scalar_iteration(&mut self, l: Loop<'f>) -> f32 {
        let whole =
            estimate::statements(self.f, &[l.inst], &l.inst.results, self.pricer, &|_| None);
        whole.cycles / estimate::trips(self.f, l).max(1.0)
    }

    fn subject(
        &self,
        l: Loop<'f>,
        assumed: Option<(Value, i64)>,
        is_outermost: bool,
    ) -> Option<Subject> {
        let f = self.f;
        let may_unroll = |inst: &Inst| assumed.is_some() || is_traceable(f, inst);
        (is_plain(f, l) && f.insts(l.body).all(may_unroll)).then_some(())?;
        Subject::new(Trace::of_loop(f, self.polynomials(), l, assumed, is_outermost)?, f, &[l.inst])
    }

    /// Versions of a stage of a butterfly network.
    fn short_inner(&mut self, l: Loop<'f>) -> Option<Choice> {
        let (inner, short) = short_trips(self.f, self.polynomials(), l, self.pricer.target)?;
        let (each, trips) = (self.scalar_iteration(inner), estimate::trips(self.f, l));
        let version = |count: i64| {
            let (subject, scalar) =
                (self.subject(l, Some((inner.end, count)), false)?, each * count as f32);
            let ladder = Planner::new(self.f, &subject, self.pricer, true).ladder(
                trips,
                scalar,
                trips * scalar,
                true,
            )?;
            Some((count, Version::new(subject, ladder, trips, scalar)))
        };
        let versions: Vec<_> = short.into_iter().filter_map(version).collect();
        (!versions.is_empty()).then_some(Choice::ShortInner {
            trips: inner.end,
            line: inner.inst.span.line,
            versions,
        })
    }
}

/// Whether the loads of a region may have to wait for scalar stores just before it.
fn reloads(f: &Function, trace: &Trace, insts: &[&Inst], around: Option<Loop<'_>>) -> bool {
    let mut streams = trace.streams.iter().filter(|stream| stream.loads.len() > 1);
    streams.any(|stream| {
        let writes = |inst: &&Inst| inst.op.writes() == Some(stream.array);
        let is_local = matches!(f.array(stream.array).storage, Storage::Local { .. });
        let is_shifted = !stream.stores.is_empty()
            && !stream.loads.keys().any(|offset| stream.stores.contains_key(offset));
        let is_written_nearby = |l: Loop<'_>| {
            is_shifted
                || f.walk(l.body).filter(writes).count()
                    > with_inner(f, insts).filter(writes).count()
        };
        is_local || around.is_some_and(is_written_nearby)
    })
}
