//! The part of the catalogue in which operations meet: random expressions that change their width,
//! sum products and compare, as legalization reorders and fuses them.

use dslc::ir::Scalar::*;
use dslc::ir::{Lanes, MachineOp, Op, Scalar, Type, Value};

use crate::case::{Case, Sketch};
use crate::catalogue::{Catalogue, FLOATS, INTS};

const EXPRESSIONS: u32 = 120;

impl Catalogue<'_> {
    pub fn mixtures(&mut self) {
        if self.target.register_bits == 0 || self.target.scalable {
            return;
        }
        for number in 0..EXPRESSIONS {
            let narrowest = [8, 8, 16][number as usize % 3];
            let lanes =
                Lanes::fixed((self.target.register_bits / narrowest) >> u32::from(number % 8 == 7));
            let name = format!("mixture {number}");
            (self.visit)(Case::new(name, Some(lanes), self.vscale, |s| mixture(s, narrowest)));
        }
        for elem in
            FLOATS.into_iter().filter(|&elem| self.target.has(MachineOp::SchedulingBarrier, elem))
        {
            self.vectors(&format!("SchedulingBarrier {elem}"), elem.bits(), |s| {
                let x = s.input(elem);
                s.output_op(MachineOp::SchedulingBarrier.into(), &[x]);
            });
        }
        for elem in [I32, F32, F64] {
            self.vectors(&format!("Gather {elem} by loaded offsets"), elem.bits(), |s| {
                let (array, start) = s.awkward_array(elem, 21);
                let offsets = s.between(s.ty(U32), 0, 20);
                let offsets = s.b.convert(offsets, I32);
                let gathered = s.b.typed(Op::Gather(array), &[start, offsets], s.ty(elem));
                s.output(gathered);
            });
        }
    }
}

fn mixture(s: &mut Sketch, bits: u32) {
    let mut leaves = Vec::new();
    for _ in 0..2 {
        let (elem, factor) = (Scalar::int(bits, s.rng.bool()), s.rng.u32(1..=3));
        let (array, position) = s.awkward_array(elem, s.count() * factor);
        let op = if factor == 1 { Op::Load(array) } else { Op::LoadGroup { array, factor } };
        leaves.extend(s.b.push(op, &[position], Vec::new(), &vec![s.ty(elem); factor as usize]));
    }
    let wide = Scalar::int((bits << s.rng.u32(1..=2)).min(64), s.rng.bool());
    let result = expression(s, &leaves, wide, 3);
    let narrow = Scalar::int(bits, s.rng.bool());
    let op = if s.rng.bool() { Op::Saturate } else { Op::Convert };
    let stored = s.b.cast(op, result, narrow);
    s.output(stored);
}

fn expression(s: &mut Sketch, leaves: &[Value], elem: Scalar, depth: u32) -> Value {
    let Some(depth) = depth.checked_sub(1) else { return factor(s, leaves, elem) };
    let operand = |s: &mut Sketch, elem| expression(s, leaves, elem, depth);
    match s.rng.u32(0..8) {
        0..3 => {
            let terms = [(); 2].map(|()| {
                let pair = [leaf(s, leaves, elem), factor(s, leaves, elem)];
                s.b.op(Op::Mul, &pair)
            });
            let op = if s.rng.u32(0..4) == 0 { Op::Sub } else { Op::Add };
            let pair = [s.b.op(op, &terms), operand(s, elem)];
            s.b.op(Op::Add, &pair)
        }
        3 => {
            let (x, amount) = (operand(s, elem), s.rng.i128(1..8));
            s.b.op_int(Op::Shr, x, amount)
        }
        4 => {
            let other = INTS[s.rng.usize(..INTS.len())];
            let x = operand(s, other);
            s.b.convert(x, elem)
        }
        5 if elem.bits() <= 32 => {
            let x = operand(s, I16);
            let pair = [s.b.convert(x, F32), s.b.float(s.ty(F32), 0.75)];
            let scaled = s.b.op(Op::Mul, &pair);
            s.b.convert(scaled, elem)
        }
        _ => {
            let compared = INTS[s.rng.usize(..INTS.len())];
            let pair = [operand(s, compared), factor(s, leaves, compared)];
            let mask = if s.rng.u32(0..4) == 0 { s.first_lanes() } else { s.b.op(Op::Lt, &pair) };
            let args = [mask, operand(s, elem), factor(s, leaves, elem)];
            s.b.op(Op::Select, &args)
        }
    }
}

fn leaf(s: &mut Sketch, leaves: &[Value], elem: Scalar) -> Value {
    let leaf = leaves[s.rng.usize(..leaves.len())];
    s.b.convert(leaf, elem)
}

/// A leaf, a small constant, or a narrow scalar in every lane.
fn factor(s: &mut Sketch, leaves: &[Value], elem: Scalar) -> Value {
    match s.rng.u32(0..4) {
        0 | 1 => leaf(s, leaves, elem),
        2 => {
            let constant = s.rng.i128(-70..140);
            s.b.int(s.ty(elem), constant)
        }
        _ => {
            let scalar = s.awkward(Type::Scalar(I8));
            let scalar = s.b.convert(scalar, elem);
            s.b.splat(scalar, s.lanes.expect("the case has vectors"))
        }
    }
}
