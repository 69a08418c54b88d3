//! Copies of a loop, and what joins one to the next.

use crate::ir::{Builder, Function, Inst, Loop, LoopInfo, LoopRole, Op, Rewrite, Rewriter, Value};

/// What the cost model takes the short edge of a loop to run.
const EDGE_TRIPS: u32 = 2;

/// Copies code as it is, for a place where it seldom runs: its loops take `role` and no pragmas.
pub struct Verbatim<'r, 'a> {
    pub rw: &'r mut Rewriter<'a>,
    pub role: LoopRole,
}

impl<'r, 'a> Verbatim<'r, 'a> {
    pub fn conservative(rw: &'r mut Rewriter<'a>) -> Self {
        Self { rw, role: LoopRole::Conservative }
    }

    pub fn loop_over(&mut self, inst: &'a Inst, args: &[Value]) -> Vec<Value> {
        loop_over(self, inst, self.info(), args)
    }

    fn info(&self) -> LoopInfo {
        let expected_trips = (self.role == LoopRole::Remainder).then_some(EDGE_TRIPS);
        LoopInfo { role: self.role, expected_trips, ..LoopInfo::default() }
    }
}

impl<'a> Rewrite<'a> for Verbatim<'_, 'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        match inst.op {
            Op::Loop(_) => self.copy_as(Op::Loop(Box::new(self.info())), inst),
            _ => self.copy(inst),
        }
    }
}

/// Copies the loop `inst` with other operands, and returns its results.
pub fn loop_over<'a>(
    pass: &mut impl Rewrite<'a>,
    inst: &'a Inst,
    info: LoopInfo,
    args: &[Value],
) -> Vec<Value> {
    let body = pass.loop_body(&inst.blocks[0], args);
    let rw = pass.rewriter();
    rw.stand_at(inst);
    rw.b.control(Op::Loop(Box::new(info)), args, vec![body])
}

/// The operands of a loop that goes on to `end` from `state`, a counter and the carried values.
pub fn resumed(state: &[Value], end: Value, step: Value) -> Vec<Value> {
    [&[state[0], end, step], &state[1..]].concat()
}

/// What `rest` makes of `last`, the results of a copy of `lp` that ran up to `end`; or just `last`
/// if that copy has stopped.
pub fn unless_stopped<'a, P: Rewrite<'a>>(
    pass: &mut P,
    lp: Loop<'_>,
    last: Vec<Value>,
    end: Value,
    rest: impl FnOnce(&mut P, Vec<Value>) -> Vec<Value>,
) -> Vec<Value> {
    let rw = pass.rewriter();
    if !has_stop(rw.source, lp) {
        return rest(pass, last);
    }
    let has_stopped = rw.b.op(Op::Lt, &[last[0], end]);
    rw.b.open(&[]);
    let stopped = rw.b.close(last.clone());
    rw.b.open(&[]);
    let results = rest(pass, last);
    let b = &mut pass.rewriter().b;
    let goes_on = b.close(results);
    b.control(Op::If { rare: false }, &[has_stopped], vec![stopped, goes_on])
}

pub fn has_stop(f: &Function, lp: Loop<'_>) -> bool {
    f.int_constant(lp.stop) != Some(0)
}

pub fn guard(b: &mut Builder, condition: Value, state: &[Value]) {
    if b.int_constant(condition) != Some(1) {
        b.open(&[]);
        let resume = b.close(state.to_vec());
        b.control(Op::Guard, &[condition], vec![resume]);
    }
}
