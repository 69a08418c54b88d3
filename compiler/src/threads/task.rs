//! Code extraction: makes a function of some of a kernel's instructions.
//!
//! A task takes the kernel's arrays, the local ones that it shares, and the scalars that it needs.
//! Integers that are cheap to compute again are not passed, and what the kernel has required is required
//! again, so that the task knows what the kernel did of how its extents and lengths are related.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::allocations::Lent;
use super::proof;
use crate::ir::api::Api;
use crate::ir::*;
use crate::loops::loop_over;

/// The most operations that a task repeats, and the most requirements.
const MOST_REPEATED: usize = 256;

pub struct Outliner<'a> {
    f: &'a Function,
    lent: &'a Lent,
    use_counts: Vec<u32>,
    access_counts: BTreeMap<ArrayId, usize>,
    /// The pairs of arrays that may be one.
    pairs: Vec<(ArrayId, ArrayId)>,
    /// The `Require`s that have passed.
    pub facts: Vec<&'a Inst>,
}

pub struct Task {
    function: Function,
    /// The values of the kernel that its first scalar parameters stand for.
    captured: Vec<Value>,
}

/// A task that the driver has.
pub struct Callee {
    op: Op,
    captured: Vec<Value>,
    results: Vec<Type>,
}

impl Task {
    pub fn add_to(self, driver: &mut Rewriter<'_>) -> Callee {
        let results =
            self.function.body.yields.iter().map(|&result| self.function.ty(result)).collect();
        Callee {
            captured: driver.get_all(&self.captured),
            op: driver.b.add_task(self.function),
            results,
        }
    }
}

impl Callee {
    pub fn call(&self, b: &mut Builder, further: &[Value]) -> Vec<Value> {
        b.push(self.op.clone(), &[&self.captured, further].concat(), Vec::new(), &self.results)
    }
}

fn access_counts<'a>(insts: impl Iterator<Item = &'a Inst>) -> BTreeMap<ArrayId, usize> {
    let mut counts = BTreeMap::new();
    insts
        .filter_map(|inst| inst.op.array())
        .for_each(|array| *counts.entry(array).or_default() += 1);
    counts
}

impl<'a> Outliner<'a> {
    pub fn new(f: &'a Function, lent: &'a Lent, pairs: Vec<(ArrayId, ArrayId)>) -> Self {
        let access_counts = access_counts(f.walk(&f.body));
        Self { f, lent, use_counts: f.use_counts(), access_counts, pairs, facts: Vec::new() }
    }

    /// The task for `insts`, and the values that it gives: those that the driver needs, and cannot
    /// compute by repeating the pure operations.
    pub fn serial(&self, insts: &[&'a Inst], runs_once: bool) -> (Task, Vec<Value>) {
        let impure = || insts.iter().filter(|inst| !inst.op.is_pure());
        let mut other_uses = self.use_counts.clone();
        for used in impure().flat_map(|inst| self.f.parts(inst)).flat_map(Inst::uses) {
            other_uses[used.index()] -= 1;
        }
        let results = impure().flat_map(|inst| &inst.results).copied();
        let results: Vec<_> = results.filter(|result| other_uses[result.index()] > 0).collect();
        let own_counts = access_counts(insts.iter().flat_map(|inst| self.f.parts(inst)));
        let is_own = |array| runs_once && own_counts[&array] == self.access_counts[&array];
        let task = self.task(insts, &[], is_own, |rw, _| {
            insts.iter().for_each(|inst| rw.copy(inst));
            rw.get_all(&results)
        });
        (task, results)
    }

    /// The task for a part of the range of `l`. After what it captures, it takes the part's start and
    /// end, and the first carried values. It gives the last ones.
    pub fn parallel(&self, l: Loop<'a>) -> Task {
        let f = self.f;
        let mut further = vec![("start", Type::INDEX), ("end", Type::INDEX)];
        further.extend(l.carried.iter().map(|&carried| ("initial", f.ty(carried))));
        let is_own = |array| proof::ownership(f, l, array) == Some(Ownership::Private);
        let mut task = self.task(&[l.inst], &further, is_own, |rw, params| {
            // These change no value, but tell the passes that the part lies within the range.
            let [start, end] = [l.start, l.end].map(|bound| rw.get(bound));
            let range =
                [rw.b.op(Op::Max, &[params[0], start]), rw.b.op(Op::Min, &[params[1], end])];
            let header = Header::new(range, rw.get(l.step), &params[2..]);
            loop_over(rw, l, *l.info, &header).split_off(1)
        });
        // An element that it would store back unchanged may belong to another thread.
        task.function.is_exclusive = false;
        task
    }

    /// `build` gets the `further` parameters, and gives the results. A local array of fixed size stays
    /// on the task's own stack if it `is_own`.
    fn task(
        &self,
        insts: &[&'a Inst],
        further: &[(&str, Type)],
        is_own: impl Fn(ArrayId) -> bool,
        build: impl FnOnce(&mut Rewriter<'a>, &[Value]) -> Vec<Value>,
    ) -> Task {
        let (f, facts) = (self.f, &self.facts[..self.facts.len().min(MOST_REPEATED)]);
        let all: Vec<_> = insts.iter().flat_map(|inst| f.parts(inst)).collect();
        let (captured, repeated) = inputs(f, &[&all, facts].concat());
        let named = captured.iter().map(|&value| (scalar_name(f, value), f.ty(value)));
        let scalars: Vec<_> = named.chain(further.iter().copied()).collect();

        let mut rw = Rewriter::new(f);
        let (mark, params) =
            (rw.b.mark(), rw.b.open(&Vec::from_iter(scalars.iter().map(|scalar| scalar.1))));
        for (&old, &new) in captured.iter().zip(&params) {
            rw.b.assume(new, f.range(old));
            rw.set(old, new);
        }
        repeated.iter().chain(facts).for_each(|inst| rw.copy(inst));
        let results = build(&mut rw, &params[captured.len()..]);
        rw.b.amend_loops(mark, |info| info.pragmas.parallel = None);
        let body = rw.b.close(results);
        let mut function = rw.finish(body);
        self.declare(&mut function, &scalars, is_own);
        if function.walk(&function.body).any(|inst| measures_parameter(&function, inst).is_some()) {
            function = Lengths(Rewriter::new(&function)).run();
        }
        Task { function, captured }
    }

    /// Gives `task`, which so far has the kernel's signature and arrays, its own.
    fn declare(
        &self,
        task: &mut Function,
        scalars: &[(&str, Type)],
        is_own: impl Fn(ArrayId) -> bool,
    ) {
        let used = task.used_arrays();
        let written: BTreeSet<_> =
            task.walk(&task.body).filter_map(|inst| inst.op.writes()).collect();
        let mut params = Vec::new();
        for (id, array) in (0..).map(ArrayId).zip(&mut task.arrays) {
            let is_passed = match array.storage {
                Storage::Param { .. } => true,
                Storage::Constant(_) => false,
                Storage::Dynamic => used.contains(&id) && !self.lent.is_left_to_tasks(self.f, id),
                _ => used.contains(&id) && !is_own(id),
            };
            if is_passed {
                array.storage = Storage::Param { mutable: written.contains(&id) };
                params.push(Param {
                    name: array.name.clone(),
                    ty: PublicType::Scalar(array.elem),
                    array: Some(id),
                });
            }
        }
        params.extend(scalars.iter().map(|&(name, ty)| Param {
            name: name.to_owned(),
            ty: PublicType::Scalar(ty.elem()),
            array: None,
        }));
        let results =
            task.body.yields.iter().map(|&result| PublicType::Scalar(task.elem(result))).collect();
        let name = format!("a task of {}", self.f.signature.name);
        let mut signature = Signature {
            name,
            span: self.f.signature.span,
            params,
            results,
            ..Signature::default()
        };
        signature.api = Api::plain(&signature, &task.arrays);
        task.signature = Arc::new(signature);
        task.aliasing = Aliasing::InPlace(
            self.pairs.iter().copied().filter(|pair| written.contains(&pair.1)).collect(),
        );
    }
}

/// The array, if `inst` asks for the length of a dynamic one that has become a parameter.
fn measures_parameter(f: &Function, inst: &Inst) -> Option<ArrayId> {
    let Op::Allocated(array) = inst.op else { return None };
    f.array(array).is_param().then_some(array)
}

struct Lengths<'a>(Rewriter<'a>);

impl<'a> Rewrite<'a> for Lengths<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.0
    }

    fn inst(&mut self, inst: &'a Inst) {
        self.copy_as(
            measures_parameter(self.0.source, inst).map_or(inst.op.clone(), Op::Len),
            inst,
        );
    }
}

/// What `insts` need from before them: the values to pass, and the operations to repeat, both in order.
fn inputs<'a>(f: &'a Function, insts: &[&Inst]) -> (Vec<Value>, Vec<&'a Inst>) {
    let defined = insts
        .iter()
        .flat_map(|inst| inst.blocks.iter().flat_map(|block| &block.params).chain(&inst.results));
    let mut seen: FxHashSet<Value> = defined.copied().collect();
    let mut open: Vec<Value> = insts.iter().flat_map(|inst| inst.uses()).collect();
    let (mut captured, mut repeated) = (Vec::new(), Vec::new());
    while let Some(value) = open.pop() {
        if f.constant(value).is_some() || !seen.insert(value) {
            continue;
        }
        match f.def(value).filter(|inst| is_cheap(f, inst) && repeated.len() < MOST_REPEATED) {
            Some(inst) => {
                open.extend(&inst.args);
                repeated.push(inst);
            }
            None => captured.push(value),
        }
    }
    captured.sort();
    repeated.sort_by_key(|inst| inst.result());
    (captured, repeated)
}

/// Whether it is a pure operation on integers that takes a few cycles.
pub fn is_cheap(f: &Function, inst: &Inst) -> bool {
    let divides = matches!(inst.op, Op::Div | Op::Rem) && f.constant(inst.args[1]).is_none();
    inst.op.is_pure()
        && !divides
        && inst.args.iter().chain(&inst.results).all(|&value| !f.elem(value).is_float())
}

fn scalar_name(f: &Function, value: Value) -> &str {
    let scalars = f.signature.params.iter().filter(|param| param.array.is_none());
    scalars
        .zip(&f.body.params)
        .find(|&(_, &param)| param == value)
        .map_or("captured", |(param, _)| &param.name)
}
