//! Induction variable narrowing, by loop versioning: a counter is converted to a float through 32
//! bits, which vector units do many times faster.
//!
//! ```text
//! for i in 0..n { i as f32 }
//!     =>   if n < 2^30 { for i in 0..n { i as i32 as f32 } } else { as before }
//! ```
//!
//! It applies to an innermost loop's counter plus a constant, if the range is known before the nest
//! and the nest is small enough to copy. The second copy stays scalar.

use rustc_hash::{FxHashMap, FxHashSet};

use super::support::{hot, with_constant};
use crate::ir::*;
use crate::loops::{Assumption, Fallback, can_afford_version, version_loop};

/// Counters and their offsets are held to this, so that their sum fits `i32`.
const REACH: i128 = (1 << 30) - 1;

pub fn run(f: &Function) -> Option<Function> {
    let mut conversions = FxHashMap::default();
    let hot = hot::instructions(f);
    let outer_loops: FxHashSet<Value> =
        hot.iter().filter(|(inst, _)| inst.as_loop().is_some()).map(|(_, it)| it.counter).collect();
    for (inst, it) in hot
        .into_iter()
        .filter(|(inst, it)| inst.op == Op::Convert && !outer_loops.contains(&it.counter))
    {
        let (counter, offset) =
            with_constant(f, inst.args[0], &Op::Add).unwrap_or((inst.args[0], 0));
        let is_long = f.elem(inst.result()).is_float() && !f.range(inst.args[0]).fits(Scalar::I32);
        if is_long && counter == it.counter && offset.abs() <= REACH && f.constant(it.end).is_none()
        {
            conversions.insert(inst.result(), it);
        }
    }
    (!conversions.is_empty())
        .then(|| Shortener { rw: Rewriter::new(f), conversions, nest: None }.run())
}

struct Shortener<'a> {
    rw: Rewriter<'a>,
    /// By their results, with the loop whose counter each converts.
    conversions: FxHashMap<Value, Loop<'a>>,
    /// The nest whose version for short ranges is being made.
    nest: Option<Loop<'a>>,
}

impl<'a> Rewrite<'a> for Shortener<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        match (self.nest, inst.as_loop()) {
            (None, Some(nest)) => self.version(nest),
            (Some(nest), None) if self.tested_loop(inst, &nest).is_some() => {
                let long = self.rw.get(inst.args[0]);
                let short = self.rw.b.convert(long, Scalar::I32);
                let float = self.rw.b.convert(short, self.rw.source.elem(inst.result()));
                self.rw.set(inst.result(), float);
            }
            _ => self.copy(inst),
        }
    }
}

impl<'a> Shortener<'a> {
    /// The loop whose counter `inst` converts, if its range is known before `nest`.
    fn tested_loop(&self, inst: &Inst, nest: &Loop<'_>) -> Option<Loop<'a>> {
        let is_known = |value| !self.rw.source.is_inside(value, nest.body);
        self.conversions
            .get(inst.results.first()?)
            .copied()
            .filter(|it| is_known(it.start) && is_known(it.end))
    }

    fn version(&mut self, nest: Loop<'a>) {
        let (f, is_small) = (self.rw.source, can_afford_version(self.rw.source, nest));
        let tested = f
            .walk(nest.body)
            .take_while(|_| is_small)
            .filter_map(|inst| self.tested_loop(inst, &nest));
        let bounds = tested.flat_map(|it| {
            [(it.start, Interval::at_least(-REACH)), (it.end, Interval::at_most(REACH))]
        });
        let are_short: Vec<_> =
            bounds.map(|(bound, range)| Assumption::value_within(f, bound, range)).collect();
        self.nest = Some(nest).filter(|_| !are_short.is_empty());
        version_loop(self, nest, &are_short, Fallback::Conservative, |pass| pass.copied(nest.inst));
        self.nest = None;
    }
}
