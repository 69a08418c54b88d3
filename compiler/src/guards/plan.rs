//! The analysis for loop predication: chooses the guards that replace each check in a loop.
//!
//! Each way in which a check can fail is taken out of as many loops as it can leave, and tested
//! before the last of them. Where that is impossible, as in a loop with an early exit, the loop is
//! *clipped*: its fast copy ends before the first iteration that could fail.

use rustc_hash::{FxHashMap, FxHashSet};

use super::hazard::{Clip, Crossing};
use super::remarks::Remarks;
use super::searches::Ample;
use crate::analysis::facts::{Facts, Literal};
use crate::ir::{Block, Function, Inst, InstId, Loop, LoopId, LoopRole, Op, Value};
use crate::loops::{Hazard, Parts, can_afford_version, has_stop};
use crate::report::{CheckOutcome as Outcome, Report};

#[derive(Debug, Default)]
pub struct Placement {
    /// The checks that fast code does without.
    pub covered: FxHashSet<InstId>,
    /// By the counter of their loop.
    pub speculations: FxHashMap<Value, Speculation>,
    /// By their counters, the loops that would gain from a version whose inner searches run
    /// unchecked.
    pub versions: FxHashMap<Value, Ample>,
    /// Some check stays that may pass only because its subscript's arithmetic wraps.
    pub may_wrap: bool,
}

#[derive(Debug, Default)]
pub struct Speculation {
    /// Ruled out before the loop.
    pub hazards: Vec<Hazard>,
    /// The fast loop ends before any of these begins.
    pub clips: Vec<Clip>,
}

/// Up to so many hazards of one loop are compared with each other.
const MOST_COMPARED: usize = 24;

/// A guard costs a copy of its loop. With guards only at loops that have at most so many levels
/// inside them, no statement is copied more often than that.
const MOST_LEVELS_COPIED: u32 = 8;

pub fn plan(f: &Function, remarks: &mut Remarks) -> Placement {
    let facts = &mut Facts::new(f);
    let mut planner = Planner::new(facts, remarks, 0);
    planner.block(&f.body);
    planner.plan
}

/// What takes the place of every check in one nest.
#[derive(Debug)]
pub struct Cover {
    /// To be ruled out just before it.
    pub hazards: Vec<Hazard>,
    remarks: Remarks,
}

impl Cover {
    /// `None` if some check must stay inside the nest. The facts are those before it, where `depth`
    /// loops are open.
    pub fn of<'a>(facts: &mut Facts<'a>, lp: Loop<'a>, depth: u32) -> Option<Self> {
        let (f, mut remarks) = (facts.function(), Remarks::default());
        let mut planner = Planner::new(facts, &mut remarks, depth);
        planner.nest(lp);
        let Placement { covered, mut speculations, .. } = planner.plan;
        let Speculation { hazards, clips } = speculations.remove(&lp.counter).unwrap_or_default();
        let is_whole = covered.len() == f.walk(lp.body).filter(|inst| inst.op.may_exit()).count();
        (is_whole && clips.is_empty() && speculations.is_empty())
            .then_some(Self { hazards, remarks })
    }

    pub fn report(self, report: &mut Report) {
        self.remarks.write(report);
    }
}

struct Planner<'a, 'r> {
    f: &'a Function,
    facts: &'r mut Facts<'a>,
    /// The loops around all that is planned, which no hazard leaves.
    outside: u32,
    plan: Placement,
    remarks: &'r mut Remarks,
    /// The enclosing loops, outermost first.
    loops: Vec<OpenLoop>,
    /// What the enclosing branches have tested.
    branches: Vec<Parts>,
}

struct OpenLoop {
    crossing: Crossing,
    id: LoopId,
    line: u32,
    may_clip: bool,
    is_too_tall: bool,
    /// It is small, and the loops in it have none inside them.
    may_version: bool,
    /// It is an uncounted loop: only its early exit ends it.
    is_endless: bool,
    ample: Ample,
    /// How many of the branches enclose the loop.
    branches: usize,
    speculation: Speculation,
}

/// Where one hazard is dealt with: at the enclosing loop of this depth.
enum Place {
    Before(usize, Vec<Hazard>),
    Clipping(usize, Vec<Clip>),
}

impl<'a, 'r> Planner<'a, 'r> {
    fn new(facts: &'r mut Facts<'a>, remarks: &'r mut Remarks, outside: u32) -> Self {
        let (plan, loops, branches) = Default::default();
        Self { f: facts.function(), facts, outside, plan, remarks, loops, branches }
    }

    fn block(&mut self, block: &'a Block) {
        for &id in &block.insts {
            let inst = self.f.inst(id);
            match inst.op {
                Op::Check(_) if self.cover(inst) => _ = self.plan.covered.insert(id),
                Op::Check(_) => self.plan.may_wrap |= self.facts.orders_wrapped(inst.args[0]),
                Op::If { .. } => self.branch(inst),
                _ => inst.as_loop().into_iter().for_each(|lp| self.nest(lp)),
            }
            if let Op::Check(_) | Op::Require(_) = inst.op {
                self.facts.assume(Literal::new(inst.args[0], true));
            }
        }
    }

    fn branch(&mut self, inst: &'a Inst) {
        for (block, truth) in inst.blocks.iter().zip([true, false]) {
            let (mark, literal) = (self.facts.mark(), Literal::new(inst.args[0], truth));
            self.branches.push(Parts::saying(self.facts, literal));
            self.facts.assume(literal);
            self.block(block);
            self.facts.forget(mark);
            self.branches.pop();
        }
    }

    fn nest(&mut self, lp: Loop<'a>) {
        if lp.info.role != LoopRole::Source {
            return;
        }
        let (mark, has_stop) = (self.facts.mark(), has_stop(self.f, lp));
        let (bounds, depth) = (self.facts.enter(lp), self.outside + self.loops.len() as u32);
        self.loops.push(OpenLoop {
            crossing: Crossing { counter: lp.counter, bounds, depth, has_stop },
            id: lp.id(),
            line: lp.inst.span.line,
            may_clip: has_stop || self.f.walk(lp.body).all(|inst| inst.as_loop().is_none()),
            is_too_tall: has_more_levels(self.f, lp.body, MOST_LEVELS_COPIED),
            may_version: can_afford_version(self.f, lp) && !has_more_levels(self.f, lp.body, 1),
            is_endless: self.f.int_constant(lp.end) == Some(i64::MAX.into()),
            ample: Ample::default(),
            branches: self.branches.len(),
            speculation: Speculation::default(),
        });
        self.block(lp.body);
        self.facts.forget(mark);
        let OpenLoop { mut speculation, mut ample, .. } =
            self.loops.pop().expect("the loop is open");
        if !ample.checks.is_empty() {
            ample.hazards = self.essential(ample.hazards);
            self.plan.versions.insert(lp.counter, ample);
        }
        speculation.hazards = self.essential(speculation.hazards);
        if !speculation.hazards.is_empty() || !speculation.clips.is_empty() {
            self.plan.speculations.insert(lp.counter, speculation);
        }
    }

    /// Whether every way in which `check` can fail is now dealt with outside its loop.
    fn cover(&mut self, check: &Inst) -> bool {
        let Some(id) = self.loops.last().map(|lp| lp.id) else { return false };
        let hazards = Hazard::all_of(self.facts, check.args[0]);
        let places: Option<Vec<Place>> = hazards.into_iter().map(|one| self.place(one)).collect();
        let is_covered = places.is_some();
        let (mut innermost, mut clips) = (None, false);
        for place in places.into_iter().flatten() {
            match place {
                Place::Before(depth, hazards) => {
                    innermost = innermost.max((!hazards.is_empty()).then_some(depth));
                    self.loops[depth].speculation.hazards.extend(hazards);
                }
                Place::Clipping(depth, more) => {
                    clips = true;
                    self.loops[depth].speculation.clips.extend(more);
                }
            }
        }
        let outcome = match innermost {
            _ if !is_covered => Outcome::Stays,
            _ if clips => Outcome::Clipped,
            Some(depth) if depth + 1 < self.loops.len() => {
                Outcome::WidenedToLine(self.loops[depth].line)
            }
            Some(_) => Outcome::Widened,
            None => Outcome::Proved,
        };
        self.remarks.add(self.f, id, check, outcome);
        if let Some(hazards) =
            (outcome == Outcome::Clipped).then(|| self.around_search(check)).flatten()
        {
            let depth = self.loops.len() - 2;
            self.loops[depth].ample.checks.insert(check);
            self.loops[depth].ample.hazards.extend(hazards);
        }
        is_covered
    }

    /// The hazards of `check` if its search, and the loop around that, ran to their ends.
    fn around_search(&mut self, check: &Inst) -> Option<Vec<Hazard>> {
        let [.., outer, search] = &self.loops[..] else { return None };
        (outer.may_version && search.crossing.has_stop && !search.is_endless).then_some(())?;
        let hazards = Hazard::all_of(self.facts, check.args[0]);
        [search, outer].into_iter().try_fold(hazards, |hazards, lp| {
            let whole = Crossing { has_stop: false, ..lp.crossing.clone() };
            let wider = hazards.iter().map(|hazard| hazard.across(self.facts, &whole));
            Some(wider.collect::<Option<Vec<_>>>()?.concat())
        })
    }

    /// Takes `hazard` out of as many loops as it can leave.
    fn place(&mut self, hazard: Hazard) -> Option<Place> {
        let (mut hazards, mut place, mut branches) = (vec![hazard], None, self.branches.len());
        for (depth, lp) in self.loops.iter().enumerate().rev().take_while(|(_, lp)| !lp.is_too_tall)
        {
            for tested in &self.branches[lp.branches..branches] {
                hazards.iter_mut().for_each(|hazard| hazard.context.extend(tested));
            }
            branches = lp.branches;
            let facts = &mut *self.facts;
            let wider = hazards.iter().map(|hazard| hazard.across(facts, &lp.crossing));
            let Some(wider) = wider.collect::<Option<Vec<_>>>() else {
                let clips = hazards.iter().map(|hazard| hazard.clips(facts, &lp.crossing));
                let clips = lp.may_clip.then(|| clips.collect::<Option<Vec<_>>>()).flatten();
                return clips.map(|clips| Place::Clipping(depth, clips.concat())).or(place);
            };
            hazards = wider.concat();
            if hazards.len() > MOST_COMPARED {
                break;
            }
            place = Some(Place::Before(depth, hazards.clone()));
        }
        place
    }

    /// Fewer and simpler hazards that cover all of `hazards`.
    fn essential(&mut self, hazards: Vec<Hazard>) -> Vec<Hazard> {
        let hazards = widest_of_each_shape(hazards).into_iter();
        let mut hazards: Vec<_> = hazards.filter_map(|one| one.pruned(self.facts)).collect();
        if hazards.len() <= MOST_COMPARED {
            for position in (0..hazards.len()).rev() {
                let hazard = hazards.remove(position);
                if !hazards.iter().any(|other| hazard.is_within(other, self.facts)) {
                    hazards.insert(position, hazard);
                }
            }
        }
        hazards
    }
}

/// Whether the loops in `block` nest more than `levels` deep.
fn has_more_levels(f: &Function, block: &Block, levels: u32) -> bool {
    f.insts(block).any(|inst| match levels.checked_sub(inst.as_loop().is_some().into()) {
        Some(left) => inst.blocks.iter().any(|inner| has_more_levels(f, inner, left)),
        None => true,
    })
}

/// Of hazards that differ only in the constant of their one violation, keeps the widest.
fn widest_of_each_shape(hazards: Vec<Hazard>) -> Vec<Hazard> {
    let (mut kept, mut positions) = (Vec::<Hazard>::new(), FxHashMap::default());
    for hazard in hazards {
        let mut key = hazard.violation.clone();
        if let [only] = &mut key.inequalities[..] {
            *only = only.plus(-only.constant_term());
        }
        let position = *positions.entry((key, hazard.context.clone())).or_insert(kept.len());
        match kept.get_mut(position) {
            Some(earlier) if earlier.violation < hazard.violation => *earlier = hazard,
            Some(_) => {}
            None => kept.push(hazard),
        }
    }
    kept
}
