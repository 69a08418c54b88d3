//! Vector type legalization: each vector becomes a list of whole registers.
//!
//! ```text
//! c: <16 x f32> = add a, b   =>   c0: <8 x f32> = add a0, b0; c1: <8 x f32> = add a1, b1
//! ```
//!
//! A long vector is split, and a short one is widened: it lies in the low lanes of a register, and
//! the others never reach memory or a result. A mask takes the width of the elements that it
//! governs. Control flow keeps its shape. A *block* here is 128 bits of a register, within which
//! shuffles are cheapest.

mod access;
mod alternate;
mod blocks;
mod compress;
mod convert;
mod groups;
mod indexed;
mod masks;
mod memory;
mod orders;
mod positions;
mod products;
mod reduce;
mod reorder;
mod widths;

pub(super) use positions::{is_reloadable, stride_of};
pub use reorder::BLOCK_BITS;
pub(super) use reorder::moves_in_registers;

use rustc_hash::{FxHashMap, FxHashSet};

use super::bounds::Bounds;
use super::expr::Expr;
use super::machine::{Machine, values};
use super::wide::Wide;
use crate::ir::*;
use crate::report::{Remark, Report};
use crate::target::Target;

pub(super) fn split(f: &Function, target: &Target, report: &mut Report) -> (Function, bool) {
    let m = Machine::new(f, target);
    let (products, mut extensions) = (products::find(f, &m), memory::extensions(f));
    let factors = products.values().flat_map(products::Sum::narrow_factors);
    for loaded in factors.filter(|&x| f.def(x).is_some_and(|def| matches!(def.op, Op::Load(_)))) {
        extensions[loaded.index()] = Some(0);
    }
    let mut splitter = Splitter {
        f,
        m: &m,
        report,
        registers: vec![Vec::new(); f.value_count()],
        mask_widths: widths::choose(f, target.register_bits),
        extensions,
        natural: Vec::new(),
        alternates: Vec::new(),
        products,
        records: FxHashMap::default(),
        stored_whole: compress::stored_whole(f),
        loops: Vec::new(),
        went_lane_by_lane: false,
        resume_states: Vec::new(),
    };
    (splitter.natural, splitter.alternates) = splitter.choose_orders();
    let body = splitter.block(&f.body, &f.body.yields);
    let went_lane_by_lane = splitter.went_lane_by_lane;
    (m.finish(body), went_lane_by_lane)
}

/// An instruction in the user's words, such as "the gather of `x`".
pub(super) fn describe(f: &Function, inst: &Inst) -> String {
    let name = text::mnemonic(&inst.op).replace(['_', '.'], " ");
    let is_masked = inst.args.last().is_some_and(|&last| f.ty(last).is_mask());
    let kind = if is_masked { "masked " } else { "" };
    match inst.op.reads().or(inst.op.writes()) {
        Some(array) => format!("the {kind}{name} of `{}`", f.array(array).name),
        None => format!("the {name} of {}", f.elem(inst.args[0])),
    }
}

struct Splitter<'m> {
    f: &'m Function,
    m: &'m Machine<'m>,
    report: &'m mut Report,
    /// What each value of `f` has become.
    registers: Vec<Vec<Expr<'m>>>,
    mask_widths: Vec<Option<u32>>,
    /// For each vector that is only ever widened, the width at which an extending load may give it.
    extensions: Vec<Option<u32>>,
    /// For each value, the widest lanes that are in order.
    natural: Vec<u32>,
    /// Whether its wider lanes are in the order of [`alternate`].
    alternates: Vec<bool>,
    products: FxHashMap<Value, products::Sum>,
    /// Interleave groups of two members as they lie in memory, by their first member.
    records: FxHashMap<Value, Wide<'m>>,
    /// The results of `Compress` that are only stored, and so are never joined in registers.
    stored_whole: FxHashSet<Value>,

    /// The enclosing loops, the innermost last.
    loops: Vec<Loop<'m>>,
    went_lane_by_lane: bool,
    /// The parameters of the conservative blocks that guards lead to, the innermost last.
    resume_states: Vec<&'m [Value]>,
}

impl<'m> Splitter<'m> {
    fn scalar(&self, value: Value) -> Expr<'m> {
        match self.f.constant(value) {
            Some(number) => self.m.number(self.f.ty(value), number),
            None => self.registers[value.index()][0],
        }
    }

    fn lanes(&self, value: Value) -> Lanes {
        self.f.ty(value).lanes().expect("the value is a vector")
    }

    /// The width that a vector or mask is kept at.
    fn width(&self, value: Value) -> u32 {
        let filling = || (self.m.target.register_bits / self.lanes(value).min).clamp(8, 64);
        match self.f.elem(value) {
            Scalar::Bool => self.mask_widths[value.index()].unwrap_or_else(filling),
            elem => elem.bits(),
        }
    }

    fn vector(&self, value: Value) -> Wide<'m> {
        self.vector_at(value, self.width(value))
    }

    /// If `value` is a mask, as one for elements of `width` bits.
    fn vector_at(&self, value: Value, width: u32) -> Wide<'m> {
        let (lanes, is_mask) = (self.lanes(value), self.f.ty(value).is_mask());
        if is_mask && widths::is_remade(self.f, value) {
            return self.remake_mask(value, width);
        }
        if let Some(number) = self.f.constant(value) {
            let part = self.m.number(self.m.register(number.ty()), number);
            return self.m.wide(lanes, number.ty().bits(), |_, _| part);
        }
        let kept = Wide { lanes, parts: self.registers[value.index()].clone() };
        if is_mask { kept.at_width(width) } else { kept }
    }

    /// Likewise, in the order of a lane-wise operation's other operands.
    fn operand(&self, value: Value, width: u32, natural: u32) -> Wide<'m> {
        let (f, own) = (self.f, self.width(value));
        if !f.ty(value).is_mask() || widths::is_uniform(f, value) {
            return self.vector_at(value, width);
        }
        let kept = if widths::is_remade(f, value) { width.min(natural) } else { own };
        self.vector_at(value, kept).at_width_in_blocks(width, natural)
    }

    fn set(&mut self, value: Value, vector: Wide<'m>) {
        self.registers[value.index()] = vector.parts;
    }

    /// The types of the registers of `value`.
    fn types(&self, value: Value) -> Vec<Type> {
        let Type::Vector(elem, lanes) = self.f.ty(value) else { return vec![self.f.ty(value)] };
        let width = self.width(value);
        vec![self.m.mask(width).with_elem(elem); self.m.parts(lanes, width) as usize]
    }

    /// The registers of `values`, in the form that `receivers` are kept in.
    fn pass(&self, passed: &[Value], receivers: &[Value]) -> Vec<Value> {
        let registers = |(&value, &receiver): (&Value, &Value)| match self.f.ty(value) {
            Type::Vector(..) => self.vector_at(value, self.width(receiver)).parts,
            _ => vec![self.scalar(value)],
        };
        values(&passed.iter().zip(receivers).flat_map(registers).collect::<Vec<_>>())
    }

    fn receive(&mut self, receivers: &[Value], registers: Vec<Value>) {
        let mut registers = self.m.terms(registers).into_iter();
        for &receiver in receivers {
            let count = self.types(receiver).len();
            self.registers[receiver.index()] = registers.by_ref().take(count).collect();
        }
    }

    fn block(&mut self, block: &'m Block, receivers: &[Value]) -> Block {
        let types: Vec<Type> = block.params.iter().flat_map(|&param| self.types(param)).collect();
        let params = self.m.builder().open(&types);
        self.receive(&block.params, params);
        for &param in &block.params {
            for part in &self.registers[param.index()] {
                self.m.builder().assume(part.value, self.f.range(param));
            }
        }
        self.finish_block(block, receivers)
    }

    fn finish_block(&mut self, block: &'m Block, receivers: &[Value]) -> Block {
        for inst in self.f.insts(block) {
            self.m.builder().span = inst.span;
            self.m.flags.set(inst.flags);
            if inst.blocks.is_empty() {
                self.plain(inst);
                self.remark(inst);
            } else {
                self.control(inst);
            }
        }
        let yields = self.pass(&block.yields, receivers);
        self.m.builder().close(yields)
    }

    fn remark(&mut self, inst: &Inst) {
        self.went_lane_by_lane |= self.m.went_lane_by_lane.get();
        if let (true, Some(l)) = (self.m.went_lane_by_lane.take(), self.loops.last()) {
            self.report.remark(l.id(), inst.span, Remark::Scalarized(describe(self.f, inst)));
        }
    }

    fn control(&mut self, inst: &'m Inst) {
        let mut args = self.pass(&inst.args[..inst.args.len().min(3)], &inst.args);
        let blocks = match (&inst.op, inst.as_loop()) {
            (_, Some(l)) => {
                args.extend(self.pass(l.initial, l.carried));
                vec![self.loop_body(l, &args)]
            }
            (Op::Guard, _) => {
                let state = *self.resume_states.last().expect("a guard is in a fast block");
                vec![self.block(&inst.blocks[0], state)]
            }
            (Op::Speculate, _) => {
                self.resume_states.push(&inst.blocks[1].params);
                let fast = self.block(&inst.blocks[0], &inst.results);
                self.resume_states.pop();
                vec![fast, self.block(&inst.blocks[1], &inst.results)]
            }
            _ => inst.blocks.iter().map(|block| self.block(block, &inst.results)).collect(),
        };
        self.m.builder().span = inst.span;
        let results = self.m.builder().control(inst.op.clone(), &args, blocks);
        self.receive(&inst.results, results);
        for (k, l) in (1..inst.results.len()).filter_map(|k| Some((k, inst.as_loop()?))) {
            self.assume_number_if(self.stays_number(l, k - 1), inst.results[k]);
        }
    }

    fn loop_body(&mut self, l: Loop<'m>, args: &[Value]) -> Block {
        let params = self.m.builder().open_loop(args);
        self.receive(&l.body.params, params);
        for (k, &carried) in l.carried.iter().enumerate() {
            self.assume_number_if(self.stays_number(l, k), carried);
        }
        self.loops.push(l);
        let body = self.finish_block(l.body, &l.body.params);
        self.loops.pop();
        body
    }

    /// Whether carried value `k` is a running minimum or maximum that never is a NaN.
    fn stays_number(&self, l: Loop<'m>, k: usize) -> bool {
        fn keeps(f: &Function, value: Value, carried: Value, depth: u32) -> bool {
            let kept = |&arg: &Value| keeps(f, arg, carried, depth - 1);
            value == carried
                || f.def(value).filter(|_| depth > 0).is_some_and(|def| match def.op {
                    Op::Min | Op::Max => def.args.iter().any(kept),
                    Op::Lesser | Op::Greater => kept(&def.args[1]),
                    Op::Select => def.args[1..].iter().all(kept),
                    _ => false,
                })
        }
        let initial = l.initial[k];
        let starts_as_number = match self.f.constant(initial) {
            Some(number) => !number.as_float().is_nan(),
            None => {
                self.registers[initial.index()].iter().all(|&part| !Bounds::of(part).may_be_nan)
            }
        };
        self.f.elem(initial).is_float()
            && starts_as_number
            && keeps(self.f, l.next[k], l.carried[k], 4)
    }

    fn assume_number_if(&self, is_number: bool, value: Value) {
        for part in self.registers[value.index()].iter().filter(|_| is_number) {
            self.m.assumed.borrow_mut().insert(part.value, Bounds::NUMBER);
        }
    }

    /// An instruction without blocks.
    fn plain(&mut self, inst: &'m Inst) {
        let (f, m) = (self.f, self.m);
        if !inst.args.iter().chain(&inst.results).any(|&value| f.ty(value).is_vector()) {
            return self.scalar_inst(inst);
        }
        if inst.op.reads().or(inst.op.writes()).is_some() {
            return self.access(inst);
        }
        let result = inst.result();
        let Type::Vector(elem, lanes) = f.ty(result) else {
            self.registers[result.index()] = vec![self.summarize(inst)];
            return;
        };
        let vector = match inst.op {
            _ if elem == Scalar::Bool && widths::is_remade(f, result) => return,
            Op::Transpose => return self.transpose(inst),
            Op::Splat => self.splat_of_last(inst).unwrap_or_else(|| {
                m.wide(lanes, elem.bits(), |_, _| self.scalar(inst.args[0]).splat())
            }),
            Op::Iota => m.wide(lanes, elem.bits(), |_, start| match start.constant() {
                Some(start) if !m.target.scalable => {
                    m.constants(elem, |j| start.as_int() + i128::from(j))
                }
                _ => m.typed(Op::Iota, &[], m.register(elem)) + start.convert(elem).splat(),
            }),
            Op::WideningSum | Op::WideningDot => self.accumulate(inst),
            Op::Compress if self.is_stored_directly(inst) => return,
            Op::Compress | Op::Expand => self.compress(inst),
            Op::Convert | Op::Saturate
                if self.alternates[result.index()] && self.width(inst.args[0]) != elem.bits() =>
            {
                self.vector(inst.args[0]).cast_alternating(&inst.op, elem, f.range(inst.args[0]))
            }
            Op::Convert | Op::ConvertInRange | Op::Saturate | Op::FromHalf | Op::ToHalf
                if !f.ty(inst.args[0]).is_mask() =>
            {
                let (range, natural) = (f.range(inst.args[0]), self.natural[result.index()]);
                let vector = self.vector(inst.args[0]);
                vector
                    .cast_in_first_block(&inst.op, elem, range)
                    .unwrap_or_else(|| vector.cast_in_blocks(&inst.op, elem, range, natural))
            }
            Op::Add | Op::Sub if self.products.contains_key(&result) => {
                self.sum_of_products(result, &self.products[&result])
            }
            Op::Machine(MachineOp::Shuffle(ref pattern)) => self.shuffle(inst, pattern),
            Op::Machine(MachineOp::Build) => self.build(inst),
            Op::Machine(_) => self.lanewise(inst),
            _ if inst.op.is_lanewise() => self.lanewise(inst),
            _ => self.reorder(inst),
        };
        self.set(result, vector);
    }

    fn scalar_inst(&mut self, inst: &Inst) {
        let args: Vec<_> = inst.args.iter().map(|&arg| self.scalar(arg)).collect();
        if let Op::Call { .. } = inst.op {
            let types: Vec<_> = inst.results.iter().map(|&result| self.f.ty(result)).collect();
            let results =
                self.m.builder().push(inst.op.clone(), &values(&args), Vec::new(), &types);
            return self.receive(&inst.results, results);
        }
        let Some(&result) = inst.results.first() else {
            return self.m.effect(inst.op.clone(), &args);
        };
        let (op, ty) = (inst.op.clone(), self.f.ty(result));
        let made = if op.is_lanewise() {
            self.m.typed(op, &args, ty)
        } else {
            self.m.verbatim(op, &args, ty)
        };
        if let Some(range) = self.loops.iter().find_map(|l| masks::iterations_left(self.f, l, inst))
        {
            self.m.builder().assume(made.value, range);
        }
        self.registers[result.index()] = vec![made];
    }

    fn lanewise(&self, inst: &Inst) -> Wide<'m> {
        let (m, result) = (self.m, inst.result());
        let (lanes, width) = (self.lanes(result), self.width(result));
        let natural = self.natural[result.index()];
        let args: Vec<_> = inst.args.iter().map(|&arg| self.operand(arg, width, natural)).collect();
        let ty = m.mask(width).with_elem(self.f.elem(result));
        let live_bits = if m.target.scalable { u32::MAX } else { lanes.min * width };
        m.wide(lanes, width, |k, _| {
            let parts: Vec<_> = args.iter().map(|arg| arg.parts[k]).collect();
            m.with_live_bits(live_bits, || m.typed(inst.op.clone(), &parts, ty))
        })
    }
}
