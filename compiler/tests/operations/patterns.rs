//! The part of the catalogue for an emitter that selects instructions and allocates registers
//! itself: the shapes that it fuses, its constants and addresses, and more values than registers.

use dslc::ir::Scalar::*;
use dslc::ir::{Combine, FpFlags, Lanes, Number, Op, Scalar, Type, Value};

use crate::case::{Case, Sketch, awkward};
use crate::catalogue::{Catalogue, FLOATS, NUMBERS, product};

/// Starts the name of each case here. They use no new rows, but all must run as machine code.
pub const PATTERN: &str = "pattern:";

impl Catalogue<'_> {
    pub fn patterns(&mut self) {
        for elem in NUMBERS {
            self.pattern("merging", elem, &[true], merging);
            self.pattern("governed comparisons", elem, &[true], governed_comparisons);
            self.pattern("products", elem, &[false, true], products);
            self.pattern("constants", elem, &[false, true], constants);
            self.pattern("conditions", elem, &[false], conditions);
            self.pattern("addresses", elem, &[false, true], addresses);
        }
        for elem in FLOATS {
            self.pattern("bounds", elem, &[true], bounds);
            self.pattern("zeros", elem, &[false, true], zeros);
        }
        self.pattern("spills", U32, &[true], spills);
    }

    fn pattern(
        &mut self,
        name: &str,
        elem: Scalar,
        shapes: &[bool],
        body: fn(&mut Sketch, Scalar),
    ) {
        let min = self.target.register_bits / elem.bits();
        for &is_vector in shapes {
            let lanes = is_vector.then_some(Lanes { min, scalable: self.target.scalable });
            let name = format!("{PATTERN} {name} of {elem}, {lanes:?}");
            (self.visit)(Case::new(name, lanes, self.vscale, |s| body(s, elem)));
        }
    }
}

/// `op(args)` as an instruction of its own, which nothing else uses.
fn private(s: &mut Sketch, op: &Op, args: &[Value], ty: Type) -> Value {
    s.b.push(op.clone(), args, Vec::new(), &[ty])[0]
}

fn merging(s: &mut Sketch, elem: Scalar) {
    use Op::*;
    let (ty, [x, y, z], mask) = (s.ty(elem), [elem; 3].map(|elem| s.input(elem)), s.mask(elem));
    let inverse = s.b.op(Not, &[mask]);
    let own: &[_] = if elem.is_float() {
        &[(Div, 2), (MulAdd, 3), (Sqrt, 1), (Floor, 1)]
    } else {
        &[(And, 2), (Or, 2), (Xor, 2), (MulHigh, 2), (Not, 1), (CountOnes, 1)]
    };
    for (op, arity) in
        [(Add, 2), (Sub, 2), (Mul, 2), (Min, 2), (Max, 2), (Neg, 1)].iter().chain(own)
    {
        for (kept, mask) in [(x, mask), (y, inverse), (z, mask)] {
            let [first, second] = [(); 2].map(|()| private(s, op, &[x, y, z][..*arity], ty));
            s.output_op(Select, &[mask, first, kept]);
            s.output_op(Select, &[mask, kept, second]);
        }
        let identity =
            Combine::of(op).map_or(Number::int(elem, 0), |combine| combine.identity(elem));
        if *arity == 2 {
            let args = [mask, y, s.b.number(ty, identity)];
            let term = private(s, &Select, &args, ty);
            s.output_op(op.clone(), &[x, term]);
        }
    }
    let last = s.b.index(i64::from(s.count()) - 1);
    for lane in [s.b.index(0), last] {
        let scalar = s.b.op(Op::Extract, &[x, lane]);
        let everywhere = s.b.splat(scalar, s.lanes.expect("the case has vectors"));
        s.output(scalar);
        s.output(everywhere);
    }
}

/// `reassoc` lets `Min` give either zero, but not a comparison that chooses.
fn zeros(s: &mut Sketch, elem: Scalar) {
    let x =
        s.load(s.ty(elem), |rng, _| Number::float(elem, [0.0, -0.0, 1.0, -1.0][rng.usize(..4)]));
    for (op, &zero) in product(&[Op::Lesser, Op::Greater], &[0.0, -0.0]) {
        let zero = s.b.number(s.ty(elem), Number::float(elem, zero));
        for operands in [[x, zero], [zero, x]] {
            let chosen = s.b.op_with(op.clone(), &operands, FpFlags::REASSOC);
            s.output(chosen);
        }
    }
}

fn governed_comparisons(s: &mut Sketch, elem: Scalar) {
    let (x, y, mask) = (s.input(elem), s.input(elem), s.mask(elem));
    for op in [Op::Eq, Op::Ne, Op::Lt, Op::Le] {
        let [plain, other] = [(); 2].map(|()| private(s, &op, &[x, y], s.ty(Bool)));
        let negated = s.b.op(Op::Not, &[other]);
        s.output_op(Op::And, &[mask, plain]);
        s.output_op(Op::And, &[mask, negated]);
    }
}

fn products(s: &mut Sketch, elem: Scalar) {
    let (ty, args) = (s.ty(elem), [elem; 3].map(|elem| s.input(elem)));
    if elem.is_float() {
        for signs in 0..8 {
            let signed = [0, 1, 2]
                .map(|k| if signs >> k & 1 == 1 { s.b.op(Op::Neg, &[args[k]]) } else { args[k] });
            s.output_op(Op::MulAdd, &signed);
        }
        return;
    }
    for (op, &is_first) in product(&[Op::Add, Op::Sub], &[false, true]) {
        let product = private(s, &Op::Mul, &args[..2], ty);
        s.output_op(op.clone(), &if is_first { [product, args[2]] } else { [args[2], product] });
    }
    let cleared = s.b.op(Op::Not, &[args[1]]);
    s.output_op(Op::And, &[args[0], cleared]);
}

fn constants(s: &mut Sketch, elem: Scalar) {
    use Op::*;
    let x = s.input(elem);
    let edges = [-4096, -4095, -256, -129, -128, -1, 0, 3, 31, 32, 127, 128, 256, 4095, 4096];
    let patterns = [0x0f0f_0f0f_0f0f_0f0f, 0xffff_0000_ffff_1234, 0x8000_0000_0000_0001, 0x7f00];
    let mut numbers: Vec<_> = edges.into_iter().map(|value| Number::int(elem, value)).collect();
    numbers.extend(patterns.map(|bits| Number::from_bits(elem, bits)));
    numbers.extend([0.125, 0.1171875, -1.9375].map(|value| Number::float(elem, value)));
    numbers.extend((0..8).map(|_| awkward(&mut s.rng, elem)));
    let has_immediates = elem.is_int() && s.lanes.is_none();
    let ops: &[Op] =
        if has_immediates { &[Add, Sub, Mul, And, Xor, Shl, Shr, RotateLeft] } else { &[] };
    for number in numbers {
        let constant = s.b.number(s.ty(elem), number);
        s.output(constant);
        ops.iter().for_each(|op| s.output_op(op.clone(), &[x, constant]));
        if s.lanes.is_none() {
            s.output_op(Lt, &[constant, x]);
            s.output_op(Le, &[x, constant]);
        }
    }
}

/// Comparisons joined by `And`, `Or` and `Not`, which decide a `Select` or an `If`.
fn conditions(s: &mut Sketch, elem: Scalar) {
    let small = s.load(elem.into(), |rng, _| Number::int(elem, rng.i128(-2..40)));
    let mut terms = vec![s.input(elem), s.input(elem), small];
    terms.extend([0, 1, 31, 32].map(|value| s.b.int(elem, value)));
    let flag = s.input(Bool);
    for round in 0..24 {
        let mut condition = flag;
        for length in 0..=round % 6 {
            let op = &[Op::Eq, Op::Ne, Op::Lt, Op::Le][s.rng.usize(..4)];
            let mut args = [terms[s.rng.usize(..3)], terms[s.rng.usize(..terms.len())]];
            s.rng.shuffle(&mut args);
            let mut next = private(s, op, &args, Type::BOOL);
            if s.rng.bool() {
                next = s.b.op(Op::Not, &[next]);
            }
            let join = if s.rng.bool() { Op::And } else { Op::Or };
            condition =
                if length == 0 && s.rng.bool() { next } else { s.b.op(join, &[condition, next]) };
        }
        if round < 12 {
            s.output_op(Op::Select, &[condition, terms[0], terms[1]]);
        } else {
            let arms = terms[..2].iter().map(|&term| {
                s.b.open(&[]);
                s.b.close(vec![term])
            });
            let arms = arms.collect();
            let chosen = s.b.control(Op::If { rare: round % 2 == 0 }, &[condition], arms);
            s.output(chosen[0]);
        }
    }
}

/// Offsets in elements and in vectors, on both sides of what the instructions can hold.
fn addresses(s: &mut Sketch, elem: Scalar) {
    let (array, start) =
        s.awkward_array(elem, 32 * s.count() + if s.lanes.is_some() { 80 } else { 0 });
    let step = match s.lanes {
        Some(lanes) => s.b.op(Op::LaneCount(lanes), &[]),
        None => s.b.index(1),
    };
    let middle = s.b.int(Type::INDEX, (10 * s.count()).into());
    let middle = s.b.op(Op::Add, &[start, middle]);
    for (&steps, &shift) in product(&[-9, -8, -1, 0, 1, 7, 8, 17], &[0, 1]) {
        let offset = s.b.op_int(Op::Mul, step, steps);
        let position = s.b.op(Op::Add, &[middle, offset]);
        let position = s.b.op_int(Op::Add, position, shift);
        let loaded = s.b.typed(Op::Load(array), &[position], s.ty(elem));
        s.output(loaded);
    }
    let Some(lanes) = s.lanes else { return };
    for shift in [0, 63, 64] {
        let position = s.b.op_int(Op::Add, start, shift);
        let scalar = s.b.typed(Op::Load(array), &[position], elem);
        let everywhere = s.b.splat(scalar, lanes);
        s.output(everywhere);
    }
    for (factor, steps) in [(2, 2), (3, 4), (4, 28)] {
        let offset = s.b.op_int(Op::Mul, step, steps);
        let (position, types) =
            (s.b.op(Op::Add, &[start, offset]), vec![s.ty(elem); factor as usize]);
        let members = s.b.push(Op::LoadGroup { array, factor }, &[position], Vec::new(), &types);
        members.into_iter().for_each(|member| s.output(member));
    }
}

fn bounds(s: &mut Sketch, elem: Scalar) {
    let x = s.input(elem);
    for (op, &bound) in product(&[Op::Lesser, Op::Greater], &[0.0, -0.0, 1.0, f64::NAN]) {
        let bound = s.b.float(s.ty(elem), bound);
        s.output_op(op.clone(), &[x, bound]);
        s.output_op(op.clone(), &[bound, x]);
    }
}

/// More values and masks live at once than a load can reach spill slots.
fn spills(s: &mut Sketch, elem: Scalar) {
    let (mut x, pivot) = (s.input(elem), s.input(elem));
    let mut live = Vec::new();
    for _ in 0..300 {
        let square = s.b.op(Op::Mul, &[x, x]);
        x = s.b.op(Op::Add, &[square, pivot]);
        live.push((x, s.b.op(Op::Lt, &[x, pivot])));
    }
    for &(value, mask) in live.iter().rev() {
        let (sum, mixed) = (s.b.op(Op::Add, &[x, value]), s.b.op(Op::Xor, &[x, pivot]));
        x = s.b.op(Op::Select, &[mask, sum, mixed]);
    }
    s.output(x);
}
