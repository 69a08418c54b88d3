//! Bit packing into an array: `map[i / 8] |= flag << (i % 8)`. Each vector updates whole words.

use super::chain::Term;
use super::packed_bits::{placed_flag, set_bits};
use super::{Boxed, Hooks, Properties, Recurrence};
use crate::ir::{Inst, Op, Value};
use crate::report::Remark;
use crate::vectorize::emit::Emitter;
use crate::vectorize::if_conversion::condition_of;
use crate::vectorize::legality::Analysis;

struct Bitmap<'a> {
    flag: Term,
    store: &'a Inst,
}

/// `bitmap[i / n] |= flag << (i % n)` for words of `n` bits, if that is all of `statements`.
pub fn recognise<'a>(of: &Analysis<'a>, statements: &[&'a Inst]) -> Option<Boxed<'a>> {
    let &[load, update, store] = statements else { return None };
    let array = store.op.writes().filter(|&array| load.op == Op::Load(array))?;
    let loaded = load.result();
    let side = update.args.iter().position(|&arg| arg == loaded && update.op == Op::Or)?;
    let mut term =
        Term { value: update.args[1 - side], is_subtracted: false, conditions: Vec::new() };
    condition_of(store)
        .into_iter()
        .for_each(|condition| of.add_condition(&mut term.conditions, condition, true));
    let (term, position) = placed_flag(of, &term)?;
    let (factor, index) = of.quotient(&of.polynomials.of(store.args[0]))?;
    let uses =
        of.f.walk(of.l.body).filter(|inst| inst.op.reads().or(inst.op.writes()) == Some(array));
    let is_update = store.args[..2] == [load.args[0], update.result()]
        && [loaded, update.result()].iter().all(|value| of.use_counts[value.index()] == 1)
        && uses.count() == 2
        && factor == of.f.array(array).elem.bits()
        && of.is_low_bits(position, index, factor)
        && !of.has_exit();
    is_update.then(|| Box::new(Bitmap { flag: term, store }) as _)
}

impl Recurrence for Bitmap<'_> {
    fn slots(&self) -> Vec<usize> {
        Vec::new()
    }

    fn properties(&self) -> Properties {
        Properties { has_effects: true, max_lanes: 64, ..Properties::PLAIN }
    }

    fn remark(&self, _: bool) -> Option<Remark> {
        Some(Remark::PacksBits)
    }

    fn bitmap_store(&self) -> Option<&Inst> {
        Some(self.store)
    }
}

impl Hooks for Bitmap<'_> {
    type State = ();

    fn start(&self, _: &mut Emitter<'_>) {}

    fn define<'a>(&'a self, e: &mut Emitter<'a>, (): ()) -> Option<()> {
        set_in_bitmap(e, &self.flag, self.store);
        None
    }

    fn finish(&self, _: &mut Emitter<'_>, (): (), _: Value) -> Vec<Value> {
        Vec::new()
    }
}

/// Sets bits in the words of a bitmap in memory, as `store` does for one. A word in which the
/// source might set none is not touched.
fn set_in_bitmap<'a>(e: &mut Emitter<'a>, term: &Term, store: &'a Inst) {
    let (array, lanes) = (store.op.writes().expect("it is a store"), e.plan.lanes.min);
    let elem = e.body.of.f.array(array).elem;
    e.settle(Some(array));
    e.rw.stand_at(store);
    for part in 0..e.parts.len() {
        let (bits, (position, skipped)) = (set_bits(e, term, false, part), e.word_of(store, part));
        let bits = e.op(Op::Shl, &[bits, skipped]);
        let gate = e.gate(&term.conditions, part);
        let written = gate.map(|gate| e.op(Op::MaskToBits, &[gate]));
        for word in 0..lanes.div_ceil(elem.bits()) {
            let own = |e: &mut Emitter<'a>, bits: Value| {
                let lowered = e.rw.b.op_int(Op::Shr, bits, (word * elem.bits()).into());
                e.rw.b.convert(lowered, elem)
            };
            let is_written = written.map(|written| own(e, written));
            let is_written = match is_written {
                Some(written) => e.rw.b.op_int(Op::Ne, written, 0),
                None => e.rw.b.bool(true),
            };
            let update = |e: &mut Emitter<'a>| {
                let position = e.rw.b.op_int(Op::Add, position, word.into());
                let pair = [e.rw.b.typed(Op::Load(array), &[position], elem), own(e, bits)];
                let updated = e.op(Op::Or, &pair);
                e.rw.b.effect(Op::Store(array), &[position, updated]);
                Vec::new()
            };
            e.branch(is_written, false, update, |_| Vec::new());
        }
    }
}
