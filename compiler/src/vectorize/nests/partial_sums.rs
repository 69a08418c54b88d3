//! Adds up only once what the rows of a jammed stencil have in common.
//!
//! Terms that appear in the same sums schedule a group, whose total is made as they arrive. Only
//! integers are regrouped: a float would come to depend on its row's place in the tile.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::candidates::is_innermost;
use crate::ir::{Function, Inst, Loop, Op, Rewrite, Rewriter, Scalar, Value};

pub fn share_partial_sums(f: &Function) -> Option<Function> {
    let mut sharing = Sharing {
        rw: Rewriter::new(f),
        group_of: FxHashMap::default(),
        totals: Vec::new(),
        sums: FxHashMap::default(),
    };
    let uses = f.use_counts();
    let loops = f.walk(&f.body).filter_map(Inst::as_loop);
    loops.filter(|&l| is_innermost(f, l)).for_each(|l| sharing.plan(sums(f, l, &uses)));
    (!sharing.sums.is_empty()).then(|| sharing.run())
}

/// The terms of each sum of the loop's own statements, if they are all such statements too.
fn sums(f: &Function, l: Loop<'_>, uses: &[u32]) -> BTreeMap<Value, Vec<Value>> {
    let (mut sums, mut own) = (BTreeMap::<Value, Vec<Value>>::new(), Vec::new());
    for inst in f.insts(l.body).filter(|inst| inst.blocks.is_empty()) {
        own.extend(&inst.results);
        // Sums of `i64` are mostly positions.
        let is_sum = inst.op == Op::Add && f.elem(inst.result()).is_int();
        if is_sum && f.elem(inst.result()) != Scalar::I64 {
            let terms = inst.args.iter().flat_map(|arg| {
                let inner = (uses[arg.index()] == 1).then(|| sums.remove(arg)).flatten();
                inner.unwrap_or_else(|| vec![*arg])
            });
            let terms = terms.collect();
            sums.insert(inst.result(), terms);
        }
    }
    sums.retain(|_, terms| terms.iter().all(|term| own.binary_search(term).is_ok()));
    sums
}

struct Sharing<'a> {
    rw: Rewriter<'a>,
    group_of: FxHashMap<Value, usize>,
    /// For each group, of the terms so far.
    totals: Vec<Option<Value>>,
    /// The groups of each sum.
    sums: FxHashMap<Value, Vec<usize>>,
}

impl Sharing<'_> {
    fn plan(&mut self, sums: BTreeMap<Value, Vec<Value>>) {
        let mut users: BTreeMap<Value, Vec<Value>> = BTreeMap::new();
        for (&sum, terms) in &sums {
            terms.iter().for_each(|&term| users.entry(term).or_default().push(sum));
        }
        let mut groups: BTreeMap<Vec<Value>, Vec<Value>> = BTreeMap::new();
        for (term, users) in users {
            groups.entry(users).or_default().push(term);
        }
        if !groups.iter().any(|(users, terms)| users.len() > 1 && terms.len() > 1) {
            return;
        }
        for (users, terms) in groups {
            let group = self.totals.len();
            self.totals.push(None);
            self.group_of.extend(terms.into_iter().map(|term| (term, group)));
            users.into_iter().for_each(|sum| self.sums.entry(sum).or_default().push(group));
        }
    }
}

impl<'a> Rewrite<'a> for Sharing<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        self.copy(inst);
        let (&[result], rw) = (inst.results.as_slice(), &mut self.rw) else { return };
        if let Some(groups) = self.sums.get(&result) {
            let totals = groups.iter().filter_map(|&group| self.totals[group]);
            let sum = totals.reduce(|sum, total| rw.b.op(Op::Add, &[sum, total]));
            rw.set(result, sum.expect("a sum has terms"));
        }
        if let Some(&group) = self.group_of.get(&result) {
            let term = rw.get(result);
            let total = self.totals[group].map_or(term, |total| rw.b.op(Op::Add, &[total, term]));
            self.totals[group] = Some(total);
        }
    }
}
