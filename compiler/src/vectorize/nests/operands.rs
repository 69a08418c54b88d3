//! What a panel holds: a load, with the arithmetic that every row would otherwise repeat on it.
//!
//! ```text
//! s += a[i, k] * (q[k, j] as f32 - zero)   =>   the panel holds `q[k, j] as f32 - zero`
//! s += alpha * a[i, k] * b[k, j]           =>   under `reassoc`, it holds `alpha * b[k, j]`
//! ```

use crate::analysis::polynomial::Polynomial;
use crate::ir::{ArrayId, Fence, FpFlags, Function, Inst, Loop, Op, Rewrite, Rewriter, Value};

pub struct Operand<'a> {
    pub array: ArrayId,
    pub position: Polynomial,
    /// The load, and each operation that is the only use of the one before it.
    chain: Vec<&'a Inst>,
    scale: Option<Scale<'a>>,
}

/// A constant of the nest that multiplies the other factor of the operand's product.
#[derive(Clone, Copy)]
pub struct Scale<'a> {
    pub product: &'a Inst,
    pub unscaled: Value,
    factor: Value,
}

impl<'a> Operand<'a> {
    /// `load` is a statement of `depth`, in the nest `root`.
    pub fn new(
        f: &'a Function,
        [root, depth]: [Loop<'a>; 2],
        load: &'a Inst,
        position: Polynomial,
    ) -> Self {
        let (uses, is_fixed) = (f.use_counts(), |value: Value| !f.is_inside(value, root.body));
        let only_user = |value: Value| {
            f.insts(depth.body).find(|it| uses[value.index()] == 1 && it.args.contains(&value))
        };
        let next = |last: &&'a Inst| {
            let is_own =
                |it: &&Inst| it.args.iter().all(|&arg| arg == last.result() || is_fixed(arg));
            only_user(last.result()).filter(|it| it.op.is_lanewise()).filter(is_own)
        };
        let mut chain: Vec<&Inst> = std::iter::successors(Some(load), next).collect();
        // Integers stay narrow, for the sake of their widening products.
        chain
            .truncate(1 + chain.iter().rposition(|it| f.elem(it.result()).is_float()).unwrap_or(0));
        let value = chain[chain.len() - 1].result();

        let regroups = |inst: &&Inst| inst.flags.contains(FpFlags::REASSOC);
        let scale = only_user(value).filter(regroups).and_then(|user| {
            let factors = user.args.get(..2).filter(|_| matches!(user.op, Op::Mul | Op::MulAdd))?;
            let other = factors[1 - factors.iter().position(|&it| it == value)?];
            let product = f
                .def(other)
                .filter(|it| it.op == Op::Mul && uses[other.index()] == 1)
                .filter(|it| it.flags.contains(Fence::ABSENT))?;
            let side =
                product.args.iter().position(|&arg| is_fixed(arg)).filter(|_| !is_fixed(other))?;
            Some(Scale { product, unscaled: product.args[1 - side], factor: product.args[side] })
        });
        Self { array: load.op.reads().expect("it is a load"), position, chain, scale }
    }

    /// The instruction whose result the panel stands for.
    pub fn last(&self) -> &'a Inst {
        self.chain[self.chain.len() - 1]
    }

    #[must_use]
    pub fn unscaled(self) -> Self {
        Self { scale: None, ..self }
    }

    pub fn scale(&self) -> Option<Scale<'a>> {
        self.scale
    }

    /// Whether the panel saves arithmetic as well as misses.
    pub fn is_computed(&self) -> bool {
        self.chain.len() > 1 || self.scale.is_some()
    }

    /// Emits what goes into the panel, for the counters that `rw` has.
    pub fn compute(&self, rw: &mut Rewriter<'a>) -> Value {
        let (load, position) = (self.chain[0], rw.evaluate(&self.position));
        let element = rw.b.typed(Op::Load(self.array), &[position], rw.source.ty(load.result()));
        rw.set(load.result(), element);
        self.chain[1..].iter().for_each(|inst| rw.copy(inst));
        let value = rw.get(self.last().result());
        self.scale.map_or(value, |scale| {
            let factor = rw.get(scale.factor);
            rw.b.op(Op::Mul, &[value, factor])
        })
    }
}
