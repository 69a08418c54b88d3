//! The reference for how far a relaxed result strays.

use dslc::driver::Program;
use dslc::ir::{FpFlags, Inst, Op, Rewrite, Rewriter};

/// The program without any floating-point permission, and without pragmas that would need one.
pub fn strict_copy(program: &Program) -> Program {
    let mut strict = program.clone();
    for kernel in &mut strict.module.kernels {
        *kernel = Tightener(Rewriter::new(kernel)).run();
    }
    strict
}

struct Tightener<'a>(Rewriter<'a>);

impl<'a> Rewrite<'a> for Tightener<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.0
    }

    fn inst(&mut self, inst: &'a Inst) {
        match inst.op {
            Op::Loop(_) => self.copy_as(Op::Loop(Box::default()), inst),
            _ if inst.op.is_lanewise() => {
                let rw = &mut self.0;
                let args = rw.get_all(&inst.args);
                rw.b.flags = FpFlags::empty();
                let result = rw.b.typed(inst.op.clone(), &args, rw.source.ty(inst.result()));
                rw.set(inst.result(), result);
            }
            _ => self.copy(inst),
        }
    }
}
