//! The skeleton of a pass: copy a function, and differ where there is something to gain.

use super::{Block, Builder, FpFlags, Function, Header, Inst, Loop, Op, Value};

/// A source function, the builder of its successor, and what each old value has become.
#[derive(Debug)]
pub struct Rewriter<'a> {
    pub source: &'a Function,
    pub b: Builder,
    map: Vec<Option<Value>>,
}

impl<'a> Rewriter<'a> {
    pub fn new(source: &'a Function) -> Self {
        Self { source, b: Builder::like(source), map: vec![None; source.value_count()] }
    }

    /// One that starts with the same new values, for a further copy that is made by turns with this.
    pub fn forked(&self) -> Self {
        Self { map: self.map.clone(), b: Builder::like(self.source), source: self.source }
    }

    /// Runs `job` with `b` in the place of this rewriter's own builder.
    pub fn building_in<R>(&mut self, b: &mut Builder, job: impl FnOnce(&mut Self) -> R) -> R {
        std::mem::swap(&mut self.b, b);
        let result = job(self);
        std::mem::swap(&mut self.b, b);
        result
    }

    /// The new value for `old`: that of its latest copy.
    pub fn get(&mut self, old: Value) -> Value {
        match self.source.constant(old) {
            Some(number) => self.b.number(self.source.ty(old), number),
            None => self.map[old.index()].expect("a value is copied before its uses"),
        }
    }

    pub fn get_all(&mut self, old: &[Value]) -> Vec<Value> {
        old.iter().map(|&value| self.get(value)).collect()
    }

    /// The operands of a plain copy of `l`.
    pub fn header(&mut self, l: Loop<'_>) -> Header {
        Header::new(
            [self.get(l.start), self.get(l.end)],
            self.get(l.step),
            &self.get_all(l.initial),
        )
    }

    pub fn set(&mut self, old: Value, new: Value) {
        self.map[old.index()] = Some(new);
    }

    pub fn set_all(&mut self, old: &[Value], new: &[Value]) {
        for (&old, &new) in old.iter().zip(new) {
            self.set(old, new);
        }
    }

    /// Gives new instructions the source position of `inst`.
    pub fn stand_at(&mut self, inst: &Inst) {
        self.b.span = inst.span;
    }

    /// Appends a branch or a loop that is `inst` but for its operands and blocks.
    pub fn control_like(&mut self, inst: &Inst, args: &[Value], blocks: Vec<Block>) -> Vec<Value> {
        self.stand_at(inst);
        self.b.control_with(inst.op.clone(), args, blocks, inst.flags)
    }

    /// The builder, beside the new value of each old one that is not a constant.
    pub fn builder_and_copies(&mut self) -> (&mut Builder, impl Fn(Value) -> Value) {
        let map = &self.map;
        (&mut self.b, move |old: Value| {
            map[old.index()].expect("a value is copied before its uses")
        })
    }

    /// Ends the pass with a body that it has built and closed.
    pub fn finish(&mut self, body: Block) -> Function {
        std::mem::replace(&mut self.b, Builder::like(self.source)).finish(body)
    }
}

/// A pass overrides [`Rewrite::inst`]. Any part of the source may be copied any number of times.
pub trait Rewrite<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a>;

    /// Emits what takes the place of `inst`, and sets its results.
    fn inst(&mut self, inst: &'a Inst) {
        self.copy(inst);
    }

    fn run(&mut self) -> Function {
        let rw = self.rewriter();
        let source = rw.source;
        let params = rw.b.open_like(source, &source.body.params);
        let results = self.inline(&source.body, &params);
        let rw = self.rewriter();
        let body = rw.b.close(results);
        rw.finish(body)
    }

    /// Copies `inst` itself, and rewrites what is in its blocks.
    fn copy(&mut self, inst: &'a Inst) {
        self.copy_as(inst.op.clone(), inst);
    }

    /// Likewise, and returns the copy's results.
    fn copied(&mut self, inst: &'a Inst) -> Vec<Value> {
        self.copy(inst);
        self.rewriter().get_all(&inst.results)
    }

    /// Like [`Self::copy`], with another operation of the same form.
    fn copy_as(&mut self, op: Op, inst: &'a Inst) {
        self.copy_with(op, inst, inst.flags);
    }

    /// Likewise, with other flags too.
    fn copy_with(&mut self, op: Op, inst: &'a Inst, flags: FpFlags) {
        let args = self.rewriter().get_all(&inst.args);
        let blocks = match op {
            Op::Loop(_) => vec![self.loop_body(&inst.blocks[0], &args)],
            _ => inst.blocks.iter().map(|block| self.block(block)).collect(),
        };
        let rw = self.rewriter();
        rw.stand_at(inst);
        if let (&[result], true) = (inst.results.as_slice(), inst.blocks.is_empty()) {
            let new = rw.b.typed_with(op, &args, rw.source.ty(result), flags);
            return rw.set(result, new);
        }
        let types: Vec<_> = inst.results.iter().map(|&result| rw.source.ty(result)).collect();
        let results = rw.b.push_with(op, &args, blocks, &types, flags);
        rw.set_all(&inst.results, &results);
    }

    /// Rewrites `block` into a new block with the same parameters.
    fn block(&mut self, block: &'a Block) -> Block {
        let rw = self.rewriter();
        let types: Vec<_> = block.params.iter().map(|&param| rw.source.ty(param)).collect();
        let params = rw.b.open(&types);
        let yields = self.inline(block, &params);
        self.rewriter().b.close(yields)
    }

    /// Rewrites `body` for a new loop with the operands `args`.
    fn loop_body(&mut self, body: &'a Block, args: &[Value]) -> Block {
        let params = self.rewriter().b.open_loop(args);
        let yields = self.inline(body, &params);
        self.rewriter().b.close(yields)
    }

    /// Rewrites the instructions of `block` into the current block, and returns what it yields.
    fn inline(&mut self, block: &'a Block, args: &[Value]) -> Vec<Value> {
        let rw = self.rewriter();
        rw.set_all(&block.params, args);
        let insts = rw.source.insts(block);
        dslc_dsl::limits::with_stack(|| {
            for inst in insts {
                self.rewriter().stand_at(inst);
                self.inst(inst);
            }
        });
        self.rewriter().get_all(&block.yields)
    }
}

/// The pass that changes nothing, for verbatim copies inside another.
impl<'a> Rewrite<'a> for Rewriter<'a> {
    fn rewriter(&mut self) -> &mut Self {
        self
    }
}
