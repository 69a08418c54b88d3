//! Inspector and executor: subscripts from data that a nest uses again and again are checked before it.
//!
//! ```text
//! for i { for k { check at[k] < n; s += a[i, at[k]] } }
//!   =>   if (for k { at[k] < n }) always holds { for i { for k { s += a[i, at[k]] } } } else { the nest as it was }
//! ```
//!
//! The nest can then be scheduled like any other. Each check must be unconditional, depend only on
//! arrays that the nest does not write, and leave out one of the loops around it. Those all have fixed
//! bounds and no exit, so the inspector fails only if the nest would, or if it has too much to inspect.

use rustc_hash::FxHashSet;

use crate::analysis::facts::Facts;
use crate::ir::{
    Block, Function, Header, Inst, Loop, LoopInfo, LoopRole, Op, Rewrite, Rewriter, Value,
};
use crate::loops::{Verbatim, can_afford_version, has_stop, if_else, loop_over};
use crate::report::{Remark, Report};

/// With fewer loops, a check that only the innermost leaves out is cheap where it is, as a guard.
const DEEP: usize = 3;
const MOST_CHECKS: usize = 4;
/// No inspector runs this many iterations, since another check might stop the nest in its first.
const TOO_MANY: i128 = 1 << 31;

/// A check on data.
struct Subject<'a> {
    check: &'a Inst,
    /// The loops around it, outermost first.
    around: Vec<Loop<'a>>,
    /// What it is computed from inside the nest: counters, and results of arithmetic and loads.
    slice: FxHashSet<Value>,
}

impl Subject<'_> {
    fn needs(&self, l: &Loop<'_>) -> bool {
        self.slice.contains(&l.counter)
    }

    fn is_repeated(&self) -> bool {
        let deepest = self.around.iter().rposition(|l| self.needs(l)).unwrap_or(0);
        let loops = if self.around.len() >= DEEP { &self.around } else { &self.around[..deepest] };
        loops.iter().any(|l| !self.needs(l))
    }
}

pub fn inspect(f: &Function, report: &mut Report) -> Option<Function> {
    f.loops(&f.body).any(|l| subjects(f, l).is_some()).then(|| {
        let mut pass =
            Inspect { rw: Rewriter::new(f), passing: Vec::new(), may_wrap: f.may_wrap, report };
        let mut inspected = pass.run();
        inspected.may_wrap = pass.may_wrap;
        inspected
    })
}

/// The checks on data in `root`, if there are some and an inspector can make them all.
fn subjects<'a>(f: &'a Function, root: Loop<'a>) -> Option<Vec<Subject<'a>>> {
    let is_nest = can_afford_version(f, root) && f.loops(root.body).next().is_some();
    (is_nest && root.info.role == LoopRole::Source).then_some(())?;
    let mut found = Vec::new();
    collect(f, root, root.body, Some(&[root]), &mut found)?;
    ((1..=MOST_CHECKS).contains(&found.len()) && found.iter().all(Subject::is_repeated))
        .then_some(found)
}

/// `around` is `None` inside a branch.
fn collect<'a>(
    f: &'a Function,
    root: Loop<'a>,
    block: &'a Block,
    around: Option<&[Loop<'a>]>,
    found: &mut Vec<Subject<'a>>,
) -> Option<()> {
    for inst in f.insts(block) {
        if let Op::Check(_) = inst.op {
            let slice = slice(f, root, inst.args[0]);
            let defs = || slice.iter().filter_map(|&value| f.def(value));
            if !defs().any(|def| def.op.reads().is_some() && f.is_inside(def.args[0], root.body)) {
                continue;
            }
            let is_fixed = |value| !f.is_inside(value, root.body);
            let is_plain = |l: &Loop<'_>| !has_stop(f, *l) && is_fixed(l.start) && is_fixed(l.end);
            let around = around.filter(|loops| loops.iter().all(is_plain))?;
            let is_written = |array| f.walk(root.body).any(|it| it.op.writes() == Some(array));
            let is_known = |&value: &Value| match f.def(value) {
                Some(def) => {
                    def.op.is_pure()
                        || def
                            .op
                            .reads()
                            .is_some_and(|array| !is_written(array) && f.elem(value).is_int())
                }
                None => around.iter().any(|l| l.counter == value),
            };
            slice.iter().all(is_known).then_some(())?;
            found.push(Subject { check: inst, around: around.to_vec(), slice });
        }
        let inner = around.zip(inst.as_loop()).map(|(around, l)| [around, &[l]].concat());
        inst.blocks
            .iter()
            .try_for_each(|block| collect(f, root, block, inner.as_deref(), found))?;
    }
    Some(())
}

fn slice(f: &Function, root: Loop<'_>, condition: Value) -> FxHashSet<Value> {
    let (mut open, mut slice) = (vec![condition], FxHashSet::default());
    while let Some(value) = open.pop() {
        if f.constant(value).is_none() && f.is_inside(value, root.body) && slice.insert(value) {
            open.extend(f.def(value).iter().flat_map(|def| &def.args));
        }
    }
    slice
}

struct Inspect<'a, 'r> {
    rw: Rewriter<'a>,
    /// The checks that the nest being copied does without.
    passing: Vec<&'a Inst>,
    may_wrap: bool,
    report: &'r mut Report,
}

impl<'a> Rewrite<'a> for Inspect<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let root = inst.as_loop().filter(|_| self.passing.is_empty());
        match root.and_then(|root| Some((root, subjects(self.rw.source, root)?))) {
            Some((root, subjects)) => self.nest(root, &subjects),
            None if self.passing.iter().any(|&check| std::ptr::eq(check, inst)) => {}
            None => self.copy(inst),
        }
    }
}

impl<'a> Inspect<'a, '_> {
    fn nest(&mut self, root: Loop<'a>, subjects: &[Subject<'a>]) {
        let mut facts = Facts::new(self.rw.source);
        self.may_wrap |= subjects.iter().any(|it| facts.orders_wrapped(it.check.args[0]));
        let failures: Vec<_> =
            subjects.iter().map(|subject| inspector(&mut self.rw, subject)).collect();
        let fails = failures.into_iter().reduce(|any, own| self.rw.b.op(Op::Or, &[any, own]));
        let header = self.rw.header(root);
        self.passing = subjects.iter().map(|subject| subject.check).collect();
        let checked =
            |pass: &mut Self| Verbatim::conservative(&mut pass.rw).loop_over(root, &header);
        let unchecked = |pass: &mut Self| loop_over(pass, root, *root.info, &header);
        let results = if_else(self, fails.expect("there is a subject"), true, checked, unchecked);
        self.passing.clear();
        self.rw.set_all(&root.inst.results, &results);
        self.report.remark(root.id(), root.inst.span, Remark::InspectsSubscripts);
    }
}

/// Emits loops that tell whether the check fails in some iteration.
fn inspector<'a>(rw: &mut Rewriter<'a>, subject: &Subject<'a>) -> Value {
    let entered = subject.around.iter().map(|&l| {
        let range = rw.header(l).range();
        rw.b.op(Op::Lt, &range)
    });
    let entered = entered.collect();
    let (is_reached, no) = (rw.b.all(entered), rw.b.bool(false));
    rw.b.open(&[]);
    let needed = || subject.around.iter().filter(|l| subject.needs(l));
    let iterations = needed().fold(rw.b.index(1), |product, &l| {
        let ([start, end], b) = (rw.header(l).range(), &mut rw.b);
        let trips = b.op(Op::SaturatingSub, &[end, start]);
        let trips = b.op_int(Op::Min, trips, TOO_MANY);
        let product = b.op(Op::Mul, &[product, trips]);
        b.op_int(Op::Min, product, TOO_MANY)
    });
    let is_short = rw.b.op_int(Op::Lt, iterations, TOO_MANY);
    rw.b.open(&[]);
    let needed = needed().map(|&l| {
        let header = Header::new(rw.header(l).range(), rw.b.index(1), &[no]);
        let counter = rw.b.open_loop(&header)[0];
        rw.set(l.counter, counter);
        header
    });
    let headers: Vec<Header> = needed.collect();
    let (f, mut tests) = (rw.source, Vec::new());
    let is_needed = |inst: &&Inst| inst.results.iter().any(|result| subject.slice.contains(result));
    for inst in f.walk(subject.around[0].body).filter(is_needed) {
        let Some(array) = inst.op.reads() else {
            rw.copy(inst);
            continue;
        };
        // The checks that made this load safe are not here.
        let (position, ty, b) = (rw.get(inst.args[0]), f.ty(inst.result()), &mut rw.b);
        let len = b.op(Op::Len(array), &[]);
        let (exists, absent) = (b.op(Op::InRange, &[position, len]), b.int(ty, 0));
        b.open(&[]);
        let element = b.typed(Op::Load(array), &[position], ty);
        let element = b.close_if(exists, vec![element], vec![absent]);
        rw.set_all(&inst.results, &element);
        tests.push(exists);
    }
    tests.push(rw.get(subject.check.args[0]));
    let passes = rw.b.all(tests);
    let fails = headers.iter().rev().fold(rw.b.op(Op::Not, &[passes]), |fails, header| {
        rw.b.close_loop(LoopInfo::default(), header, vec![fails, fails])[1]
    });
    let gives_up = rw.b.bool(true);
    let fails = rw.b.close_if(is_short, vec![fails], vec![gives_up]);
    rw.b.close_if(is_reached, fails, vec![no])[0]
}
