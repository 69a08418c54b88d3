//! Turns a sum over a patch with a constant number of lines into one loop along the lines.
//!
//! Each iteration then has a term from every line, so the sum needs one horizontal step in all.

use std::ops::Range;

use super::candidates::is_innermost;
use super::windows::only_reduces;
use crate::ir::{Function, Inst, Loop, LoopId, Rewrite, Rewriter};
use crate::target::Target;
use crate::vectorize::isolate::the_loop;

/// The most operations that the one loop may have.
const MAX_SIZE: i128 = 256;

struct Patch<'a> {
    lines: Loop<'a>,
    range: Range<i128>,
    along: Loop<'a>,
}

/// The isolated nest `f` with its patches folded, and their loops over lines.
pub fn fold_sums(f: &Function, target: &Target) -> Option<(Function, Vec<LoopId>)> {
    let loops = f.walk(the_loop(f).body).filter_map(Inst::as_loop);
    let patches: Vec<_> = loops.filter_map(|lines| patch(f, lines, target)).collect();
    let folded: Vec<LoopId> = patches.iter().map(|patch| patch.lines.id()).collect();
    (!folded.is_empty()).then(|| (Folder { rw: Rewriter::new(f), patches }.run(), folded))
}

fn patch<'a>(f: &'a Function, lines: Loop<'a>, target: &Target) -> Option<Patch<'a>> {
    let range = f.int_constant(lines.start)?..f.int_constant(lines.end)?;
    let mut before = f.insts(lines.body).rev();
    let along = before.next()?.as_loop()?;
    let size = (range.end - range.start) * f.walk(lines.body).count() as i128;
    let is_plain = |l: Loop<'_>| l.is_unconstrained() && f.int_constant(l.stop) == Some(0);
    let is_effectless = |inst: &Inst| inst.op.is_pure() || inst.op.reads().is_some();
    let is_foldable = (1..=MAX_SIZE).contains(&size)
        && is_plain(lines)
        && !lines.info.rounds_accumulator
        && is_plain(along)
        && is_innermost(f, along)
        && !f.is_inside(along.start, lines.body)
        && !f.is_inside(along.end, lines.body)
        && before.all(is_effectless)
        && passes_through(f, lines, along)
        && only_reduces(f, along, target);
    is_foldable.then_some(Patch { lines, range, along })
}

/// Whether `lines` only hands the values of `along` from one run to the next.
fn passes_through(f: &Function, lines: Loop<'_>, along: Loop<'_>) -> bool {
    let uses = f.walk(lines.body).flat_map(Inst::uses);
    along.initial == lines.carried
        && *lines.next == along.inst.results[1..]
        && uses.filter(|value| lines.carried.contains(value)).count() == lines.carried.len()
}

struct Folder<'a> {
    rw: Rewriter<'a>,
    patches: Vec<Patch<'a>>,
}

impl<'a> Rewrite<'a> for Folder<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let patch = self.patches.iter().find(|patch| std::ptr::eq(patch.lines.inst, inst));
        let Some(&Patch { lines, ref range, along }) = patch else { return self.copy(inst) };
        let rw = &mut self.rw;
        let args = rw.get_all(&[&along.inst.args[..3], lines.initial].concat());
        let mut state = rw.b.open_loop(&args);
        let counter = state[0];
        for line in range.clone() {
            let line = rw.b.index(line as i64);
            rw.set(lines.counter, line);
            rw.source
                .insts(lines.body)
                .filter(|it| it.blocks.is_empty())
                .for_each(|it| rw.copy(it));
            state[0] = counter;
            state = rw.inline(along.body, &state);
        }
        rw.stand_at(along.inst);
        let mut results = rw.b.close_loop(*along.info, &args, state);
        results[0] = rw.get(lines.end);
        rw.set_all(&inst.results, &results);
    }
}
