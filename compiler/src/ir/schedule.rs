//! Puts the statements of some blocks in another order.

use rustc_hash::FxHashMap;

use super::{Block, Function, Inst, Rewrite, Rewriter, Value};

/// Blocks, each with its statements in a new order.
pub type Orders<'a> = FxHashMap<*const Block, Vec<&'a Inst>>;

pub fn rescheduled<'a>(f: &'a Function, orders: Orders<'a>) -> Option<Function> {
    (!orders.is_empty()).then(|| Scheduler { rw: Rewriter::new(f), orders }.run())
}

struct Scheduler<'a> {
    rw: Rewriter<'a>,
    orders: Orders<'a>,
}

impl<'a> Rewrite<'a> for Scheduler<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inline(&mut self, block: &'a Block, args: &[Value]) -> Vec<Value> {
        let order = self.orders.remove(&std::ptr::from_ref(block));
        let order = order.unwrap_or_else(|| self.rw.source.insts(block).collect());
        self.rw.set_all(&block.params, args);
        dslc_dsl::limits::with_stack(|| order.into_iter().for_each(|inst| self.copy(inst)));
        self.rw.get_all(&block.yields)
    }
}
