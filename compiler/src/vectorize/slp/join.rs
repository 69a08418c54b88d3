//! Passes a vector out of a branch whole, where the code after it would build one from its results.
//!
//! ```text
//! a, b = if c { yield v[0], v[1] } else { .. }; build a, b   =>   if c { yield v } else { .. }
//! ```

use rustc_hash::FxHashMap;

use crate::ir::{Function, Inst, MachineOp, Op, Rewrite, Rewriter, Value};
use crate::vectorize::shuffles::build;

pub fn join_results(f: &Function) -> Option<Function> {
    let mut builds = FxHashMap::<*const Inst, Vec<&Inst>>::default();
    for inst in f.walk(&f.body).filter(|inst| inst.op == MachineOp::Build.into()) {
        let mut variables = inst.args.iter().filter(|&&arg| f.constant(arg).is_none());
        let branch = variables
            .next()
            .and_then(|&first| f.def(first))
            .filter(|def| matches!(def.op, Op::If { .. } | Op::Speculate));
        if let Some(branch) =
            branch.filter(|branch| variables.all(|arg| branch.results.contains(arg)))
        {
            builds.entry(branch).or_default().push(inst);
        }
    }
    (!builds.is_empty())
        .then(|| Joiner { rw: Rewriter::new(f), builds, joined: FxHashMap::default() }.run())
}

struct Joiner<'a> {
    rw: Rewriter<'a>,
    /// By the branch whose results they take.
    builds: FxHashMap<*const Inst, Vec<&'a Inst>>,
    /// What takes the place of each one's result.
    joined: FxHashMap<Value, Value>,
}

impl<'a> Rewrite<'a> for Joiner<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        if let Some(&vector) = inst.results.first().and_then(|result| self.joined.get(result)) {
            return self.rw.set(inst.result(), vector);
        }
        let Some(builds) = self.builds.remove(&std::ptr::from_ref(inst)) else {
            return self.copy(inst);
        };
        let (args, mut blocks) = (self.rw.get_all(&inst.args), Vec::new());
        for block in &inst.blocks {
            let params = self.rw.b.open(
                &block.params.iter().map(|&param| self.rw.source.ty(param)).collect::<Vec<_>>(),
            );
            let mut yields = self.inline(block, &params);
            self.rw.set_all(&inst.results, &yields);
            for vector in &builds {
                // Its constants stand for lanes that may matter, so only a vector without any is a shuffle.
                let scalars: Vec<_> = self.rw.get_all(&vector.args).into_iter().map(Some).collect();
                yields.push(build(&mut self.rw.b, &scalars));
            }
            blocks.push(self.rw.b.close(yields));
        }
        let results = self.rw.control_like(inst, &args, blocks);
        self.rw.set_all(&inst.results, &results);
        self.joined.extend(
            builds
                .iter()
                .map(|vector| vector.result())
                .zip(results[inst.results.len()..].iter().copied()),
        );
    }
}
