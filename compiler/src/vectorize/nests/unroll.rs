//! Writes out the short inner loops of a nest, so that their elements become the members of a record.

use super::forms::is_innermost;
use crate::ir::{Function, Inst, Loop, Rewrite, Rewriter, Span};
use crate::vectorize::legality::MAX_GROUP;

/// The nest `f` without such loops, and where they were.
pub fn unroll_records(f: &Function, root: Loop<'_>) -> Option<(Function, Vec<Span>)> {
    let loops = f.walk(root.body).filter_map(Inst::as_loop);
    let spans: Vec<Span> =
        loops.filter(|&l| members(f, l).is_some()).map(|l| l.inst.span).collect();
    (!spans.is_empty()).then(|| (Unroller(Rewriter::new(f)).run(), spans))
}

fn members(f: &Function, l: Loop<'_>) -> Option<std::ops::Range<i128>> {
    let range = f.int_constant(l.start)?..f.int_constant(l.end)?;
    let is_record = (2..=MAX_GROUP.into()).contains(&(range.end - range.start))
        && l.info.hints == Default::default()
        && f.int_constant(l.stop) == Some(0)
        && is_innermost(f, l);
    is_record.then_some(range)
}

struct Unroller<'a>(Rewriter<'a>);

impl<'a> Rewrite<'a> for Unroller<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.0
    }

    fn inst(&mut self, inst: &'a Inst) {
        let rw = &mut self.0;
        let Some((l, range)) = inst.as_loop().and_then(|l| Some((l, members(rw.source, l)?)))
        else {
            return self.copy(inst);
        };
        let mut state = rw.get_all(&[&[l.start], l.initial].concat());
        for counter in range {
            state[0] = rw.b.index(counter as i64);
            state = rw.inline(l.body, &state);
        }
        state[0] = rw.get(l.end);
        rw.set_all(&inst.results, &state);
    }
}
