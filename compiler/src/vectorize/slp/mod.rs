//! Superword-level parallelism (SLP): lanes within an iteration, or within code outside any loop.
//!
//! ```text
//! for i in 0..n {                          for i in (0..n - 1).step_by(2) {
//!     y[2 * i] = x[2 * i + 1] * a;    =>       y[2 * i..][..4] = shuffle(x[2 * i..][..4], [1, 0, 3, 2])
//!     y[2 * i + 1] = x[2 * i] * b;                 * [a, b, a, b];
//! }                                        }  // and then steps of one iteration
//! ```
//!
//! `trace` turns the code into a graph, and `packing` groups its operations into packs. `layout`
//! puts several iterations side by side to fill a register, and `step` and `emit` make the code.
//! `plan` prices each width and number of iterations, and `choose` compares the best with what the
//! loop vectorizer would do, which runs next on the loops that are left.
//!
//! Limits: fixed vectors only. A trace holds no exit, no access under a condition, and no loop of
//! more than 64 or of unknown iterations; the code between those is packed piece by piece.

mod butterflies;
mod choose;
mod dependences;
mod emit;
mod fields;
mod join;
mod layout;
mod likeness;
mod locals;
mod packing;
mod pairs;
mod plan;
mod recipes;
mod reductions;
mod step;
mod subject;
mod trace;

use rustc_hash::FxHashMap;

pub use self::butterflies::has_butterflies;
use self::choose::{Choice, Version};
use self::emit::Emitter;
use self::plan::Plan;
use self::step::Outer;
use self::subject::Subject;
use self::trace::results_of;
use crate::ir::machine::MOST_SHUFFLED;
use crate::ir::{
    Block, Function, Header, Inst, Loop, LoopId, LoopInfo, LoopRole, Op, Rewrite, Rewriter, Value,
    When,
};
use crate::legalize::Pricer;
use crate::loops::{Verbatim, if_else, loop_over};
use crate::passes::remove_dead_code;
use crate::report::{Obstacle, Remark, Report, TailKind, Verdict};

pub fn run(f: &Function, pricer: &mut Pricer<'_>, report: &mut Report) -> Option<Function> {
    (pricer.target.register_bits > 0 && !pricer.target.scalable).then_some(())?;
    let choices: FxHashMap<_, _> = choose::choose(f, pricer)
        .into_iter()
        .map(|(inst, choice)| (std::ptr::from_ref(inst), choice))
        .collect();
    (!choices.is_empty()).then_some(())?;
    let mut packed = Packer { rw: Rewriter::new(f), choices, report, around: None }.run();
    // Each round passes vectors through one more branch of a ladder.
    for _ in 0..=MOST_SHUFFLED.ilog2() {
        let Some(joined) = join::join_results(&packed) else { break };
        packed = remove_dead_code::run(&joined).unwrap_or(joined);
    }
    Some(packed)
}

struct Packer<'a, 'r> {
    rw: Rewriter<'a>,
    choices: FxHashMap<*const Inst, Choice>,
    report: &'r mut Report,
    /// The innermost loop that is being copied.
    around: Option<LoopId>,
}

impl<'a> Rewrite<'a> for Packer<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let around = self.around;
        self.around = inst.as_loop().map(Loop::id).or(around);
        self.copy(inst);
        self.around = around;
    }

    fn inline(&mut self, block: &'a Block, args: &[Value]) -> Vec<Value> {
        self.rw.set_all(&block.params, args);
        let insts: Vec<&Inst> = self.rw.source.insts(block).collect();
        let mut rest = insts.as_slice();
        while let Some(&inst) = rest.first() {
            self.rw.stand_at(inst);
            let (count, results) = dslc_dsl::limits::with_stack(|| {
                match (self.choices.remove(&std::ptr::from_ref(inst)), inst.as_loop()) {
                    (Some(Choice::Region(count, subject, plan)), _) => {
                        (count, self.region(&rest[..count], &subject, &plan))
                    }
                    (Some(Choice::Loop(version)), Some(l)) => (1, self.ladder(l, l.id(), &version)),

                    (Some(Choice::Remainder { stride, most, version }), Some(l)) => {
                        (1, self.remainder(l, stride, most, &version))
                    }
                    (Some(Choice::ShortInner { trips, line, versions }), Some(l)) => {
                        (1, self.by_trips(l, trips, line, &versions))
                    }
                    _ => {
                        self.inst(inst);
                        (1, self.rw.get_all(&inst.results))
                    }
                }
            });
            self.rw.set_all(&results_of(&rest[..count]), &results);
            rest = &rest[count..];
        }
        self.rw.get_all(&block.yields)
    }
}

impl<'a> Packer<'a, '_> {
    fn outer(&mut self, subject: &Subject) -> Outer {
        subject.trace.outer_values().into_iter().map(|value| (value, self.rw.get(value))).collect()
    }

    fn region(&mut self, insts: &[&'a Inst], subject: &Subject, plan: &Plan) -> Vec<Value> {
        let remark = Remark::PacksOperations { width: plan.packing.width };
        for &(id, span) in &subject.trace.unrolled {
            self.report.verdict(
                id,
                Verdict::Vector { lanes: plan.lanes(), interleave: 1, tail: TailKind::None },
            );
            self.report.remark(id, span, Remark::FullyUnrolled);
        }
        self.around
            .into_iter()
            .for_each(|id| self.report.remark(id, insts[0].span, remark.clone()));
        let emitter = Emitter { subject, plan, outer: &self.outer(subject) };
        let is_safe = emitter.are_apart(&mut self.rw.b);
        let as_written = |this: &mut Self| {
            insts.iter().for_each(|inst| Verbatim::conservative(&mut this.rw).inst(inst));
            this.rw.get_all(&results_of(insts))
        };
        if_else(self, is_safe, false, |this| emitter.region(&mut this.rw.b), as_written)
    }

    /// Over the range of `header`: the steps of each plan in turn, and then `l` as it is written if they
    /// may leave iterations.
    fn steps(
        &mut self,
        l: Loop<'a>,
        id: LoopId,
        Version { subject, ladder, .. }: &Version,
        header: &Header,
    ) -> Vec<Value> {
        let (outer, end) = (self.outer(subject), header.end());
        let (mut state, mut expected_trips) = (header.entry_state(), l.info.expected_trips);
        for plan in &ladder.plans {
            self.rw.stand_at(l.inst);
            // A loop that is not entered need not combine the lanes of its sums.
            let b = &mut self.rw.b;
            let last = b.op_int(Op::SaturatingSub, end, (plan.copies - 1).into());
            let runs = if subject.reductions.is_empty() {
                b.bool(true)
            } else {
                b.op(Op::Lt, &[state[0], last])
            };
            let info =
                LoopInfo { id, role: LoopRole::Vector, expected_trips, ..LoopInfo::default() };
            let emitter = Emitter { subject, plan, outer: &outer };
            state = if_else(
                self,
                runs,
                false,
                |this| emitter.steps(&mut this.rw.b, info, &state, end),
                |_| state.clone(),
            );
            expected_trips = Some(plan.copies / 2);
        }
        let is_tested = !subject.dependences.tests(&subject.trace, 1).is_empty()
            || !subject.trace.dividends.is_empty();
        if expected_trips == Some(0) && !is_tested {
            return state;
        }
        Verbatim::remainder(&mut self.rw).loop_over(l, &header.resumed(&state, end))
    }

    /// `l` as it is, for the loop vectorizer, and then steps for up to `most` iterations that its
    /// vectors of `stride` would leave.
    fn remainder(&mut self, l: Loop<'a>, stride: u32, most: u32, version: &Version) -> Vec<Value> {
        self.report.remark(l.id(), l.inst.span, Remark::PacksRemainder { most });
        let (header, b) = (self.rw.header(l), &mut self.rw.b);
        let (start, end) = (header.start(), b.op(Op::Max, &header.range()));
        let trips = b.op(Op::Sub, &[end, start]);
        let left = b.op_int(Op::And, trips, (stride - 1).into());
        let args = [b.op_int(Op::Le, left, most.into()), left, b.index(0)];
        let left = b.op(Op::Select, &args);
        let split = b.op(Op::Sub, &[end, left]);
        // This changes no value, but bounds its interval.
        let split = b.op(Op::Max, &[split, start]);
        let (has_vectors, entry) = (b.op(Op::Lt, &[start, split]), header.entry_state());
        let vectors = |this: &mut Self| loop_over(this, l, *l.info, &header.resumed(&entry, split));
        let state = if_else(self, has_vectors, false, vectors, |_| entry.clone());
        self.steps(l, l.id(), version, &header.resumed(&state, header.end()))
    }

    /// All of `l` in steps, with its report.
    fn ladder(&mut self, l: Loop<'a>, id: LoopId, version: &Version) -> Vec<Value> {
        let (Version { subject, ladder, cost }, header) = (version, self.rw.header(l));
        let state = self.steps(l, id, version, &header);
        let first = &ladder.plans[0];
        let (span, (width, copies)) = (l.inst.span, (first.packing.width, first.copies));
        let tail = match (copies, ladder.plans.len()) {
            (1, _) => TailKind::None,
            (_, 1) => TailKind::Scalar,
            _ => TailKind::ShorterSteps,
        };
        self.report.cost(id, cost.clone());
        self.report.verdict(id, Verdict::Vector { lanes: first.lanes(), interleave: 1, tail });
        let remark = match width {
            2.. => Remark::PacksOperations { width },
            _ if first.fields().next().is_some() => Remark::PermutesBitFields,
            _ => Remark::TransposesRecords,
        };
        self.report.remark(id, span, remark);
        if first.packing.addends.iter().any(|addend| first.pairs(addend)) {
            self.report.remark(id, span, Remark::PairsProducts);
        }
        if !subject.dependences.tests(&subject.trace, copies).is_empty() {
            self.report.remark(id, span, Remark::TestsNoAlias);
        }
        for &(inner, span) in subject.trace.unrolled.iter().filter(|_| id == l.id()) {
            self.report.verdict(
                inner,
                Verdict::Scalar { reason: Obstacle::FullyUnrolled.at(span), interleave: 1 },
            );
        }
        state
    }

    /// The version of `l` for the value of `trips`, or else a copy.
    fn by_trips(
        &mut self,
        l: Loop<'a>,
        trips: Value,
        line: u32,
        versions: &[(i64, Version)],
    ) -> Vec<Value> {
        let Some(((count, version), others)) = versions.split_first() else {
            self.inst(l.inst);
            return self.rw.get_all(&l.inst.results);
        };
        let (actual, id) = (
            self.rw.get(trips),
            l.id().when(When::Iterations { line, count: *count as u32 }, true),
        );
        let matches = self.rw.b.op_int(Op::Eq, actual, (*count).into());
        if_else(
            self,
            matches,
            false,
            |this| this.ladder(l, id, version),
            |this| this.by_trips(l, trips, line, others),
        )
    }
}
