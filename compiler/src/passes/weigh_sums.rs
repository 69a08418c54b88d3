//! Summation by parts: a sum of running sums, as in Fletcher's and Adler's checksums, needs no scan.
//!
//! ```text
//! for i in 0..n { a += x[i]; b += a }   =>   b += n * a;  for i in 0..n { a += x[i]; b += (n - i) * x[i] }
//! ```
//!
//! Integers only, which wrap alike both ways. The product slows scalar code, so the loop must carry
//! nothing else, and do nothing but load and compute.

use rustc_hash::FxHashMap;

use super::support::{either_order, hot};
use crate::analysis::polynomial::Polynomials;
use crate::ir::*;
use crate::loops::if_else;
use crate::report::{Remark, Report};

/// The slots of the two sums, and what each iteration adds to the first.
#[derive(Clone, Copy)]
struct Sums {
    first: usize,
    second: usize,
    term: Value,
    /// The second takes the first as it was before this iteration's term.
    lags: bool,
}

pub fn run(f: &Function, report: &mut Report) -> Option<Function> {
    let mut loops: Vec<Loop<'_>> =
        hot::instructions(f).into_iter().map(|(_, l)| l).filter(|l| l.carried.len() == 2).collect();
    loops.dedup_by_key(|l| l.counter);
    let mut found = FxHashMap::default();
    for l in loops {
        if let Some(sums) = [0, 1].into_iter().find_map(|first| sums_of(f, l, first)) {
            report.remark(l.id(), l.inst.span, Remark::WeighsSum);
            found.insert(l.counter, sums);
        }
    }
    (!found.is_empty())
        .then(|| Weigher { rw: Rewriter::new(f), polynomials: Polynomials::new(f), found }.run())
}

fn sums_of(f: &Function, l: Loop<'_>, first: usize) -> Option<Sums> {
    let added_to = |slot: usize| {
        either_order(f, l.next[slot], &Op::Add)
            .find(|&[old, _]| old == l.carried[slot])
            .map(|[_, term]| term)
    };
    let (second, is_simple) =
        (1 - first, |inst: &Inst| inst.op.is_lanewise() || inst.op.reads().is_some());
    let (term, running) = (added_to(first)?, added_to(second)?);
    let uses = f
        .insts(l.body)
        .flat_map(Inst::uses)
        .filter(|value| l.carried.contains(value) || l.next.contains(value));
    // Two additions make three uses of the sums, and leave none for the term.
    let applies = [l.carried[first], l.next[first]].contains(&running)
        && l.next[first] != l.next[second]
        && f.elem(term).is_int()
        && l.info.role == LoopRole::Source
        && f.int_constant(l.stop) == Some(0)
        && f.insts(l.body).all(is_simple)
        && uses.count() == 3;
    applies.then_some(Sums { first, second, term, lags: running == l.carried[first] })
}

struct Weigher<'a> {
    rw: Rewriter<'a>,
    polynomials: Polynomials<'a>,
    /// By the counter of their loop.
    found: FxHashMap<Value, Sums>,
}

impl<'a> Rewrite<'a> for Weigher<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some((l, &sums)) = inst.as_loop().and_then(|l| Some((l, self.found.get(&l.counter)?)))
        else {
            return self.copy(inst);
        };
        // Weights of 16 bits are multiplied and added two at a time.
        let length = (&self.polynomials.of(l.end) - &self.polynomials.of(l.start)).as_constant();
        let (bounds, b) = (self.rw.get_all(&[l.start, l.end]), &mut self.rw.b);
        let reached = b.op(Op::Max, &bounds);
        let trips = b.op(Op::Sub, &[reached, bounds[0]]);
        let is_short = match length {
            _ if self.rw.source.elem(sums.term).bits() <= 16 => b.bool(false),
            Some(length) => b.bool((0..=i16::MAX.into()).contains(&length)),
            None => b.op_int(Op::InRange, trips, i16::MAX.into()),
        };
        let short = |this: &mut Self| this.weighed(l, sums, trips, true);
        let results =
            if_else(self, is_short, false, short, |this| this.weighed(l, sums, trips, false));
        self.rw.set_all(&inst.results, &results);
    }
}

impl<'a> Weigher<'a> {
    fn weighed(&mut self, l: Loop<'a>, sums: Sums, trips: Value, is_short: bool) -> Vec<Value> {
        let (mut header, elem) = (self.rw.header(l), self.rw.source.elem(sums.term));
        let b = &mut self.rw.b;
        let times = b.convert(trips, elem);
        let repeated = b.op(Op::Mul, &[times, header.initial()[sums.first]]);
        header.set_initial(sums.second, b.op(Op::Add, &[header.initial()[sums.second], repeated]));
        let last = b.op_int(Op::Sub, header.end(), sums.lags.into());

        let params = b.open_loop(&header);
        let mut yields = self.inline(l.body, &params);
        let (term, b) = (self.rw.get(sums.term), &mut self.rw.b);
        let factors = [last, params[0]]
            .map(|value| b.convert(value, if is_short { Scalar::I16 } else { elem }));
        let mut weight = b.op(Op::Sub, &factors);
        if is_short && elem.is_unsigned() {
            // This changes no value, but shows that the conversion changes none either.
            weight = b.op_int(Op::And, weight, i16::MAX.into());
        }
        let weight = b.convert(weight, elem);
        let product = b.op(Op::Mul, &[term, weight]);
        yields[1 + sums.second] = b.op(Op::Add, &[params[1 + sums.second], product]);
        self.rw.stand_at(l.inst);
        self.rw.b.close_loop(*l.info, &header, yields)
    }
}
