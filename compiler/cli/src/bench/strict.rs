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
            _ => self.copy_with(inst.op.clone(), inst, FpFlags::empty()),
        }
    }
}
