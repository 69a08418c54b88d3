//! Copies of a loop, and what joins one to the next.

use crate::ir::{
    Builder, Function, Header, Inst, Loop, LoopInfo, LoopRole, Op, Rewrite, Rewriter, Value,
};

/// What the cost model takes the short edge of a loop to run.
const EDGE_TRIPS: u32 = 2;

/// Copies code as it is, for a place where it seldom runs: its loops take `role` and no pragmas.
pub struct Verbatim<'r, 'a> {
    rw: &'r mut Rewriter<'a>,
    role: LoopRole,
}

impl<'r, 'a> Verbatim<'r, 'a> {
    pub fn conservative(rw: &'r mut Rewriter<'a>) -> Self {
        Self { rw, role: LoopRole::Conservative }
    }

    pub fn remainder(rw: &'r mut Rewriter<'a>) -> Self {
        Self { rw, role: LoopRole::Remainder }
    }

    pub fn loop_over(&mut self, l: Loop<'a>, header: &Header) -> Vec<Value> {
        loop_over(self, l, self.info(), header)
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

/// Copies `l` with another description and other operands, and returns its results.
pub fn loop_over<'a>(
    pass: &mut impl Rewrite<'a>,
    l: Loop<'a>,
    info: LoopInfo,
    header: &Header,
) -> Vec<Value> {
    let body = pass.loop_body(l.body, header);
    let rw = pass.rewriter();
    rw.stand_at(l.inst);
    rw.b.control(Op::Loop(Box::new(info)), header, vec![body])
}

/// A branch whose blocks are what `yes` and `no` build and return, or the one that a constant takes.
pub fn if_else<'a, P: Rewrite<'a>>(
    pass: &mut P,
    condition: Value,
    rare: bool,
    yes: impl FnOnce(&mut P) -> Vec<Value>,
    no: impl FnOnce(&mut P) -> Vec<Value>,
) -> Vec<Value> {
    if let Some(known) = pass.rewriter().b.constant(condition) {
        return if known.is_true() { yes(pass) } else { no(pass) };
    }
    pass.rewriter().b.open(&[]);
    let results = yes(pass);
    let taken = pass.rewriter().b.close(results);
    pass.rewriter().b.open(&[]);
    let results = no(pass);
    let b = &mut pass.rewriter().b;
    let blocks = vec![taken, b.close(results)];
    b.control(Op::If { rare }, &[condition], blocks)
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
