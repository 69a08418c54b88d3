//! Frees loads from conditions that wait for earlier iterations.
//!
//! In `ok = ok && x[i] < limit` the load depends on `ok`, and `ok` on the load. But its position is
//! known ahead, so vector code can make it in any case, and stop where that would leave the array.
//! Such a load gets the constant condition `true`, which tells it from one that the source makes.

use rustc_hash::FxHashSet;

use super::if_conversion::condition_of;
use super::isolate::the_loop;
use super::legality::{MAX_GROUP, parts};
use crate::analysis::polynomial::Polynomials;
use crate::ir::{Function, Inst, Loop, Rewrite, Rewriter, Value};

/// `f` is an if-converted loop.
pub fn speculate_loads(f: Function) -> Function {
    let l = the_loop(&f);
    let speculated = waiting_loads(&f, l);
    if speculated.is_empty() {
        return f;
    }
    let mut needed: FxHashSet<Value> = l.body.yields.iter().copied().collect();
    let mut dead = FxHashSet::default();
    for statement in f.insts(l.body).rev() {
        match statement.results[..] {
            [result] if statement.op.is_pure() && !needed.contains(&result) => {
                _ = dead.insert(result)
            }
            [result] if speculated.contains(&result) => _ = needed.insert(statement.args[0]),
            _ => needed.extend(parts(&f, statement).flat_map(Inst::uses)),
        }
    }
    Speculation { rw: Rewriter::new(&f), speculated, dead }.run()
}

pub fn is_speculated(f: &Function, load: &Inst) -> bool {
    condition_of(load).is_some_and(|condition| f.int_constant(condition) == Some(1))
}

fn waiting_loads(f: &Function, l: Loop<'_>) -> FxHashSet<Value> {
    let polynomials = Polynomials::new(f);
    let written: FxHashSet<_> = f.walk(l.body).filter_map(|inst| inst.op.writes()).collect();
    let is_steady = |position: Value| {
        polynomials.of(position).linear_in(l.counter).is_some_and(|(slope, rest)| {
            slope.as_constant().is_some_and(|slope| slope.unsigned_abs() <= MAX_GROUP)
                && rest.atoms().all(|atom| !f.is_inside(atom, l.body))
        })
    };
    let mut waiting: FxHashSet<Value> = l.carried.iter().copied().collect();
    let mut found = FxHashSet::default();
    for statement in f.insts(l.body) {
        if statement.op.reads().is_some_and(|array| !written.contains(&array))
            && condition_of(statement).is_some_and(|condition| waiting.contains(&condition))
            && is_steady(statement.args[0])
        {
            found.insert(statement.result());
        } else if parts(f, statement).flat_map(Inst::uses).any(|value| waiting.contains(&value)) {
            waiting.extend(&statement.results);
        }
    }
    found
}

struct Speculation<'a> {
    rw: Rewriter<'a>,
    speculated: FxHashSet<Value>,
    /// What only their conditions needed.
    dead: FxHashSet<Value>,
}

impl<'a> Rewrite<'a> for Speculation<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        match inst.results[..] {
            [result] if self.dead.contains(&result) => {}
            [result] if self.speculated.contains(&result) => {
                let args = [self.rw.get(inst.args[0]), self.rw.b.bool(true)];
                let loaded = self.rw.b.typed(inst.op.clone(), &args, self.rw.source.ty(result));
                self.rw.set(result, loaded);
            }
            _ => self.copy(inst),
        }
    }
}
