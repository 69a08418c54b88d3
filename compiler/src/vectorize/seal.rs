//! Hides how a true recurrence computes its results from the rest of its loop.
//!
//! Such a recurrence runs as scalar code, or on a guess that may turn out wrong, and only the
//! results that the loop reads get vectors. But addresses, bounds tests and sums are made from the
//! operands of their operands where that is cheaper. A fence on each result stops them all there.

use rustc_hash::FxHashSet;

use super::isolate::the_loop;
use super::legality::{Body, parts};
use crate::ir::{Fence, Function, Inst, Op, Rewrite, Rewriter, Value};

const SEAL: Op = Op::Fence(Fence::Name);

/// The loop of `body` with those fences, unless it has them all.
pub fn seal_recurrences(body: &Body<'_>) -> Option<Function> {
    let (f, l) = (body.of.f, body.of.l);
    let mut cycles = Vec::new();
    for serial in body.recurrences.iter().filter_map(|it| it.as_serial()) {
        let members: FxHashSet<*const Inst> = serial.statements.iter().map(|&it| it as _).collect();
        let is_outside = |inst: &&Inst| inst.op != SEAL && !members.contains(&(*inst as _));
        let readers = f.insts(l.body).filter(is_outside).flat_map(|inst| parts(f, inst));
        let other_slots = (0..l.next.len()).filter(|slot| !serial.slots.contains(slot));
        let read: FxHashSet<Value> = readers
            .flat_map(Inst::uses)
            .chain(other_slots.map(|slot| l.next[slot]))
            .chain([l.stop])
            .collect();
        let results = serial.statements.iter().flat_map(|inst| &inst.results).copied();
        let exposed: Vec<Value> = results.filter(|result| read.contains(result)).collect();
        if !exposed.is_empty() {
            cycles.push(Cycle { members, slots: serial.slots.clone(), exposed });
        }
    }
    (!cycles.is_empty()).then(|| sealed(f, &cycles))
}

struct Cycle {
    members: FxHashSet<*const Inst>,
    slots: Vec<usize>,
    /// The results that the rest of the loop reads directly.
    exposed: Vec<Value>,
}

fn sealed(f: &Function, cycles: &[Cycle]) -> Function {
    let (l, mut rw) = (the_loop(f), Rewriter::new(f));
    let params = rw.b.open_like(f, &f.body.params);
    rw.set_all(&f.body.params, &params);
    f.insts(&f.body).take_while(|inst| inst.as_loop().is_none()).for_each(|inst| rw.copy(inst));
    let args = rw.get_all(&l.inst.args);
    let params = rw.b.open_loop(&args);
    rw.set_all(&l.body.params, &params);

    // For each cycle, its results without their fences, which only its own statements see.
    let mut bare: Vec<Vec<(Value, Value)>> = vec![Vec::new(); cycles.len()];
    let swap = |rw: &mut Rewriter<'_>, values: &mut [(Value, Value)]| {
        for (old, other) in values {
            let current = rw.get(*old);
            rw.set(*old, std::mem::replace(other, current));
        }
    };
    for inst in f.insts(l.body) {
        let Some(k) = cycles.iter().position(|cycle| cycle.members.contains(&(inst as _))) else {
            rw.copy(inst);
            continue;
        };
        swap(&mut rw, &mut bare[k]);
        rw.copy(inst);
        swap(&mut rw, &mut bare[k]);
        for &result in inst.results.iter().filter(|result| cycles[k].exposed.contains(result)) {
            let own = rw.get(result);
            let fenced = rw.b.op(SEAL, &[own]);
            bare[k].push((result, own));
            rw.set(result, fenced);
        }
    }
    let mut yields = rw.get_all(&l.body.yields);
    for (cycle, bare) in cycles.iter().zip(&mut bare) {
        swap(&mut rw, bare);
        cycle.slots.iter().for_each(|&slot| yields[1 + slot] = rw.get(l.next[slot]));
    }
    let body = rw.b.close(yields);
    let results = rw.control_like(l.inst, &args, vec![body]);
    let body = rw.b.close(results);
    rw.finish(body)
}
