//! Scalar replacement of aggregates: small local arrays become SSA values.
//!
//! ```text
//! t[0] = a; for i in 0..n { t[0] += x[i] }   =>   t0 = a; for i in 0..n { t0 += x[i] }
//! ```
//!
//! An array is replaced whole or not at all: it has at most 64 elements, and every subscript of it
//! is a constant, as they often are once short loops are unrolled.

use std::collections::{BTreeMap, BTreeSet};

use crate::ir::*;

/// More elements than this would only be spilled again.
const MOST_ELEMENTS: u32 = 64;

/// An array and a position.
type Element = (ArrayId, i128);

/// Runs before guards, while every access is a scalar `Load` or `Store`.
pub fn run(f: &Function) -> Option<Function> {
    let is_small =
        |array: &Array| matches!(array.storage, Storage::Local { len } if len <= MOST_ELEMENTS);
    let mut promoted: Vec<bool> = f.arrays.iter().map(is_small).collect();
    if !promoted.contains(&true) {
        return None;
    }
    let accesses = || {
        f.walk(&f.body)
            .filter_map(|inst| Some((inst.op.reads().or(inst.op.writes())?, inst.args[0])))
    };
    for (array, position) in accesses() {
        promoted[array.0 as usize] &= f.constant(position).is_some();
    }
    let has_work = accesses().any(|(array, _)| promoted[array.0 as usize]);
    has_work.then(|| Promoter { rw: Rewriter::new(f), promoted, contents: BTreeMap::new() }.run())
}

struct Promoter<'a> {
    rw: Rewriter<'a>,
    promoted: Vec<bool>,
    /// An element that is not here is still zero.
    contents: BTreeMap<Element, Value>,
}

impl<'a> Rewrite<'a> for Promoter<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        match (self.element(inst), &inst.op) {
            (Some(element), Op::Load(_)) => {
                let value = self.read(&[element])[0];
                self.rw.set(inst.result(), value);
            }
            (Some(element), _) => {
                self.contents.insert(element, self.rw.get(inst.args[1]));
            }
            (None, Op::If { .. } | Op::Loop(_)) => self.control(inst),
            _ => self.copy(inst),
        }
    }
}

impl<'a> Promoter<'a> {
    fn element(&self, access: &Inst) -> Option<Element> {
        let array = access
            .op
            .reads()
            .or(access.op.writes())
            .filter(|array| self.promoted[array.0 as usize])?;
        Some((array, self.rw.source.int_constant(access.args[0])?))
    }

    fn read(&mut self, elements: &[Element]) -> Vec<Value> {
        let read = |element: &Element| {
            let zero = || self.rw.b.int(self.rw.source.array(element.0).elem, 0);
            self.contents.get(element).copied().unwrap_or_else(zero)
        };
        elements.iter().map(read).collect()
    }

    fn write(&mut self, elements: &[Element], values: &[Value]) {
        self.contents.extend(elements.iter().copied().zip(values.iter().copied()));
    }

    /// Adds the elements that `inst` stores to what it carries or yields.
    fn control(&mut self, inst: &'a Inst) {
        let f = self.rw.source;
        let stores = inst
            .blocks
            .iter()
            .flat_map(|block| f.walk(block))
            .filter(|inner| inner.op.writes().is_some());
        let stored =
            Vec::from_iter(stores.filter_map(|store| self.element(store)).collect::<BTreeSet<_>>());
        let (mut args, before) = (self.rw.get_all(&inst.args), self.read(&stored));
        let is_loop = inst.as_loop().is_some();
        if is_loop {
            args.extend(&before);
        }
        let mut blocks = Vec::new();
        for block in &inst.blocks {
            let params = if is_loop { self.rw.b.open_loop(&args) } else { self.rw.b.open(&[]) };
            self.write(&stored, if is_loop { &params[block.params.len()..] } else { &before });
            let yields = [self.inline(block, &params), self.read(&stored)].concat();
            blocks.push(self.rw.b.close(yields));
        }
        let results = self.rw.control_like(inst, &args, blocks);
        self.rw.set_all(&inst.results, &results);
        self.write(&stored, &results[inst.results.len()..]);
    }
}
