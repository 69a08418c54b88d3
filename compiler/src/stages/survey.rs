//! What the passes on stages all need to look at a function.

use crate::analysis::facts::{Facts, Literal};
use crate::analysis::polynomial::Polynomial;
use crate::ir::{ArrayId, Block, Function, Inst, Loop, Op};

/// Shows `visit` each instruction outside conservative code, with what is known before it and the
/// number of loops around it.
pub fn with_facts<'a>(f: &'a Function, mut visit: impl FnMut(&mut Facts<'a>, &'a Inst, u32)) {
    fn block<'a>(
        facts: &mut Facts<'a>,
        of: &'a Block,
        depth: u32,
        visit: &mut dyn FnMut(&mut Facts<'a>, &'a Inst, u32),
    ) {
        for inst in facts.function().insts(of) {
            visit(facts, inst, depth);
            for (inner, is_first) in ordinary_blocks(inst).iter().zip([true, false]) {
                let mark = facts.mark();
                if let Some(l) = inst.as_loop() {
                    facts.enter(l);
                } else if let Op::If { .. } = inst.op {
                    facts.assume(Literal::new(inst.args[0], is_first));
                }
                let depth = depth + u32::from(inst.as_loop().is_some());
                dslc_dsl::limits::with_stack(|| block(facts, inner, depth, visit));
                facts.forget(mark);
            }
            if inst.op.may_exit() {
                facts.assume(Literal::new(inst.args[0], true));
            }
        }
    }
    block(&mut Facts::thorough(f), &f.body, 0, &mut visit);
}

fn ordinary_blocks(inst: &Inst) -> &[Block] {
    if inst.op == Op::Speculate { &inst.blocks[..1] } else { &inst.blocks }
}

/// The instructions that need the elements of `array`, or its length. The conservative copy of `run` is
/// left out, since it starts afresh. That of any other run needs what this one leaves behind.
pub fn count_uses(f: &Function, run: &Block, array: ArrayId) -> usize {
    let (mut open, mut count) = (vec![&f.body], 0);
    while let Some(block) = open.pop() {
        for inst in f.insts(block) {
            count += usize::from(uses(inst, array));
            match inst.blocks.first() {
                Some(fast) if std::ptr::eq(fast, run) => open.push(fast),
                _ => open.extend(&inst.blocks),
            }
        }
    }
    count
}

pub fn uses(inst: &Inst, array: ArrayId) -> bool {
    inst.op.array() == Some(array) && inst.op != Op::Allocate(array)
}

/// The fast blocks that [`super::runs`] has made. There are no others before guards are placed.
pub fn runs(f: &Function) -> impl Iterator<Item = &Block> {
    f.walk(&f.body).filter(|inst| inst.op == Op::Speculate).map(|inst| &inst.blocks[0])
}

/// The loop in the body of `l`, if all else there is arithmetic and checks.
pub fn only_loop_in<'a>(f: &'a Function, l: Loop<'a>) -> Option<Loop<'a>> {
    let mut work =
        f.insts(l.body).filter(|inst| !inst.op.is_pure() && !matches!(inst.op, Op::Check(_)));
    work.next()?.as_loop().filter(|_| work.next().is_none())
}

/// Delinearization: ways to write `position` as `[row, column]`, for rows that are `stride` apart. Only
/// the column's bounds can tell which is right.
pub fn splits(position: &Polynomial, stride: &Polynomial) -> [[Polynomial; 2]; 3] {
    let (row, column) = position.divided_by(stride);
    let whole_rows = stride
        .as_constant()
        .and_then(|it| column.constant_term().checked_div_euclid(it))
        .unwrap_or(0);
    [0, 1, -1].map(|more| {
        let rows = whole_rows.wrapping_add(more);
        [row.plus(rows), &column - &stride.times(rows)]
    })
}
