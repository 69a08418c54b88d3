//! The code that may become vector code, and the part of it that computes positions.

use crate::ir::*;

/// Each instruction of a loop that is not conservative code, in order, with its innermost loop.
pub fn instructions(f: &Function) -> Vec<(&Inst, Loop<'_>)> {
    fn collect<'a>(
        f: &'a Function,
        block: &'a Block,
        around: Option<Loop<'a>>,
        all: &mut Vec<(&'a Inst, Loop<'a>)>,
    ) {
        for inst in f.insts(block) {
            all.extend(around.map(|it| (inst, it)));
            let hot_blocks = match inst.op {
                Op::Guard => &[],
                Op::Speculate => &inst.blocks[..1],
                _ => inst.blocks.as_slice(),
            };
            hot_blocks.iter().for_each(|inner| collect(f, inner, inst.as_loop().or(around), all));
        }
    }
    let mut all = Vec::new();
    collect(f, &f.body, None, &mut all);
    all
}

/// Whether each value is an integer that a checked subscript is computed from.
pub fn subscript_parts(f: &Function) -> Vec<bool> {
    let mut parts = vec![false; f.value_count()];
    for inst in f.walk(&f.body).collect::<Vec<_>>().into_iter().rev() {
        let inputs = match inst.op {
            Op::InRange => &inst.args[..1],
            _ if inst.op.is_lanewise() && parts[inst.result().index()] => &inst.args,
            _ => continue,
        };
        inputs.iter().for_each(|&input| parts[input.index()] = f.elem(input).is_int());
    }
    parts
}

/// Whether each value is address arithmetic that must keep its form for dependence analysis to read
/// it. Of a subscript or a loop's bound, that is all but the non-polynomial parts that depend on a
/// load.
pub fn position_parts(f: &Function) -> Vec<bool> {
    let insts: Vec<&Inst> = f.walk(&f.body).collect();
    let mut is_loaded = vec![false; f.value_count()];
    for inst in insts.iter().filter(|inst| inst.results.len() == 1) {
        is_loaded[inst.result().index()] =
            inst.op.reads().is_some() || inst.args.iter().any(|arg| is_loaded[arg.index()]);
    }
    let mut parts = vec![false; f.value_count()];
    for inst in insts.iter().rev() {
        let range = inst.as_loop().map(|it| [it.start, it.end]);
        let inputs = match inst.op {
            Op::Load(_) | Op::Store(_) | Op::InRange => &inst.args[..1],
            Op::Loop(_) => range.as_slice().as_flattened(),
            _ if inst.op.is_lanewise() && parts[inst.result().index()] => &inst.args,
            _ => continue,
        };
        for &input in inputs.iter().filter(|&&input| f.ty(input) == Type::INDEX) {
            let is_polynomial =
                |inst: &Inst| matches!(inst.op, Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Neg);
            parts[input.index()] |=
                !is_loaded[input.index()] || f.def(input).is_some_and(is_polynomial);
        }
    }
    parts
}
