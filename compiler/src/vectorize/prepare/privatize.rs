//! Privatization: a long loop that updates a small table, as a histogram does, gets several copies to
//! update in turn. Neighbouring iterations then never wait for each other's stores.

use rustc_hash::FxHashMap;

use super::{inside_demanded, small_loops};
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::analysis::stack;
use crate::ir::*;
use crate::loops::{Assumption, Fallback, version_loop};
use crate::report::{Remark, Report};
use crate::target::Cpu;

const COPIES: i128 = 4;

/// A shorter range gains less than it costs to clear the copies and add them up.
const ITERATIONS_PER_ENTRY: i128 = 6;

/// `table[subscript] = combine(table[subscript], ..)`, the loop's only use of that table.
struct Update<'a> {
    load: &'a Inst,
    store: &'a Inst,
    combine: Combine,
    /// One more than the highest subscript.
    entries: i128,
    /// The checks of the subscript, with the extents that they hold it to.
    checks: Vec<(&'a Inst, Value)>,
}

pub fn privatize(f: &Function, cpu: &Cpu, report: &mut Report) -> Option<Function> {
    let (polynomials, use_counts) = (Polynomials::new(f), f.use_counts());
    let bound = inside_demanded(f);
    let mut updates = FxHashMap::default();
    let is_free = |l: &Loop<'_>| l.is_unconstrained() && !bound.contains(&l.counter);
    for l in small_loops(f).filter(is_free) {
        let mut stores = f.walk(l.body).filter(|inst| inst.op.writes().is_some());
        if let Some(update) =
            stores.find_map(|store| update(f, cpu, &polynomials, &use_counts, l, store))
        {
            report.remark(l.id(), update.store.span, Remark::Privatized);
            updates.insert(l.counter, update);
        }
    }
    (!updates.is_empty()).then(|| Privatize { rw: Rewriter::new(f), updates, inside: None }.run())
}

fn update<'a>(
    f: &'a Function,
    cpu: &Cpu,
    polynomials: &Polynomials<'_>,
    use_counts: &[u32],
    l: Loop<'a>,
    store: &'a Inst,
) -> Option<Update<'a>> {
    let (array, &[subscript, updated]) = (store.op.writes()?, store.args.as_slice()) else {
        return None;
    };
    let (elem, step) = (f.array(array).elem, f.def(updated)?);
    let is_element = |inst: &&Inst| inst.op == Op::Load(array) && inst.args[0] == subscript;
    let (side, load) = step
        .args
        .iter()
        .enumerate()
        .find_map(|(k, &arg)| Some((k, f.def(arg).filter(is_element)?)))?;
    let combine =
        if step.op == Op::Sub && side == 0 { Combine::Add } else { Combine::of(&step.op)? };
    let (range, line) = (f.range(subscript), polynomials.of(subscript));
    let is_data = |atom: Value| atom != l.counter && f.is_inside(atom, l.body);
    let uses = f.walk(l.body).filter(|inst| inst.op.reads().or(inst.op.writes()) == Some(array));
    let is_update = elem.is_int()
        && range
            .within(0, i128::from(cpu.resident_bytes()) * 8 / i128::from(elem.bits()) / COPIES - 1)
        && line.atoms().any(is_data)
        && uses.count() == 2
        && [load.result(), updated].iter().all(|value| use_counts[value.index()] == 1);
    // No error may come while the table is out of date.
    let check = |inst: &'a Inst| {
        let [checked, extent] = f.operands(inst.args[0], &Op::InRange)?;
        (checked == subscript && !f.is_inside(extent, l.body)).then_some((inst, extent))
    };
    let checks =
        f.walk(l.body).filter(|inst| inst.op.may_exit()).map(check).collect::<Option<_>>()?;
    is_update.then_some(Update { load, store, combine, entries: range.high + 1, checks })
}

struct Privatize<'a> {
    rw: Rewriter<'a>,
    /// By the counter of their loop.
    updates: FxHashMap<Value, Update<'a>>,
    /// While a loop is rewritten: its update, its counter, and the array of the copies.
    inside: Option<(Update<'a>, Value, ArrayId)>,
}

impl<'a> Rewrite<'a> for Privatize<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        if let Some((l, update)) =
            inst.as_loop().and_then(|l| Some((l, self.updates.remove(&l.counter)?)))
        {
            return self.versions(l, update);
        }
        let Some((update, counter, copies)) = &self.inside else { return self.copy(inst) };
        if update.checks.iter().any(|&(check, _)| std::ptr::eq(check, inst)) {
            return;
        }
        if ![update.load, update.store].iter().any(|&access| std::ptr::eq(access, inst)) {
            return self.copy(inst);
        }
        let (mut args, counter) = (self.rw.get_all(&inst.args), self.rw.get(*counter));
        let b = &mut self.rw.b;
        let copy = b.op_int(Op::And, counter, COPIES - 1);
        let start = b.op_int(Op::Mul, copy, pitch(update));
        args[0] = b.op(Op::Add, &[args[0], start]);
        match inst.results[..] {
            [element] => {
                let loaded = b.typed(Op::Load(*copies), &args, self.rw.source.ty(element));
                self.rw.set(element, loaded);
            }
            _ => b.effect(Op::Store(*copies), &args),
        }
    }
}

/// The entries from one copy to the next. A load is taken to depend on a store a page away, so the
/// copies are not packed.
fn pitch(update: &Update<'_>) -> i128 {
    (update.entries as u32).next_multiple_of(16) as i128 + 16
}

impl<'a> Privatize<'a> {
    fn versions(&mut self, l: Loop<'a>, update: Update<'a>) {
        let (array, entries) = (update.store.op.writes().expect("it is a store"), update.entries);
        let elem = self.rw.source.array(array).elem;
        let storage = Storage::Scratch { len: (COPIES * pitch(&update)) as u32 };
        let copies = Array { name: "copies".to_owned(), elem, storage };
        if !stack::fits(self.rw.b.arrays.iter().chain([&copies])) {
            return self.copy(l.inst);
        }
        let mut pays = vec![
            Assumption::trip_count(&[l], Interval::at_least(entries * ITERATIONS_PER_ENTRY)),
            Assumption::Length(array, Interval::at_least(entries)),
        ];
        let extents =
            update.checks.iter().map(|&(_, extent)| Polynomial::opaque(self.rw.source, extent));
        pays.extend(extents.map(|extent| Assumption::Within(extent, Interval::at_least(entries))));
        let fallback = Fallback::Planned(When::LongRange, l.info);
        version_loop(self, l, &pays, fallback, |pass| pass.spread(l, array, copies, update));
    }

    fn spread(
        &mut self,
        l: Loop<'a>,
        table: ArrayId,
        copies: Array,
        update: Update<'a>,
    ) -> Vec<Value> {
        let (combine, entries, pitch) = (update.combine, update.entries, pitch(&update));
        let (elem, copies) = (copies.elem, self.rw.b.add_array(copies));
        let identity = self.rw.b.number(elem, combine.identity(elem));
        let span = update.store.span;
        each_below(&mut self.rw.b, span, COPIES * pitch, |b, at| {
            b.effect(Op::Store(copies), &[at, identity])
        });

        self.inside = Some((update, l.counter, copies));
        // With as many iterations in a step, each has its copy at a constant offset.
        let mut info = *l.info;
        info.directives.interleave = Some(COPIES as u32);
        self.copy_as(Op::Loop(Box::new(info)), l.inst);
        self.inside = None;

        each_below(&mut self.rw.b, span, entries, |b, at| {
            let change = (0..COPIES).fold(identity, |change, copy| {
                let position = b.op_int(Op::Add, at, copy * pitch);
                let own = b.typed(Op::Load(copies), &[position], elem);
                b.op(combine.op(), &[change, own])
            });
            // The source may not write the other entries.
            let is_changed = b.op(Op::Ne, &[change, identity]);
            let old = b.typed(Op::Load(table), &[at], elem);
            let new = b.op(combine.op(), &[old, change]);
            b.open(&[]);
            b.effect(Op::Store(table), &[at, new]);
            b.close_if(is_changed, Vec::new(), Vec::new());
        });
        self.rw.get_all(&l.inst.results)
    }
}

fn each_below(b: &mut Builder, span: Span, end: i128, body: impl FnOnce(&mut Builder, Value)) {
    let args = [0, end, 1].map(|bound| b.int(Type::INDEX, bound));
    b.span = span;
    let counter = b.open_loop(&args)[0];
    body(b, counter);
    let goes_on = b.bool(false);
    // Too short to be worth aligning.
    b.close_loop(
        LoopInfo { expected_trips: Some(64), ..LoopInfo::default() },
        &args,
        vec![goes_on],
    );
}
