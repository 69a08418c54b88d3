//! Loads and stores.

use regalloc2::VReg;

use super::Selector;
use super::address::{Address, Offsets};
use crate::emit::sve::code::{self, Kind, Named, VECTOR};
use crate::emit::sve::writer::Names;
use crate::ir::{ArrayId, Inst, Op, Type, Value};
use crate::target::sve::template::{size, suffix};

/// The first of four consecutive registers that need not be saved. The allocator cannot be asked
/// for any consecutive ones, so the instructions that need them take these in turn.
const GROUPS: [usize; 6] = [0, 4, 16, 20, 24, 28];

impl Selector<'_> {
    pub(super) fn access(&mut self, inst: &Inst) {
        let array = inst.op.reads().or(inst.op.writes()).expect("it is an access");
        let (args, mask) = match inst.args.split_last() {
            Some((&mask, rest)) if self.f.ty(mask).is_mask() => (rest, Some(self.get(mask))),
            _ => (inst.args.as_slice(), None),
        };
        let template = self.template(inst);
        if !template.contains('@') {
            let base = self.pointer(array, self.sum(args[0]));
            let names = Names::of(&[base, self.get(args[1])]).masked(mask);
            return self.transfer(inst, &template, names, &args[2..]);
        }
        let stored = &args[1..];
        let moved = if stored.is_empty() { inst.results.as_slice() } else { stored };
        let offsets = match self.f.ty(moved[0]).lanes() {
            Some(lanes) => Offsets::Vectors { lanes: lanes.min.into(), factor: moved.len() as i64 },
            None if matches!(inst.op, Op::Load(_)) && self.broadcast(array, args[0], moved[0]) => {
                return;
            }
            None => Offsets::Elements,
        };
        let Address { text, names } = self.address(array, args[0], offsets);
        self.transfer(inst, &template.replace('@', &text), names.masked(mask), stored);
    }

    /// Loads a number into every lane, if that spares a `Splat`. A float is then in place as well.
    fn broadcast(&mut self, array: ArrayId, position: Value, result: Value) -> bool {
        let ty = self.f.elem(result);
        let is_worthwhile = ty.is_float() || (ty.is_int() && self.uses[result.index()] == 1);
        if !(is_worthwhile && self.splatted[result.index()]) {
            return false;
        }
        let Address { text, names } = self.address(array, position, Offsets::Broadcast);
        let (size, lane) = (size(ty.bits()), suffix(ty.bits()));
        let vector = self.w.load(&format!("ld1r{size} {{zV.{lane}}}, gM/z, [{text}]"), names);
        self.broadcasts.insert(result, vector);
        // For an integer this only tells the depth: its one use takes the vector.
        self.set_all(&[result], &[vector]);
        true
    }

    fn transfer(&mut self, inst: &Inst, step: &str, names: Names, stored: &[Value]) {
        match (inst.results.as_slice(), self.get_all(stored).as_slice()) {
            (&[result], []) => {
                let mut loaded = self.w.load(step, names);
                // Any byte but 0 is true, and a register holds that as 1.
                if self.f.ty(result) == Type::BOOL {
                    loaded = self.w.pure("cmp wA, #0 & cset wD, ne", &[loaded]);
                }
                self.set_all(&[result], &[loaded]);
            }
            ([], &[value]) => self.w.effect(step, names.with(b'V', value)),
            ([], values) => {
                let mut store = code::Inst { kind: Kind::Effect, ..names.read_by(step) };
                store.uses.extend(self.consecutive(values));
                self.w.push(store);
            }
            (results, _) => {
                let loaded: Vec<VReg> = results.iter().map(|_| self.w.register(VECTOR)).collect();
                let defs = self.consecutive(&loaded);
                self.w.push(code::Inst { defs, kind: Kind::Load, ..names.read_by(step) });
                self.set_all(results, &loaded);
            }
        }
    }

    fn consecutive(&mut self, registers: &[VReg]) -> Vec<Named> {
        let first = GROUPS[self.groups % GROUPS.len()];
        self.groups += 1;
        let places = (b'V'..).zip(first..).zip(registers);
        places.map(|((name, number), &register)| Named::fixed(name, register, number)).collect()
    }
}
