//! Turns the fill of each dynamic array into a loop.

use crate::ir::*;

pub fn place(f: &Function) -> Option<Function> {
    f.may_allocate().then(|| Filler(Rewriter::new(f)).run())
}

struct Filler<'a>(Rewriter<'a>);

impl<'a> Rewrite<'a> for Filler<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.0
    }

    fn inst(&mut self, inst: &'a Inst) {
        let (&Op::Allocate(array), &[count, fill, ..]) = (&inst.op, &inst.args[..]) else {
            return self.copy(inst);
        };
        let ([count, fill], b) = ([count, fill].map(|value| self.0.get(value)), &mut self.0.b);
        let (succeeds, zero) = (b.typed(Op::Allocate(array), &[count], Type::BOOL), b.index(0));
        let header =
            Header::new([zero, b.op(Op::Select, &[succeeds, count, zero])], b.index(1), &[]);
        let (position, stop) = (b.open_loop(&header)[0], b.bool(false));
        b.effect(Op::Store(array), &[position, fill]);
        b.close_loop(LoopInfo::default(), &header, vec![stop]);
        self.0.set(inst.result(), succeeds);
    }
}
