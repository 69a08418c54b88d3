//! Replaces the chosen loops, and reports on all.

use rustc_hash::FxHashMap;

use super::decide::{Decision, Decisions, interleaved_by_unrolling, is_demanded, with_body};
use super::emit::Emitter;
use super::legality::Body;
use super::plan::Plan;
use crate::ir::{Function, Inst, Loop, LoopRole, Op, Rewrite, Rewriter, Value};
use crate::legalize::Pricer;
use crate::loops::{Assumption, Verbatim};
use crate::report::{Obstacle, Reason, Remark, Report, Verdict};
use crate::target::Target;

pub fn vectorize(f: &Function, pricer: &mut Pricer<'_>, report: &mut Report) -> Function {
    let (target, decisions) = (pricer.target, Decisions::new(f, pricer).by_loop);
    Apply { rw: Rewriter::new(f), decisions, target, report }.run()
}

struct Apply<'a> {
    rw: Rewriter<'a>,
    decisions: FxHashMap<Value, Decision>,
    target: &'a Target,
    report: &'a mut Report,
}

impl<'a> Rewrite<'a> for Apply<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some((l, decision)) =
            inst.as_loop().and_then(|l| Some((l, self.decisions.get(&l.counter)?)))
        else {
            return self.copy(inst);
        };
        self.report.cost(l.id(), decision.cost.clone());
        match decision.plan.clone() {
            Ok(plan) => self.vector_loop(l, plan),
            Err(reason) => self.scalar_loop(l, reason),
        }
    }
}

impl<'a> Apply<'a> {
    fn scalar_loop(&mut self, l: Loop<'a>, reason: Reason) {
        if is_demanded(l) && self.target.register_bits > 0 {
            self.report.refuse(l, reason.clone());
        }
        let info = interleaved_by_unrolling(*l.info);
        let interleave = info.directives.unroll.unwrap_or(1);
        self.report.verdict(l.id(), Verdict::Scalar { reason, interleave });
        self.copy_as(Op::Loop(Box::new(info)), l.inst);
    }

    fn vector_loop(&mut self, l: Loop<'a>, plan: Plan) {
        let (header, mark) = (self.rw.header(l), self.rw.b.mark());
        let results = with_body(self.rw.source, l, self.target, |body, inputs| {
            let (body, inputs) = (body.expect("a planned loop is legal"), self.rw.get_all(inputs));
            self.describe(l, body, plan);
            let first = body.patterns.phase.as_ref().and_then(|_| {
                Emitter::with(body, plan, &mut self.rw.b, &inputs, Emitter::first_in_phase)
            });
            let peeled = first.map(|first| self.scalar_part(l, &header.entry_state(), first));
            let outcome = Emitter::with(body, plan, &mut self.rw.b, &inputs, |e| {
                e.vector_code(peeled.as_deref())
            });
            if outcome.is_complete {
                outcome.values
            } else {
                self.scalar_part(l, &outcome.values, header.end())
            }
        });
        self.rw.b.amend_loops(mark, |info| {
            if info.role == LoopRole::Vector && info.id.source.is_none() {
                info.id = l.id();
            }
        });
        self.rw.set_all(&l.inst.results, &results);
    }

    /// The source's loop from [counter, carried..] up to `end`.
    fn scalar_part(&mut self, l: Loop<'a>, from: &[Value], end: Value) -> Vec<Value> {
        let header = self.rw.header(l).resumed(from, end);
        Verbatim::remainder(&mut self.rw).loop_over(l, &header)
    }

    fn describe(&mut self, l: Loop<'a>, body: &Body<'_>, plan: Plan) {
        let (f, span) = (self.rw.source, l.inst.span);

        let (lanes, interleave, tail) = (plan.stride, plan.interleave, plan.tail.kind());
        self.report.routes(l.id(), plan.routes(body).iter().map(ToString::to_string).collect());
        self.report.verdict(l.id(), Verdict::Vector { lanes, interleave, tail });
        for inner in f.loops(l.body).filter(|inner| !inner.is_copy_of(l.id())) {
            let reason = Obstacle::InsideVectorLoop { line: span.line }.at(span);
            let interleave = interleaved_by_unrolling(*inner.info).directives.unroll.unwrap_or(1);
            self.report.verdict(inner.id(), Verdict::Scalar { reason, interleave });
        }
        let recurrences = body.recurrences.iter().filter_map(|it| {
            match it.as_serial().and_then(|serial| serial.speculation).filter(|_| plan.speculates) {
                Some(speculation) => Some(speculation.remark()),
                None => it.remark(body.is_float(it)),
            }
        });
        let tests = body.assumptions.iter().filter_map(|assumption| {
            Some(match *assumption {
                Assumption::NonNegative(_) | Assumption::NoAlias(_) => Remark::TestsNoAlias,
                Assumption::Distance { .. } => {
                    Remark::TestsDistance { vector: lanes.min, step: lanes.min * interleave }
                }
                Assumption::NotNan(_) => Remark::TestsNotNan,
                Assumption::Length(_, lengths) if lengths.low > 0 => Remark::TestsTableLength,
                Assumption::Length(_, range) | Assumption::Within(_, range)
                    if range.high <= i32::MAX.into() =>
                {
                    Remark::TestsIndexWidth
                }
                _ => return None,
            })
        });
        recurrences.chain(tests).for_each(|remark| self.report.remark(l.id(), span, remark));
        for check in f.walk(l.body).filter(|inst| inst.op.may_exit()) {
            self.report.remark(l.id(), check.span, Remark::ChecksWholeVectors);
        }
    }
}
