//! Chooses the width of the lanes that each mask is kept in.

use crate::ir::{Block, Function, Inst, Op, Value};

/// For each mask its width, or `None` if it is as cheap to make again at any width.
pub(super) fn choose(f: &Function, register_bits: u32) -> Vec<Option<u32>> {
    let unknown = vec![None; f.value_count()];
    let mut chooser = Chooser { f, register_bits, wanted: unknown.clone(), chosen: unknown };
    if register_bits > 0 {
        chooser.demand(&f.body);
        // The second round sees what each loop's body makes of the masks that it carries.
        for _ in 0..2 {
            chooser.settle(&f.body);
        }
    }
    chooser.chosen
}

/// Whether `mask` is computed from scalars alone, in a step or two.
pub(super) fn is_remade(f: &Function, mask: Value) -> bool {
    let is_leaf = |mask| {
        f.def(mask)
            .is_some_and(|def| matches!(def.op, Op::FirstLanes | Op::Splat | Op::MaskFromBits))
    };
    f.constant(mask).is_some()
        || is_leaf(mask)
        || f.operands(mask, &Op::Not).is_some_and(|[inner]| is_leaf(inner))
}

/// Whether all lanes of `vector` are plainly the same.
pub(super) fn is_uniform(f: &Function, vector: Value) -> bool {
    f.constant(vector).is_some() || f.operands::<1>(vector, &Op::Splat).is_some()
}

struct Chooser<'a> {
    f: &'a Function,
    register_bits: u32,
    /// The width that the first use with a preference has.
    wanted: Vec<Option<u32>>,
    chosen: Vec<Option<u32>>,
}

impl Chooser<'_> {
    /// The width of the numbers that `inst` works on, if any.
    fn data_width(&self, inst: &Inst) -> Option<u32> {
        let array =
            inst.op.reads().or(inst.op.writes()).map(|array| self.f.array(array).elem.bits());
        let types = inst.args.iter().chain(&inst.results).map(|&value| self.f.ty(value));
        array.or(types
            .filter(|ty| ty.is_vector() && !ty.is_mask())
            .map(|ty| ty.elem().bits())
            .next())
    }

    fn want(&mut self, value: Value, width: Option<u32>) {
        self.wanted[value.index()] = width.or(self.wanted[value.index()]);
    }

    fn demand(&mut self, block: &Block) {
        for inst in self.f.insts(block).rev() {
            for block in &inst.blocks {
                for (&yielded, result) in block.yields.iter().zip(&inst.results) {
                    self.want(yielded, self.wanted[result.index()]);
                }
                self.demand(block);
            }
            if inst.blocks.is_empty() {
                let of_result = inst.results.first().and_then(|result| self.wanted[result.index()]);
                let width = self.data_width(inst).or(of_result);
                inst.args.iter().for_each(|&arg| self.want(arg, width));
            }
        }
    }

    /// One width for a mask that is made of `sources`.
    fn merge(&self, mask: Value, sources: impl Iterator<Item = Value>) -> Option<u32> {
        let lanes = self.f.ty(mask).lanes().filter(|_| self.f.ty(mask).is_mask())?;
        let widths: Vec<u32> = sources.filter_map(|source| self.chosen[source.index()]).collect();
        let wanted = self.wanted[mask.index()];
        Some(match (widths.iter().min(), widths.iter().max()) {
            (Some(&least), Some(&most)) => wanted.unwrap_or(least).clamp(least, most),
            _ => wanted.unwrap_or((self.register_bits / lanes.min).clamp(8, 64)),
        })
    }

    fn settle(&mut self, block: &Block) {
        for &param in &block.params {
            self.chosen[param.index()] =
                self.chosen[param.index()].or(self.merge(param, [].into_iter()));
        }
        for inst in self.f.insts(block) {
            if let Some(l) = inst.as_loop() {
                for ((&carried, &next), &result) in
                    l.carried.iter().zip(l.next).zip(&inst.results[1..])
                {
                    let width = self.merge(carried, self.makers(next).into_iter());
                    (self.chosen[carried.index()], self.chosen[result.index()]) = (width, width);
                }
            }
            inst.blocks.iter().for_each(|block| self.settle(block));
            for (k, &result) in inst.results.iter().enumerate() {
                if !self.f.ty(result).is_mask() || is_remade(self.f, result) {
                    continue;
                }
                self.chosen[result.index()] = match inst.op {
                    Op::Loop(_) => continue,
                    Op::If { .. } | Op::Speculate => {
                        self.merge(result, inst.blocks.iter().map(|block| block.yields[k]))
                    }
                    _ => self.data_width(inst).or(self.merge(result, inst.args.iter().copied())),
                };
            }
        }
    }

    /// The masks that `next` is made of, leaving out those that are carried.
    fn makers(&self, next: Value) -> Vec<Value> {
        match self.f.def(next) {
            Some(def) if matches!(def.op, Op::And | Op::Or | Op::Xor) => {
                def.args.iter().copied().filter(|&arg| self.f.def(arg).is_some()).collect()
            }
            // A loop with an early exit has the rest of its body in the first block of a branch.
            Some(def) if matches!(def.op, Op::If { .. }) => {
                let place = def.results.iter().position(|&result| result == next);
                place.map_or(Vec::new(), |place| self.makers(def.blocks[0].yields[place]))
            }
            Some(_) => vec![next],
            None => Vec::new(),
        }
    }
}
