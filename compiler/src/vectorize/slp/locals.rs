//! Finds the local arrays that traced code uses only as temporaries, whose stores can then go.

use std::ptr;

use super::trace::{Trace, with_inner};
use crate::ir::{ArrayId, Block, Function, Inst, Op, Storage};

/// Following a longer array element by element is not worth the time.
const LONGEST: u32 = 1024;

/// `insts` are the instructions of `f` that `trace` stands for, all in one block.
pub fn drop_dead_stores(trace: &mut Trace, f: &Function, insts: &[&Inst]) {
    for k in 0..trace.streams.len() {
        let (stream, array) = (&trace.streams[k], trace.streams[k].array);
        let Storage::Local { len: len @ ..=LONGEST } = f.array(array).storage else { continue };
        let is_alone = trace.streams.iter().filter(|other| other.array == array).count() == 1;
        let flow = Flow { f, array, insts, len: len as usize };
        if is_alone && stream.loads.is_empty() && !flow.is_read(&f.body, &mut vec![false; flow.len])
        {
            trace.streams[k].stores.clear();
        }
    }
}

/// Reaching definitions, for the stores of `insts` to `array`.
struct Flow<'f> {
    f: &'f Function,
    array: ArrayId,
    insts: &'f [&'f Inst],
    len: usize,
}

impl Flow<'_> {
    /// Whether `block` may load an element that those stores `reach`.
    fn is_read(&self, block: &Block, reach: &mut [bool]) -> bool {
        let (f, mut rest) = (self.f, block.insts.as_slice());
        while let [id, others @ ..] = rest {
            let inst = f.inst(*id);
            if ptr::eq(inst, self.insts[0]) {
                reach.fill(true);
                rest = &rest[self.insts.len()..];
                continue;
            }
            let holds_them = with_inner(f, &[inst]).any(|inner| ptr::eq(inner, self.insts[0]));
            if holds_them {
                reach.fill(true);
            }
            let read_inside =
                |inner| dslc_dsl::limits::with_stack(|| self.is_read(inner, &mut reach.to_vec()));
            if inst.blocks.iter().any(read_inside) || self.loads_reached(inst, reach) {
                return true;
            }
            self.overwritten(inst).for_each(|at| reach[at] = holds_them);
            rest = others;
        }
        false
    }

    fn loads_reached(&self, inst: &Inst, reach: &[bool]) -> bool {
        inst.op.reads() == Some(self.array) && {
            let positions = self.f.range(inst.args[0]);
            self.elements(positions.low, positions.high + 1).any(|at| reach[at])
        }
    }

    /// The elements that `inst` is sure to store, as one store or as a loop that fills a range.
    fn overwritten(&self, inst: &Inst) -> std::ops::Range<usize> {
        let (f, store) = (self.f, Op::Store(self.array));
        let range = match inst.as_loop() {
            Some(l) if f.int_constant(l.stop) == Some(0) && f.int_constant(l.step) == Some(1) => {
                let fills =
                    f.insts(l.body).any(|inner| inner.op == store && inner.args[0] == l.counter);
                f.int_constant(l.start).zip(f.int_constant(l.end)).filter(|_| fills)
            }
            None if inst.op == store => f.int_constant(inst.args[0]).map(|at| (at, at + 1)),
            _ => None,
        };
        range.map_or(0..0, |(start, end)| self.elements(start, end))
    }

    fn elements(&self, start: i128, end: i128) -> std::ops::Range<usize> {
        let inside = |at: i128| at.clamp(0, self.len as i128) as usize;
        inside(start)..inside(end)
    }
}
