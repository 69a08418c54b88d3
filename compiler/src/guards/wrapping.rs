//! Finds arithmetic that may wrap on its way to a position, where no check would show it.
//!
//! ```text
//! p = i * s; if p >= 0 && p < 8 { a[min(p, 7)] }   =>   the function `may_wrap`
//! ```
//!
//! The position here is an atom, and so equals its polynomial. But a later pass may look through
//! the minimum, or a remainder, a choice, a carried value or a load, and the position is then `i * s`.
//! So each operand behind an atom of a position must equal its own polynomial too.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::exact::Exact;
use crate::analysis::facts::{Facts, Literal};
use crate::ir::{ArrayId, Block, Function, Inst, Op, Value};

pub fn is_hidden(f: &Function) -> bool {
    is_hidden_behind(f, &Sources::of(f))
}

/// The same for passes that never put a loop's bound in the place of its counter.
pub fn hides_wrapping_within_loops(f: &Function) -> bool {
    let mut sources = Sources::of(f);
    f.loops(&f.body).for_each(|l| _ = sources.params.remove(&l.counter));
    is_hidden_behind(f, &sources)
}

fn is_hidden_behind(f: &Function, sources: &Sources) -> bool {
    let mut facts = Facts::new(f);
    let is_ordered = |array: ArrayId| {
        sources.stored.contains_key(&array) || f.aliasing.pairs().iter().any(|it| it.0 == array)
    };
    let accesses =
        f.walk(&f.body).filter(|it| it.op.reads().or(it.op.writes()).is_some_and(is_ordered));
    let mut open: Vec<Value> = accesses.map(|inst| inst.args[0]).collect();
    let (mut seen, mut suspects) = (FxHashSet::default(), FxHashSet::default());
    while let Some(value) = open.pop() {
        if !f.elem(value).is_int() || f.elem(value).bits() < 64 || !seen.insert(value) {
            continue;
        }
        let polynomial = facts.unwrapped(value);
        let (whole, actual) = (polynomial.range(f), f.range(value));
        // It wraps for certain, so intervals may have settled its check already.
        if f.int_constant(value).is_none() && (whole.high < actual.low || actual.high < whole.low) {
            return true;
        }
        let operands = sources.behind(f, value);
        if polynomial == Exact::atom(value) {
            suspects.extend(operands.iter().copied().filter(|&it| f.elem(it).is_int()));
        }
        open.extend(operands);
    }
    suspects.retain(|&value| facts.value(value) != facts.unwrapped(value));
    !suspects.is_empty() && wraps_at_a_use(f, &f.body, &suspects, &mut facts)
}

/// Where values come from other than an instruction's own operands.
#[derive(Default)]
struct Sources {
    stored: FxHashMap<ArrayId, Vec<Value>>,
    /// What a loop's counter lies between, and what a carried value starts and goes on with.
    params: FxHashMap<Value, [Value; 2]>,
}

impl Sources {
    fn of(f: &Function) -> Self {
        let mut sources = Self::default();
        for inst in f.walk(&f.body) {
            if let Some(array) = inst.op.writes() {
                sources.stored.entry(array).or_default().extend(inst.args.get(1));
            }
            if let Some(l) = inst.as_loop() {
                let carried = l.initial.iter().zip(l.next).map(|(&initial, &next)| [initial, next]);
                sources.params.insert(l.counter, [l.start, l.end]);
                sources.params.extend(l.carried.iter().copied().zip(carried));
            }
        }
        sources
    }

    /// The values of which some pass may make `value` a polynomial.
    fn behind(&self, f: &Function, value: Value) -> Vec<Value> {
        let Some(inst) = f.def(value) else {
            return self.params.get(&value).map_or(Vec::new(), |both| both.to_vec());
        };
        if let Some(array) = inst.op.reads() {
            return self.stored.get(&array).cloned().unwrap_or_default();
        }
        let slot = inst.results.iter().take_while(|&&result| result != value).count();
        match inst.as_loop() {
            Some(l) => vec![l.body.params[slot]],
            None if matches!(inst.op, Op::Div | Op::Shr) => vec![inst.args[0]],
            None if inst.blocks.is_empty() => inst.args.to_vec(),
            None => inst.blocks.iter().map(|block| block.yields[slot]).collect(),
        }
    }
}

/// Whether the facts at some use of a suspect leave it in doubt.
fn wraps_at_a_use<'a>(
    f: &'a Function,
    block: &'a Block,
    suspects: &FxHashSet<Value>,
    facts: &mut Facts<'a>,
) -> bool {
    let any_wraps = |values: &[Value], facts: &mut Facts<'a>| {
        values.iter().any(|&it| suspects.contains(&it) && facts.value(it) != facts.unwrapped(it))
    };
    let hides_operands = |inst: &Inst, facts: &Facts<'a>| match inst.results[..] {
        [result] if inst.blocks.is_empty() => {
            f.elem(result).is_int() && facts.unwrapped(result) == Exact::atom(result)
        }
        _ => true,
    };
    for inst in f.insts(block) {
        if hides_operands(inst, facts) && any_wraps(&inst.args, facts) {
            return true;
        }
        for (k, inner) in inst.blocks.iter().enumerate() {
            let mark = facts.mark();
            if let Some(l) = inst.as_loop() {
                facts.enter(l);
            } else if let Op::If { .. } = inst.op {
                facts.assume(Literal::new(inst.args[0], k == 0));
            }
            if wraps_at_a_use(f, inner, suspects, facts) {
                return true;
            }
            facts.forget(mark);
        }
        if let Op::Check(_) | Op::Require(_) = inst.op {
            facts.assume(Literal::new(inst.args[0], true));
        }
    }
    any_wraps(&block.yields, facts)
}
