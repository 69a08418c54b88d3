//! Loop rerolling, of a sum that its author unrolled.
//!
//! ```text
//! for t in 0..n { s += x[3 * t] + x[3 * t + 1] + x[3 * t + 2]; }   =>   for i in 0..3 * n { s += x[i]; }
//! ```
//!
//! Packs serve a number of terms that is a power of two, and loops that store. This takes the other
//! numbers, whose records straddle vectors.

use rustc_hash::{FxHashMap, FxHashSet};

use super::unchecked_loops;
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::{Fence, FpFlags, Function, Inst, Loop, Op, Rewrite, Rewriter, Span, Value};
use crate::loops::has_stop;

/// The most operations of a loop, and the most levels of a term, that are compared.
const MAX_SIZE: usize = 400;
const MAX_DEPTH: u32 = 6;

/// A value that is added, or the two factors of a product that is added unrounded.
type Term = Vec<Value>;

struct Rerolled {
    count: usize,
    /// The one whose loads come first in each record.
    term: Term,
    /// Of each of its loads, in the first iteration.
    positions: FxHashMap<Value, Polynomial>,
    addition: Addition,
}

/// What stands for all the additions: the flags that they share, and the place of one.
#[derive(Clone, Copy)]
struct Addition {
    flags: FpFlags,
    span: Span,
}

pub fn reroll(f: &Function) -> Option<Function> {
    let mut loops = unchecked_loops(f);
    loops.retain(|&l| {
        let only_computes = |inst: &Inst| inst.op.is_lanewise() || matches!(inst.op, Op::Load(_));
        l.carried.len() == 1
            && l.is_unconstrained()
            && !l.info.rounds_accumulator
            && !has_stop(f, l)
            && (4..=MAX_SIZE).contains(&l.body.insts.len())
            && f.insts(l.body).all(only_computes)
    });
    loops.first()?;
    let (polynomials, uses) = (Polynomials::new(f), f.use_counts());
    let each = loops.into_iter().filter_map(|l| {
        Some((l.counter, Unrolled { f, l, polynomials: &polynomials, uses: &uses }.rerolled()?))
    });
    let found: FxHashMap<_, _> = each.collect();
    (!found.is_empty()).then(|| Reroller { rw: Rewriter::new(f), found }.run())
}

struct Unrolled<'a> {
    f: &'a Function,
    l: Loop<'a>,
    polynomials: &'a Polynomials<'a>,
    uses: &'a [u32],
}

impl Unrolled<'_> {
    fn rerolled(&self) -> Option<Rerolled> {
        let (terms, addition) = self.terms()?;
        let count = Some(terms.len()).filter(|count| *count > 2 && !count.is_power_of_two())?;
        let offsets = terms.iter().map(|term| Some((self.offset(&terms[0], term)?.0, term)));
        let mut members: Vec<_> = offsets.collect::<Option<_>>()?;
        members.sort();
        members.windows(2).all(|pair| pair[0].0.checked_add(1) == Some(pair[1].0)).then_some(())?;
        let (term, start) = (members[0].1.clone(), self.polynomials.of(self.l.start));
        let first_position = |load: Value| {
            let position = self.polynomials.of(self.f.def(load)?.args[0]);
            let (slope, rest) = position.linear_in(self.l.counter)?;
            let is_fixed = rest.atoms().all(|atom| !self.f.is_inside(atom, self.l.body));
            (is_fixed && slope.as_constant() == Some(count as i64))
                .then(|| (load, position.substitute(self.l.counter, &start)))
        };
        let positions = self.offset(&term, &term)?.1.into_iter().map(first_position);
        Some(Rerolled { count, term, positions: positions.collect::<Option<_>>()?, addition })
    }

    /// What an iteration adds to the carried value in any order.
    fn terms(&self) -> Option<(Vec<Term>, Addition)> {
        let (f, sum) = (self.f, self.l.carried[0]);
        let (mut open, mut terms) = (vec![self.l.next[0]], Vec::<Term>::new());
        let (&Inst { mut flags, mut span, .. }, mut goes_on) = (f.def(self.l.next[0])?, false);
        let own = |value: Value| {
            let is_own = self.uses[value.index()] == 1 && f.is_inside(value, self.l.body);
            f.def(value).filter(|_| is_own)
        };
        let mut running = FxHashSet::from_iter([sum]);
        for inst in f.insts(self.l.body) {
            if inst.args.iter().any(|arg| running.contains(arg)) {
                running.insert(inst.result());
            }
        }
        while let Some(value) = open.pop() {
            let needed = if running.contains(&value) { FpFlags::REASSOC } else { Fence::ABSENT };
            let regroups = |inst: &&Inst| f.elem(sum).is_int() || inst.flags.contains(needed);
            match own(value).filter(regroups) {
                Some(inst) if matches!(inst.op, Op::Add | Op::MulAdd) => {
                    let (factors, addends) = inst.args.split_at(2 * (inst.args.len() - 2));
                    terms.extend((!factors.is_empty()).then(|| factors.to_vec()));
                    open.extend(addends);
                    flags &= inst.flags;
                    span = if factors.is_empty() { span } else { inst.span };
                }
                _ if value == sum => goes_on = true,
                _ => terms.push(vec![value]),
            }
        }
        // The product that starts a chain of multiply-adds could have been fused like the others.
        if terms.iter().any(|term| term.len() == 2) {
            for term in terms.iter_mut().filter(|term| term.len() == 1) {
                let is_free = |it: &&Inst| it.op == Op::Mul && it.flags.contains(Fence::ABSENT);
                let product = own(term[0]).filter(is_free)?;
                (*term, flags) = (product.args.to_vec(), flags & product.flags);
            }
        }
        (goes_on && self.uses[sum.index()] == 1).then_some((terms, Addition { flags, span }))
    }

    /// How far all loads of `b` lie after those of `a`, if nothing else differs, and the loads of `a`.
    fn offset(&self, a: &Term, b: &Term) -> Option<(i64, Vec<Value>)> {
        let (f, mut offset, mut loads) = (self.f, None, Vec::new());
        let mut open: Vec<_> = a.iter().zip(b).map(|(&a, &b)| (a, b, MAX_DEPTH)).collect();
        while let Some((a, b, depth)) = open.pop() {
            if !f.is_inside(a, self.l.body) {
                (a == b).then_some(())?;
                continue;
            }
            let (own, other) = (f.def(a)?, f.def(b)?);
            ((&own.op, own.flags, f.ty(a)) == (&other.op, other.flags, f.ty(b))).then_some(())?;
            if let Op::Load(_) = own.op {
                let [from, to] = [own, other].map(|load| self.polynomials.of(load.args[0]));
                let gap = (&to - &from).as_constant()?;
                (*offset.get_or_insert(gap) == gap).then_some(())?;
                loads.push(a);
            } else {
                let depth = depth.checked_sub(1)?;
                open.extend(own.args.iter().zip(&other.args).map(|(&a, &b)| (a, b, depth)));
            }
        }
        Some((offset?, loads))
    }
}

struct Reroller<'a> {
    rw: Rewriter<'a>,
    /// By the counter of each loop.
    found: FxHashMap<Value, Rerolled>,
}

impl<'a> Rewrite<'a> for Reroller<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let found = inst.as_loop().and_then(|l| Some((l, self.found.remove(&l.counter)?)));
        let Some((l, Rerolled { count, term, positions, addition })) = found else {
            return self.copy(inst);
        };
        let rw = &mut self.rw;
        let header = rw.header(l);
        let reached = rw.b.op(Op::Max, &header.range());
        let trips = rw.b.op(Op::Sub, &[reached, header.start()]);
        // Each term loads an element of its own, so their number fits an index.
        let header = header.over([rw.b.index(0), rw.b.op_int(Op::Mul, trips, count as i128)]);
        let params = rw.b.open_loop(&header);
        let mut args = Vec::from_iter(term.iter().map(|&it| at(rw, l, it, &positions, params[0])));
        args.push(params[1]);
        let op = if term.len() == 2 { Op::MulAdd } else { Op::Add };
        let next = rw.b.at(addition.span, |b| b.op_with(op, &args, addition.flags));
        let yields = vec![rw.b.bool(false), next];
        rw.stand_at(inst);
        let results = rw.b.close_loop(*l.info, &header, yields);
        rw.set_all(&inst.results, &[reached, results[1]]);
    }
}

/// Computes `value` of the loop `l` from the elements that lie `offset` after its loads' `positions`.
fn at<'a>(
    rw: &mut Rewriter<'a>,
    l: Loop<'a>,
    value: Value,
    positions: &FxHashMap<Value, Polynomial>,
    offset: Value,
) -> Value {
    let f = rw.source;
    if let Some(inst) = f.def(value).filter(|_| f.is_inside(value, l.body)) {
        if let Some(position) = positions.get(&value) {
            let first = rw.evaluate(position);
            let position = rw.b.op(Op::Add, &[first, offset]);
            rw.stand_at(inst);
            return rw.b.push(inst.op.clone(), &[position], Vec::new(), &[f.ty(value)])[0];
        }
        for &arg in inst.args.iter().filter(|&&arg| f.is_inside(arg, l.body)) {
            let new = at(rw, l, arg, positions, offset);
            rw.set(arg, new);
        }
        rw.stand_at(inst);
        rw.copy(inst);
    }
    rw.get(value)
}
