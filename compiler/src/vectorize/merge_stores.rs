//! Store merging and store-to-load forwarding, past the conditions of an if-converted loop.
//!
//! ```text
//! y[i] = a;  y[i] = b if c;  z[i] = y[i]   =>   t = c ? b : a;  y[i] = t;  z[i] = t
//! ```
//!
//! Stores wait for the last access to their element. They may pass checks, since vector code makes all
//! of those first. Only arrays are treated whose accesses are all a constant apart and move evenly.

use rustc_hash::{FxHashMap, FxHashSet};

use super::if_conversion::condition_of;
use super::isolate::the_loop;
use crate::analysis::dependence::{Access, Accesses};
use crate::analysis::polynomial::Polynomials;
use crate::ir::{ArrayId, Function, Inst, Op, Rewrite, Rewriter, Value};
use crate::passes::Canonical;

/// An array, and the constant term of a position in it.
type Element = (ArrayId, i64);

pub fn merge_stores(f: Function) -> Function {
    let elements = merged_accesses(&f);
    if elements.is_empty() {
        return f;
    }
    Merger { rw: Rewriter::new(&f), elements, waiting: FxHashMap::default() }.run()
}

/// The accesses to each element that is stored and then accessed again, and whether each is the last.
fn merged_accesses(f: &Function) -> FxHashMap<*const Inst, (Element, bool)> {
    let (l, mut merged) = (the_loop(f), FxHashMap::default());
    let is_conditional = |inst: &&Inst| inst.op.writes().is_some() && condition_of(inst).is_some();
    let arrays: FxHashSet<_> =
        f.insts(l.body).filter(is_conditional).filter_map(|it| it.op.writes()).collect();
    if arrays.is_empty() {
        return merged;
    }
    let polynomials = Polynomials::new(f);
    let accesses = Accesses::of(f, &polynomials, l);
    for array in arrays {
        let own: Vec<&Access<'_>> = accesses.all.iter().filter(|it| it.array == array).collect();
        let moves = own[0].position.linear_in(l.counter).is_some_and(|(slope, rest)| {
            slope.as_constant().is_some_and(|slope| slope != 0) && accesses.is_invariant(&rest)
        });
        let is_plain = |it: &&Access<'_>| {
            std::ptr::eq(f.inst(l.body.insts[it.statement]), it.inst)
                && (&it.position - &own[0].position).as_constant().is_some()
        };
        if !moves || !own.iter().all(is_plain) {
            continue;
        }
        let mut since_store: FxHashMap<Element, Vec<&Inst>> = FxHashMap::default();
        for access in own {
            let element = (array, access.position.constant_term());
            if access.writes || since_store.contains_key(&element) {
                since_store.entry(element).or_default().push(access.inst);
            }
        }
        for (element, insts) in since_store.into_iter().filter(|(_, insts)| insts.len() > 1) {
            let each = insts.iter().zip(1..);
            merged.extend(
                each.map(|(&inst, k)| (std::ptr::from_ref(inst), (element, k == insts.len()))),
            );
        }
    }
    merged
}

struct Merger<'a> {
    rw: Rewriter<'a>,
    elements: FxHashMap<*const Inst, (Element, bool)>,
    /// What is to be stored, and on what condition.
    waiting: FxHashMap<Element, [Value; 2]>,
}

impl<'a> Rewrite<'a> for Merger<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some(&(element, is_last)) = self.elements.get(&std::ptr::from_ref(inst)) else {
            return self.copy(inst);
        };
        let [value, condition] = match self.waiting.get(&element).copied() {
            Some(earlier) if inst.op.reads().is_some() => self.forward(inst, earlier),
            earlier => self.merge(inst, earlier),
        };
        self.waiting.insert(element, [value, condition]);
        if is_last {
            let mut args = vec![self.rw.get(inst.args[0]), value];
            args.extend((self.rw.b.int_constant(condition) != Some(1)).then_some(condition));
            self.rw.b.effect(Op::Store(element.0), &args);
        }
    }
}

impl<'a> Merger<'a> {
    fn forward(&mut self, load: &'a Inst, [value, condition]: [Value; 2]) -> [Value; 2] {
        let is_stored = self.rw.b.int_constant(condition) == Some(1);
        let old = if is_stored { value } else { self.copied(load)[0] };
        let loaded = self.rw.b.op(Op::Select, &[condition, value, old]);
        self.rw.set(load.result(), loaded);
        [value, condition]
    }

    fn merge(&mut self, store: &Inst, earlier: Option<[Value; 2]>) -> [Value; 2] {
        let (value, always) = (self.rw.get(store.args[1]), self.rw.b.bool(true));
        let condition = condition_of(store).map_or(always, |condition| self.rw.get(condition));
        let Some([old, was_stored]) = earlier else { return [value, condition] };
        let b = &mut self.rw.b;
        [b.op(Op::Select, &[condition, value, old]), b.canonical(Op::Or, &[was_stored, condition])]
    }
}
