//! Loop peeling for a wrap-around variable: a subscript that is what the counter gave one iteration ago.
//!
//! ```text
//! j = n - 1;  for i in 0..n { x[j];  j = i }   =>   x[n - 1];  for i in 1..n { x[i - 1] }
//! ```
//!
//! One run peels one iteration, of innermost loops only. A longer lag takes further runs.

use rustc_hash::FxHashMap;

use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::{Block, Function, Inst, Loop, LoopRole, Op, Rewrite, Rewriter, Type, Value};
use crate::loops::{Part, can_afford_version, split_range};
use crate::report::{Remark, Report};

/// The slots that lag, each with its value in any iteration but the first.
type Lags = Vec<(usize, Polynomial)>;

pub fn peel(f: &Function, report: &mut Report) -> Option<Function> {
    let is_candidate = |l: &Loop<'_>| {
        l.info.role == LoopRole::Source
            && l.carried.iter().any(|&it| f.ty(it) == Type::INDEX)
            && can_afford_version(f, *l)
            && f.loops(l.body).next().is_none()
    };
    let loops: Vec<Loop<'_>> = f.loops(&f.body).filter(is_candidate).collect();
    let polynomials = (!loops.is_empty()).then(|| Polynomials::new(f))?;
    let found = loops.into_iter().map(|l| (l.counter, lags(f, &polynomials, l)));
    let lags: FxHashMap<_, _> = found.filter(|(_, lags)| !lags.is_empty()).collect();
    (!lags.is_empty()).then(|| Peeler { rw: Rewriter::new(f), lags, report }.run())
}

/// None unless a position depends on one, at once or by way of other slots.
fn lags(f: &Function, polynomials: &Polynomials<'_>, l: Loop<'_>) -> Lags {
    let accesses = f.walk(l.body).filter(|inst| inst.op.accesses().is_some());
    let positions: Vec<Polynomial> = accesses.map(|inst| polynomials.of(inst.args[0])).collect();
    let is_used = |slot: usize| positions.iter().any(|it| it.mentions(l.carried[slot]));
    let is_handed_on = |slot: usize| {
        (0..l.next.len()).any(|other| l.next[other] == l.carried[slot] && is_used(other))
    };
    let lag = |slot: usize| {
        let next = (f.ty(l.carried[slot]) == Type::INDEX).then(|| polynomials.of(l.next[slot]))?;
        let is_known = next.atoms().all(|atom| atom == l.counter || !f.is_inside(atom, l.body));
        let before = Polynomial::atom(l.counter).plus(-1);
        (is_known && (is_used(slot) || is_handed_on(slot)))
            .then(|| (slot, next.substitute(l.counter, &before)))
    };
    (0..l.carried.len()).filter_map(lag).collect()
}

struct Peeler<'a, 'r> {
    rw: Rewriter<'a>,
    /// By the counter of their loop.
    lags: FxHashMap<Value, Lags>,
    report: &'r mut Report,
}

impl<'a> Rewrite<'a> for Peeler<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some(l) = inst.as_loop().filter(|l| self.lags.contains_key(&l.counter)) else {
            return self.copy(inst);
        };
        let [start, end] = self.rw.header(l).range();
        let b = &mut self.rw.b;
        let is_exact = b.range(start).high < i64::MAX.into();
        let second = b.op_int(if is_exact { Op::Add } else { Op::SaturatingAdd }, start, 1);
        let parts = [Part::Edge([start, b.op(Op::Min, &[second, end])]), Part::Long([second, end])];
        split_range(self, l, &parts, |_, _| ());
        self.report.remark(l.id(), inst.span, Remark::PeeledForLag);
    }

    /// An edge is copied verbatim, so only the long part comes here.
    fn loop_body(&mut self, body: &'a Block, args: &[Value]) -> Block {
        let mut params = self.rw.b.open_loop(args);
        self.rw.set(body.params[0], params[0]);
        for (slot, value) in self.lags.get(&body.params[0]).into_iter().flatten() {
            params[1 + slot] = self.rw.evaluate(value);
        }
        let yields = self.inline(body, &params);
        self.rw.b.close(yields)
    }
}
