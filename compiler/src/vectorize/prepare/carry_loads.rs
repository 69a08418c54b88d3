//! Carries the element at a carried position along with it, so that `x[i] < x[at]` is the same
//! search as one that keeps the best value in a variable.

use rustc_hash::FxHashMap;

use super::small_loops;
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::loops::{Assumption, Fallback, version_loop};

use crate::ir::{Function, Inst, Interval, Loop, Op, Rewrite, Rewriter, Value};

/// A loop that sets a carried position to its counter now and then, and loads from there.
struct Search<'a> {
    slot: usize,
    /// When the position is set.
    condition: (Value, bool),
    /// Each load at the position, with the element that the loop loads at the counter.
    loads: Vec<(&'a Inst, Value)>,
    /// The checks of the position, with the extents that they hold it to.
    checks: Vec<(&'a Inst, Value)>,
}

pub fn carry_loads(f: &Function) -> Option<Function> {
    let polynomials = Polynomials::new(f);
    let found = small_loops(f).filter_map(|l| {
        let search = (0..l.carried.len()).find_map(|slot| search(f, &polynomials, l, slot))?;
        Some((l.counter, search))
    });
    let searches: FxHashMap<_, _> = found.collect();
    (!searches.is_empty()).then(|| Carry { rw: Rewriter::new(f), polynomials, searches }.run())
}

fn search<'a>(
    f: &'a Function,
    polynomials: &Polynomials<'_>,
    l: Loop<'a>,
    slot: usize,
) -> Option<Search<'a>> {
    let at = l.carried[slot];
    let [condition, yes, no] = f.operands(l.next[slot], &Op::Select)?;
    let is_set =
        [[at, l.counter], [l.counter, at]].iter().position(|arms| *arms == [yes, no])? == 1;
    let is_fixed = |value: Value| !f.is_inside(value, l.body);
    let mut search =
        Search { slot, condition: (condition, is_set), loads: Vec::new(), checks: Vec::new() };
    for inst in f.insts(l.body) {
        if inst.op.may_exit() {
            let [subscript, extent] = f.operands(inst.args[0], &Op::InRange)?;
            search.checks.push((subscript == at && is_fixed(extent)).then_some((inst, extent))?);
        } else if inst.op.reads().is_some() && polynomials.of(inst.args[0]).mentions(at) {
            let position = polynomials.of(inst.args[0]);
            position.atoms().all(|atom| atom == at || is_fixed(atom)).then_some(())?;
            let current = position.substitute(at, &Polynomial::atom(l.counter));
            let twin = f
                .insts(l.body)
                .find(|other| other.op == inst.op && polynomials.of(other.args[0]) == current)?;
            search.loads.push((inst, twin.result()));
        }
    }
    let is_plain = |inst: &Inst| {
        let is_loaded = |array| search.loads.iter().any(|(load, _)| load.op == Op::Load(array));
        let mut inner = inst.blocks.iter().flat_map(|block| f.walk(block));
        inst.op.writes().is_none_or(|array| !is_loaded(array))
            && inner.all(|inst| inst.op.is_pure())
    };
    (!search.loads.is_empty() && f.insts(l.body).all(is_plain)).then_some(search)
}

struct Carry<'a> {
    rw: Rewriter<'a>,
    polynomials: Polynomials<'a>,
    /// By the counter of their loop.
    searches: FxHashMap<Value, Search<'a>>,
}

impl<'a> Rewrite<'a> for Carry<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some((l, search)) =
            inst.as_loop().and_then(|l| Some((l, self.searches.remove(&l.counter)?)))
        else {
            return self.copy(inst);
        };
        // The position is the first one or some counter, so these show that its checks pass.
        let term = |value| Polynomial::opaque(self.rw.source, value);
        let (first, mut assumptions) = (
            term(l.initial[search.slot]),
            vec![Assumption::trip_count(&[l], Interval::at_least(1))],
        );
        for extent in search.checks.iter().map(|&(_, extent)| term(extent)) {
            let margins =
                [term(l.start), first.clone(), (&extent - &first).plus(-1), &extent - &term(l.end)];
            assumptions.extend(margins.map(Assumption::NonNegative));
        }
        version_loop(self, l, &assumptions, Fallback::Conservative, |pass| {
            pass.carrying(l, &search)
        });
    }
}

impl<'a> Carry<'a> {
    fn carrying(&mut self, l: Loop<'a>, search: &Search<'a>) -> Vec<Value> {
        let (f, mut args) = (self.rw.source, self.rw.header(l));
        self.rw.set(l.carried[search.slot], args.initial()[search.slot]);
        for (load, _) in &search.loads {
            let position = self.rw.evaluate(&self.polynomials.of(load.args[0]));
            args.add_carried([self.rw.b.typed(load.op.clone(), &[position], f.ty(load.result()))]);
        }
        let params = self.rw.b.open_loop(&args);
        let (own, elements) = params.split_at(l.body.params.len());
        self.rw.set_all(&l.body.params, own);
        for inst in f.insts(l.body) {
            let is_this = |(other, _): &(&Inst, Value)| std::ptr::eq(*other, inst);
            match search.loads.iter().position(is_this) {
                Some(k) => self.rw.set(inst.result(), elements[k]),
                None if search.checks.iter().any(is_this) => {}
                None => self.copy(inst),
            }
        }
        let mut yields = self.rw.get_all(&l.body.yields);
        let (condition, is_set) = (self.rw.get(search.condition.0), search.condition.1);
        for (&(_, current), &kept) in search.loads.iter().zip(elements) {
            let current = self.rw.get(current);
            let [yes, no] = if is_set { [current, kept] } else { [kept, current] };
            yields.push(self.rw.b.op(Op::Select, &[condition, yes, no]));
        }
        self.rw.stand_at(l.inst);
        let mut results = self.rw.b.close_loop(*l.info, &args, yields);
        results.truncate(l.inst.results.len());
        results
    }
}
