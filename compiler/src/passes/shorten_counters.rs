//! Converts a loop's counter to a float through 32 bits, which vector units do many times faster.
//!
//! A length may need more, so the nest gets a second, scalar copy for that case.

use rustc_hash::{FxHashMap, FxHashSet};

use super::support::{hot, with_constant};
use crate::ir::*;

/// Counters and their offsets are held to this, so that their sum fits `i32`.
const REACH: i128 = (1 << 30) - 1;
/// The most instructions in a nest that is copied.
const MOST_COPIED: usize = 500;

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
        .then(|| Shortener { rw: Rewriter::new(f), conversions, copy: None }.run())
}

struct Shortener<'a> {
    rw: Rewriter<'a>,
    /// By their results, with the loop whose counter each converts.
    conversions: FxHashMap<Value, Loop<'a>>,
    /// The nest that is being copied, and whether its counters are short in this copy.
    copy: Option<(Loop<'a>, bool)>,
}

impl<'a> Rewrite<'a> for Shortener<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        match (self.copy, inst.as_loop()) {
            (None, Some(nest)) => self.split(nest),
            (Some((_, false)), Some(it)) if it.info.role == LoopRole::Source => {
                self.copy_as(
                    Op::Loop(Box::new(LoopInfo { role: LoopRole::Remainder, ..*it.info })),
                    inst,
                );
            }
            (Some((nest, true)), None) if self.tested_loop(inst, &nest).is_some() => {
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

    fn split(&mut self, nest: Loop<'a>) {
        let f = self.rw.source;
        let is_small = f.walk(nest.body).nth(MOST_COPIED).is_none();
        let tested = f
            .walk(nest.body)
            .take_while(|_| is_small)
            .filter_map(|inst| self.tested_loop(inst, &nest));
        let ranges: Vec<[Value; 2]> = tested.map(|it| [it.start, it.end]).collect();
        if ranges.is_empty() {
            return self.copy(nest.inst);
        }
        let mut is_long = self.rw.b.bool(false);
        for range in ranges {
            let (range, b) = (self.rw.get_all(&range), &mut self.rw.b);
            let reach = b.int(Type::INDEX, REACH);
            for outside in [b.op_int(Op::Lt, range[0], -REACH), b.op(Op::Lt, &[reach, range[1]])] {
                is_long = b.op(Op::Or, &[is_long, outside]);
            }
        }
        let copies = [false, true].map(|is_short| {
            self.copy = Some((nest, is_short));
            self.rw.b.open(&[]);
            self.inst(nest.inst);
            let results = self.rw.get_all(&nest.inst.results);
            self.rw.b.close(results)
        });
        self.copy = None;
        let results = self.rw.b.control(Op::If { rare: true }, &[is_long], copies.into());
        self.rw.set_all(&nest.inst.results, &results);
    }
}
