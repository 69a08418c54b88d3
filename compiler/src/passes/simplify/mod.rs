//! Canonicalization: instruction combining, redundant load elimination, branch folding and
//! if-conversion in one walk. Different spellings of one computation become equal.
//!
//! ```text
//! y[i] = v; w = y[i]; if w < 9 { z[i] = w } else { z[i] = 9 }   =>   y[i] = v; z[i] = min(v, 9)
//! ```
//!
//! It applies the local rules of [`Canonical`], folds conditions that a branch or check has settled,
//! forwards stores to loads, and turns small branches into selects. It changes no rounding, does not
//! iterate to a fixed point, and leaves dead code behind.

mod branches;
mod floats;
mod integers;
mod logic;
mod memory;
mod rules;

use rustc_hash::FxHashMap;

use super::support::conditions::Conditions;
use crate::ir::*;
use memory::Memory;
pub use rules::Canonical;

pub fn run(f: &Function) -> Option<Function> {
    Some(Simplifier::new(f, None).run())
}

/// Also removes every fence, and gives each operation the entry of `flags` for its result.
pub fn without_fences(f: &Function, flags: &[FpFlags]) -> Function {
    Simplifier::new(f, Some(flags)).run()
}

struct Simplifier<'a> {
    rw: Rewriter<'a>,
    settled_flags: Option<&'a [FpFlags]>,
    conditions: Conditions,
    /// The conditions of the checks in scope.
    checked: Conditions,
    memory: Memory<'a>,
    /// By condition, the latest `If` in scope that a copy of it would only repeat.
    regions: FxHashMap<Value, InstId>,
    region_log: Vec<Value>,
    /// The guards so far in the innermost fast block.
    guards: usize,
}

impl<'a> Rewrite<'a> for Simplifier<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        match inst.op {
            Op::Loop(_) => self.rewrite_loop(inst),
            Op::Speculate => self.speculate(inst),
            Op::Check(_) | Op::Require(_) | Op::Guard => self.check(inst),
            Op::Load(array) => self.load(array, inst),
            _ if inst.op.is_lanewise() => self.compute(inst),
            _ => {
                self.copy(inst);
                self.memory.note_write(&mut self.rw, inst);
            }
        }
    }

    fn inline(&mut self, block: &'a Block, args: &[Value]) -> Vec<Value> {
        self.rw.set_all(&block.params, args);
        let mut rest = block.insts.as_slice();
        while let Some(&id) = rest.first() {
            let inst = self.rw.source.inst(id);
            self.rw.stand_at(inst);
            if matches!(inst.op, Op::If { .. }) {
                rest = self.branches(rest);
            } else {
                self.inst(inst);
                rest = &rest[1..];
            }
        }
        self.operands(&block.yields)
    }

    fn block(&mut self, block: &'a Block) -> Block {
        let types: Vec<Type> = block.params.iter().map(|&param| self.rw.source.ty(param)).collect();
        let params = self.rw.b.open(&types);
        self.fill(|this| this.inline(block, &params))
    }
}

impl<'a> Simplifier<'a> {
    fn new(f: &'a Function, settled_flags: Option<&'a [FpFlags]>) -> Self {
        Self {
            rw: Rewriter::new(f),
            settled_flags,
            conditions: Conditions::default(),
            checked: Conditions::default(),
            memory: Memory::new(f),
            regions: FxHashMap::default(),
            region_log: Vec::new(),
            guards: 0,
        }
    }

    /// Closes the open block with what `contents` yields, and forgets what held only inside it.
    fn fill(&mut self, contents: impl FnOnce(&mut Self) -> Vec<Value>) -> Block {
        let (conditions, memory) = (self.conditions.mark(), self.memory.mark());
        let (checked, regions) = (self.checked.mark(), self.region_log.len());
        let yields = contents(self);
        self.conditions.forget_since(conditions);
        self.checked.forget_since(checked);
        self.memory.forget_since(memory);
        for condition in self.region_log.drain(regions..) {
            self.regions.remove(&condition);
        }
        self.rw.b.close(yields)
    }

    /// The new value for `old`, or its truth where that is known.
    fn operand(&mut self, old: Value) -> Value {
        let new = self.rw.get(old);
        let is_condition = matches!(self.rw.b.ty(new), Type::BOOL);
        match is_condition.then(|| self.conditions.truth(&self.rw.b, new)) {
            Some(Some(truth)) => self.rw.b.bool(truth),
            _ => new,
        }
    }

    fn operands(&mut self, old: &[Value]) -> Vec<Value> {
        old.iter().map(|&value| self.operand(value)).collect()
    }

    fn compute(&mut self, inst: &Inst) {
        let (args, result) = (self.operands(&inst.args), inst.result());
        if self.settled_flags.is_some() && matches!(inst.op, Op::Fence(_)) {
            return self.rw.set(result, args[0]);
        }
        let flags = self.settled_flags.map_or(inst.flags, |settled| settled[result.index()]);
        let new =
            self.rw.b.canonical_typed(inst.op.clone(), &args, self.rw.source.ty(result), flags);
        self.rw.set(result, new);
    }

    fn load(&mut self, array: ArrayId, inst: &'a Inst) {
        match self.memory.recall(&mut self.rw, array, inst) {
            Some(value) => self.rw.set(inst.result(), value),
            None => {
                self.copy(inst);
                self.memory.remember(&mut self.rw, array, inst, inst.result());
            }
        }
    }

    fn check(&mut self, inst: &'a Inst) {
        let condition = self.rw.get(inst.args[0]);
        // A branch may have tested a subscript that wrapped. Removing the check on its word would
        // hide that from dependence analysis, so only an earlier check makes a check redundant
        // here.
        let is_check = matches!(inst.op, Op::Check(_));
        let known = if is_check { &self.checked } else { &self.conditions };
        if known.truth(&self.rw.b, condition) == Some(true) {
            return;
        }
        // The condition is a fact only afterwards: a guard's resume state is for when it is false.
        self.copy(inst);
        self.guards += usize::from(inst.op == Op::Guard);
        self.conditions.assume(&self.rw.b, condition, true);
        if is_check {
            self.checked.assume(&self.rw.b, condition, true);
        }
    }

    fn speculate(&mut self, inst: &'a Inst) {
        let (fast, outer_guards) = (&inst.blocks[0], self.guards);
        if self.rw.source.walk(fast).all(|inst| inst.op != Op::Guard) {
            let results = self.inline(fast, &[]);
            return self.rw.set_all(&inst.results, &results);
        }
        let fast = self.block(fast);
        let is_guarded = std::mem::replace(&mut self.guards, outer_guards) > outer_guards;
        let results = if is_guarded {
            let blocks = vec![fast, self.block(&inst.blocks[1])];
            self.rw.stand_at(inst);
            self.rw.b.control(Op::Speculate, &[], blocks)
        } else {
            self.splice(&fast)
        };
        self.rw.set_all(&inst.results, &results);
    }

    fn rewrite_loop(&mut self, inst: &'a Inst) {
        let it = inst.as_loop().expect("a loop");
        let header = Header::of(&self.operands(&inst.args));
        let [start, end, step] =
            [header.start(), header.end(), header.step()].map(|bound| self.rw.b.range(bound));
        if start.low >= end.high {
            return self.rw.set_all(&inst.results, &header.entry_state());
        }
        let runs_once = start.high < end.low && start.low + step.low >= end.high;
        if runs_once && it.info.role != LoopRole::Source {
            let mut results = self.inline(it.body, &header.entry_state());
            let after = self.rw.b.op(Op::Add, &[header.start(), header.step()]);
            results[0] = self.rw.b.op(Op::Select, &[results[0], header.start(), after]);
            return self.rw.set_all(&inst.results, &results);
        }

        self.memory.enter_loop(&it);
        let mut params = self.rw.b.open_loop(&header);
        for (k, &initial) in header.initial().iter().enumerate() {
            if it.next[k] == it.carried[k] || it.next[k] == it.initial[k] {
                params[k + 1] = initial;
            }
        }
        let body = self.fill(|this| {
            this.conditions.assume_less(header.start(), header.end());
            this.conditions.assume_less(params[0], header.end());
            this.inline(it.body, &params)
        });
        let (own_params, yields) = (body.params.clone(), body.yields.clone());
        self.rw.stand_at(inst);
        let b = &mut self.rw.b;
        let mut results = b.control(inst.op.clone(), &header, vec![body]);
        if b.int_constant(yields[0]) == Some(0) && step.single() == Some(1) {
            results[0] = b.op(Op::Max, &header.range());
        }
        for (k, &initial) in (1..).zip(header.initial()) {
            if yields[k] == own_params[k] || yields[k] == initial {
                results[k] = initial;
            }
        }
        self.rw.set_all(&inst.results, &results);
    }

    /// Appends the instructions of a closed block of the new function, and returns what it yields.
    fn splice(&mut self, block: &Block) -> Vec<Value> {
        splice(&mut self.rw.b, block, &mut FxHashMap::default())
    }
}

fn splice(b: &mut Builder, block: &Block, copies: &mut FxHashMap<Value, Value>) -> Vec<Value> {
    let copied = |values: &[Value], copies: &FxHashMap<Value, Value>| -> Vec<Value> {
        values.iter().map(|value| *copies.get(value).unwrap_or(value)).collect()
    };
    for &id in &block.insts {
        let inst = b.inst(id).clone();
        let (args, types) = (copied(&inst.args, copies), b.types(&inst.results));
        let mut blocks = Vec::new();
        for inner in &inst.blocks {
            let is_loop = inst.as_loop().is_some();
            let params = if is_loop { b.open_loop(&args) } else { b.open(&b.types(&inner.params)) };
            copies.extend(inner.params.iter().copied().zip(params));
            let yields = splice(b, inner, copies);
            blocks.push(b.close(yields));
        }
        b.span = inst.span;
        let results = match types[..] {
            [ty] if blocks.is_empty() => vec![b.canonical_typed(inst.op, &args, ty, inst.flags)],
            _ => b.push_with(inst.op, &args, blocks, &types, inst.flags),
        };
        copies.extend(inst.results.into_iter().zip(results));
    }
    copied(&block.yields, copies)
}
