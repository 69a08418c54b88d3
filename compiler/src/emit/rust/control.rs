//! Statements: bindings, checks, branches, loops, and guards as breaks out of labelled blocks.

use super::frames::Stretch;
use super::nesting::tight;
use super::{Printer, tuple};
use crate::ir::{ArrayId, Block, FailureId, Inst, Loop, LoopRole, Op, Scalar, Value};

/// The most paths through `let`s that lead back from a name.
const LONGEST_TRAIL: u32 = 128;

impl<'a> Printer<'a> {
    pub(super) fn statements(&mut self, block: &'a Block) {
        let insts: Vec<_> = self.f.insts(block).collect();
        for stretch in self.stretches(&insts) {
            match stretch {
                Stretch::Inline(insts) => self.sequence(insts),
                Stretch::Apart(insts) => self.apart(insts),
            }
        }
    }

    pub(super) fn sequence(&mut self, insts: &[&'a Inst]) {
        for &inst in insts {
            let is_unused = inst.results.iter().all(|result| self.use_counts[result.index()] == 0);
            let is_control =
                !inst.blocks.is_empty() || inst.op.may_exit() || matches!(inst.op, Op::Allocate(_));
            if is_unused && !is_control && !inst.results.is_empty() {
                continue;
            }
            self.take_operands(inst);
            if is_control || inst.results.is_empty() {
                self.bind_deferred();
            }
            match inst.op {
                Op::Check(failure) | Op::Require(failure) => self.check(inst, failure),
                Op::If { rare } => self.branch(inst, rare),
                Op::Loop(_) => self.repeat(inst.as_loop().expect("the operation is a loop")),
                Op::Call { .. } => self.call(inst),
                Op::Speculate => self.speculate(inst),
                Op::Guard => self.guard(inst),
                Op::Allocate(array) => self.allocate(inst, array),
                _ if inst.results.is_empty() => self.code.line(&(self.expression(inst) + ";")),
                _ if self.is_alias(inst) => {
                    self.trails[inst.result().index()] = self.trails[inst.args[0].index()];
                    self.names.set(inst.result(), self.operand(inst.args[0]));
                }
                _ => self.defer_or_bind(inst),
            }
        }
        self.bind_deferred();
    }

    /// Instructions that get a frame of their own in a debug build, and hand on what is used later.
    fn apart(&mut self, insts: &[&'a Inst]) {
        let handed_on = self.used_outside(insts);
        let names: Vec<_> = handed_on.iter().map(|_| self.names.numbered("kept")).collect();
        let binding = if names.is_empty() {
            String::new()
        } else {
            format!("let {} = ", tuple(names.clone()))
        };
        self.code.open(&format!("{binding}apart! {{"));
        self.is_cut = false;
        self.sequence(insts);
        self.is_cut = true;
        if !names.is_empty() {
            self.code.line(&self.all(&handed_on));
        }
        self.code.close("};");
        for (value, name) in handed_on.into_iter().zip(names) {
            self.names.set(value, name);
        }
    }

    /// Whether `inst` changes only the IR's type of something that is not a loop's variable.
    fn is_alias(&self, inst: &Inst) -> bool {
        let is_copy = self.target.table.row(self.f, inst).is_some_and(|row| row.spelling == "$0");
        is_copy && self.f.def(inst.args[0]).is_some()
    }

    /// Names `values`, and gives the start of their `let`, if there are any.
    pub(super) fn bind(&mut self, values: &[Value], stem: Option<&str>) -> String {
        for &value in values {
            let usual = match self.f.ty(value) {
                ty if ty.is_mask() => "m",
                ty if ty.is_vector() => "v",
                ty if ty.elem() == Scalar::Bool => "c",
                _ => "t",
            };
            let name = self.names.numbered(stem.unwrap_or(usual));
            self.names.set(value, name);
        }
        if values.is_empty() { String::new() } else { format!("let {} = ", self.all(values)) }
    }

    /// Like [`Self::bind`]. Clippy follows the operand of each cast through every `let` behind it,
    /// along all paths, which takes exponential time in a polynomial. It stops at a `let` with no
    /// value, so one of those ends each long trail.
    pub(super) fn bind_results(&mut self, inst: &Inst, stem: Option<&str>) -> String {
        let binding = self.bind(&inst.results, stem);
        let &[result] = inst.results.as_slice() else { return binding };
        let trail = self.trail(inst);
        if trail <= LONGEST_TRAIL && inst.blocks.iter().all(|block| block.insts.len() <= 2) {
            let yielded = inst.blocks.iter().flat_map(|block| &block.yields);
            self.trails[result.index()] =
                trail + yielded.map(|value| self.trails[value.index()]).sum::<u32>();
            return binding;
        }
        let name = self.operand(result);
        self.code.line(&format!("let {name};"));
        format!("{name} = ")
    }

    pub(super) fn trail(&self, inst: &Inst) -> u32 {
        1 + inst.args.iter().map(|arg| self.trails[arg.index()]).sum::<u32>()
    }

    pub(super) fn all(&self, values: &[Value]) -> String {
        tuple(values.iter().map(|&value| self.operand(value)))
    }

    /// The statements of `block`, and then what it yields.
    fn value_of(&mut self, block: &'a Block) {
        let arrays =
            self.frames.remove(&std::ptr::from_ref(block)).filter(|_| self.always_ends(block));
        if let Some(arrays) = &arrays {
            self.code.open("in_own_frame(move || {");
            arrays.iter().for_each(|&array| self.declare(array));
        }
        self.statements(block);
        if !block.yields.is_empty() {
            self.code.line(&self.all(&block.yields));
        }
        if arrays.is_some() {
            self.code.close("})");
        }
    }

    /// Whether `block` could be a closure: it always reaches its end, and needs no buffer.
    pub(super) fn always_ends(&self, block: &Block) -> bool {
        let fails = |inst: &Inst| {
            matches!(
                inst.op,
                Op::Check(_)
                    | Op::Require(_)
                    | Op::Allocate(_)
                    | Op::Allocated(_)
                    | Op::Call { .. }
            )
        };
        !self.may_leave(block) && !self.f.walk(block).any(fails)
    }

    fn end(&mut self, inst: &Inst) {
        self.code.close(if inst.results.is_empty() { "}" } else { "};" });
    }

    fn unless(&mut self, condition: Value) {
        self.code.open(&format!("if !{} {{", tight(self.operand(condition))));
        self.code.line("cold();");
    }

    fn check(&mut self, inst: &Inst, FailureId(site): FailureId) {
        let detail = |k: usize| match inst.args.get(k) {
            None => "0".to_owned(),
            Some(&value) if self.f.elem(value) == Scalar::I64 => self.operand(value),
            Some(&value) => format!("{} as i64", self.operand(value)),
        };
        let fault = format!("Fault {{ site: {site}, details: [{}, {}] }}", detail(1), detail(2));
        self.unless(inst.args[0]);
        self.code.verbatim(&format!("return Err({fault});"));
        self.code.close("}");
    }

    fn allocate(&mut self, inst: &Inst, array: ArrayId) {
        let binding = self.bind_results(inst, None);
        let (pointer, buffer) = (self.names.array(array), self.names.buffer(array));
        self.code.line(&format!("{binding}{buffer}.reserve({});", self.operand(inst.args[0])));
        self.code.line(&format!("{pointer} = {buffer}.start.cast();"));
    }

    fn branch(&mut self, inst: &'a Inst, rare: bool) {
        let binding = self.bind_results(inst, None);
        self.code.open(&format!("{binding}if {} {{", self.operand(inst.args[0])));
        if rare {
            self.code.line("cold();");
        }
        self.value_of(&inst.blocks[0]);
        if !inst.blocks[1].insts.is_empty() || !inst.results.is_empty() {
            self.code.reopen("} else {");
            self.value_of(&inst.blocks[1]);
        }
        self.end(inst);
    }

    /// The counter and the carried values are variables, which hold the results afterwards.
    fn repeat(&mut self, l: Loop<'a>) {
        if let Some(most) = l.info.directives.chunks {
            return self.chunks(l, most);
        }
        let role = match l.info.role {
            LoopRole::Source => "The loop",
            LoopRole::Vector => "The vector loop",
            LoopRole::Remainder => "The remainder of the loop",
            LoopRole::Conservative => "The checked copy of the loop",
        };
        if l.inst.span.line > 0 {
            self.code.verbatim(&format!("// {role} of line {}.", l.inst.span.line));
        }
        let counter = self.names.fresh(["i", "j", "k"][self.loop_depth % 3]);
        let (mut end, mut step) = (self.operand(l.end), self.operand(l.step));
        let start = self.operand(l.start);
        let index = if self.counts_in_usize(l) {
            let clamp = if self.f.range(l.end).low < 0 { ".max(0)" } else { "" };
            (end, step) = (format!("{}{clamp} as usize", tight(end)), step.replace("_i64", ""));
            self.code.line(&format!("let mut {counter} = {start} as usize;"));
            format!("{counter} as i64")
        } else {
            self.code.line(&format!("let mut {counter}: i64 = {start};"));
            counter.clone()
        };
        self.names.set(l.counter, index.clone());
        self.names.set(l.inst.results[0], index);
        self.bind(l.carried, Some("s"));
        for ((&param, &result), &initial) in
            l.carried.iter().zip(&l.inst.results[1..]).zip(l.initial)
        {
            let (name, ty) = (self.names.of(param).to_owned(), self.type_name(self.f.ty(param)));
            self.code.line(&format!("let mut {name}: {ty} = {};", self.operand(initial)));
            self.names.set(result, name);
        }
        // No machine counts that far from so low.
        let is_endless = self.f.int_constant(l.end) == Some(i64::MAX.into())
            && self.f.range(l.start).high < 1 << 62
            && self.f.int_constant(l.step) == Some(1);
        if is_endless && self.f.int_constant(l.stop) != Some(0) {
            self.code.open("loop {");
        } else {
            self.code.open(&format!("while {counter} < {end} {{"));
        }
        if l.info.role != LoopRole::Source {
            self.code.line("keep_loop();");
        }
        self.loop_depth += 1;
        self.statements(l.body);
        self.loop_depth -= 1;
        self.advance(l);
        self.code.line(&format!("{counter} += {step};"));
        self.code.close("}");
    }

    fn advance(&mut self, l: Loop<'a>) {
        let is_carried = |value: &Value| l.carried.binary_search(value).is_ok();
        let mut stop = self.operand(l.stop);
        if is_carried(&l.stop) {
            let copy = self.names.fresh("stop");
            self.code.line(&format!("let {copy} = {stop};"));
            stop = copy;
        }
        let changes = l.carried.iter().zip(l.next).filter(|(old, new)| old != new);
        let (old, new): (Vec<Value>, Vec<Value>) = changes.unzip();
        let at_once = if new.iter().any(is_carried) { new.len() } else { 1 };
        for (old, new) in old.chunks(at_once).zip(new.chunks(at_once)) {
            self.code.line(&format!("{} = {};", self.all(old), self.all(new)));
        }
        if self.f.int_constant(l.stop) != Some(0) {
            self.code.open(&format!("if {stop} {{"));
            self.code.line("break;");
            self.code.close("}");
        }
    }

    fn speculate(&mut self, inst: &'a Inst) {
        let (fast, conservative) = (&inst.blocks[0], &inst.blocks[1]);
        let binding = self.bind_results(inst, None);
        if !self.may_leave(fast) {
            self.code.open(&format!("{binding}{{"));
            self.value_of(fast);
            return self.end(inst);
        }
        let (done, resume) = (self.names.fresh("done"), self.names.fresh("resume"));
        self.code.open(&format!("{binding}'{done}: {{"));
        let state = self.bind(&conservative.params, None);
        self.code.open(&format!("{state}'{resume}: {{"));
        self.resume_labels.push(resume);
        self.statements(fast);
        self.resume_labels.pop();
        self.leave(&done, &fast.yields);
        self.code.close(if state.is_empty() { "}" } else { "};" });
        self.code.line("deoptimized();");
        self.value_of(conservative);
        self.end(inst);
    }

    /// Whether a guard in `block` belongs to the fast block around it.
    fn may_leave(&self, block: &Block) -> bool {
        self.f.insts(block).any(|inst| {
            let own = usize::from(inst.op == Op::Speculate);
            inst.op == Op::Guard || inst.blocks[own..].iter().any(|inner| self.may_leave(inner))
        })
    }

    fn guard(&mut self, inst: &'a Inst) {
        self.unless(inst.args[0]);
        self.statements(&inst.blocks[0]);
        let label = self.resume_labels.last().expect("a guard is in a fast block").clone();
        self.leave(&label, &inst.blocks[0].yields);
        self.code.close("}");
    }

    fn leave(&mut self, label: &str, values: &[Value]) {
        let values =
            if values.is_empty() { String::new() } else { format!(" {}", self.all(values)) };
        self.code.line(&format!("break '{label}{values};"));
    }
}
