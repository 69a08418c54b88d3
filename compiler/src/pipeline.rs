//! The passes, in order, from a kernel with exposed checks to the code of one tier.

use crate::analysis::in_place;
use crate::ir::{Aliasing, FpFlags, Function, Permissions, verify};
use crate::report::Report;
use crate::target::Target;
use crate::{guards, legalize, passes, vectorize};

/// Sees the function after each pass, with that pass's name.
pub type Observer<'a> = &'a mut dyn FnMut(&'static str, &Function);

/// One kernel, ready for its tier's emitter.
#[derive(Clone, Debug)]
pub struct Compiled {
    pub function: Function,
    pub report: Report,
}

/// Compiles `kernel`, the output of `expose_checks`, for `target`.
pub fn compile(kernel: &Function, target: &Target, observer: Observer<'_>) -> Compiled {
    let mut run = Runner::new(kernel, target, observer);
    run.function.aliasing = Aliasing::InPlace(in_place::pairs(kernel));
    passes::prepare(&mut run);
    guards::place(&mut run);
    passes::optimize(&mut run);
    vectorize::stage(&mut run);
    passes::tidy(&mut run);
    in_place::confirm(&mut run.function);
    legalize::stage(&mut run);
    passes::finish(&mut run);
    run.finish()
}

/// Scalar code that assumes nothing of `kernel`'s arrays, for C callers whose arrays overlap. It
/// rounds each element as [`compile`]'s code for `target` does.
pub fn compile_for_overlap(kernel: &Function, target: &Target) -> Compiled {
    let mut observer = |_: &'static str, _: &Function| {};
    let mut run = Runner::new(kernel, target, &mut observer);
    run.function.aliasing = Aliasing::Any;
    passes::settle_roundings(&mut run);
    legalize::stage(&mut run);
    run.finish()
}

/// Holds the function between passes.
pub struct Runner<'a> {
    pub target: &'a Target,
    pub function: Function,
    pub report: Report,
    observer: Observer<'a>,
    permissions: Permissions,
}

impl<'a> Runner<'a> {
    pub fn new(kernel: &Function, target: &'a Target, observer: Observer<'a>) -> Self {
        let mut function = kernel.clone();
        function.number_loops();
        let (report, permissions) = (Report::new(&function), Permissions::of(kernel));
        Self { target, function, report, observer, permissions }
    }

    pub fn pass(
        &mut self,
        name: &'static str,
        pass: impl FnOnce(&Function, &Target, &mut Report) -> Function,
    ) {
        self.function = pass(&self.function, self.target, &mut self.report);
        (self.observer)(name, &self.function);
        // Relaxation alone adds flags: those that it proves from the operands' bounds.
        let relaxes = name == "relax";
        let proved =
            if relaxes { FpFlags::NNAN | FpFlags::NINF | FpFlags::NSZ } else { FpFlags::empty() };
        let f = &self.function;
        if let Err(fault) = verify(f).and_then(|()| self.permissions.verify(f, proved)) {
            panic!("the pass `{name}` made malformed code for {}: {fault}", self.target.tier);
        }
        if relaxes {
            self.permissions = Permissions::of(f);
        }
    }

    /// Runs a pass that gives `None` if it has nothing to do, and tells whether it had.
    pub fn optional(
        &mut self,
        name: &'static str,
        pass: impl FnOnce(&Function, &mut Report) -> Option<Function>,
    ) -> bool {
        let changed = pass(&self.function, &mut self.report);
        changed.map(|function| self.pass(name, |_, _, _| function)).is_some()
    }

    pub fn finish(mut self) -> Compiled {
        self.report.finish();
        Compiled { function: self.function, report: self.report }
    }
}
