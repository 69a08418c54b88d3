//! Index-set splitting: a loop becomes several, each over a part of its range.
//!
//! ```text
//! for i in 0..n { body }   =>   for i in 0..k { body }  for i in k..n { body }
//! ```

use super::{Verbatim, as_version, has_stop, if_else, loop_over};
use crate::ir::{Loop, LoopInfo, Op, Rewrite, Value, When};

/// A range of counters in the new function, and how it is to run.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    /// It is planned like any loop.
    Long([Value; 2]),
    /// About so many iterations, which stay scalar but are optimized.
    Short([Value; 2], u32),
    /// An iteration or two, as they are written.
    Edge([Value; 2]),
}

/// Replaces `l` by a loop for each of `parts`, in their order, until one stops. Together they must
/// cover its range once. `enter` is told the number of each part before it is copied.
pub fn split_range<'a, P: Rewrite<'a>>(
    pass: &mut P,
    l: Loop<'a>,
    parts: &[Part],
    mut enter: impl FnMut(&mut P, usize),
) {
    let initial = pass.rewriter().get_all(l.initial);
    let results = chain(pass, l, parts, 0, &initial, &mut enter);
    pass.rewriter().set_all(&l.inst.results, &results);
}

fn chain<'a, P: Rewrite<'a>>(
    pass: &mut P,
    l: Loop<'a>,
    parts: &[Part],
    number: usize,
    carried: &[Value],
    enter: &mut impl FnMut(&mut P, usize),
) -> Vec<Value> {
    let whole = pass.rewriter().header(l);
    let Some(&part) = parts.get(number) else {
        return [&[pass.rewriter().b.op(Op::Max, &whole.range())], carried].concat();
    };
    let (Part::Long([start, end]) | Part::Short([start, end], _) | Part::Edge([start, end])) = part;
    let header = whole.resumed(&[&[start], carried].concat(), end);
    enter(pass, number);
    let mark = pass.rewriter().b.mark();
    let last = match part {
        Part::Long(_) => as_version(pass, When::Part(number as u32 + 1), true, |pass| {
            loop_over(pass, l, *l.info, &header)
        }),
        Part::Short(_, trips) => {
            let info = LoopInfo { expected_trips: Some(trips), ..l.info.staying_scalar(true) };
            let last = loop_over(pass, l, info, &header);
            pass.rewriter().b.amend_loops(mark, |info| info.id.is_edge = true);
            last
        }
        Part::Edge(_) => Verbatim::remainder(pass.rewriter()).loop_over(l, &header),
    };
    let b = &pass.rewriter().b;
    let may_stop = b.def(last[0]).and_then(|it| it.as_loop()).is_some_and(|copy| has_stop(b, copy));
    let mut rest =
        |pass: &mut P, last: Vec<Value>| chain(pass, l, parts, number + 1, &last[1..], enter);
    if may_stop { unless_stopped(pass, l, last, end, rest) } else { rest(pass, last) }
}

/// What `rest` makes of `last`, the results of a copy of `l` that ran up to `end`; or just `last`
/// if that copy has stopped.
pub fn unless_stopped<'a, P: Rewrite<'a>>(
    pass: &mut P,
    l: Loop<'_>,
    last: Vec<Value>,
    end: Value,
    rest: impl FnOnce(&mut P, Vec<Value>) -> Vec<Value>,
) -> Vec<Value> {
    let rw = pass.rewriter();
    let has_stopped =
        if has_stop(rw.source, l) { rw.b.op(Op::Lt, &[last[0], end]) } else { rw.b.bool(false) };
    if_else(pass, has_stopped, false, |_| last.clone(), |pass| rest(pass, last.clone()))
}
