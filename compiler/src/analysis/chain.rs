//! Follows a carried value through the operations that make its next one.

use rustc_hash::FxHashSet;

use crate::ir::{Combine, FpFlags, Function, Inst, Loop, Op, Scalar, Value};

/// The values that a carried one turns into on its way to the next iteration.
pub struct Chain<'a> {
    pub slot: usize,
    pub elem: Scalar,
    pub links: FxHashSet<Value>,
    /// The operations that take a link, other than branches and loops.
    pub steps: Vec<&'a Inst>,
    /// Every select, branch and inner loop chooses among links only, on conditions that are not.
    is_closed: bool,
    /// How often something else reads a link.
    pub reads: u32,
    /// The loop may round it at points that no flag shows. The inner loop whose runs those points lay
    /// between may have been unrolled since, so this holds of all its carried values.
    is_rounded: bool,
}

impl<'a> Chain<'a> {
    /// Follows it through `statements`, which are among those of the loop's body.
    pub fn through(
        f: &'a Function,
        l: Loop<'_>,
        slot: usize,
        statements: &[&'a Inst],
        use_counts: &[u32],
    ) -> Self {
        let mut chain = Self {
            slot,
            elem: f.elem(l.carried[slot]),
            links: FxHashSet::from_iter([l.carried[slot]]),
            steps: Vec::new(),
            is_closed: true,
            reads: 0,
            is_rounded: l.info.rounds_accumulator,
        };
        let mut link_uses = 1;
        statements.iter().for_each(|inst| follow(f, inst, &mut chain, &mut link_uses));
        chain.is_closed &= chain.links.contains(&l.next[slot]);
        chain.reads = chain
            .links
            .iter()
            .map(|link| use_counts[link.index()])
            .sum::<u32>()
            .saturating_sub(link_uses);
        chain
    }

    pub fn is_read(&self) -> bool {
        self.reads > 0
    }

    /// Whether each step is `a * link + b`, or a choice that does not depend on a link.
    pub fn is_affine(&self) -> bool {
        let linked = |step: &Inst, k: usize| self.links.contains(&step.args[k]);
        self.steps.iter().all(|step| match step.op {
            Op::Add | Op::Sub | Op::Neg => true,
            Op::Mul | Op::MulAdd => !(linked(step, 0) && linked(step, 1)),
            Op::Shl => !linked(step, 1),
            Op::Select => !linked(step, 0),
            _ => false,
        })
    }

    /// The one operation that the steps apply, whatever their flags.
    pub fn combine(&self) -> Option<Combine> {
        let mut found = None;
        for step in &self.steps {
            let linked: Vec<bool> = step.args.iter().map(|arg| self.links.contains(arg)).collect();
            let combine = match (&step.op, linked.as_slice()) {
                (Op::Select, [false, true, true]) => continue,
                (Op::Not, [true]) => Combine::Xor,
                (Op::Sub, [true, false]) | (Op::MulAdd, [false, false, true]) => Combine::Add,
                // A NaN on the right would replace the running value.
                (Op::Lesser | Op::Greater, [true, false])
                    if !step.flags.contains(FpFlags::NNAN) =>
                {
                    return None;
                }
                (op, [true, false] | [false, true]) => Combine::of(op)?,
                _ => return None,
            };
            if *found.get_or_insert(combine) != combine {
                return None;
            }
        }
        found.filter(|_| self.is_closed)
    }

    /// Whether every float operation has one of `flags`.
    pub fn has_flags(&self, f: &Function, flags: FpFlags) -> bool {
        let flags = if self.is_rounded { flags - FpFlags::REASSOC } else { flags };
        let is_exact = |step: &Inst| step.op == Op::Select || !f.elem(step.result()).is_float();
        self.steps.iter().all(|step| is_exact(step) || step.flags.intersects(flags))
    }

    /// Its operation, if it is a reduction whose terms may be regrouped.
    pub fn reduction(&self, f: &Function) -> Option<Combine> {
        let has = |flags| self.has_flags(f, flags);
        self.combine().filter(|combine| match combine {
            _ if self.is_read() => false,
            Combine::Add => has(FpFlags::REASSOC),
            // The product of some factors may overflow where the source's stays near 1.
            Combine::Mul => has(FpFlags::REASSOC) && has(FpFlags::NINF),
            Combine::Lesser | Combine::Greater => has(FpFlags::NSZ),
            _ => true,
        })
    }
}

fn follow<'a>(f: &'a Function, inst: &'a Inst, chain: &mut Chain<'a>, link_uses: &mut u32) {
    let inner = inst.as_loop();
    for (initial, &carried) in
        inner.iter().flat_map(|inner| inner.initial.iter().zip(inner.carried))
    {
        chain.links.extend(chain.links.contains(initial).then_some(carried));
    }
    for part in inst.blocks.iter().flat_map(|block| f.insts(block)) {
        follow(f, part, chain, link_uses);
    }
    let merges: Vec<[Value; 3]> = match (&inst.op, inner) {
        (_, Some(inner)) => (0..inner.carried.len())
            .map(|k| [inner.initial[k], inner.next[k], inst.results[k + 1]])
            .collect(),
        (Op::If { .. }, _) => {
            let yields =
                |k: usize| [inst.blocks[0].yields[k], inst.blocks[1].yields[k], inst.results[k]];
            (0..inst.results.len()).map(yields).collect()
        }
        _ => {
            let taken = inst.args.iter().filter(|arg| chain.links.contains(arg)).count();
            if taken > 0 {
                *link_uses += taken as u32;
                chain.steps.push(inst);
                chain.links.extend(&inst.results);
            }
            return;
        }
    };
    for [a, b, result] in merges {
        let taken = [a, b].iter().filter(|arm| chain.links.contains(arm)).count();
        *link_uses += taken as u32;
        chain.is_closed &= taken != 1;
        chain.links.extend((taken > 0).then_some(result));
    }
}
