//! Loop normalization. Counts a window from zero: `for j in i..i + k` becomes `for d in 0..k`, with `j = i + d`.
//!
//! All iterations of the loop around it then run the same inner range, so they can share it.

use rustc_hash::FxHashMap;

use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::{Function, Inst, Interval, Loop, Op, Rewrite, Rewriter, Value};
use crate::loops::{Assumption, Fallback, version_loop};
use crate::vectorize::prepare::unchecked_loops;

/// A window's bounds do not wrap if they are made of numbers up to this, with small factors.
const MODEST: i128 = Interval::NO_WRAP.high / (4 * MAX_WEIGHT as i128);
const MAX_WEIGHT: u64 = 1 << 10;

pub fn normalize_windows(f: &Function) -> Option<Function> {
    let polynomials = Polynomials::new(f);
    let (mut lengths, mut modest) = (FxHashMap::default(), FxHashMap::default());
    // Inner loops come first, so this meets each window from its outermost loop on.
    for root in unchecked_loops(f).into_iter().rev() {
        let loops = Vec::from_iter(f.walk(root.body).filter_map(Inst::as_loop).chain([root]));
        if loops.iter().any(|l| lengths.contains_key(&l.counter)) {
            continue;
        }
        for &l in &loops {
            if let Some((length, numbers)) = window(f, &polynomials, root, &loops, l) {
                lengths.insert(l.counter, length);
                modest.entry(root.counter).or_insert_with(Vec::new).extend(numbers);
            }
        }
    }
    (!lengths.is_empty()).then(|| Normalize { rw: Rewriter::new(f), lengths, modest }.run())
}

/// The length of `l`, if it is fixed in `root` while its start moves, and the values from before
/// `root` that must be modest.
fn window(
    f: &Function,
    polynomials: &Polynomials<'_>,
    root: Loop<'_>,
    loops: &[Loop<'_>],
    l: Loop<'_>,
) -> Option<(Polynomial, Vec<Value>)> {
    let is_fixed = |value: Value| !f.is_inside(value, root.body);
    let [start, end] = [l.start, l.end].map(|bound| polynomials.of(bound));
    let length = &end - &start;
    let is_linear = |bound: &Polynomial| {
        bound.rank().0 <= 1 && bound.terms().all(|(_, factor)| factor.unsigned_abs() <= MAX_WEIGHT)
    };
    if is_fixed(l.start) || !length.atoms().all(is_fixed) || !is_linear(&start) || !is_linear(&end)
    {
        return None;
    }
    let mut numbers = Vec::new();
    for atom in start.atoms().chain(end.atoms()) {
        let around = loops.iter().find(|around| around.counter == atom);
        numbers.extend(around.map_or(vec![atom], |around| vec![around.start, around.end]));
    }
    let is_few = start.terms().count() + end.terms().count() <= 16;
    (is_few && numbers.iter().all(|&number| is_fixed(number))).then_some((length, numbers))
}

struct Normalize<'a> {
    rw: Rewriter<'a>,
    /// By the counter of each window.
    lengths: FxHashMap<Value, Polynomial>,
    /// By the counter of each nest's outermost loop.
    modest: FxHashMap<Value, Vec<Value>>,
}

impl<'a> Rewrite<'a> for Normalize<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some(l) = inst.as_loop() else { return self.copy(inst) };
        if let Some(numbers) = self.modest.remove(&l.counter) {
            self.nest(l, &numbers);
        } else if let Some(length) = self.lengths.remove(&l.counter) {
            self.window(l, &length);
        } else {
            self.copy(inst);
        }
    }
}

impl<'a> Normalize<'a> {
    fn nest(&mut self, l: Loop<'a>, numbers: &[Value]) {
        let is_modest = |&number: &Value| {
            Assumption::value_within(self.rw.source, number, Interval::new(-MODEST, MODEST))
        };
        let are_modest: Vec<_> = numbers.iter().map(is_modest).collect();
        version_loop(self, l, &are_modest, Fallback::Conservative, |pass| pass.copied(l.inst));
    }

    fn window(&mut self, l: Loop<'a>, length: &Polynomial) {
        let (start, range) = (self.rw.get(l.start), [self.rw.b.index(0), self.rw.evaluate(length)]);
        let args = self.rw.header(l).over(range);
        let mut params = self.rw.b.open_loop(&args);
        params[0] = self.rw.b.op(Op::Add, &[start, params[0]]);
        let yields = self.inline(l.body, &params);
        self.rw.stand_at(l.inst);
        let mut results = self.rw.b.close_loop(*l.info, &args, yields);
        results[0] = self.rw.b.op(Op::Add, &[start, results[0]]);
        self.rw.set_all(&l.inst.results, &results);
    }
}
