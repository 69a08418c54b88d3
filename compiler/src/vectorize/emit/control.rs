//! The branches, inner loops and checks of a step.

use super::{Emitter, vector_loop};
use crate::ir::{Block, Inst, Loop, LoopInfo, Op, Rewrite, Scalar, Value};
use crate::vectorize::decide::interleaved_by_unrolling;
use crate::vectorize::if_conversion::condition_of;

impl<'a> Emitter<'a> {
    pub fn statement(&mut self, inst: &'a Inst) {
        self.rw.stand_at(inst);
        if !inst.blocks.is_empty() {
            self.settle(None);
        }
        match (&inst.op, inst.as_loop()) {
            (_, Some(inner)) if self.body.of.uniformity.diverges(inner) => {
                self.divergent_loop(inner)
            }
            (_, Some(inner)) => self.uniform_loop(inner),
            (&Op::If { rare }, _) if self.varies(inst.args[0]) => self.skippable(inst, rare),
            (&Op::If { rare }, _) => self.uniform_branch(inst, rare),
            (&Op::Load(array), _) => self.load(inst, array),
            (&Op::Store(array), _) => self.store(inst, array),
            (Op::Check(_) | Op::Require(_), _) => self.check(inst),
            _ if self.varies(inst.result()) => {
                match self.find_cursor(|cursor| cursor.limits.contains(&inst.result())) {
                    Some(cursor) => self.compare_cursor(cursor, inst),
                    None => self.lanewise(inst),
                }
            }
            _ => self.rw.copy(inst),
        }
    }

    pub fn statements(&mut self, block: &'a Block) {
        dslc_dsl::limits::with_stack(|| {
            self.body.of.f.insts(block).for_each(|inst| self.statement(inst))
        });
        self.settle(None);
    }

    pub fn run_statements(&mut self, statements: &[&'a Inst]) {
        statements.iter().for_each(|statement| self.statement(statement));
        self.settle(None);
    }

    /// `values` in the form of `forms`: a vector for each part where those vary, else one scalar.
    pub fn pack(&mut self, values: &[Value], forms: &[Value]) -> Vec<Value> {
        let each = values.iter().zip(forms).flat_map(|(&value, &form)| {
            if self.varies(form) {
                self.each_part(|e, part| e.vector(value, part))
            } else {
                vec![self.rw.get(value)]
            }
        });
        each.collect()
    }

    /// The inverse of [`Self::pack`]. Returns what is left of `packed`.
    pub fn unpack<'v>(&mut self, forms: &[Value], mut packed: &'v [Value]) -> &'v [Value] {
        for &form in forms {
            let own;
            (own, packed) = packed.split_at(if self.varies(form) { self.parts.len() } else { 1 });
            if self.varies(form) {
                self.vectors[form.index()] = own.to_vec();
            } else {
                self.rw.set(form, own[0]);
            }
        }
        packed
    }

    fn uniform_branch(&mut self, inst: &'a Inst, rare: bool) {
        let arm = |k: usize| {
            move |e: &mut Self| {
                e.statements(&inst.blocks[k]);
                e.pack(&inst.blocks[k].yields, &inst.results)
            }
        };
        let condition = self.rw.get(inst.args[0]);
        let results = self.branch(condition, rare, arm(0), arm(1));
        self.unpack(&inst.results, &results);
    }

    /// Runs the first block under a mask, if any lane takes it. The second only yields.
    fn skippable(&mut self, inst: &'a Inst, rare: bool) {
        let conditions = self.each_part(|e, part| e.vector(inst.args[0], part));
        let masks = self.each_part(|e, part| {
            e.context[part]
                .map_or(conditions[part], |outer| e.op(Op::And, &[outer, conditions[part]]))
        });
        let (is_taken, others) =
            (self.any(&masks), self.pack(&inst.blocks[1].yields, &inst.results));
        let taken = |e: &mut Self| {
            let outer =
                std::mem::replace(&mut e.context, masks.iter().copied().map(Some).collect());
            e.statements(&inst.blocks[0]);
            e.context = outer;
            let choices = e.pack(&inst.blocks[0].yields, &inst.results).into_iter().zip(&others);
            let choices = choices.zip(conditions.iter().cycle());
            choices
                .map(|((new, &old), &condition)| e.op(Op::Select, &[condition, new, old]))
                .collect()
        };
        let results = self.branch(is_taken, rare, taken, |_| others.clone());
        self.unpack(&inst.results, &results);
    }

    /// An inner loop keeps its pragmas for unrolling and interleaving.
    pub fn inner_info(inner: Loop<'_>) -> LoopInfo {
        let own = interleaved_by_unrolling(*inner.info);
        let mut info = LoopInfo { id: own.id, expected_trips: own.expected_trips, ..vector_loop() };
        (info.pragmas.unroll, info.pragmas.span) = (own.pragmas.unroll, own.pragmas.span);
        info.directives.unroll = own.directives.unroll;
        info
    }

    fn uniform_loop(&mut self, inner: Loop<'a>) {
        let mut args = self.rw.get_all(&inner.inst.args[..3]);
        args.extend(self.pack(inner.initial, inner.carried));
        let results = self.repeat(Self::inner_info(inner), &args, |e, params| {
            e.unpack(&inner.body.params, params);
            e.statements(inner.body);
            e.pack(&inner.body.yields, &inner.body.params)
        });
        self.unpack(&inner.inst.results, &results);
    }

    /// Runs while any lane is live. A lane that has left keeps the values that are read afterwards.
    fn divergent_loop(&mut self, inner: Loop<'a>) {
        if let Some(flags) = self.live_flags(inner) {
            return self.flagged_loop(inner, &flags);
        }
        let (parts, bounds_vary) =
            (self.parts.len(), self.varies(inner.start) || self.varies(inner.end));
        let is_read = |k: usize| self.body.of.use_counts[inner.inst.results[k].index()] > 0;
        let mut is_read: Vec<bool> = (0..inner.inst.results.len()).map(is_read).collect();
        is_read[0] = self.body.of.reads_counter(inner);
        let counts =
            if self.body.of.counted_along(inner).is_some() { Scalar::I32 } else { Scalar::I64 };
        // The lanes of `live` in which `counter` is within the bounds.
        let within = |e: &mut Self, live: Value, counter: Value, part: usize| {
            let end = e.vector(inner.end, part);
            let is_within = bounds_vary.then(|| e.op(Op::Lt, &[counter, end]));
            e.both(Some(live), is_within).unwrap_or(live)
        };
        let live = self.each_part(|e, part| {
            let (around, start) = (e.mask_or_all(e.context[part]), e.vector(inner.start, part));
            within(e, around, start, part)
        });
        let first =
            if self.varies(inner.start) { self.rw.b.index(0) } else { self.rw.get(inner.start) };
        let end = if bounds_vary {
            let (runs, endless) = (self.any(&live), self.rw.b.index(i64::MAX));
            self.op(Op::Select, &[runs, endless, first])
        } else {
            self.rw.get(inner.end)
        };
        let mut args = vec![first, end, self.rw.b.index(1)];
        args.extend(self.pack(inner.initial, inner.carried).into_iter().chain(live));
        if is_read[0] {
            let ty = self.vector_of(counts);
            args.extend(vec![self.rw.b.int(ty, 0); parts]);
        }

        let iteration = |e: &mut Self, params: &[Value]| {
            let (live, passed) = e.unpack(inner.carried, &params[1..]).split_at(parts);
            if e.varies(inner.counter) {
                e.define(inner.counter, |e, part| {
                    let terms = [e.vector(inner.start, part), e.splat(params[0])];
                    e.op(Op::Add, &terms)
                });
            } else {
                e.rw.set(inner.counter, params[0]);
            }
            let outer = std::mem::replace(&mut e.context, live.iter().copied().map(Some).collect());
            let was_divergent = std::mem::replace(&mut e.is_divergent, true);
            e.statements(inner.body);
            (e.context, e.is_divergent) = (outer, was_divergent);

            let mut carried = e.pack(inner.next, inner.carried);
            for (k, next) in carried.iter_mut().enumerate().filter(|(k, _)| is_read[1 + k / parts])
            {
                *next = e.op(Op::Select, &[live[k % parts], *next, params[1 + k]]);
            }
            let onward = e.each_part(|e, part| {
                let (stop, counter) = (e.vector(inner.stop, part), e.vector(inner.counter, part));
                let (goes_on, following) =
                    (e.op(Op::Not, &[stop]), e.rw.b.op_int(Op::Add, counter, 1));
                let goes_on = e.op(Op::And, &[live[part], goes_on]);
                let passed = passed.get(part).map(|&count| {
                    let one = e.rw.b.convert(goes_on, counts);
                    e.op(Op::Add, &[count, one])
                });
                (within(e, goes_on, following, part), passed)
            });
            let (live, passed): (Vec<_>, Vec<_>) = onward.into_iter().unzip();
            [e.rw.b.bool(false)]
                .into_iter()
                .chain(carried)
                .chain(live)
                .chain(passed.into_iter().flatten())
                .collect()
        };
        let results = self.repeat(Self::inner_info(inner), &args, |e, params| {
            let live = &params[1 + parts * inner.carried.len()..][..parts];
            e.while_any(live, params, |e| iteration(e, params))
        });
        let rest = self.unpack(&inner.inst.results[1..], &results[1..]);
        let (finished, passed) = rest.split_at(parts);
        self.define(inner.inst.results[0], |e, part| {
            let start = e.vector(inner.start, part);
            let Some(&count) = passed.get(part) else {
                // Any counter below the end stands for that of a lane that left.
                let last = e.op(Op::Max, &args[..2]);
                let last = e.splat(last);
                return e.op(Op::Select, &[finished[part], last, start]);
            };
            let count = e.rw.b.convert(count, Scalar::I64);
            e.op(Op::Add, &[start, count])
        });
    }

    /// The body of a loop with these `params`: it stops unless some lane is `live`.
    pub fn while_any(
        &mut self,
        live: &[Value],
        params: &[Value],
        iteration: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        let goes_on = self.any(live);
        self.branch(goes_on, false, iteration, |e| [&[e.rw.b.bool(true)], &params[1..]].concat())
    }

    /// A check becomes a guard: if any lane would fail it, scalar code takes over the step.
    fn check(&mut self, inst: &'a Inst) {
        let (holds, condition) = (inst.args[0], condition_of(inst));
        let passes = if let Some(cursor) = self.find_cursor(|cursor| cursor.users.contains(&holds))
        {
            // Lanes that run ahead do not move the cursor yet, but they may store elsewhere.
            let fresh = self.parts[0].fresh;
            self.parts[0].fresh = fresh.filter(|_| !self.runs_ahead);
            let is_within = self.cursor_is_within(cursor, holds);
            self.parts[0].fresh = fresh;
            is_within
        } else if condition.is_none() && !self.varies(holds) {
            self.rw.get(holds)
        } else {
            let mut tests = Vec::new();
            let failing = self.each_part(|e, part| {
                let (mut holds, own) =
                    (e.vector(holds, part), condition.map(|condition| e.vector(condition, part)));
                // What all lanes have in common is tested as a scalar.
                let b = &e.rw.b;
                let split = |[x, y]: [Value; 2]| {
                    [[x, y], [y, x]]
                        .into_iter()
                        .find_map(|[lanes, common]| Some((lanes, b.operands(common, &Op::Splat)?)))
                };
                if let (Some((lanes, [common])), None) =
                    (b.operands(holds, &Op::And).and_then(split), own.or(e.context[part]))
                {
                    tests.push(common);
                    holds = lanes;
                }
                let (fails, asked) = (e.op(Op::Not, &[holds]), e.both(e.context[part], own));
                e.both(asked, Some(fails)).unwrap_or(fails)
            });
            let fails = self.any(&failing);
            tests.push(self.op(Op::Not, &[fails]));
            self.rw.b.all(tests)
        };
        self.guard(passes, |e| {
            let carried = e.scalars(&e.state.clone(), e.head);
            [vec![e.head], carried].concat()
        });
    }

    pub fn guard(&mut self, passes: Value, resume: impl FnOnce(&mut Self) -> Vec<Value>) {
        if self.rw.b.int_constant(passes) != Some(1) {
            let state = self.nested(resume);
            self.rw.b.control(Op::Guard, &[passes], vec![state]);
        }
    }
}
