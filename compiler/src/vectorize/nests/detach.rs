//! Frees the rows of a nest from an accumulator that runs through them all.
//!
//! Each run of the inner loop starts a total of its own, which joins the accumulator afterwards.
//! Several rows can then share that loop.

use rustc_hash::FxHashMap;

use crate::ir::{Combine, Function, Inst, Op, Rewrite, Rewriter, Value};
use crate::target::Target;
use crate::vectorize::decide::with_body;
use crate::vectorize::isolate::the_loop;

/// The isolated nest `f`, if an inner loop adds to something that the outermost carries, and may
/// regroup its terms.
pub fn detach_sums(f: &Function, target: &Target) -> Option<Function> {
    let (root, mut slots) = (the_loop(f), FxHashMap::default());
    for inner in f.insts(root.body).filter_map(Inst::as_loop) {
        let is_passed = |slot: &usize| root.carried.contains(&inner.initial[*slot]);
        // The recurrences leave out an iteration that stops, which may use the running total.
        let may_stop = f.int_constant(inner.stop) != Some(0);
        if may_stop || !(0..inner.initial.len()).any(|slot| is_passed(&slot)) {
            continue;
        }
        let sums: Vec<usize> = with_body(f, inner, target, |body, _| {
            let recurrences = body.iter().flat_map(|body| &body.recurrences);
            let sums = recurrences.filter(|it| it.properties().reduces_by == Some(Combine::Add));
            sums.flat_map(|it| it.slots()).filter(is_passed).collect()
        });
        slots.extend((!sums.is_empty()).then_some((inner.counter, sums)));
    }
    (!slots.is_empty()).then(|| Detach { rw: Rewriter::new(f), slots }.run())
}

struct Detach<'a> {
    rw: Rewriter<'a>,
    /// By the counter of their loop.
    slots: FxHashMap<Value, Vec<usize>>,
}

impl<'a> Rewrite<'a> for Detach<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some((l, slots)) =
            inst.as_loop().and_then(|l| Some((l, self.slots.remove(&l.counter)?)))
        else {
            return self.copy(inst);
        };
        let rw = &mut self.rw;
        let before = rw.header(l);
        let mut args = before.clone();
        for &slot in &slots {
            let elem = rw.b.elem(args.initial()[slot]);
            args.set_initial(slot, rw.b.number(elem, Combine::Add.identity(elem)));
        }
        let body = rw.loop_body(&inst.blocks[0], &args);
        rw.stand_at(inst);
        let mut results = rw.b.control(inst.op.clone(), &args, vec![body]);
        for &slot in &slots {
            results[1 + slot] = rw.b.op(Op::Add, &[before.initial()[slot], results[1 + slot]]);
        }
        rw.set_all(&inst.results, &results);
    }
}
