//! The passes, in order, from a kernel with exposed checks to the code of one tier.

use crate::analysis::in_place;
use crate::ir::{Aliasing, Function};
use crate::report::Report;
use crate::runner::{Observer, Runner};
use crate::target::Target;
use crate::{guards, legalize, passes, stages, threads, vectorize};

/// One kernel, ready for its tier's emitter.
#[derive(Clone, Debug)]
pub struct Compiled {
    pub function: Function,
    pub report: Report,
}

/// Who will call the code. The plans are the same for both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callers {
    /// Their borrows keep a mutable array apart from every other.
    Rust,
    /// They may pass one array as both an input and an output, so the optimized code is proved to
    /// allow that.
    RustAndC,
}

impl Callers {
    pub fn new(c_interface: bool) -> Self {
        if c_interface { Self::RustAndC } else { Self::Rust }
    }
}

/// Compiles `kernel`, the output of `expose_checks`, for `target` and any caller.
pub fn compile(kernel: &Function, target: &Target, observer: Observer<'_>) -> Compiled {
    compile_marked(&mark_in_place(kernel.clone()), target, Callers::RustAndC, observer)
}

/// Records which of `kernel`'s arrays its source allows in place. Plans keep to that whoever calls,
/// and it is the same on every tier.
pub fn mark_in_place(mut kernel: Function) -> Function {
    kernel.aliasing = Aliasing::InPlace(in_place::pairs(&kernel));
    kernel
}

/// Compiles the output of [`mark_in_place`].
pub fn compile_marked(
    kernel: &Function,
    target: &Target,
    callers: Callers,
    observer: Observer<'_>,
) -> Compiled {
    let mut run = Runner::new(kernel, target, observer);
    passes::prepare(&mut run);
    stages::place_fills(&mut run);
    stages::band(&mut run, threads::are_independent);
    if run.optional("outline", |f, report| threads::outline(f, target, report)) {
        run.in_each_task(|task| optimize(task, callers));
        threads::finish_driver(&mut run);
    } else {
        optimize(&mut run, callers);
    }
    if callers == Callers::Rust {
        // The pairs were not proved of this code, so it must not offer them.
        run.function.aliasing = Aliasing::NONE;
    }
    finish(run)
}

/// From a prepared kernel or task to legal code.
fn optimize(run: &mut Runner<'_>, callers: Callers) {
    stages::stage(run);
    guards::place(run);
    passes::optimize(run);
    vectorize::stage(run);
    passes::tidy(run);
    if callers == Callers::RustAndC {
        run.optional("confirm_in_place", |f, _| in_place::confirm(f));
    }
    run.report.note_vectors(&run.function);
    legalize::stage(run);
    passes::finish(run);
}

/// Scalar code that assumes nothing of `kernel`'s arrays, for C callers whose arrays overlap. It
/// rounds each element as [`compile`]'s code for `target` does.
pub fn compile_for_overlap(kernel: &Function, target: &Target) -> Compiled {
    let mut observer = |_: &'static str, _: &Function| {};
    let mut run = Runner::new(kernel, target, &mut observer);
    run.function.aliasing = Aliasing::Any;
    passes::settle_roundings(&mut run);
    stages::place_fills(&mut run);
    legalize::stage(&mut run);
    finish(run)
}

fn finish(Runner { function, mut report, .. }: Runner<'_>) -> Compiled {
    report.finish();
    Compiled { function, report }
}
