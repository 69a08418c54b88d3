//! A sum that only grows, and that the loop only compares with limits in order to leave:
//! `total += size[i] as u64; if total > room { break; }`.
//!
//! If such a comparison gives the same before and after a step, it does so in every lane between.
//! So a step of several vectors needs only its total, which is a widening sum. One that crosses a
//! limit is left to steps of a single vector, which are scans.

use super::chain::Chain;
use super::scan::Scan;
use super::widening_sum::WideningSum;
use super::{Boxed, Hooks, Properties, Recurrence};
use crate::ir::{Combine, Inst, Op, Value};
use crate::report::Remark;
use crate::vectorize::emit::Emitter;
use crate::vectorize::legality::Analysis;

struct LimitedSum<'a> {
    scan: Scan<'a>,
    sum: WideningSum,
    /// The most that an iteration adds.
    growth: i128,
    /// With which operand is the sum.
    comparisons: Vec<(&'a Inst, usize)>,
}

pub fn recognise<'a>(of: &Analysis<'a>, chain: &Chain<'a>) -> Option<Boxed<'a>> {
    let terms = chain
        .terms(of, Combine::Add)
        .filter(|_| chain.elem.is_int() && chain.is_read() && of.has_exit())?;
    let ranges = terms.iter().map(|term| {
        Some(of.f.range(term.value)).filter(|range| !term.is_subtracted && range.low >= 0)
    });
    let growth = ranges.map(|range| Some(range?.high)).sum::<Option<i128>>()?;
    let comparison = |inst: &'a Inst| {
        let side = inst.args.iter().position(|arg| chain.links.contains(arg))?;
        (matches!(inst.op, Op::Lt | Op::Le) && !of.f.is_inside(inst.args[1 - side], of.l.body))
            .then_some((inst, side))
    };
    let comparisons: Vec<_> = of.f.insts(of.l.body).filter_map(comparison).collect();
    // The sum before a choice may hold a term that the choice then drops.
    let (l, has_choice) = (of.l, chain.steps.iter().any(|step| step.op == Op::Select));
    let is_between = |&(inst, side): &(&Inst, usize)| {
        !has_choice || [l.carried[chain.slot], l.next[chain.slot]].contains(&inst.args[side])
    };
    (comparisons.len() == chain.reads as usize && comparisons.iter().all(is_between))
        .then_some(())?;
    Some(Box::new(LimitedSum {
        scan: Scan::new(of, chain)?,
        sum: WideningSum::new(of, chain.slot, terms),
        growth,
        comparisons,
    }))
}

impl Recurrence for LimitedSum<'_> {
    fn slots(&self) -> Vec<usize> {
        self.scan.slots()
    }

    fn properties(&self) -> Properties {
        self.scan.properties()
    }

    fn remark(&self, _: bool) -> Option<Remark> {
        Some(Remark::SumsToLimit)
    }
}

impl Hooks for LimitedSum<'_> {
    /// That of the scan.
    type State = Value;

    fn start<'a>(&'a self, e: &mut Emitter<'a>) -> Value {
        self.scan.start(e)
    }

    fn define<'a>(&'a self, e: &mut Emitter<'a>, carry: Value) -> Option<Value> {
        if !self.may_skip_scan(e) {
            return self.scan.define(e, carry);
        }
        let (before, zeros) = (self.scan.finish(e, carry, e.head)[0], self.sum.start(e));
        let sums = self.sum.step(e, zeros, None);
        let after = self.sum.added_to(e, before, sums);
        let has_wrapped = e.op(Op::Lt, &[after, before]);
        e.declines.push(has_wrapped);
        for &(comparison, side) in &self.comparisons {
            let answers = [before, after].map(|sum| {
                let mut args = [e.rw.get(comparison.args[1 - side]); 2];
                args[side] = sum;
                e.op(comparison.op.clone(), &args)
            });
            let is_crossed = e.op(Op::Ne, &answers);
            e.declines.push(is_crossed);
        }
        // In a step that goes on, any of its values stands for them all.
        let links = self.scan.steps.iter().map(|step| step.result());
        for link in links.chain([e.body.of.l.carried[self.scan.slot]]) {
            e.define(link, |e, _| e.splat(before));
        }
        Some(e.splat(after))
    }

    fn step<'a>(&'a self, e: &mut Emitter<'a>, carry: Value, defined: Option<Value>) -> Value {
        self.scan.step(e, carry, defined)
    }

    fn finish<'a>(&'a self, e: &mut Emitter<'a>, carry: Value, at: Value) -> Vec<Value> {
        self.scan.finish(e, carry, at)
    }
}

impl LimitedSum<'_> {
    /// Whether the step at hand may be declined, and is too short for the sum to wrap unseen.
    fn may_skip_scan(&self, e: &Emitter<'_>) -> bool {
        let length = e.plan.lanes.most() * e.parts.len() as u32;
        e.parts.len() > 1
            && e.is_unmasked()
            && self.growth * i128::from(length) <= e.slot_type(self.scan.slot).highest()
            && self.comparisons.iter().all(|(comparison, _)| e.body.decides(comparison))
    }
}
