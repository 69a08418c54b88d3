//! The pass manager: it holds the function between passes, shows it to an observer and verifies it.

use std::mem::take;
use std::sync::Arc;

use crate::ir::{FpFlags, Function, Permissions, verify};
use crate::report::Report;
use crate::target::Target;

/// Sees the function after each pass, with that pass's name.
pub type Observer<'a> = &'a mut dyn FnMut(&'static str, &Function);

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

    /// Runs `stages` on each of the function's tasks. The observer still sees the whole function.
    pub fn in_each_task(&mut self, stages: impl Fn(&mut Runner<'_>)) {
        let Self { target, function: whole, report, observer, .. } = self;
        for position in 0..whole.tasks.len() {
            let function = Function::clone(&whole.tasks[position]);
            let observer = &mut |pass, task: &Function| {
                whole.tasks[position] = Arc::new(task.clone());
                observer(pass, whole);
            };
            let permissions = Permissions::of(&function);
            let mut run = Runner { target, function, report: take(report), observer, permissions };
            stages(&mut run);
            *report = run.report;
            whole.tasks[position] = Arc::new(run.function);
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
}
