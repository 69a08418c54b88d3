//! Finds the dynamic arrays that outlive one task. The driver allocates those, and lends them out. Any
//! other belongs to its task, and so to one thread, where fusion may still shrink it.

use std::collections::{BTreeMap, BTreeSet};

use crate::ir::{ArrayId, Block, Function, Inst, Op, Storage};

pub struct Lent(BTreeSet<ArrayId>);

impl Lent {
    pub fn find(f: &Function) -> Self {
        let mut lent = Self(BTreeSet::new());
        // An allocation in the driver parts the code around it, which may part another array's uses.
        loop {
            let mut survey =
                Survey { f, lent: &lent, task: 0, homes: BTreeMap::new(), found: lent.0.clone() };
            survey.block(&f.body);
            if survey.found == lent.0 {
                return lent;
            }
            lent.0 = survey.found;
        }
    }

    /// Whether `inst` is, or holds, a parallel loop, the allocation of a lent array, or a guard of a
    /// pipeline that has a parallel stage.
    pub fn needs_driver(&self, f: &Function, inst: &Inst) -> bool {
        f.parts(inst).any(|part| {
            part.parallel_pragma().is_some()
                || part.op == Op::Guard
                || matches!(part.op, Op::Allocate(array) if self.0.contains(&array))
        })
    }

    /// Whether it is a dynamic array that the driver never sees.
    pub fn is_left_to_tasks(&self, f: &Function, array: ArrayId) -> bool {
        f.array(array).storage == Storage::Dynamic && !self.0.contains(&array)
    }
}

struct Survey<'a> {
    f: &'a Function,
    lent: &'a Lent,
    /// Changes wherever a task would end.
    task: usize,
    /// The task of each array's latest allocation.
    homes: BTreeMap<ArrayId, usize>,
    found: BTreeSet<ArrayId>,
}

impl Survey<'_> {
    fn block(&mut self, block: &Block) {
        let f = self.f;
        self.task += 1;
        for inst in f.insts(block) {
            let ends_task = self.lent.needs_driver(f, inst);
            self.task += usize::from(ends_task);
            if ends_task && inst.parallel_pragma().is_none() {
                inst.blocks
                    .iter()
                    .for_each(|inner| dslc_dsl::limits::with_stack(|| self.block(inner)));
            } else {
                f.parts(inst).for_each(|part| self.note(part));
            }
            self.task += usize::from(ends_task);
        }
    }

    fn note(&mut self, inst: &Inst) {
        let Some(array) =
            inst.op.array().filter(|&array| self.f.array(array).storage == Storage::Dynamic)
        else {
            return;
        };
        if let Op::Allocate(_) = inst.op {
            self.homes.insert(array, self.task);
        } else if self.homes.get(&array) != Some(&self.task) {
            self.found.insert(array);
        }
    }
}
