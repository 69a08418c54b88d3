//! Analyses that only these passes need.

pub mod chains;
pub mod conditions;
pub mod float_bounds;
pub mod hot;
pub mod ranks;

use rustc_hash::FxHashMap;

use crate::ir::{ArrayId, Block, Function, Inst, Interval, Op, Scalar, Value};

/// The arrays that each loop writes or allocates, at any depth, by the loop's counter.
pub type LoopWrites = FxHashMap<Value, Vec<ArrayId>>;

pub fn loop_writes(f: &Function) -> LoopWrites {
    fn collect(f: &Function, block: &Block, written: &mut Vec<ArrayId>, all: &mut LoopWrites) {
        for inst in f.insts(block) {
            if let Some(it) = inst.as_loop() {
                let mut own = Vec::new();
                collect(f, it.body, &mut own, all);
                own.sort();
                own.dedup();
                written.extend(&own);
                all.insert(it.counter, own);
            } else {
                written.extend(inst.op.clobbers());
                inst.blocks.iter().for_each(|inner| collect(f, inner, written, all));
            }
        }
    }
    let mut all = LoopWrites::default();
    collect(f, &f.body, &mut Vec::new(), &mut all);
    all
}

/// Whether `op` takes many cycles, and so is better not executed speculatively.
pub fn is_costly(op: &Op) -> bool {
    matches!(op, Op::Div | Op::Rem | Op::Sqrt)
}

/// The operands of `value` if `op` gives it, in both orders if they commute.
pub fn either_order(
    f: &Function,
    value: Value,
    op: &Op,
) -> impl Iterator<Item = [Value; 2]> + use<> {
    let operands = f.operands::<2>(value, op);
    let swapped = operands.filter(|_| op.is_commutative()).map(|[a, b]| [b, a]);
    operands.into_iter().chain(swapped)
}

/// `(x, c)` if `value` is `op(x, c)` for an integer constant `c`.
pub fn with_constant(f: &Function, value: Value, op: &Op) -> Option<(Value, i128)> {
    let [x, constant] = f.operands(value, op)?;
    Some((x, f.int_constant(constant)?))
}

/// The operands of an integer `Add`, `Sub` or `Mul` that cannot wrap.
pub fn exact_operands(f: &Function, value: Value, op: &Op) -> Option<[Value; 2]> {
    let [a, b] = f.operands(value, op)?;
    let exact = match op {
        Op::Add => f.range(a).plus(f.range(b)),
        Op::Sub => f.range(a).minus(f.range(b)),
        _ => f.range(a).times(f.range(b)),
    };
    exact.fits(f.elem(value)).then_some([a, b])
}

/// The narrowest integer type that holds `range`, unsigned if there is a choice.
pub fn narrowest(range: Interval) -> Option<Scalar> {
    use Scalar::*;
    [U8, I8, U16, I16, U32, I32, U64, I64].into_iter().find(|&ty| range.fits(ty))
}

/// What is under any fences around `value`.
pub fn unfenced(f: &Function, mut value: Value) -> Value {
    while let Some(Inst { op: Op::Fence(_), args, .. }) = f.def(value) {
        value = args[0];
    }
    value
}
