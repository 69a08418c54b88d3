//! Loops. The IR's count up by one, so `rev` and `step_by` compute the source's counter from that.

use dslc_dsl::typed::{self, Adapter, LoopKind, Statement};

use super::Lowering;
use super::flow::Flow;
use crate::ir::{Block, Function, Header, LoopHints, LoopInfo, Op, Scalar, Value};

const MAX: i128 = i64::MAX as i128;

/// The source's counter is `base + scale * t`, or `base - scale * t`, for `t` in `start..end`.
struct Counting {
    start: Value,
    end: Value,
    base: Value,
    scale: Value,
    descending: bool,
    /// The true last `t`, wrapped, if `end` may have been cut off at `i64::MAX`. No program runs
    /// long enough to miss those iterations, but `rev` starts from them.
    last: Option<Value>,
}

impl<'a> Lowering<'a> {
    pub(super) fn a_loop(&mut self, source: &'a typed::Loop, statement: &Statement) -> Flow<()> {
        let counting = self.counting(&source.kind, statement)?;
        if self.frame.user_call.is_some() {
            return self.write_out(source, &counting);
        }
        let carried =
            source.assigned.iter().filter(|&&id| !self.frame.function.variables[id].is_borrowed);
        let slots: Vec<_> = carried.map(|&variable| self.slot(variable)).collect();
        let mut args = vec![counting.start, counting.end, self.b.index(1)];
        args.extend(slots.iter().map(|&slot| self.variables.get(slot)));
        if source.has_return {
            args.push(self.b.bool(false));
            args.extend(self.no_results());
        }

        let params = self.b.open_loop(&args);
        let mark = self.enter_block();
        self.loop_depth += 1;
        slots.iter().zip(&params[1..]).for_each(|(&slot, &value)| self.variables.set(slot, value));
        let ending = self.scope(|this| {
            match &source.kind {
                LoopKind::For { counter, .. } => {
                    let value = this.counter_at(&counting, params[0]);
                    this.declare_scalar(*counter, value);
                }
                LoopKind::While(condition) => {
                    let condition = this.scalar(condition)?;
                    this.stand_at(statement.span, statement.flags);
                    this.leave_if(this.test(condition), false, |this| Err(this.leaving(true)))?;
                }
            }
            this.block(&source.body)?;
            Err(this.leaving(false))
        });
        let mut yields = vec![ending.stop];
        yields.extend(slots.iter().map(|&slot| self.variables.get(slot)));
        if source.has_return {
            yields.push(ending.returned);
            yields.extend(ending.results.unwrap_or_else(|| self.no_results()));
        }
        self.loop_depth -= 1;
        self.variables.undo(mark);
        let body = self.leave_block(yields);

        self.stand_at(statement.span, statement.flags);
        let (carried, returns) =
            self.finish_loop(&Header::of(&args), body, source.hints, slots.len());
        slots.into_iter().zip(carried).for_each(|(slot, value)| self.variables.set(slot, value));
        let results = returns.get(1..).map(<[Value]>::to_vec);
        let returned =
            if source.endless { Some(self.b.bool(true)) } else { returns.first().copied() };
        let Some(returned) = returned else { return Ok(()) };
        let ending = self.returning(returned, results);
        self.resume(ending).map(drop)
    }

    /// A loop of the library becomes copies of its body, so that no pass or report takes it for one
    /// of the user's. It has constant bounds and no exit.
    fn write_out(&mut self, source: &'a typed::Loop, counting: &Counting) -> Flow<()> {
        let bounds = [counting.start, counting.end].map(|bound| self.b.int_constant(bound));
        let (LoopKind::For { counter, .. }, [Some(start), Some(end)]) = (&source.kind, bounds)
        else {
            unreachable!("the library's loops have constant bounds")
        };
        for t in start..end {
            let t = self.b.index(t as i64);
            let value = self.counter_at(counting, t);
            self.declare_scalar(*counter, value);
            self.block(&source.body)?;
        }
        Ok(())
    }

    /// Appends the loop, and gives the last values of its first `variables` carried values and of
    /// the rest, which are the flag and results of a `return`. The rest are carried only if they do
    /// not follow from the counter at which the loop stopped, and are not what a variable ends as.
    fn finish_loop(
        &mut self,
        header: &Header,
        mut body: Block,
        hints: LoopHints,
        variables: usize,
    ) -> (Vec<Value>, Vec<Value>) {
        enum Source {
            Result(usize),
            Outside(Value),
            Stopped,
        }
        let (of_variables, initial) = header.initial().split_at(variables);
        let mut args = Header::new(header.range(), header.step(), of_variables);
        let params = body.params.split_off(1 + variables);
        let yields = body.yields.split_off(1 + variables);
        let on_return = |value| in_branch_taken(&self.b, yields[0], value);
        let mut sources = Vec::new();
        for (position, &value) in yields.iter().enumerate() {
            let is_flag = position == 0;
            sources.push(if is_flag && value == body.yields[0] {
                Source::Stopped
            } else if value == body.params[0] {
                Source::Result(0)
            } else if !is_flag && !self.b.is_inside(value, &body) {
                Source::Outside(value)
            } else if !is_flag
                && let Some(own) =
                    (1..=variables).find(|&k| on_return(body.yields[k]) == on_return(value))
            {
                Source::Result(own)
            } else {
                args.add_carried([initial[position]]);
                body.params.push(params[position]);
                body.yields.push(value);
                Source::Result(body.params.len() - 1)
            });
        }
        let results = self.push_loop(hints, &args, body);
        let returns = sources.into_iter().map(|source| match source {
            Source::Result(position) => results[position],
            Source::Outside(value) => value,
            Source::Stopped => self.b.op(Op::Lt, &[results[0], args.end()]),
        });
        (results[1..=variables].to_vec(), returns.collect())
    }

    fn push_loop(&mut self, hints: LoopHints, args: &[Value], body: Block) -> Vec<Value> {
        self.b.control(
            Op::Loop(Box::new(LoopInfo { pragmas: hints, ..LoopInfo::default() })),
            args,
            vec![body],
        )
    }

    /// A loop of lowering's own over `0..count`. `body` maps [counter, carried..] to the next
    /// carried values, the last of which are returned.
    pub(super) fn repeat(
        &mut self,
        count: Value,
        initial: &[Value],
        body: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let args = [&[self.b.index(0), count, self.b.index(1)], initial].concat();
        let params = self.b.open_loop(&args);
        let yields = [vec![self.b.bool(false)], body(self, &params)].concat();
        let body = self.b.close(yields);
        self.push_loop(LoopHints::default(), &args, body).split_off(1)
    }

    fn counting(&mut self, kind: &'a LoopKind, statement: &Statement) -> Flow<Counting> {
        let (zero, one, end) = (self.b.index(0), self.b.index(1), self.b.index(i64::MAX));
        let mut counting =
            Counting { start: zero, end, base: zero, scale: one, descending: false, last: None };
        let LoopKind::For { start, end, inclusive, adapters, .. } = kind else {
            return Ok(counting);
        };
        (counting.start, counting.end) = (self.scalar(start)?, self.scalar(end)?);
        self.stand_at(statement.span, statement.flags);
        if *inclusive {
            self.include_end(&mut counting);
        }
        for adapter in adapters {
            match adapter {
                Adapter::Rev => {
                    let last = self.last(&counting);
                    let mirror = self.b.op(Op::Add, &[counting.start, last]);
                    counting.base = self.counter_at(&counting, mirror);
                    counting.descending ^= true;
                }
                Adapter::StepBy(step) => {
                    let value = self.scalar(step)?;
                    self.stand_at(step.span, step.flags);
                    let is_positive = self.b.op(Op::Le, &[one, value]);
                    self.check(is_positive, &["the step ", " is below 1"], &[value]);
                    self.stand_at(statement.span, statement.flags);
                    let step = self.b.op(Op::Max, &[value, one]);
                    self.step_by(&mut counting, step);
                }
            }
        }
        Ok(counting)
    }

    fn counter_at(&mut self, counting: &Counting, t: Value) -> Value {
        let offset = self.b.op(Op::Mul, &[t, counting.scale]);
        self.b.op(if counting.descending { Op::Sub } else { Op::Add }, &[counting.base, offset])
    }

    /// Turns `a..=b` into `a..b + 1`, moved down by one where `b + 1` could overflow.
    fn include_end(&mut self, counting: &mut Counting) {
        let (start, last) = (counting.start, counting.end);
        if self.b.range(last).high < MAX {
            counting.end = self.b.op_int(Op::Add, last, 1);
            return;
        }
        if self.b.range(start).low > i64::MIN.into() {
            counting.base = self.b.index(1);
        } else {
            // Only `MIN..=MAX` can do neither, and is cut off.
            let is_top = self.b.op_int(Op::Eq, last, MAX);
            let has_room = self.b.op_int(Op::Ne, start, i64::MIN.into());
            let moves = self.b.op(Op::And, &[is_top, has_room]);
            counting.base = self.b.convert(moves, Scalar::I64);
            let last = self.b.op(Op::Sub, &[last, counting.base]);
            counting.end = self.b.op_int(Op::SaturatingAdd, last, 1);
            counting.last = Some(last);
        }
        counting.start = self.b.op(Op::Sub, &[start, counting.base]);
    }

    fn last(&mut self, counting: &Counting) -> Value {
        counting.last.unwrap_or_else(|| self.b.op_int(Op::Sub, counting.end, 1))
    }

    fn step_by(&mut self, counting: &mut Counting, step: Value) {
        let Counting { start, end, .. } = *counting;
        let (zero, longest) = (self.b.index(0), self.b.range(end).minus(self.b.range(start)).high);
        if counting.last.is_none() && longest <= MAX {
            let end = self.b.op(Op::Max, &[start, end]);
            let distance = self.b.op(Op::Sub, &[end, start]);
            // Changes nothing, but tells the sign to the intervals.
            let distance = self.b.op(Op::Max, &[distance, zero]);
            counting.end = self.div_ceil(distance, step);
        } else {
            let last = self.last(counting);
            let distance = self.b.op(Op::Sub, &[last, start]);
            let operands = [distance, step].map(|value| self.b.convert(value, Scalar::U64));
            let steps = self.b.op(Op::Div, &operands);
            let cut = self.b.op_int(Op::Min, steps, MAX - 1);
            let cut = self.b.convert(cut, Scalar::I64);
            let choice = [self.b.op(Op::Lt, &[start, end]), self.b.op_int(Op::Add, cut, 1), zero];
            counting.end = self.b.op(Op::Select, &choice);
            counting.last = Some(self.b.convert(steps, Scalar::I64));
        }
        counting.base = self.counter_at(counting, start);
        counting.scale = self.b.op(Op::Mul, &[counting.scale, step]);
        counting.start = zero;
    }
}

/// What `value` is if `condition` holds, as far as a branch on just that condition tells.
fn in_branch_taken(f: &Function, condition: Value, value: Value) -> Value {
    let branch =
        f.def(value).filter(|inst| matches!(inst.op, Op::If { .. }) && inst.args[0] == condition);
    let mut arm =
        branch.into_iter().flat_map(|inst| inst.results.iter().zip(&inst.blocks[0].yields));
    arm.find(|(result, _)| **result == value).map_or(value, |(_, &taken)| taken)
}
