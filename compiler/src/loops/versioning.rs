//! Loop versioning: one copy of a loop relies on assumptions, and another runs if they fail.
//!
//! ```text
//! for i in 0..n { y[i * s] = 0 }   =>   if s == 1 { for i in 0..n { y[i] = 0 } }
//!                                       else { for i in 0..n { y[i * s] = 0 } }
//! ```

use super::{Assumption, Iterations, Verbatim, if_else, loop_over};
use crate::ir::{Function, Loop, LoopInfo, Op, Rewrite, Value, When};

/// The operations that the versions of a nest may have in all, before one more is made.
const BUDGET: usize = 500;

/// What runs if the assumptions fail.
#[derive(Clone, Copy, Debug)]
pub enum Fallback<'i> {
    /// Failure is ordinary, so the copy, with this description, is planned like any loop.
    Planned(When, &'i LoopInfo),
    /// Failure is rare, so the copy stays as it is written.
    Conservative,
}

/// Whether `l` may get a further version that only makes it faster.
pub fn can_afford_version(f: &Function, l: Loop<'_>) -> bool {
    // Layouts and stages have budgets of their own, and each is to be as fast as a kernel written for it.
    let tests = l
        .id()
        .version()
        .filter(|(when, _)| !matches!(when, When::Layout(_) | When::OneTile))
        .count();
    f.walk(l.body).nth(BUDGET >> tests).is_none()
}

/// Replaces `l` by what `special` makes of it if `assumptions` hold, and by a copy if not.
/// `special` returns the loop's results.
pub fn version_loop<'a, P: Rewrite<'a>>(
    pass: &mut P,
    l: Loop<'a>,
    assumptions: &[Assumption],
    fallback: Fallback<'_>,
    special: impl FnOnce(&mut P) -> Vec<Value>,
) {
    let rw = pass.rewriter();
    let (header, hold) = (rw.header(l), Iterations::of(rw, l).test(rw, assumptions));
    let known = rw.b.constant(hold).map(|hold| hold.is_true());
    let results = match fallback {
        _ if known == Some(true) => special(pass),
        Fallback::Planned(..) if known.is_some() => rw.copied(l.inst),
        Fallback::Planned(when, info) => {
            let general = |pass: &mut P| loop_over(pass.rewriter(), l, *info, &header);
            if_else(
                pass,
                hold,
                false,
                |pass| as_version(pass, when, true, special),
                |pass| as_version(pass, when, false, general),
            )
        }
        Fallback::Conservative => {
            let fail = rw.b.op(Op::Not, &[hold]);
            if_else(
                pass,
                fail,
                true,
                |pass| Verbatim::conservative(pass.rewriter()).loop_over(l, &header),
                special,
            )
        }
    };
    pass.rewriter().set_all(&l.inst.results, &results);
}

/// Runs `build`, and marks the loops that it makes as the version for this outcome of a test.
pub fn as_version<'a, P: Rewrite<'a>, R>(
    pass: &mut P,
    when: When,
    holds: bool,
    build: impl FnOnce(&mut P) -> R,
) -> R {
    let mark = pass.rewriter().b.mark();
    let built = build(pass);
    pass.rewriter().b.amend_loops(mark, |info| info.id = info.id.when(when, holds));
    built
}
