//! Replaces the chosen loops, and reports on all.

use rustc_hash::FxHashMap;

use super::decide::{Decision, Decisions, interleaved_by_unrolling, is_demanded, with_body};
use super::emit::Emitter;
use super::legality::{Body, Need, Recurrence, Serial, Shortcut};
use super::plan::Plan;
use crate::guards::Verbatim;
use crate::ir::{Function, Inst, Loop, LoopRole, Op, Rewrite, Rewriter, Value};
use crate::legalize::Pricer;
use crate::report::{Reason, RemarkKind, Report};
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
        match inst.as_loop().and_then(|l| Some((l, self.decisions.get(&l.counter)?.plan.clone()))) {
            Some((l, Ok(plan))) => self.vector_loop(l, plan),
            Some((l, Err(reason))) => self.scalar_loop(l, reason),
            None => self.copy(inst),
        }
    }
}

impl<'a> Apply<'a> {
    fn scalar_loop(&mut self, l: Loop<'a>, reason: Reason) {
        let (entry, mut info) = (self.report.of(l.inst.span), *l.info);
        if is_demanded(l) && self.target.register_bits > 0 {
            entry.unmet = Some((info.hints.span, reason.clone()));
        }
        (info.hints, entry.interleave) = interleaved_by_unrolling(info.hints);
        if entry.lanes.is_none() {
            entry.reason = Some(reason);
        }
        self.copy_as(Op::Loop(Box::new(info)), l.inst);
    }

    fn vector_loop(&mut self, l: Loop<'a>, plan: Plan) {
        let end = self.rw.get(l.end);
        let results = with_body(self.rw.source, l, self.target, |body, inputs| {
            let (body, inputs) = (body.expect("a planned loop is legal"), self.rw.get_all(inputs));
            self.describe(l, body, plan);
            let first = body.reach.phase.as_ref().and_then(|_| {
                Emitter::with(body, plan, &mut self.rw.b, &inputs, Emitter::first_in_phase)
            });
            let peeled = first.map(|first| {
                let from = [vec![self.rw.get(l.start)], self.rw.get_all(l.initial)].concat();
                self.scalar_part(l, &from, first)
            });
            let outcome = Emitter::with(body, plan, &mut self.rw.b, &inputs, |e| {
                e.vector_code(peeled.as_deref())
            });
            if outcome.is_complete {
                outcome.values
            } else {
                self.scalar_part(l, &outcome.values, end)
            }
        });
        self.rw.set_all(&l.inst.results, &results);
    }

    /// The source's loop from [counter, carried..] up to `end`.
    fn scalar_part(&mut self, l: Loop<'a>, from: &[Value], end: Value) -> Vec<Value> {
        let args = [&[from[0], end, self.rw.get(l.step)], &from[1..]].concat();
        Verbatim { rw: &mut self.rw, role: LoopRole::Remainder }.loop_over(l.inst, &args)
    }

    fn describe(&mut self, l: Loop<'a>, body: &Body<'_>, plan: Plan) {
        let (f, span) = (self.rw.source, l.inst.span);
        for inner in f.walk(l.body).filter(|inst| inst.as_loop().is_some() && inst.span != span) {
            let text = format!("it runs on the vectors of the loop at line {}", span.line);
            let entry = self.report.of(inner.span);
            entry.reason = Some(Reason::new(span, text));
            let hints = inner.as_loop().map(|inner| inner.info.hints).unwrap_or_default();
            entry.interleave = interleaved_by_unrolling(hints).1;
        }
        let entry = self.report.of(span);
        (entry.lanes, entry.interleave, entry.reason) = (Some(plan.stride), plan.interleave, None);
        entry.tail = Some(plan.tail.describe().to_owned());
        for recurrence in &body.recurrences {
            if let Recurrence::Serial(Serial { shortcut: Some(shortcut), .. }) = recurrence
                && plan.speculates
            {
                let text = match shortcut {
                    Shortcut::Unchanged => {
                        "a recurrence runs lane by lane only in steps that change it"
                    }
                    Shortcut::Distinct(_) => {
                        "updates run lane by lane only in steps whose positions collide"
                    }
                };
                entry.remark(RemarkKind::Guard, span, text);
                continue;
            }
            let is_float = body.is_float(recurrence);
            let kind = match recurrence {
                Recurrence::Reduction { .. } | Recurrence::Scan { .. } if is_float => {
                    RemarkKind::Relaxation
                }
                Recurrence::Serial { .. } => RemarkKind::LaneByLane,
                _ => RemarkKind::Transformation,
            };
            recurrence.describe().into_iter().for_each(|text| entry.remark(kind, span, text));
        }
        for need in &body.needs {
            let text = match need {
                Need::Apart(_) | Need::Disjoint(_) => {
                    "a test before the loop shows that its accesses do not collide"
                }
                Need::Distance { .. } => {
                    "a test before the loop shows that its dependences are at least a vector apart"
                }
                Need::Number(_) => {
                    "a test before the loop shows that an extreme does not start as NaN"
                }
                Need::Short(_) | Need::Narrow(_) => {
                    "a test before the loop shows that its positions fit 32 bits"
                }
                Need::Tame(_) => continue,
                Need::Holds(..) => "a test before the loop shows that a table is whole",
            };
            entry.remark(RemarkKind::Guard, span, text);
        }
        for check in f.walk(l.body).filter(|inst| inst.op.may_exit()) {
            entry.remark(
                RemarkKind::Guard,
                check.span,
                "a check on data is made for a whole vector, before it stores",
            );
        }
    }
}
