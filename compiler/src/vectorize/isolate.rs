//! Lifts one loop out into a function of its own, so that it can be analysed and tried in several
//! forms at a cost that does not depend on the rest of the kernel.

use rustc_hash::FxHashSet;

use crate::ir::{Function, Inst, InstId, Loop, Op, Rewrite, Rewriter, Value};

/// How far back the arithmetic of a loop's operands is followed, for the sake of its polynomials.
const ARITHMETIC_DEPTH: u32 = 6;

/// A function that computes a few integers, runs a loop and yields its results.
#[derive(Clone, Debug)]
pub struct Isolated {
    pub function: Function,
    /// The values of the original function that the parameters stand for.
    pub inputs: Vec<Value>,
}

impl Isolated {
    pub fn new(source: &Function, l: Loop<'_>) -> Self {
        let mut outside =
            Outside { source, seen: FxHashSet::default(), inputs: vec![], arithmetic: vec![] };
        let uses = l.inst.uses().chain(source.walk(l.body).flat_map(Inst::uses));
        for value in uses.filter(|&value| !source.is_inside(value, l.body)) {
            outside.need(value, ARITHMETIC_DEPTH);
        }
        let Outside { mut inputs, mut arithmetic, .. } = outside;
        inputs.sort();
        arithmetic.sort();

        let mut rw = Rewriter::new(source);
        let params = rw.b.open_like(source, &inputs);
        rw.set_all(&inputs, &params);
        for inst in arithmetic.iter().map(|&id| source.inst(id)).chain([l.inst]) {
            rw.copy(inst);
        }
        let results = rw.get_all(&l.inst.results);
        let body = rw.b.close(results);
        let mut function = rw.finish(body);
        function.is_excerpt = true;
        Self { function, inputs }
    }
}

/// The loop of an isolated function.
pub fn the_loop(f: &Function) -> Loop<'_> {
    f.insts(&f.body).rev().find_map(Inst::as_loop).expect("an isolated function ends in its loop")
}

struct Outside<'a> {
    source: &'a Function,
    seen: FxHashSet<Value>,
    inputs: Vec<Value>,
    arithmetic: Vec<InstId>,
}

impl Outside<'_> {
    fn need(&mut self, value: Value, depth: u32) {
        let f = self.source;
        if f.constant(value).is_some() || !self.seen.insert(value) {
            return;
        }
        let is_arithmetic = |inst: &&Inst| {
            matches!(
                inst.op,
                Op::Add | Op::Sub | Op::Mul | Op::Neg | Op::Shl | Op::Convert | Op::Len(_)
            ) && inst.args.iter().chain(&inst.results).all(|&value| f.elem(value).is_int())
        };
        let Some(inst) = f.def(value).filter(is_arithmetic).filter(|_| depth > 0) else {
            return self.inputs.push(value);
        };
        self.arithmetic.extend(f.def_id(value));
        for &arg in &inst.args {
            self.need(arg, depth - 1);
        }
    }
}
