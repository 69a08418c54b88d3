//! Scalar replacement: an element of an array is kept in a value that the loop carries, and loaded
//! only once, before it.
//!
//! ```text
//! for i in 1..n { y[i] = y[i - 1] + x[i] }   =>   t = y[0];  for i in 1..n { t = t + x[i]; y[i] = t }
//! ```
//!
//! A dependence through memory so becomes a recurrence that the vectorizer knows. Each submodule
//! finds one kind of reuse and describes it as a [`Replacement`]; this one rewrites them all.

mod commoning;
mod invariant;
mod selected;

use rustc_hash::FxHashMap;

pub use self::commoning::{carry_kept, carry_neighbours, carry_stores, carry_vectors};
pub use self::invariant::promote_elements;
pub use self::selected::carry_loads;
use crate::analysis::polynomial::Polynomial;
use crate::ir::{ArrayId, Block, Function, Inst, Loop, Op, Rewrite, Rewriter, Type, Value};
use crate::loops::{Assumption, Fallback, Verbatim, if_else, version_loop};
use crate::vectorize::legality::{Condition, parts};

/// What one loop keeps in scalars.
#[derive(Default)]
struct Replacement<'a> {
    elements: Vec<Element<'a>>,
    /// The source is sure to access every element if the loop runs, and these loops inside it.
    path: Vec<Loop<'a>>,
    /// Checks that pass if the assumptions hold.
    checks: Vec<&'a Inst>,
    /// Unless there are none, they include that the loop runs.
    assumptions: Vec<Assumption>,
}

struct Element<'a> {
    array: ArrayId,
    ty: Type,
    /// In terms of the loop's counter and carried values.
    position: Polynomial,
    /// The loads and stores that the scalar takes the place of.
    accesses: Vec<&'a Inst>,
    next: Next,
}

/// What the scalar holds in the next iteration, whose position may be another.
#[derive(Clone, Copy)]
enum Next {
    /// The same element, which is stored once after the loop: always, or only if the source did.
    Same {
        is_always_stored: bool,
    },
    Value(Value),
    /// What the element before it in the list holds now.
    Preceding,
    /// The value if the condition holds, and else the same.
    If(Condition, Value),
}

/// Carries out the replacements, each in its loop.
fn replace<'a>(
    f: &'a Function,
    found: impl Iterator<Item = (Loop<'a>, Replacement<'a>)>,
) -> Option<Function> {
    let found = found.filter(|(_, replacement)| !replacement.elements.is_empty());
    let replacements: FxHashMap<_, _> =
        found.map(|(l, replacement)| (l.counter, replacement)).collect();
    let (roles, scalars) = Default::default();
    (!replacements.is_empty())
        .then(|| Replace { rw: Rewriter::new(f), replacements, roles, scalars }.run())
}

struct Replace<'a> {
    rw: Rewriter<'a>,
    /// By the counter of their loop.
    replacements: FxHashMap<Value, Replacement<'a>>,
    /// The instructions that the open loops replace.
    roles: FxHashMap<*const Inst, Role>,
    /// The current values of the open loops' elements and flags.
    scalars: Vec<Value>,
}

/// The numbers are places among the scalars.
#[derive(Clone, Copy)]
enum Role {
    Load(usize),
    /// With the flag that tells of the store, if one is needed.
    Store(usize, Option<usize>),
    Check,
}

impl<'a> Rewrite<'a> for Replace<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        match self.roles.get(&(inst as _)) {
            Some(&Role::Load(place)) => self.rw.set(inst.result(), self.scalars[place]),
            Some(&Role::Store(place, flag)) => {
                self.scalars[place] = self.rw.get(inst.args[1]);
                if let Some(flag) = flag {
                    self.scalars[flag] = self.rw.b.bool(true);
                }
            }
            Some(Role::Check) => {}
            None if inst.blocks.is_empty() => self.copy(inst),
            None => {
                if let Some(first) = self.first_stored(inst) {
                    return self.threaded(inst, first, |_| {});
                }
                match inst.as_loop().and_then(|l| Some((l, self.replacements.remove(&l.counter)?)))
                {
                    Some((l, replacement)) => self.versions(l, &replacement),
                    None => self.copy(inst),
                }
            }
        }
    }
}

impl<'a> Replace<'a> {
    /// The first of the scalars that a store inside `inst` changes. Those before it may belong to an
    /// outer loop, and not be carried by the loops in between.
    fn first_stored(&self, inst: &'a Inst) -> Option<usize> {
        let inside = parts(self.rw.source, inst).take_while(|_| !self.roles.is_empty());
        let places = inside.filter_map(|part| match self.roles.get(&(part as _))? {
            Role::Store(place, _) => Some(*place),
            _ => None,
        });
        places.min()
    }

    /// The loads before the loop may be made only if the source makes them.
    fn versions(&mut self, l: Loop<'a>, replacement: &Replacement<'a>) {
        let replaced = |pass: &mut Self| pass.replaced_loop(l, replacement);
        if !replacement.assumptions.is_empty() {
            return version_loop(
                self,
                l,
                &replacement.assumptions,
                Fallback::Conservative,
                replaced,
            );
        }
        let header = self.rw.header(l);
        let entered = [&l].into_iter().chain(&replacement.path).map(|around| {
            let bounds = self.rw.get_all(&[around.start, around.end]);
            self.rw.b.op(Op::Lt, &bounds)
        });
        let entered = entered.collect();
        let runs = self.rw.b.all(entered);
        // With an empty inner loop, the rest of the nest may still have work to do.
        let untouched = |pass: &mut Self| match replacement.path[..] {
            [] => header.entry_state(),
            _ => Verbatim::conservative(&mut pass.rw).loop_over(l, &header),
        };
        let results = if_else(self, runs, false, replaced, untouched);
        self.rw.set_all(&l.inst.results, &results);
    }

    fn replaced_loop(
        &mut self,
        l: Loop<'a>,
        Replacement { elements, checks, .. }: &Replacement<'a>,
    ) -> Vec<Value> {
        let (base, outer_roles, entry) =
            (self.scalars.len(), self.roles.clone(), self.rw.header(l).entry_state());
        self.rw.set_all(&l.body.params, &entry);
        let positions: Vec<Value> =
            elements.iter().map(|it| self.rw.evaluate(&it.position)).collect();
        for (element, &position) in elements.iter().zip(&positions) {
            self.scalars.push(self.rw.b.typed(Op::Load(element.array), &[position], element.ty));
        }
        let mut flags = Vec::new();
        for (place, element) in (base..).zip(elements) {
            let flag = matches!(element.next, Next::Same { is_always_stored: false })
                .then_some(self.scalars.len());
            self.scalars.extend(flag.map(|_| self.rw.b.bool(false)));
            let role = |access: &Inst| {
                if access.results.is_empty() { Role::Store(place, flag) } else { Role::Load(place) }
            };
            self.roles.extend(element.accesses.iter().map(|&access| (access as _, role(access))));
            flags.push(flag);
        }
        self.roles.extend(checks.iter().map(|&check| (check as _, Role::Check)));

        self.threaded(l.inst, base, |pass| pass.advance(elements, base));

        for (k, element) in
            elements.iter().enumerate().filter(|(_, it)| matches!(it.next, Next::Same { .. }))
        {
            let is_stored =
                flags[k].map_or_else(|| self.rw.b.bool(true), |flag| self.scalars[flag]);
            let store = |pass: &mut Self| {
                pass.rw.b.effect(Op::Store(element.array), &[positions[k], pass.scalars[base + k]]);
                Vec::new()
            };
            if_else(self, is_stored, false, store, |_| Vec::new());
        }
        self.scalars.truncate(base);
        self.roles = outer_roles;
        self.rw.get_all(&l.inst.results)
    }

    /// Gives the scalars of `elements`, from `base` on, their values for the next iteration.
    fn advance(&mut self, elements: &[Element<'a>], base: usize) {
        let now = self.scalars.clone();
        for (place, element) in (base..).zip(elements) {
            self.scalars[place] = match element.next {
                Next::Same { .. } => now[place],
                Next::Value(value) => self.rw.get(value),
                Next::Preceding => now[place - 1],
                Next::If((condition, truth), value) => {
                    let (condition, value) = (self.rw.get(condition), self.rw.get(value));
                    let [yes, no] = if truth { [value, now[place]] } else { [now[place], value] };
                    self.rw.b.op(Op::Select, &[condition, yes, no])
                }
            };
        }
    }

    /// Copies a loop or a branch that also carries or yields the scalars from `base` on. `at_end`
    /// runs at the end of each of its blocks.
    fn threaded(&mut self, inst: &'a Inst, base: usize, at_end: impl Fn(&mut Self)) {
        let (mut args, before) = (self.rw.get_all(&inst.args), self.scalars[base..].to_vec());
        let is_loop = inst.as_loop().is_some();
        args.extend(before.iter().filter(|_| is_loop));
        let rewrite = |block: &'a Block| {
            let params = if is_loop { self.rw.b.open_loop(&args) } else { self.rw.b.open(&[]) };
            self.scalars[base..].copy_from_slice(if is_loop {
                &params[block.params.len()..]
            } else {
                &before
            });
            let yields = self.inline(block, &params);
            at_end(self);
            self.rw.b.close([&yields, &self.scalars[base..]].concat())
        };
        let blocks = inst.blocks.iter().map(rewrite).collect();
        let results = self.rw.control_like(inst, &args, blocks);
        self.scalars[base..].copy_from_slice(&results[inst.results.len()..]);
        self.rw.set_all(&inst.results, &results[..inst.results.len()]);
    }
}
