//! Gives a loop whose strides are arguments a second version for strides of 1. Other strides are
//! ordinary too, so this is a branch and not a guard.

use rustc_hash::FxHashMap;

use super::small_loops;
use crate::analysis::dependence::Accesses;
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::{Function, Inst, Interval, Loop, Op, Rewrite, Rewriter, Value, When};
use crate::loops::{Assumption, Fallback, version_loop};
use crate::report::{Remark, Report};

pub fn version_strides(f: &Function, report: &mut Report) -> Option<Function> {
    let (polynomials, mut strides) = (Polynomials::new(f), FxHashMap::default());
    let mut outermost: Vec<Loop<'_>> = f.walk(&f.body).filter_map(Inst::as_loop).collect();
    outermost.dedup_by(|later, earlier| f.is_inside(later.counter, earlier.body));
    // In a nest, a stride is the length of a row.
    let is_open = |l: &Loop<'_>| {
        outermost.binary_search_by_key(&l.counter, |other| other.counter).is_ok()
            && f.walk(l.body).all(|inst| !inst.op.may_exit() && inst.op != Op::Speculate)
    };
    for l in small_loops(f).filter(is_open) {
        let accesses = Accesses::of(f, &polynomials, l);
        let slopes =
            accesses.all.iter().filter_map(|access| Some(access.position.linear_in(l.counter)?.0));
        let atoms = slopes.filter_map(|slope| {
            slope.atoms().next().filter(|&atom| slope == Polynomial::atom(atom))
        });
        let own: Vec<Value> = atoms.filter(|&atom| !f.is_inside(atom, l.body)).collect();
        if !own.is_empty() {
            report.remark(l.id(), l.inst.span, Remark::VersionForUnitStrides);
            strides.insert(l.counter, own);
        }
    }
    (!strides.is_empty()).then(|| Version { rw: Rewriter::new(f), strides }.run())
}

struct Version<'a> {
    rw: Rewriter<'a>,
    /// By the counter of their loop.
    strides: FxHashMap<Value, Vec<Value>>,
}

impl<'a> Rewrite<'a> for Version<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some((l, strides)) =
            inst.as_loop().and_then(|l| Some((l, self.strides.remove(&l.counter)?)))
        else {
            return self.copy(inst);
        };
        let is_one =
            |&stride: &Value| Assumption::Within(Polynomial::atom(stride), Interval::point(1));
        let are_ones: Vec<_> = strides.iter().map(is_one).collect();
        version_loop(
            &mut self.rw,
            l,
            &are_ones,
            Fallback::Planned(When::UnitStrides, l.info),
            |rw| {
                let actual = rw.get_all(&strides);
                let ones: Vec<Value> =
                    strides.iter().map(|&stride| rw.b.int(rw.source.ty(stride), 1)).collect();
                rw.set_all(&strides, &ones);
                let results = rw.copied(inst);
                rw.set_all(&strides, &actual);
                results
            },
        );
    }
}
