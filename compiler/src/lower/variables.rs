//! The current value of each variable, with a trail for undoing what a branch assigned.

use std::collections::BTreeMap;

use crate::ir::Value;

/// A variable of one inlined copy of a function, or one that lowering needs for itself.
pub type Slot = usize;

#[derive(Default)]
pub struct Variables {
    slots: Vec<Variable>,
    /// Each assignment, with the value that it replaced.
    trail: Vec<(Slot, Option<Value>)>,
    clock: u32,
}

#[derive(Clone, Copy, Default)]
struct Variable {
    value: Option<Value>,
    declared_at: u32,
    read_at: u32,
}

impl Variables {
    /// Makes room for `count` variables, and gives the first.
    pub fn reserve(&mut self, count: usize) -> Slot {
        let first = self.slots.len();
        self.slots.resize(first + count, Variable::default());
        first
    }

    /// A time later than all that has happened, and no later than what happens next.
    pub fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }

    pub fn declare(&mut self, slot: Slot, value: Value) {
        self.slots[slot].declared_at = self.clock;
        self.set(slot, value);
    }

    pub fn declare_new(&mut self, value: Value) -> Slot {
        let slot = self.reserve(1);
        self.declare(slot, value);
        slot
    }

    pub fn set(&mut self, slot: Slot, value: Value) {
        self.trail.push((slot, self.slots[slot].value.replace(value)));
    }

    pub fn current(&self, slot: Slot) -> Option<Value> {
        self.slots[slot].value
    }

    pub fn get(&self, slot: Slot) -> Value {
        self.current(slot).expect("a variable is declared before its uses")
    }

    /// [`Self::get`], where the source names the variable.
    pub fn read(&mut self, slot: Slot) -> Value {
        self.slots[slot].read_at = self.clock;
        self.get(slot)
    }

    pub fn is_read_since(&self, slot: Slot, time: u32) -> bool {
        self.slots[slot].read_at >= time
    }

    pub fn is_declared_before(&self, slot: Slot, time: u32) -> bool {
        self.slots[slot].declared_at < time
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    /// Goes back to `mark`, and gives the last value of each variable that was set since.
    pub fn undo(&mut self, mark: usize) -> BTreeMap<Slot, Value> {
        let mut last = BTreeMap::new();
        for (slot, earlier) in self.trail.drain(mark..).rev() {
            if let Some(value) = std::mem::replace(&mut self.slots[slot].value, earlier) {
                last.entry(slot).or_insert(value);
            }
        }
        last
    }
}
