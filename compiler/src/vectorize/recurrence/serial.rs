//! True recurrences, such as a histogram or a recursive filter. They run as scalar code, one lane
//! after another, while the rest of the loop is vectorized: loop distribution within a step.

use rustc_hash::FxHashMap;

use super::speculation::Speculation;
use super::{Hooks, Overlap, Properties, Recurrence};
use crate::ir::{Inst, LoopInfo, LoopRole, Op, Rewrite, Rewriter, Type, Value};
use crate::report::Remark;
use crate::vectorize::emit::Emitter;
use crate::vectorize::if_conversion::condition_of;
use crate::vectorize::legality::{Analysis, parts};

/// A recurrence of up to `UNROLLED_SIZE` operations runs this many lanes in each iteration.
const UNROLLED: i128 = 4;

const UNROLLED_SIZE: usize = 12;

pub struct Serial<'a> {
    pub slots: Vec<usize>,
    pub statements: Vec<&'a Inst>,
    pub speculation: Option<Speculation>,
}

impl Recurrence for Serial<'_> {
    fn slots(&self) -> Vec<usize> {
        self.slots.clone()
    }

    fn properties(&self) -> Properties {
        Properties { overlap: Overlap::Never, has_effects: true, ..Properties::PLAIN }
    }

    fn remark(&self, _: bool) -> Option<Remark> {
        Some(Remark::SerialRecurrence)
    }

    fn as_serial(&self) -> Option<&Serial<'_>> {
        Some(self)
    }
}

impl Hooks for Serial<'_> {
    /// The source's scalars.
    type State = Vec<Value>;

    fn start(&self, e: &mut Emitter<'_>) -> Vec<Value> {
        self.slots.iter().map(|&slot| e.initial[slot]).collect()
    }

    fn define<'a>(&'a self, e: &mut Emitter<'a>, state: Vec<Value>) -> Option<Vec<Value>> {
        let outputs = self.outputs(e);
        let results_of = |e: &mut Emitter<'a>, state: Vec<Value>| {
            let lanes = outputs.iter().flat_map(|output| &e.vectors[output.index()]).copied();
            state.into_iter().chain(lanes).collect::<Vec<_>>()
        };
        let lane_by_lane = |e: &mut Emitter<'a>| {
            let state = self.lane_by_lane(e, &state, &outputs);
            results_of(e, state)
        };
        e.settle(None);
        let results = match self.speculation.filter(|_| e.plan.speculates) {
            Some(guess) => {
                guess.run(e, self, &state, |e| results_of(e, state.clone()), lane_by_lane)
            }
            None => lane_by_lane(e),
        };
        let (state, lanes) = results.split_at(self.slots.len());
        // Lanes that were computed on a guess must not outlive it.
        self.values(e).into_iter().for_each(|value| e.vectors[value.index()].clear());
        for (output, lanes) in outputs.iter().zip(lanes.chunks(e.parts.len())) {
            e.vectors[output.index()] = lanes.to_vec();
        }
        Some(state.to_vec())
    }

    fn finish(&self, _: &mut Emitter<'_>, scalars: Vec<Value>, _: Value) -> Vec<Value> {
        scalars
    }
}

impl<'a> Serial<'a> {
    pub fn new(of: &Analysis<'a>, slots: Vec<usize>, statements: Vec<&'a Inst>) -> Self {
        Self { speculation: Speculation::find(of, &slots, &statements), slots, statements }
    }

    /// The carried values and the results of the statements.
    fn values(&self, e: &Emitter<'_>) -> Vec<Value> {
        let results = self.statements.iter().flat_map(|inst| &inst.results).copied();
        self.slots.iter().map(|&slot| e.body.of.l.carried[slot]).chain(results).collect()
    }

    /// How often each value is used by the recurrence itself.
    fn uses(&self, e: &Emitter<'a>) -> FxHashMap<Value, u32> {
        let (f, mut uses) = (e.body.of.f, FxHashMap::default());
        for &statement in &self.statements {
            let is_outside =
                |value: &Value| statement.blocks.iter().all(|block| !f.is_inside(*value, block));
            for value in parts(f, statement).flat_map(Inst::uses).filter(is_outside) {
                *uses.entry(value).or_default() += 1;
            }
        }
        self.slots.iter().for_each(|&slot| *uses.entry(e.body.of.l.next[slot]).or_default() += 1);
        uses
    }

    /// The values of the recurrence that the rest of the loop reads.
    fn outputs(&self, e: &Emitter<'a>) -> Vec<Value> {
        let uses = self.uses(e);
        let is_read_outside = |value: &Value| {
            e.body.of.use_counts[value.index()] > uses.get(value).copied().unwrap_or(0)
        };
        self.values(e).into_iter().filter(is_read_outside).collect()
    }

    /// Runs a recurrence for one lane after another. Gives `outputs` their lanes, and returns the
    /// next state.
    fn lane_by_lane(&self, e: &mut Emitter<'a>, state: &[Value], outputs: &[Value]) -> Vec<Value> {
        let (f, l) = (e.body.of.f, e.body.of.l);
        let (carried, next): (Vec<Value>, Vec<Value>) =
            self.slots.iter().map(|&slot| (l.carried[slot], l.next[slot])).unzip();
        let mut inputs = self.uses(e);
        self.values(e).into_iter().for_each(|own| _ = inputs.remove(&own));
        let mut inputs: Vec<Value> = inputs.into_keys().filter(|&value| e.varies(value)).collect();
        inputs.sort();

        inputs.iter().for_each(|&input| e.set_aside(input));
        let counts = e.each_part(|e, part| e.parts[part].count.unwrap_or_else(|| e.iterations(1)));
        let count = e.tree(&Op::Add, &counts);

        let is_short =
            self.statements.iter().flat_map(|inst| parts(f, inst)).nth(UNROLLED_SIZE).is_none();
        let is_even =
            e.rw.b
                .int_constant(count)
                .is_some_and(|count| count > UNROLLED && count % UNROLLED == 0);
        let unrolled = if is_short && is_even { UNROLLED } else { 1 };
        let mut args = vec![e.rw.b.index(0), count, e.rw.b.int(Type::INDEX, unrolled)];
        args.extend(state);
        e.rw.stand_at(l.inst);
        let info = LoopInfo { role: LoopRole::Remainder, ..LoopInfo::default() };
        let results = e.repeat(info, &args, |e, params| {
            let state = (0..unrolled).fold(params[1..].to_vec(), |state, k| {
                let lane = e.rw.b.op_int(Op::Add, params[0], k);
                e.rw.set_all(&carried, &state);
                for &input in &inputs {
                    let scalar = e.in_lane(input, lane);
                    e.rw.set(input, scalar);
                }
                self.statements
                    .iter()
                    .for_each(|statement| ReverseIfConversion(&mut e.rw).inst(statement));
                for &output in outputs {
                    let (scratch, scalar) = (e.scratch(output), e.rw.get(output));
                    let args = [lane, e.movable(scalar)];
                    e.rw.b.effect(Op::Store(scratch), &args);
                }
                e.rw.get_all(&next)
            });
            [vec![e.rw.b.bool(false)], state].concat()
        });
        for &output in outputs {
            let scratch = e.scratch(output);
            let ty = e.vector_of(e.rw.b.array(scratch).elem);
            e.define(output, |e, part| {
                let written = e.parts[part].count.map(|count| e.first_lanes(count));
                let args = [&[e.parts[part].offset], written.as_slice()].concat();
                let lanes = e.rw.b.typed(Op::Load(scratch), &args, ty);
                e.restored_as(lanes, f.elem(output))
            });
        }
        results[1..].to_vec()
    }
}

/// Copies if-converted code as ordinary scalar code.
struct ReverseIfConversion<'r, 'a>(&'r mut Rewriter<'a>);

impl<'a> Rewrite<'a> for ReverseIfConversion<'_, 'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        self.0
    }

    fn inst(&mut self, inst: &'a Inst) {
        let (Op::Load(_) | Op::Store(_), Some(_)) = (&inst.op, condition_of(inst)) else {
            return self.copy(inst);
        };
        let rw = &mut *self.0;
        let (mut args, types) =
            (rw.get_all(&inst.args), Vec::from_iter(inst.results.iter().map(|&r| rw.source.ty(r))));
        let condition = args.split_off(args.len() - 1);
        rw.b.open(&[]);
        let results = rw.b.push(inst.op.clone(), &args, Vec::new(), &types);
        let zeros = types.iter().map(|&ty| rw.b.int(ty, 0)).collect();
        let results = rw.b.close_if(condition[0], results, zeros);
        rw.set_all(&inst.results, &results);
    }
}
