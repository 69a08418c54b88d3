//! Tabulation: a function of one byte, written as comparisons, becomes a lookup in a constant table.
//!
//! ```text
//! if v < 26 { v + 65 } else if v < 52 { v + 71 } else { .. }   =>   TABLE[v]        for `v` in 0..64
//! ```
//!
//! It is done where the target permutes the table's registers in less time than it compares and
//! selects. The result must be a byte, and the argument must owe nothing to earlier iterations.

use std::iter::successors;

use rustc_hash::{FxHashMap, FxHashSet};

use super::estimate;
use crate::ir::*;
use crate::legalize::Pricer;
use crate::report::{Remark, Report};

/// How far back from a result its argument is looked for, in values that all its inputs pass through.
const FURTHEST: usize = 16;
/// The fewest and the most operations of a function.
const SIZES: std::ops::RangeInclusive<usize> = 4..=64;
/// A table must win by this much, for the registers that it takes.
const MARGIN: f32 = 0.8;

/// The operations that lead from `argument` to the result of the last of them.
struct ByteFunction<'f> {
    argument: Value,
    insts: Vec<&'f Inst>,
}

pub fn run(f: &Function, pricer: &mut Pricer<'_>, report: &mut Report) -> Option<Function> {
    let gives_byte = |inst: &Inst| {
        inst.op == Op::Select
            && f.elem(inst.result()).is_int()
            && f.range(inst.result()).fits(Scalar::U8)
    };
    let is_candidate = |l: &Loop<'_>| {
        l.info.role == LoopRole::Source
            && f.loops(l.body).next().is_none()
            && f.walk(l.body).any(gives_byte)
    };
    let (mut tables, mut use_counts) = (FxHashMap::default(), None);
    for l in f.loops(&f.body).filter(is_candidate) {
        let (dominators, uses) =
            (dominators(f, l), use_counts.get_or_insert_with(|| f.use_counts()));
        let mut replaced = FxHashSet::default();
        for root in
            f.walk(l.body).filter(|inst| gives_byte(inst)).collect::<Vec<_>>().into_iter().rev()
        {
            if replaced.contains(&root.result()) {
                continue;
            }
            let arguments = successors(Some(root.result()), |value| dominators.get(value).copied())
                .take(FURTHEST);
            let functions =
                arguments.filter_map(|argument| ByteFunction::between(f, argument, root));
            let priced = functions
                .filter_map(|function| Some((function.saving(f, uses, pricer)?, function)));
            if let Some((_, function)) = priced.max_by(|a, b| a.0.total_cmp(&b.0)) {
                report.remark(l.id(), root.span, Remark::Tabulates);
                replaced.extend(function.insts.iter().map(|inst| inst.result()));
                tables.insert(root.result(), (function.argument, function.table(f)));
            }
        }
    }
    (!tables.is_empty()).then(|| Tabulator { rw: Rewriter::new(f), tables }.run())
}

/// For each integer or `bool` of `l` that is a function of one other value, the nearest such value.
fn dominators(f: &Function, l: Loop<'_>) -> FxHashMap<Value, Value> {
    let (mut found, mut recurring) =
        (FxHashMap::<Value, Value>::default(), FxHashSet::from_iter(l.carried));
    for inst in f.walk(l.body) {
        let inside = inst.blocks.iter().flat_map(|block| f.walk(block)).flat_map(Inst::uses);
        if inst.uses().chain(inside).any(|value| recurring.contains(&value)) {
            recurring.extend(&inst.results);
        } else if inst.op.is_lanewise() && !f.elem(inst.result()).is_float() {
            let above = |value: Value| {
                successors(Some(value), |value| found.get(value).copied()).take(FURTHEST)
            };
            let variables =
                inst.args.iter().filter(|&&arg| f.constant(arg).is_none()).map(|&arg| Some(arg));
            let common = variables.reduce(|a, b| {
                above(a?).find(|&own| b.is_some_and(|b| above(b).any(|other| other == own)))
            });
            found.extend(common.flatten().map(|dominator| (inst.result(), dominator)));
        }
    }
    found
}

impl<'f> ByteFunction<'f> {
    fn between(f: &'f Function, argument: Value, root: &'f Inst) -> Option<Self> {
        (f.elem(argument).is_int() && f.range(argument).fits(Scalar::U8)).then_some(())?;
        let (mut open, mut seen, mut insts) =
            (vec![root.result()], FxHashSet::from_iter([argument]), Vec::new());
        while let Some(value) = open.pop().filter(|_| insts.len() <= *SIZES.end()) {
            if f.constant(value).is_none() && seen.insert(value) {
                let inst = f.def(value)?;
                open.extend(&inst.args);
                insts.push(inst);
            }
        }
        insts.sort_by_key(|inst| inst.result());
        SIZES.contains(&insts.len()).then_some(Self { argument, insts })
    }

    fn result(&self) -> Value {
        self.insts[self.insts.len() - 1].result()
    }

    fn entries(&self, f: &Function) -> u32 {
        (f.range(self.argument).high as u32 + 1).next_power_of_two().max(16)
    }

    fn table(&self, f: &Function) -> Array {
        let entry = |at: u32| {
            let mut numbers = FxHashMap::from_iter([(
                self.argument,
                Number::int(f.elem(self.argument), at.into()),
            )]);
            for inst in &self.insts {
                let args: Vec<_> = inst
                    .args
                    .iter()
                    .map(|arg| f.constant(*arg).unwrap_or_else(|| numbers[arg]))
                    .collect();
                numbers.insert(inst.result(), eval::lane(&inst.op, &args, f.elem(inst.result())));
            }
            Number::int(Scalar::U8, numbers[&self.result()].as_int())
        };
        Array {
            name: "table".into(),
            elem: Scalar::U8,
            storage: Storage::Constant((0..self.entries(f)).map(entry).collect()),
        }
    }

    /// The cycles that a table saves for each register of bytes, if they are enough.
    fn saving(&self, f: &Function, uses: &[u32], pricer: &mut Pricer<'_>) -> Option<f32> {
        let (mut b, target) = (Builder::like(f), pricer.target);
        let vector = |elem| {
            Type::Vector(elem, Lanes { min: target.register_bits / 8, scalable: target.scalable })
        };
        let argument = b.open(&[vector(f.elem(self.argument))])[0];
        b.assume(argument, f.range(self.argument));
        let mut vectors = FxHashMap::from_iter([(self.argument, argument)]);
        for inst in &self.insts {
            let operand = |arg: &Value| {
                f.constant(*arg)
                    .map_or_else(|| vectors[arg], |number| b.number(vector(number.ty()), number))
            };
            let args: Vec<Value> = inst.args.iter().map(operand).collect();
            vectors.insert(
                inst.result(),
                b.typed(inst.op.clone(), &args, vector(f.elem(inst.result()))),
            );
        }
        let lookup = Op::Lookup { array: b.add_array(self.table(f)), entries: self.entries(f) };
        let args = [b.index(0), b.convert(argument, Scalar::U8)];
        let found = b.typed(lookup, &args, vector(Scalar::U8));
        let found = b.convert(found, f.elem(self.result()));
        let body = b.close(Vec::new());
        let trial = b.finish(body);

        // What has other uses is computed either way.
        let own_uses = |value: Value| {
            self.insts.iter().flat_map(|inst| &inst.args).filter(|&&arg| arg == value).count()
        };
        let results =
            self.insts.iter().map(|inst| inst.result()).filter(|&value| value != self.result());
        let shared: Vec<_> = results
            .filter(|&value| own_uses(value) < uses[value.index()] as usize)
            .map(|value| vectors[&value])
            .collect();
        let insts: Vec<&Inst> = trial.insts(&trial.body).collect();
        let [computed, looked_up] = [vectors[&self.result()], found].map(|result| {
            estimate::statements(
                &trial,
                &insts,
                &[&shared[..], &[result]].concat(),
                pricer,
                &|_| None,
            )
            .cycles
        });
        (looked_up < MARGIN * computed).then_some(computed - looked_up)
    }
}

struct Tabulator<'a> {
    rw: Rewriter<'a>,
    /// By the result of a function, its argument and its table.
    tables: FxHashMap<Value, (Value, Array)>,
}

impl<'a> Rewrite<'a> for Tabulator<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some((argument, table)) =
            inst.results.first().and_then(|result| self.tables.remove(result))
        else {
            return self.copy(inst);
        };
        let (argument, elem, b) =
            (self.rw.get(argument), self.rw.source.elem(inst.result()), &mut self.rw.b);
        let known = b.arrays.iter().position(|array| *array == table);
        let array = known.map_or_else(|| b.add_array(table), |at| ArrayId(at as u32));
        let position = b.convert(argument, Scalar::I64);
        let entry = b.typed(Op::Load(array), &[position], Scalar::U8);
        let result = b.convert(entry, elem);
        self.rw.set(inst.result(), result);
    }
}
