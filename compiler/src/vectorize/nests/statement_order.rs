//! Orders the statements of a jammed stencil so that few loads wait in registers.
//!
//! Jamming runs each statement for all rows, but a row needs a line of the input long after the row
//! below it does. Here the first row sets the order of the loads, and all rows use each at once.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::schedule::rescheduled;
use crate::ir::{Block, Function, Inst, Op, Value};

pub fn use_loads_at_once(f: &Function) -> Option<Function> {
    let loops = f.walk(&f.body).filter_map(Inst::as_loop);
    let free = loops.filter(|l| l.carried.is_empty());
    let orders = free.filter_map(|l| Some((std::ptr::from_ref(l.body), order(f, l.body)?)));
    rescheduled(f, orders.collect())
}

/// The statements of `body`, if it is straight code with several stores that it does not read.
fn order<'a>(f: &'a Function, body: &'a Block) -> Option<Vec<&'a Inst>> {
    let stores: Vec<&Inst> = f.insts(body).filter(|inst| inst.op.writes().is_some()).collect();
    let is_free = |inst: &Inst| match inst.op {
        Op::Load(array) => stores.iter().all(|store| store.op.writes() != Some(array)),
        Op::Store(_) => true,
        _ => inst.op.is_pure(),
    };
    if stores.len() < 2 || !f.insts(body).all(is_free) {
        return None;
    }
    let (users, depths, done, order) = Default::default();
    let mut list = List { f, body, users, depths, done, order };
    for inst in f.insts(body).filter(|inst| inst.op.is_pure()) {
        let depth = inst.args.iter().map(|&arg| list.depth(arg)).max().unwrap_or(0);
        list.depths.insert(inst.result(), depth + 1);
        inst.args.iter().for_each(|&arg| list.users.entry(arg).or_default().push(inst));
    }
    stores
        .iter()
        .flat_map(|store| &store.args)
        .chain(&body.yields)
        .for_each(|&value| list.need(value));
    Some([list.order, stores].concat())
}

struct List<'a> {
    f: &'a Function,
    body: &'a Block,
    users: FxHashMap<Value, Vec<&'a Inst>>,
    /// The longest chain of operations from a load to each value.
    depths: FxHashMap<Value, u32>,
    done: FxHashSet<Value>,
    order: Vec<&'a Inst>,
}

impl<'a> List<'a> {
    fn depth(&self, value: Value) -> u32 {
        self.depths.get(&value).copied().unwrap_or(0)
    }

    /// The statement that `value` still waits for.
    fn pending(&self, value: Value) -> Option<&'a Inst> {
        let is_pending = self.f.is_inside(value, self.body) && !self.done.contains(&value);
        self.f.def(value).filter(|_| is_pending)
    }

    fn need(&mut self, value: Value) {
        let Some(inst) = self.pending(value) else { return };
        let mut args = inst.args.clone();
        args.sort_by_key(|&arg| Reverse(self.depth(arg)));
        dslc_dsl::limits::with_stack(|| args.into_iter().for_each(|arg| self.need(arg)));
        let mut ready = vec![inst];
        while let Some(inst) = ready.pop() {
            if inst.args.iter().all(|&arg| self.pending(arg).is_none())
                && self.done.insert(inst.result())
            {
                self.order.push(inst);
                ready.extend(self.users.get(&inst.result()).into_iter().flatten());
            }
        }
    }
}
