//! Range check merging: outside loops, one guard takes the place of several checks.
//!
//! ```text
//! check i < n; check i + 1 < n; check i + 2 < n   =>   guard 0 <= i && i + 2 < n
//! ```
//!
//! The subscripts must be a constant apart, against one extent, in straight-line code. If the guard
//! fails, a copy of that code runs with each check in its place.

use rustc_hash::FxHashMap;

use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::{Block, Function, Inst, Interval, Op, Rewrite, Rewriter, Value};
use crate::loops::{Verbatim, guard};

pub fn has_any_outside_loops(f: &Function, block: &Block) -> bool {
    f.insts(block).any(|inst| match inst.op {
        Op::If { .. } => inst.blocks.iter().any(|side| has_any_outside_loops(f, side)),
        _ => matches!(inst.op, Op::Check(_)),
    })
}

pub fn merge(f: &Function) -> Function {
    Merge { rw: Rewriter::new(f), polynomials: Polynomials::new(f) }.run()
}

struct Merge<'a> {
    rw: Rewriter<'a>,
    polynomials: Polynomials<'a>,
}

/// The checks of `base + offset` against one extent.
struct Group {
    base: Polynomial,
    extent: Value,
    /// Each check's offset, and its position in the run.
    members: Vec<(i64, usize)>,
}

impl<'a> Rewrite<'a> for Merge<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        if matches!(inst.op, Op::If { .. }) { self.copy(inst) } else { self.rw.copy(inst) }
    }

    fn inline(&mut self, block: &'a Block, args: &[Value]) -> Vec<Value> {
        self.rw.set_all(&block.params, args);
        let insts: Vec<&Inst> = self.rw.source.insts(block).collect();
        for run in insts.chunk_by(|a, b| a.blocks.is_empty() && b.blocks.is_empty()) {
            self.straight_line(run);
        }
        self.rw.get_all(&block.yields)
    }
}

impl<'a> Merge<'a> {
    fn straight_line(&mut self, run: &[&'a Inst]) {
        let mut groups = self.groups(run).into_iter().peekable();
        let mut done = 0;
        while let Some(group) = groups.next() {
            // Groups that overlap share a guard, if what they compare is known at its place.
            let (first, mut last) = group.span();
            if first < done {
                continue;
            }
            let known_below = run[first..].iter().find_map(|inst| inst.results.first().copied());
            let mut shared = vec![group];
            while let Some(next) = groups.next_if(|next| next.span().0 < last) {
                let is_constant = |x| self.rw.source.constant(x).is_some();
                let is_known = |x| is_constant(x) || known_below.is_none_or(|new| x < new);
                if next.base.atoms().chain([next.extent]).all(is_known) {
                    last = last.max(next.span().1);
                    shared.push(next);
                }
            }
            self.plain(&run[done..first]);
            self.speculate(run, first..last + 1, &shared);
            done = last + 1;
        }
        self.plain(&run[done..]);
    }

    fn plain(&mut self, insts: &[&'a Inst]) {
        for inst in insts {
            self.rw.stand_at(inst);
            self.inst(inst);
        }
    }

    /// The groups that have checks to spare, in the order of their first.
    fn groups(&self, run: &[&Inst]) -> Vec<Group> {
        let (mut groups, mut positions) = (Vec::new(), FxHashMap::default());
        for (at, check) in run.iter().enumerate().filter(|(_, x)| matches!(x.op, Op::Check(_))) {
            let Some([subscript, extent]) = self.rw.source.operands(check.args[0], &Op::InRange)
            else {
                continue;
            };
            let subscript = self.polynomials.of(subscript);
            let offset = subscript.constant_term();
            // Two subscripts in range that are so close have no wrapping between them.
            if Interval::NO_WRAP.contains(Interval::point(offset.into())) {
                let base = subscript.plus(-offset);
                let position = *positions.entry((base.clone(), extent)).or_insert_with(|| {
                    groups.push(Group { base, extent, members: Vec::new() });
                    groups.len() - 1
                });
                groups[position].members.push((offset, at));
            }
        }
        groups.retain(|group| group.members.len() > group.decisive(self.rw.source).len());
        groups
    }

    fn speculate(&mut self, run: &[&'a Inst], range: std::ops::Range<usize>, groups: &[Group]) {
        let source = self.rw.source;
        let mut kept: Vec<Option<&Inst>> = run[range.clone()].iter().copied().map(Some).collect();
        let stretch = &run[range.clone()];
        let effects = stretch.iter().filter(|inst| !inst.op.is_pure());
        let loaded: Vec<Value> = effects.flat_map(|inst| inst.results.iter().copied()).collect();

        self.rw.stand_at(stretch[0]);
        self.rw.b.open(&[]);
        let mut is_safe = self.rw.b.bool(true);
        for group in groups {
            let atoms: FxHashMap<_, _> = group.base.atoms().map(|x| (x, self.rw.get(x))).collect();
            for offset in group.decisive(source) {
                let subscript = group.base.plus(offset).emit(&mut self.rw.b, |atom| atoms[&atom]);
                let operands = [subscript, self.rw.get(group.extent)];
                let in_range = self.rw.b.op(Op::InRange, &operands);
                is_safe = self.rw.b.op(Op::And, &[is_safe, in_range]);
            }
            group.members.iter().for_each(|&(_, at)| kept[at - range.start] = None);
        }
        guard(&mut self.rw.b, is_safe, &[]);
        kept.into_iter().flatten().for_each(|inst| self.rw.copy(inst));
        let yields = self.rw.get_all(&loaded);
        let fast = self.rw.b.close(yields);

        self.rw.b.open(&[]);
        stretch.iter().for_each(|inst| Verbatim::conservative(&mut self.rw).inst(inst));
        let yields = self.rw.get_all(&loaded);
        let conservative = self.rw.b.close(yields);

        let results = self.rw.b.control(Op::Speculate, &[], vec![fast, conservative]);
        self.rw.set_all(&loaded, &results);
        // Later code sees what the pure values are, not results that could be anything.
        stretch.iter().filter(|inst| inst.op.is_pure()).for_each(|inst| self.rw.copy(inst));
    }
}

impl Group {
    /// The positions of the first check and the last.
    fn span(&self) -> (usize, usize) {
        (self.members[0].1, self.members[self.members.len() - 1].1)
    }

    /// The offsets whose checks imply all the others.
    fn decisive(&self, f: &Function) -> Vec<i64> {
        let offsets = || self.members.iter().map(|&(offset, _)| offset);
        let (least, most) = (offsets().min().unwrap_or(0), offsets().max().unwrap_or(0));
        let starts_in_range = self.base.plus(least).range(f).within(0, i64::MAX.into());
        if starts_in_range { vec![most] } else { vec![least, most] }
    }
}
