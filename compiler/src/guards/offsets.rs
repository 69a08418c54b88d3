//! Loop versioning against overflow: gives a loop a version in which `(offset + i) / 8` cannot wrap.
//!
//! ```text
//! for i in 0..n { x[(k + i) / 8] }
//!     =>   if k < 2^58 && n < 2^58 { the same, known not to wrap } else { as before }
//! ```
//!
//! An `index` may be so large that the sum turns negative. That alone would keep the check, and a
//! signed division, in the loop. Only the sum of a counter and one non-negative invariant is seen,
//! under `/`, `%` or `>>` by a constant.

use crate::ir::{Function, Inst, Interval, Loop, LoopRole, Op, Rewrite, Rewriter, Type, Value};
use crate::loops::{Assumption, Fallback, version_loop};

/// No array is this long, and the sum of two such numbers is safe to reason about.
const LARGEST: i128 = Interval::NO_WRAP.high / 4 - 1;

pub fn bound(f: &Function) -> Option<Function> {
    let mut loops = f.walk(&f.body).filter_map(Inst::as_loop);
    let has_work = loops.any(|lp| !summands(f, lp, lp).is_empty());
    has_work.then(|| Versions { rw: Rewriter::new(f) }.run())
}

/// The unbounded values from outside `nest` that may make a divided sum with the counter of `lp` wrap.
fn summands(f: &Function, nest: Loop<'_>, lp: Loop<'_>) -> Vec<Value> {
    let offset = |inst: &Inst| {
        let (Op::Div | Op::Rem | Op::Shr, &[sum, by]) = (&inst.op, inst.args.as_slice()) else {
            return None;
        };
        let terms = f.operands::<2>(sum, &Op::Add).filter(|_| f.ty(sum) == Type::INDEX)?;
        let may_wrap = f.range(sum).low < 0 && terms.iter().all(|&term| f.range(term).low >= 0);
        let position = terms.iter().position(|&term| term == lp.counter)?;
        (may_wrap && f.constant(by).is_some()).then_some(terms[1 - position])
    };
    let mut all: Vec<Value> = f.walk(lp.body).filter_map(offset).collect();
    all.extend((!all.is_empty()).then_some(lp.end));
    all.retain(|&value| f.range(value).high > LARGEST);
    let can_be_bounded = |&value: &Value| {
        f.range(value).low >= 0 && f.def(value).is_some() && !f.is_inside(value, nest.body)
    };
    if all.iter().all(can_be_bounded) { all } else { Vec::new() }
}

struct Versions<'a> {
    rw: Rewriter<'a>,
}

impl<'a> Rewrite<'a> for Versions<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some(nest) = inst.as_loop() else { return self.copy(inst) };
        let (f, rw) = (self.rw.source, &mut self.rw);
        let loops = [nest].into_iter().chain(f.walk(nest.body).filter_map(Inst::as_loop));
        let old: Vec<Value> = loops.flat_map(|lp| summands(f, nest, lp)).collect();
        if old.is_empty() || nest.info.role != LoopRole::Source {
            return rw.copy(inst);
        }
        let are_small: Vec<_> = old
            .iter()
            .map(|&value| Assumption::value_within(f, value, Interval::at_most(LARGEST)))
            .collect();
        version_loop(rw, nest, &are_small, Fallback::Conservative, |rw| {
            // After the test the mask changes no value, but it gives the builder's intervals the
            // bound.
            let whole = rw.get_all(&old);
            let masked: Vec<_> = whole.iter().map(|&x| rw.b.op_int(Op::And, x, LARGEST)).collect();
            rw.set_all(&old, &masked);
            let results = rw.copied(inst);
            rw.set_all(&old, &whole);
            results
        });
    }
}
