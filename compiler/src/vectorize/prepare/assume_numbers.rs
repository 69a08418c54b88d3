//! Makes an ordinary argmin of one that would also take a NaN, as with
//! `if x[i] <= best { continue; }`. It notes whether it met one, and if so runs again as written.

use rustc_hash::FxHashMap;

use super::{inside_demanded, small_loops};
use crate::ir::{Function, Inst, Loop, Op, Rewrite, Rewriter, Value};
use crate::loops::{Verbatim, if_else};

/// A float that takes the value `key` unless `test`, which compares the two, is true.
#[derive(Clone, Copy)]
struct Search {
    slot: usize,
    test: Value,
    key: Value,
}

pub fn assume_numbers(f: &Function) -> Option<Function> {
    let bound = inside_demanded(f);
    let is_repeatable = |l: &Loop<'_>| {
        let is_plain = |inst: &Inst| inst.op.writes().is_none() && !inst.op.may_exit();
        f.int_constant(l.stop) == Some(0)
            && !bound.contains(&l.counter)
            && f.walk(l.body).all(is_plain)
    };
    let found = small_loops(f).filter(is_repeatable).filter_map(|l| {
        Some((l.counter, (0..l.carried.len()).find_map(|slot| search(f, l, slot))?))
    });
    let searches: FxHashMap<_, _> = found.collect();
    (!searches.is_empty()).then(|| Assume { rw: Rewriter::new(f), searches, test: None }.run())
}

fn search(f: &Function, l: Loop<'_>, slot: usize) -> Option<Search> {
    let (best, [test, kept, key]) = (l.carried[slot], f.operands(l.next[slot], &Op::Select)?);
    let compared = f.operands(test, &Op::Le).or(f.operands(test, &Op::Lt))?;
    (kept == best && f.elem(best).is_float() && [[best, key], [key, best]].contains(&compared))
        .then_some(Search { slot, test, key })
}

struct Assume<'a> {
    rw: Rewriter<'a>,
    /// By the counter of their loop.
    searches: FxHashMap<Value, Search>,
    /// That of the loop that is being rewritten.
    test: Option<Value>,
}

impl<'a> Rewrite<'a> for Assume<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        if inst.results.first().is_some_and(|&result| Some(result) == self.test) {
            let swapped = self.rw.get_all(&[inst.args[1], inst.args[0]]);
            let opposite = self.rw.b.op(if inst.op == Op::Le { Op::Lt } else { Op::Le }, &swapped);
            let test = self.rw.b.op(Op::Not, &[opposite]);
            return self.rw.set(inst.result(), test);
        }
        let Some((l, search)) =
            inst.as_loop().and_then(|l| Some((l, self.searches.remove(&l.counter)?)))
        else {
            return self.copy(inst);
        };
        let header = self.rw.header(l);
        let mut args = header.clone();
        args.add_carried([self.is_nan(header.initial()[search.slot])]);
        let params = self.rw.b.open_loop(&args);
        self.test = Some(search.test);
        let mut yields = self.inline(l.body, &params[..params.len() - 1]);
        self.test = None;
        let key = self.rw.get(search.key);
        let met = [params[params.len() - 1], self.is_nan(key)];
        yields.push(self.rw.b.op(Op::Or, &met));
        self.rw.stand_at(inst);
        let mut results = self.rw.b.close_loop(*l.info, &args, yields);
        let has_met = results.pop().expect("the flag is carried");
        let again = |rw: &mut Rewriter<'a>| Verbatim::remainder(rw).loop_over(l, &header);
        let results = if_else(&mut self.rw, has_met, false, again, |_| results);
        self.rw.set_all(&inst.results, &results);
    }
}

impl Assume<'_> {
    fn is_nan(&mut self, value: Value) -> Value {
        self.rw.b.op(Op::Ne, &[value; 2])
    }
}
