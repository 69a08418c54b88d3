//! Chooses the order in which each vector keeps its lanes.
//!
//! Widening a long register in order crosses its blocks, and so does narrowing. Unpacking and packing
//! each block alone is cheaper. It leaves the wide lanes out of order, which no lane-wise operation
//! can tell. So all the values that such operations link share one *natural width*: up to it their
//! lanes are in order, and above it they lie as unpacking leaves them.

use rustc_hash::FxHashMap;

use super::Splitter;
use super::widths::{is_remade, is_uniform};
use crate::analysis::sets::DisjointSets;
use crate::ir::{Inst, MachineOp, Op, Scalar, Value};

/// The natural width of values that are in order at every width.
pub(super) const IN_ORDER: u32 = 64;

/// Sets of linked values. A set's facts are those of its root.
struct Webs {
    sets: DisjointSets,
    natural: Vec<u32>,
    gains: Vec<bool>,
}

impl Webs {
    fn link(&mut self, a: Value, b: Value) {
        let (a, b) = (self.sets.root(a), self.sets.root(b));
        self.sets.join(a, b);
        let (a, b) = (a.index(), b.index());
        self.natural[b] = self.natural[b].max(self.natural[a]);
        self.gains[b] |= self.gains[a];
    }

    /// The lanes of `value` must be in order at this width.
    fn pin(&mut self, value: Value, width: u32) {
        let root = self.sets.root(value).index();
        self.natural[root] = self.natural[root].max(width);
    }

    fn gain(&mut self, value: Value) {
        let root = self.sets.root(value).index();
        self.gains[root] = true;
    }
}

impl Splitter<'_> {
    /// The natural width of each value, and whether its lanes alternate above that.
    pub(super) fn choose_orders(&self) -> (Vec<u32>, Vec<bool>) {
        let count = self.f.value_count();
        if !self.m.has(MachineOp::Pack, &[Scalar::I16, Scalar::U8]) {
            return (vec![IN_ORDER; count], vec![false; count]);
        }
        let mut webs = Webs {
            sets: DisjointSets::default(),
            natural: vec![8; count],
            gains: vec![false; count],
        };
        self.f.body.yields.iter().for_each(|&value| webs.pin(value, IN_ORDER));
        self.f.walk(&self.f.body).for_each(|inst| self.constrain(inst, &mut webs));
        let of = |value: usize| {
            let root = webs.sets.root(Value(value as u32)).index();
            if webs.gains[root] { webs.natural[root] } else { IN_ORDER }
        };
        let natural: Vec<u32> = (0..count).map(of).collect();
        let savings = self.savings_by_alternating(&natural, &mut webs.sets);
        let alternates =
            |value: u32| savings.get(&webs.sets.root(Value(value))).is_some_and(|&saved| saved > 0);
        (natural, (0..count as u32).map(alternates).collect())
    }

    /// By the roots of the sets whose lanes can alternate, the pairs of unpackings that this would save.
    fn savings_by_alternating(
        &self,
        natural: &[u32],
        sets: &mut DisjointSets,
    ) -> FxHashMap<Value, i32> {
        let (f, mut savings) = (self.f, FxHashMap::default());
        for (&sum, terms) in &self.products {
            *savings.entry(sets.root(sum)).or_default() += terms.saved_by_alternating();
        }
        let is_lanewise = |inst: &&Inst| inst.op.is_lanewise() && f.ty(inst.result()).is_vector();
        for inst in f.walk(&f.body).filter(is_lanewise) {
            let (result, least) = (inst.result(), natural[inst.result().index()]);
            let suits = |&value: &Value| {
                f.elem(value).is_int() && [least, 2 * least].contains(&self.width(value))
            };
            let has_sum = !self.products.contains_key(&result) || self.width(result) == 2 * least;
            if !(has_sum && inst.args.iter().chain([&result]).all(suits)) {
                savings.remove(&sets.root(result));
            }
        }
        savings
    }

    /// Whether `value` is kept in registers whose lanes differ.
    fn has_order(&self, value: Value) -> bool {
        let (f, ty) = (self.f, self.f.ty(value));

        ty.is_vector() && !is_uniform(f, value) && !(ty.is_mask() && is_remade(f, value))
    }

    fn constrain(&self, inst: &Inst, webs: &mut Webs) {
        let (f, target) = (self.f, self.m.target);
        let ordered = |values: &[Value]| -> Vec<Value> {
            values.iter().copied().filter(|&value| self.has_order(value)).collect()
        };
        match inst.op {
            Op::Any | Op::CountTrue => {}
            Op::WideningSum | Op::WideningDot => {
                ordered(&inst.args[1..]).windows(2).for_each(|pair| webs.link(pair[0], pair[1]));
                webs.pin(inst.result(), self.width(inst.result()));
                webs.pin(inst.args[0], self.width(inst.result()));
            }
            _ if inst.op.is_lanewise() && f.ty(inst.result()).is_vector() => {
                let (result, width) = (inst.result(), self.width(inst.result()));
                ordered(&inst.args).into_iter().for_each(|arg| webs.link(arg, result));
                webs.pin(result, (target.register_bits / self.lanes(result).min).min(IN_ORDER));
                for &arg in &inst.args {
                    let is_resized = match f.elem(arg) {
                        // Predicates are cut and joined only in order.
                        Scalar::Bool if target.predicated => {
                            !is_uniform(f, arg) && (self.width(arg) != width || is_remade(f, arg))
                        }
                        Scalar::Bool => false,
                        from => from.bits() != width && !self.resizes_integers(inst),
                    };
                    if is_resized {
                        webs.pin(result, width.max(self.width(arg)));
                    }
                }
                if self.unpacks_better(inst) || self.products.contains_key(&result) {
                    webs.gain(result);
                }
            }
            _ => {
                let passed = inst.blocks.iter().flat_map(|block| &block.params).copied();
                for value in ordered(&inst.uses().chain(passed).collect::<Vec<_>>()) {
                    webs.pin(value, self.width(value));
                }
                let spread = self.record_width(inst).unwrap_or(0);
                for value in ordered(&inst.results) {
                    webs.pin(value, self.width(value).max(spread));
                }
            }
        }
    }

    /// Whether `inst` is a conversion that changes the width of integers only.
    fn resizes_integers(&self, inst: &Inst) -> bool {
        let (from, to) = (self.f.elem(inst.args[0]), self.f.elem(inst.result()));
        matches!(inst.op, Op::Convert | Op::ConvertInRange | Op::Saturate)
            && [from, to].iter().all(|elem| elem.is_int() || *elem == Scalar::F32)
            && (from.is_int() == to.is_int() || from.bits().max(to.bits()) == 32)
    }

    /// Whether `inst` widens something that a load could not widen as cheaply.
    fn unpacks_better(&self, inst: &Inst) -> bool {
        let (source, to) = (inst.args[0], self.f.elem(inst.result()));
        let from = self.f.elem(source);
        let is_loaded = self.f.def(source).is_some_and(|def| matches!(def.op, Op::Load(_)));
        let is_one_unpack = from.is_unsigned() && to.bits() == 2 * from.bits();
        inst.op == Op::Convert
            && from.is_int()
            && from.bits() < to.bits()
            && self.has_order(source)
            && (is_one_unpack || !is_loaded)
    }
}
