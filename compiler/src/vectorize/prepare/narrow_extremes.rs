//! Keeps a running minimum or maximum of narrow integers in their own type, so that a register holds
//! more of them.

use rustc_hash::FxHashMap;

use crate::ir::{Function, Inst, Loop, LoopRole, Op, Rewrite, Rewriter, Value};

/// `carried = op(carried, term as wider)`, which nothing else in the loop reads.
struct Extreme {
    slot: usize,
    op: Op,
    term: Value,
}

pub fn narrow_extremes(f: &Function) -> Option<Function> {
    let use_counts = f.use_counts();
    let extreme = |l: Loop<'_>, slot: usize| {
        let update = f.def(l.next[slot]).filter(|inst| matches!(inst.op, Op::Min | Op::Max))?;
        let side = update.args.iter().position(|&arg| arg == l.carried[slot])?;
        let (wide, [term]) =
            (update.args[1 - side], f.operands(update.args[1 - side], &Op::Convert)?);
        let is_narrower = [term, wide].iter().all(|&value| f.elem(value).is_int())
            && f.elem(term).bits() < f.elem(wide).bits()
            && f.range(term).fits(f.elem(wide));
        let is_private =
            [l.carried[slot], l.next[slot]].iter().all(|link| use_counts[link.index()] == 1);
        (is_narrower && is_private).then(|| Extreme { slot, op: update.op.clone(), term })
    };
    let loops =
        f.walk(&f.body).filter_map(Inst::as_loop).filter(|l| l.info.role == LoopRole::Source);
    let each = loops.map(|l| {
        (l.counter, (0..l.carried.len()).filter_map(|slot| extreme(l, slot)).collect::<Vec<_>>())
    });
    let extremes: FxHashMap<_, _> = each.filter(|(_, own)| !own.is_empty()).collect();
    (!extremes.is_empty()).then(|| Narrow { rw: Rewriter::new(f), extremes }.run())
}

struct Narrow<'a> {
    rw: Rewriter<'a>,
    /// By the counter of their loop.
    extremes: FxHashMap<Value, Vec<Extreme>>,
}

impl<'a> Rewrite<'a> for Narrow<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some((l, extremes)) =
            inst.as_loop().and_then(|l| Some((l, self.extremes.remove(&l.counter)?)))
        else {
            return self.copy(inst);
        };
        let old = self.rw.header(l);
        let mut args = old.clone();
        for &Extreme { slot, ref op, term } in &extremes {
            let elem = self.rw.source.elem(term);
            let identity = if *op == Op::Min { elem.highest() } else { elem.lowest() };
            args.set_initial(slot, self.rw.b.int(elem, identity));
        }
        let params = self.rw.b.open_loop(&args);
        // The old updates are left to die.
        let mut wide = params.clone();
        extremes.iter().for_each(|extreme| wide[1 + extreme.slot] = old.initial()[extreme.slot]);
        let mut yields = self.inline(l.body, &wide);
        for &Extreme { slot, ref op, term } in &extremes {
            let term = self.rw.get(term);
            yields[1 + slot] = self.rw.b.op(op.clone(), &[params[1 + slot], term]);
        }
        self.rw.stand_at(inst);
        let b = &mut self.rw.b;
        let (mut results, runs) =
            (b.close_loop(*l.info, &args, yields), b.op(Op::Lt, &args.range()));
        for &Extreme { slot, ref op, .. } in &extremes {
            let initial = old.initial()[slot];
            let found = b.convert(results[1 + slot], b.elem(initial));
            let merged = b.op(op.clone(), &[initial, found]);
            results[1 + slot] = b.op(Op::Select, &[runs, merged, initial]);
        }
        self.rw.set_all(&inst.results, &results);
    }
}
