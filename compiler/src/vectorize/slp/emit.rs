//! Puts a step in a loop or in the place of a region, with the accumulators of its reductions.

use super::Subject;
use super::pairs::sum_pairs;
use super::plan::Plan;
use super::step::{Outer, Step};
use super::trace::Kind;
use crate::ir::{Builder, Combine, Header, Interval, Lanes, LoopInfo, Op, Scalar, Type, Value};
use crate::vectorize::shuffles::{build, extract, pick};

/// The accumulators that hide the latency of adding floats.
const FLOAT_CHAINS: usize = 4;

/// The addends whose lanes belong to the same reductions.
struct Accumulator<'p> {
    reductions: &'p [Option<usize>],
    addends: Vec<usize>,
    combine: Combine,
    elem: Scalar,
    /// Half those of a step, if its products are paired.
    lanes: Lanes,
}

pub struct Emitter<'e> {
    pub subject: &'e Subject,
    pub plan: &'e Plan,
    pub outer: &'e Outer,
}

impl<'e> Emitter<'e> {
    fn step<'s>(&'s self, b: &'s mut Builder) -> Step<'s> {
        Step::new(b, self.subject, self.plan, self.outer)
    }

    /// Whether the streams of one array are far enough apart for a step.
    pub fn are_apart(&self, b: &mut Builder) -> Value {
        let (subject, mut tests) = (self.subject, Vec::new());
        for (distance, Interval { low, high }) in
            subject.dependences.tests(&subject.trace, self.plan.copies)
        {
            let distance = self.step(b).evaluate(&distance, 0);
            let [low, high] = [low, high].map(|bound| b.int(Type::INDEX, bound));
            let sides = [b.op(Op::Lt, &[distance, low]), b.op(Op::Lt, &[high, distance])];
            tests.push(b.op(Op::Or, &sides));
        }
        b.all(tests)
    }

    /// Every result of a region.
    pub fn region(&self, b: &mut Builder) -> Vec<Value> {
        let (trace, accumulators) = (&self.subject.trace, self.accumulators());
        let mut step = self.step(b);
        let mut results: Vec<Value> = trace.results.iter().map(|&id| step.scalar(id, 0)).collect();
        let sums = self.identities(step.b, &accumulators);
        let sums = self.accumulate(&mut step, &accumulators, &sums);
        step.store();
        for reduction in &self.subject.reductions {
            let elem = b.elem(results[reduction.result]);
            results[reduction.result] = b.number(elem, reduction.combine.identity(elem));
        }
        self.finish(b, &accumulators, &sums, &mut results);
        results
    }

    /// As many whole steps as fit from `state`, which is [counter, carried..], up to `end`. Gives the
    /// state after them.
    pub fn steps(
        &self,
        b: &mut Builder,
        info: LoopInfo,
        state: &[Value],
        end: Value,
    ) -> Vec<Value> {
        let (subject, trace, span) = (self.subject, &self.subject.trace, b.span);
        let (accumulators, mut carried) = (self.accumulators(), state[1..].to_vec());
        let slot_of = |lane: &Option<usize>| match trace.nodes[(*lane)?].kind {
            Kind::Carried(slot) => Some(slot),
            _ => None,
        };
        let scalars: Vec<usize> = subject.scalar_carried().collect();
        let packs: Vec<(usize, Vec<Option<usize>>)> = self
            .plan
            .carried_packs()
            .map(|(k, pack)| (k, pack.members.iter().map(slot_of).collect()))
            .collect();

        let mut header = self.header(b, state[0], end);
        header.add_carried(scalars.iter().map(|&slot| carried[slot]));
        for (_, slots) in &packs {
            let initial: Vec<_> = slots.iter().map(|slot| slot.map(|slot| carried[slot])).collect();
            header.add_carried([build(b, &initial)]);
        }
        header.add_carried(self.identities(b, &accumulators));
        let [first_pack, first_sum] = [1 + scalars.len(), 1 + scalars.len() + packs.len()];

        let params = b.open_loop(&header);
        let mut yields = vec![b.bool(false)];
        let mut step = self.step(b);
        (step.counter, step.start) = (Some(params[0]), Some(state[0]));
        step.scalars.extend(
            scalars
                .iter()
                .zip(&params[1..])
                .map(|(&slot, &param)| ((trace.carried[slot], 0), param)),
        );
        step.packs
            .extend(packs.iter().zip(&params[first_pack..]).map(|((k, _), &param)| (*k, param)));
        yields.extend(scalars.iter().map(|&slot| step.scalar(trace.results[slot], 0)));
        yields.extend(packs.iter().map(|(k, _)| step.vector(self.plan.layout.operands[*k][0])));
        yields.extend(self.accumulate(&mut step, &accumulators, &params[first_sum..]));
        step.store();
        b.span = span;
        let results = b.close_loop(info, &header, yields);

        scalars.iter().zip(&results[1..]).for_each(|(&slot, &result)| carried[slot] = result);
        for ((_, slots), &vector) in packs.iter().zip(&results[first_pack..]) {
            for (lane, slot) in slots.iter().enumerate() {
                slot.iter().for_each(|&slot| carried[slot] = extract(b, vector, lane));
            }
        }
        self.finish(b, &accumulators, &results[first_sum..], &mut carried);
        [&results[..1], &carried].concat()
    }

    /// A range that is empty unless the steps are safe.
    fn header(&self, b: &mut Builder, start: Value, end: Value) -> Header {
        let copies = i128::from(self.plan.copies);
        let may_wrap = b.range(end).low - copies < i64::MIN.into();
        let last = b.op_int(
            if may_wrap && copies > 1 { Op::SaturatingSub } else { Op::Sub },
            end,
            copies - 1,
        );
        let mut tests = vec![self.are_apart(b)];
        let mut step = self.step(b);
        step.counter = Some(start);
        tests.extend(self.plan.fields().map(|id| step.fits_window(&self.subject.fields[&id])));
        for &dividend in &self.subject.trace.dividends {
            // Within these bounds it only grows, and does not wrap.
            let bounded = [
                (start, 48),
                (end, 48),
                (step.slope(dividend), 12),
                (step.scalar(dividend, 0), 60),
            ];
            tests.extend(bounded.map(|(value, bits)| step.b.op_int(Op::InRange, value, 1 << bits)));
        }
        let is_safe = b.all(tests);
        Header::new(
            [start, b.op(Op::Select, &[is_safe, last, start])],
            b.int(Type::INDEX, copies),
            &[],
        )
    }

    fn accumulators(&self) -> Vec<Accumulator<'e>> {
        let (subject, mut all) = (self.subject, Vec::<Accumulator<'e>>::new());
        for (k, addend) in self.plan.packing.addends.iter().enumerate() {
            let reductions = addend.reductions.as_slice();
            let first = &subject.reductions[reductions[0].expect("the first lane has a term")];
            let elem = subject.trace.nodes[subject.trace.results[first.result]].elem;
            let lanes = Lanes::fixed(self.plan.lanes().min >> u32::from(self.plan.pairs(addend)));
            let mut alike: Vec<_> = all
                .iter_mut()
                .filter(|other| (other.reductions, other.lanes) == (reductions, lanes))
                .collect();
            let is_enough = alike.len() >= if elem.is_float() { FLOAT_CHAINS } else { 1 };
            match alike.iter_mut().min_by_key(|other| other.addends.len()).filter(|_| is_enough) {
                Some(shortest) => shortest.addends.push(k),
                None => all.push(Accumulator {
                    reductions,
                    addends: vec![k],
                    combine: first.combine,
                    elem,
                    lanes,
                }),
            }
        }
        all
    }

    fn identities(&self, b: &mut Builder, accumulators: &[Accumulator<'_>]) -> Vec<Value> {
        let identity = |own: &Accumulator<'_>| {
            b.number(Type::Vector(own.elem, own.lanes), own.combine.identity(own.elem))
        };
        accumulators.iter().map(identity).collect()
    }

    fn accumulate(
        &self,
        step: &mut Step<'_>,
        accumulators: &[Accumulator<'_>],
        sums: &[Value],
    ) -> Vec<Value> {
        let mut sums = sums.to_vec();
        for (accumulator, sum) in accumulators.iter().zip(&mut sums) {
            for &k in &accumulator.addends {
                let (addend, mut terms) =
                    (&self.plan.packing.addends[k], step.vector(self.plan.layout.addends[k]));
                if self.plan.pairs(addend) {
                    terms = sum_pairs(step.b, terms, self.plan.packing.width as usize);
                }
                *sum = match step.b.operands(terms, &Op::Mul).filter(|_| addend.is_fused) {
                    Some([x, y]) => step.b.op(Op::MulAdd, &[x, y, *sum]),
                    None if addend.is_negated => step.b.op(Op::Sub, &[*sum, terms]),
                    None => step.b.op(accumulator.combine.op(), &[*sum, terms]),
                };
            }
        }
        sums
    }

    /// Combines the lanes of `sums` into the `results` of their reductions.
    fn finish(
        &self,
        b: &mut Builder,
        accumulators: &[Accumulator<'_>],
        sums: &[Value],
        results: &mut [Value],
    ) {
        for (k, own) in accumulators.iter().enumerate() {
            let is_alike = |other: &Accumulator<'_>| {
                (other.reductions, other.lanes) == (own.reductions, own.lanes)
            };
            if accumulators[..k].iter().any(is_alike) {
                continue;
            }
            let op = own.combine.op();
            let others =
                accumulators.iter().zip(sums).skip(k + 1).filter(|(other, _)| is_alike(other));
            let mut sum = others.fold(sums[k], |sum, (_, &other)| b.op(op.clone(), &[sum, other]));
            let mut places: Vec<Option<usize>> = own
                .reductions
                .iter()
                .map(|lane| lane.map(|k| self.subject.reductions[k].result))
                .collect();
            // The lanes repeat from one iteration to the next, and perhaps more often.
            while places.len() > 1 && places[..places.len() / 2] == places[places.len() / 2..] {
                places.truncate(places.len() / 2);
            }
            if let [Some(place)] = places[..] {
                let total = b.op(Op::Reduce(own.combine), &[sum]);
                results[place] = b.op(op, &[results[place], total]);
                continue;
            }
            for half in (places.len().ilog2()..own.lanes.min.ilog2()).rev().map(|bit| 1 << bit) {
                let halves = [0, half]
                    .map(|first| pick(b, (first..first + half).map(|j| Some((sum, j))).collect()));
                sum = b.op(op.clone(), &halves);
            }
            let repeats =
                (1..places.len()).any(|j| places[j].is_some() && places[..j].contains(&places[j]));
            if !repeats {
                let initial = build(
                    b,
                    &places
                        .iter()
                        .map(|place| place.map(|place| results[place]))
                        .collect::<Vec<_>>(),
                );
                sum = b.op(op.clone(), &[initial, sum]);
            }
            for (lane, &place) in places.iter().enumerate() {
                let Some(place) = place else { continue };
                let part = extract(b, sum, lane);
                results[place] =
                    if repeats { b.op(op.clone(), &[results[place], part]) } else { part };
            }
        }
    }
}
