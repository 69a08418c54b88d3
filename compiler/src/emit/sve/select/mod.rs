//! Selects instructions for a legalized function.
//!
//! Every instruction has a row in the table. The files beside this one find better code for a few
//! patterns, by looking at the definitions of an instruction's operands.

mod address;
mod buffers;
mod condition;
mod control;
mod entry;
mod fuse;
mod memory;
mod sum;

use regalloc2::{RegClass, VReg};
use rustc_hash::FxHashMap;

use super::boundary::{Boundary, Input};
use super::code::{Code, GENERAL, PREDICATE, VECTOR};
use super::writer::{Names, Writer};
use crate::ir::{Block, Combine, FpFlags, Function, Inst, Interval, Number, Op, Type, Value};
use crate::target::sve::{self, template};
use crate::target::{Key, Table, Target};

pub fn select(f: &Function, target: &Target, boundary: &Boundary) -> Code {
    let mut splatted = vec![false; f.value_count()];
    for inst in f.walk(&f.body).filter(|inst| inst.op == Op::Splat) {
        splatted[inst.args[0].index()] = true;
    }
    let mut selector = Selector {
        f,
        table: target.table,
        boundary,
        w: Writer::new(),
        registers: vec![None; f.value_count()],
        uses: f.use_counts(),
        splatted,
        is_quiet: vec![false; f.value_count()],
        inputs: FxHashMap::default(),
        overflow: None,
        loops: Vec::new(),
        speculations: Vec::new(),
        broadcasts: FxHashMap::default(),
        groups: 0,
    };
    selector.receive_inputs();
    selector.block(&f.body);
    selector.succeed(&f.body.yields);
    selector.w.finish()
}

struct Selector<'a> {
    f: &'a Function,
    table: &'a Table,
    boundary: &'a Boundary,
    w: Writer,
    /// Of each value that has been selected, but for constants.
    registers: Vec<Option<VReg>>,
    uses: Vec<u32>,
    /// Whether each value is the operand of a `Splat`.
    splatted: Vec<bool>,
    /// Whether each float is known not to be a signalling NaN.
    is_quiet: Vec<bool>,
    inputs: FxHashMap<Input, VReg>,
    overflow: Option<VReg>,
    loops: Vec<address::LoopBases>,
    speculations: Vec<control::Speculation>,
    /// The scalars that were loaded into every lane of a vector.
    broadcasts: FxHashMap<Value, VReg>,
    /// How many instructions have asked for consecutive registers.
    groups: usize,
}

fn class(ty: Type) -> RegClass {
    match ty {
        _ if ty.is_mask() => PREDICATE,
        Type::Scalar(scalar) if !scalar.is_float() => GENERAL,
        _ => VECTOR,
    }
}

fn constant_template(ty: Type, number: Number) -> String {
    match ty {
        Type::Scalar(_) => sve::scalar_constant(number),
        _ if !ty.is_mask() => sve::vector_constant(number),
        _ if number.is_true() => template::sized("ptrue pD.t", template::element_bits(ty)),
        _ => "pfalse pD.b".into(),
    }
}

impl<'a> Selector<'a> {
    fn get(&mut self, value: Value) -> VReg {
        match self.f.constant(value) {
            Some(number) => self.constant(self.f.ty(value), number),
            None => self.registers[value.index()].expect("a value is selected before its uses"),
        }
    }

    fn get_all(&mut self, values: &[Value]) -> Vec<VReg> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    fn set_all(&mut self, values: &[Value], registers: &[VReg]) {
        for (value, &register) in values.iter().zip(registers) {
            self.registers[value.index()] = Some(register);
        }
    }

    fn constant(&mut self, ty: Type, number: Number) -> VReg {
        self.w.pure(&constant_template(ty, number), &[])
    }

    fn index(&mut self, value: i64) -> VReg {
        self.constant(Type::INDEX, Number::int(Type::INDEX.elem(), value.into()))
    }

    /// The number of loops around the place where `value` is computed.
    fn depth_of(&self, value: Value) -> usize {
        self.registers[value.index()].map_or(0, |register| self.w.depth_of(register))
    }

    /// The instruction that gives `value`, if taking it into its one user saves work: that is, if
    /// it is not outside the user's loop.
    fn foldable(&self, value: Value) -> Option<&'a Inst> {
        let is_private = self.uses[value.index()] == 1 && self.depth_of(value) == self.w.depth();
        self.f.def(value).filter(|_| is_private)
    }

    fn foldable_operands<const N: usize>(&self, value: Value, op: &Op) -> Option<[Value; N]> {
        self.foldable(value).and_then(|_| self.f.operands(value, op))
    }

    /// The template of `inst` in `table`, ready to use.
    fn template_in(&self, table: &Table, inst: &Inst) -> Option<String> {
        let key = Key::of_inst(self.f, table.register_bits, inst);
        let bits = key.classes().next()?.elem().bits();
        let last = inst.args.last().and_then(|&last| self.f.constant(last));
        let template = template::sized(&table.best(&key, last.is_some())?.spelling, bits);
        Some(match last.map(|last| last.bits() % u64::from(bits)) {
            Some(0) if template.contains("$k") => String::new(),
            Some(amount) => template.replace("$k", &amount.to_string()),
            None => template,
        })
    }

    fn template(&self, inst: &Inst) -> String {
        self.template_in(self.table, inst).expect("legalization leaves only what has a row")
    }

    fn block(&mut self, block: &'a Block) {
        let mut moved = Vec::new();
        for inst in self.f.insts(block) {
            self.inst(inst);
            moved.extend(self.follow_buffers(inst));
        }
        self.inputs.extend(moved.into_iter().rev());
    }

    fn inst(&mut self, inst: &'a Inst) {
        match inst.op {
            Op::Check(site) | Op::Require(site) => self.check(site, &inst.args),
            Op::If { rare } => self.branch(inst, rare),
            Op::Loop(_) => self.repeat(inst.as_loop().expect("it is a loop")),
            Op::Speculate => self.speculate(inst),
            Op::Guard => self.guard(inst),
            Op::Allocate(array) => self.allocate(inst, array),
            Op::Allocated(array) => {
                let len = self.allocated(array);
                self.set_all(&inst.results, &[len]);
            }
            _ if !inst.op.is_pure() => self.access(inst),
            // A loop may carry a value in place of computing it.
            _ if self.registers[inst.result().index()].is_some() => {}
            _ => {
                let register = self.compute(inst);
                let register = self.extend(inst, register);
                self.set_all(&inst.results, &[register]);
                self.is_quiet[inst.result().index()] = self.gives_quiet(inst);
            }
        }
    }

    fn compute(&mut self, inst: &'a Inst) -> VReg {
        match inst.op {
            Op::Len(array) => self.inputs[&Input::Len(array)],
            Op::LaneCount(lanes) => self.vscale_times(lanes.min.into()),
            Op::AlignmentGap { array, bytes } => self.alignment_gap(array, inst.args[0], bytes),
            _ => self.fuse(inst).unwrap_or_else(|| {
                let operands = self.operands(inst);
                self.w.pure(&self.template(inst), &operands)
            }),
        }
    }

    /// Restores the form in which a narrow integer is held, unless `inst` keeps it.
    fn extend(&mut self, inst: &Inst, register: VReg) -> VReg {
        let Type::Scalar(ty) = self.f.ty(inst.result()) else { return register };
        let keeps_form = match inst.op {
            Op::And | Op::Or | Op::Xor | Op::Min | Op::Max | Op::Shr | Op::Select => true,
            Op::Add | Op::Sub | Op::Mul => self.f.range(inst.result()) != Interval::of(ty),
            Op::Convert | Op::Bitcast => {
                self.f.elem(inst.args[0]).is_float() || self.f.range(inst.args[0]).fits(ty)
            }
            _ => false,
        };
        match sve::extension(ty) {
            Some(extension) if !keeps_form => self.w.pure(extension, &[register]),
            _ => register,
        }
    }

    /// The registers of the operands. `fminnm` and `fmaxnm` ignore only a quiet NaN, so theirs are
    /// made quiet.
    fn operands(&mut self, inst: &Inst) -> Vec<VReg> {
        let ignores_nan = matches!(inst.op, Op::Min | Op::Max)
            || matches!(inst.op, Op::Reduce(Combine::Min | Combine::Max));
        if ignores_nan && !inst.flags.contains(FpFlags::NNAN) {
            inst.args.iter().map(|&arg| self.get_quiet(arg)).collect()
        } else {
            self.get_all(&inst.args)
        }
    }

    fn get_quiet(&mut self, value: Value) -> VReg {
        let (ty, register) = (self.f.ty(value), self.get(value));
        let bits = ty.elem().bits();
        if self.is_known_quiet(value) {
            register
        } else if ty.is_vector() {
            let zero = self.constant(ty, Number::float(ty.elem(), -0.0));
            self.w.pure(&template::sized("fadd zD.t, zA.t, zB.t", bits), &[register, zero])
        } else {
            self.w.pure(&template::sized("fmaxnm fD, fA, fA", bits), &[register])
        }
    }

    fn is_known_quiet(&self, value: Value) -> bool {
        let ty = self.f.elem(value);
        let is_quiet = |number: Number| {
            let quiet_bit = if ty.bits() == 32 { 22 } else { 51 };
            !number.as_float().is_nan() || number.bits() >> quiet_bit & 1 == 1
        };
        !ty.is_float() || self.f.constant(value).map_or(self.is_quiet[value.index()], is_quiet)
    }

    /// Arithmetic gives no signalling NaN, and the other operations here pass on what they get.
    fn gives_quiet(&self, inst: &Inst) -> bool {
        use Op::*;
        match inst.op {
            Add | Sub | Mul | Div | MulAdd | Sqrt | Min | Max | Convert | Scale => true,
            Floor | Ceil | Trunc | Round | RoundTiesEven | Reduce(_) => true,
            Neg | Abs | Lesser | Greater | Select | Splat | Extract | Reverse | Splice | Spread => {
                inst.args.iter().all(|&arg| self.is_known_quiet(arg))
            }
            _ => false,
        }
    }

    /// Like [`Self::get_all`], but a constant has a register of its own. Blocks take their
    /// arguments so, which lets the allocator give each the register of its parameter.
    fn arguments(&mut self, values: &[Value]) -> Vec<VReg> {
        let argument = |&value: &Value| match self.f.constant(value) {
            Some(number) => {
                self.w.here(&constant_template(self.f.ty(value), number), Names::default())
            }
            None => self.get(value),
        };
        values.iter().map(argument).collect()
    }
}
