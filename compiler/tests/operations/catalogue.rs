//! Every operation, on every type that it takes: as a scalar, in part of a register, in one, and in
//! several.

use dslc::ir::Scalar::*;
use dslc::ir::{Combine, FpFlags, Lanes, Number, Op, Scalar, Type, Value};
use dslc::target::Target;

use crate::case::{Case, Sketch, awkward};

pub const INTS: [Scalar; 8] = [I8, I16, I32, I64, U8, U16, U32, U64];
pub const FLOATS: [Scalar; 2] = [F32, F64];
pub const NUMBERS: [Scalar; 10] = [I8, I16, I32, I64, U8, U16, U32, U64, F32, F64];

pub struct Catalogue<'a> {
    pub target: &'a Target,
    pub vscale: u32,
    pub visit: &'a mut dyn FnMut(Case),
}

/// What the compiler knows of an operand.
#[derive(Clone, Copy, Debug)]
enum Known {
    Nothing,
    Small,
    Uniform,
    Constant,
}

impl Catalogue<'_> {
    pub fn all(&mut self) {
        self.integers();
        self.floats();
        self.conversions();
        self.across_lanes();
        self.memory();
        self.mixtures();
        if self.target.scalable {
            self.patterns();
        }
    }

    /// Cases for vectors of `width`-bit elements. One size short of a register is chosen by the
    /// name.
    pub fn vectors(&mut self, name: &str, width: u32, body: impl Fn(&mut Sketch)) {
        let full = self.target.register_bits / width;
        if full == 0 {
            return;
        }
        let salt = name.bytes().map(u32::from).sum::<u32>();
        for min in [full >> (1 + salt % full.ilog2()), full, full << (1 + salt % 2)] {
            let lanes = Lanes { min, scalable: self.target.scalable };
            (self.visit)(Case::new(format!("{name} x{min}"), Some(lanes), self.vscale, &body));
        }
    }

    fn lanewise(&mut self, name: &str, width: u32, body: impl Fn(&mut Sketch)) {
        (self.visit)(Case::new(name.to_owned(), None, self.vscale, &body));
        self.vectors(name, width, body);
    }

    fn plain(&mut self, ops: &[Op], elems: &[Scalar], arity: usize) {
        for (op, &elem) in product(ops, elems) {
            self.lanewise(&format!("{op:?} {elem}"), elem.bits(), |s| {
                let args: Vec<Value> = (0..arity).map(|_| s.input(elem)).collect();
                s.output_op(op.clone(), &args);
            });
        }
    }

    /// One case holds a pair of operands of each kind.
    fn binary(&mut self, ops: &[Op], elems: &[Scalar]) {
        use Known::*;
        for (op, &elem) in product(ops, elems) {
            self.lanewise(&format!("{op:?} {elem}"), elem.bits(), |s| {
                let (any, small) = (operand(s, elem, Nothing), operand(s, elem, Small));
                for (a, right) in [(any, Nothing), (small, Small), (any, Uniform), (any, Constant)]
                {
                    let mut b = operand(s, elem, right);
                    if *op == Op::InRange {
                        b = s.b.op_int(Op::Max, b, 0);
                    }
                    let result = s.b.op(op.clone(), &[a, b]);
                    if matches!(op, Op::Div | Op::Rem) && elem.is_int() {
                        let is_defined = s.b.op_int(Op::Ne, b, 0);
                        s.output_where(is_defined, result);
                    } else {
                        s.output(result);
                    }
                }
            });
        }
    }

    fn integers(&mut self) {
        use Op::*;
        self.plain(
            &[Add, Sub, And, Or, Xor, Eq, Ne, AbsDiff, SaturatingAdd, SaturatingSub],
            &INTS,
            2,
        );
        self.plain(&[Neg, Abs, Not, CountOnes, LeadingZeros, TrailingZeros, SwapBytes], &INTS, 1);
        self.binary(&[Mul, MulHigh, Div, Rem, Min, Max, Shl, Shr, RotateLeft, Lt, Le], &INTS);
        self.binary(&[InRange], &INTS[..4]);
        self.binary(&[Average], &INTS[4..]);
        self.binary(&[MulFractions], &[I16]);
        for (&source, &elem) in product(&[U8, I16, F32, I64], &Scalar::ALL) {
            self.lanewise(&format!("Select {elem} by {source}"), elem.bits(), |s| {
                let args = [s.mask(source), s.input(elem), s.input(elem)];
                s.output_op(Select, &args);
            });
        }
        for (&left, &right) in product(&INTS[..4], &INTS[..4]) {
            self.lanewise(&format!("logic of {left} and {right}"), left.bits(), |s| {
                let args = [s.mask(left), s.mask(right)];
                [And, Or, Xor, Eq, Ne, Lt, Le].into_iter().for_each(|op| s.output_op(op, &args));
                s.output_op(Not, &args[..1]);
            });
        }
    }

    fn floats(&mut self) {
        use Op::*;
        self.plain(
            &[Add, Sub, Mul, Div, Rem, Lesser, Greater, CopySign, Eq, Ne, Lt, Le],
            &FLOATS,
            2,
        );
        self.plain(&[Neg, Abs, Sqrt, Floor, Ceil, Trunc, Round, RoundTiesEven], &FLOATS, 1);
        self.plain(&[Fence(dslc::ir::Fence::Name)], &FLOATS, 1);
        self.binary(&[Min, Max], &FLOATS);
        for elem in FLOATS {
            self.lanewise(&format!("extremes with constants, {elem}"), elem.bits(), |s| {
                let x = s.input(elem);
                for (op, &limit) in product(&[Min, Max, Lesser, Greater], &[0.0, -0.0, 1.0]) {
                    let limit = s.b.float(s.ty(elem), limit);
                    s.output_op(op.clone(), &[x, limit]);
                    s.output_op(op.clone(), &[limit, x]);
                }
            });
            self.lanewise(&format!("MulAdd {elem}"), elem.bits(), |s| {
                let (a, b, c) = (s.input(elem), s.input(elem), s.input(elem));
                let product = s.b.op(Mul, &[a, b]);
                let cancelling = s.b.op(Neg, &[product]);
                [c, cancelling].into_iter().for_each(|c| s.output_op(MulAdd, &[a, b, c]));
                if elem == Scalar::F32 {
                    // A product just short of half the last place of `c`, which `f64` rounds to a tie.
                    let (ty, epsilon) = (s.b.ty(c), f64::from(f32::EPSILON));
                    let bits = s.b.cast(Bitcast, c, Scalar::U32);
                    let exponent = s.b.op_int(And, bits, 0x7f80_0000);
                    let above = s.b.op_int(Or, exponent, 1);
                    let above = s.b.cast(Bitcast, above, elem);
                    let below = s.b.float(ty, epsilon / 2.0 * (1.0 - epsilon));
                    s.output_op(MulAdd, &[above, below, c]);
                }
            });
            self.lanewise(&format!("Scale {elem}"), elem.bits(), |s| {
                let x = s.load(s.ty(elem), |rng, _| Number::float(elem, 0.01 + 200.0 * rng.f64()));
                let most = if elem == F32 { 252 } else { 2044 };
                let (any, small) =
                    (s.between(s.ty(elem.signed()), -most, most), operand(s, I8, Known::Small));
                let small = s.b.convert(small, elem.signed());
                [any, small].into_iter().for_each(|n| s.output_op(Scale, &[x, n]));
            });
        }
        let bits = self.target.estimate_bits.unwrap_or(20) as i32;
        self.lanewise("estimates", 32, |s| {
            let x = s.load(s.ty(F32), |rng, _| (0.01 + 1000.0 * rng.f32()).into());
            for (op, inverse) in [(RecipEstimate, x), (RsqrtEstimate, s.b.op(Sqrt, &[x]))] {
                let estimate = s.b.op(op, &[x]);
                let one = s.b.op(Mul, &[estimate, inverse]);
                let error = s.b.op_int(Sub, one, 1);
                let args = [s.b.op(Abs, &[error]), s.b.float(s.ty(F32), 2f64.powi(-bits))];
                s.output_op(Lt, &args);
            }
        });
    }

    fn conversions(&mut self) {
        for (&from, &to) in product(&Scalar::ALL, &NUMBERS) {
            if from == to || (from == Bool && to.is_float()) {
                continue;
            }
            self.lanewise(&format!("{from} to {to}"), from.bits().max(to.bits()), |s| {
                let (x, small) = (s.input(from), operand(s, from, Known::Small));
                let mut conversions = vec![(Op::Convert, x), (Op::Convert, small)];
                if from.is_int() && to.is_int() && to.bits() <= from.bits() {
                    conversions.push((Op::Saturate, s.input(from)));
                }
                if from.bits() == to.bits() && from != Bool {
                    conversions.push((Op::Bitcast, s.input(from)));
                }
                if from.is_float() && to.is_int() {
                    let fitting = s.load(s.ty(from), |rng, _| {
                        Number::float(from, 0.99 * awkward(rng, to).as_float())
                    });
                    let rounded = [x, fitting].map(|x| s.b.op(Op::RoundTiesEven, &[x]));
                    conversions.extend([
                        (Op::ConvertInRange, fitting),
                        (Op::Convert, rounded[0]),
                        (Op::ConvertInRange, rounded[1]),
                    ]);
                }
                if from.is_float() && to.is_int() {
                    let limits =
                        [to.lowest() - 1, to.highest()].map(|limit| s.b.int(s.ty(from), limit));
                    let rounded = s.b.op(Op::RoundTiesEven, &[x]);
                    let raised = s.b.op(Op::Greater, &[limits[0], rounded]);
                    conversions.push((Op::Convert, s.b.op(Op::Lesser, &[limits[1], raised])));
                }
                for (op, x) in conversions {
                    let converted = s.b.cast(op, x, to);
                    s.output(converted);
                }
            });
        }
        self.plain(&[Op::FromHalf], &[U16], 1);
        self.lanewise("ToHalf", 32, |s| {
            let x = s.input(F32);
            let half = s.b.op(Op::ToHalf, &[x]);
            s.output_op(Op::FromHalf, &[half]);
        });
    }

    fn across_lanes(&mut self) {
        for elem in Scalar::ALL {
            self.vectors(&format!("moves of {elem}"), elem.bits(), |s| moves(s, elem));
            self.vectors(&format!("Compress and Expand {elem}"), elem.bits(), |s| {
                compress(s, elem)
            });
            self.vectors(&format!("control flow with {elem}"), elem.bits(), |s| {
                control_flow(s, elem)
            });
        }
        for elem in NUMBERS {
            self.vectors(&format!("reductions of {elem}"), elem.bits(), |s| reductions(s, elem));
            self.vectors(&format!("masks of {elem}"), elem.bits(), |s| masks(s, elem));
            for count in [2, 4, 8, 16]
                .into_iter()
                .filter(|_| self.target.register_bits > 0 && !self.target.scalable)
            {
                let name = format!("Transpose {count} {elem}");
                (self.visit)(Case::new(name, Some(Lanes::fixed(count)), 1, |s| {
                    let rows: Vec<Value> = (0..count).map(|_| s.input(elem)).collect();
                    let columns = s.b.push(Op::Transpose, &rows, Vec::new(), &s.b.types(&rows));
                    columns.into_iter().for_each(|column| s.output(column));
                }));
            }
        }
        for (&narrow, &wide) in product(&INTS, &INTS).filter(|(a, b)| a.bits() < b.bits()) {
            self.vectors(&format!("sums of {narrow} in {wide}"), wide.bits(), |s| {
                widening(s, narrow, wide)
            });
        }
    }
}

pub fn product<'a, A, B>(a: &'a [A], b: &'a [B]) -> impl Iterator<Item = (&'a A, &'a B)> {
    a.iter().flat_map(move |a| b.iter().map(move |b| (a, b)))
}

fn operand(s: &mut Sketch, elem: Scalar, known: Known) -> Value {
    let ty = s.ty(elem);
    match (known, s.lanes) {
        (Known::Constant, _) => s.b.number(ty, awkward(&mut s.rng, elem)),
        (Known::Uniform, Some(lanes)) => {
            let scalar = s.awkward(elem.into());
            s.b.splat(scalar, lanes)
        }
        (Known::Small, _) if elem.is_float() => {
            let (x, low, high) = (s.input(elem), s.b.float(ty, 0.5), s.b.float(ty, 100.5));
            let raised = s.b.op(Op::Greater, &[x, low]);
            s.b.op(Op::Lesser, &[raised, high])
        }
        (Known::Small, _) if elem.is_int() => {
            let x = s.input(elem);
            let shift = s.rng.u32(elem.bits() / 2..elem.bits() - 1);
            s.b.op_int(Op::Shr, x, shift.into())
        }
        _ => s.input(elem),
    }
}

fn moves(s: &mut Sketch, elem: Scalar) {
    let (a, b, count) = (s.input(elem), s.input(elem), s.count());
    let lanes = s.lanes.expect("the case has vectors");
    s.output_op(Op::Reverse, &[a]);
    for k in [0, 1, s.rng.u32(0..=count), count] {
        let k = s.b.index(k.into());
        s.output_op(Op::Splice, &[a, b, k]);
    }
    for k in (0..count.next_power_of_two().ilog2()).map(|k| 1 << k) {
        let k = s.b.index(k);
        s.output_op(Op::Spread, &[a, b, k]);
    }
    for factor in [2, 8] {
        let ty = Type::Vector(elem, lanes.with_min(lanes.min * factor));
        let repeated = s.b.typed(Op::Repeat { factor }, &[a], ty);
        s.output(repeated);
    }
    let last = i64::from(count) - 1;
    for lane in [s.b.index(last), s.between(Type::INDEX, 0, last.into())] {
        s.output_op(Op::Extract, &[a, lane]);
    }
    let splat = operand(s, elem, Known::Uniform);
    s.output(splat);
    if elem.is_int() {
        let iota = s.b.typed(Op::Iota, &[], s.ty(elem));
        s.output(iota);
    }
}

fn compress(s: &mut Sketch, elem: Scalar) {
    let (x, mask) = (s.input(elem), s.mask(I32));
    let count = s.b.op(Op::CountTrue, &[mask]);
    let front = s.b.typed(Op::FirstLanes, &[count], s.ty(Bool));
    let (packed, spread) = (s.b.op(Op::Compress, &[x, mask]), s.b.op(Op::Expand, &[x, mask]));
    let (array, position) = s.awkward_array(elem, s.count());
    s.b.effect(Op::Store(array), &[position, packed, front]);
    s.output_where(mask, spread);
}

/// A loop that carries a vector and a mask, around a branch that yields them, inside a guard.
fn control_flow(s: &mut Sketch, elem: Scalar) {
    let (x, y, first, second) = (s.input(elem), s.input(elem), s.mask(U8), s.mask(F64));
    let (holds, b) = (s.awkward(Type::BOOL), &mut s.b);
    b.open(&[]);
    let args = [b.index(0), b.index(3), b.index(1), x, first];
    let [_, vector, mask] = b.open_loop(&args)[..] else { unreachable!() };
    let any = b.op(Op::Any, &[mask]);
    b.open(&[]);
    let changed = vec![b.op(Op::Select, &[mask, y, vector]), b.op(Op::Xor, &[mask, second])];
    let yes = b.close(changed);
    b.open(&[]);
    let no = b.close(vec![vector, second]);
    let next = b.control(Op::If { rare: false }, &[any], vec![yes, no]);
    let never = b.bool(false);
    let body = b.close([vec![never], next].concat());
    let results = b.control(Op::Loop(Box::default()), &args, vec![body]).split_off(1);
    b.open(&[]);
    let state = b.close(vec![y, second]);
    b.control(Op::Guard, &[holds], vec![state]);
    let fast = b.close(results.clone());
    let resumed = b.open(&b.types(&results));
    let conservative = b.close(resumed);
    for result in b.control(Op::Speculate, &[], vec![fast, conservative]) {
        s.output(result);
    }
}

fn reductions(s: &mut Sketch, elem: Scalar) {
    use Combine::*;
    let (x, start, mask) = (s.input(elem), s.awkward(elem.into()), s.mask(I16));
    let mut reductions = vec![(Min, x), (Max, x)];
    if elem.is_int() {
        let odd = s.b.op_int(Op::Or, x, 1);
        reductions.extend([(Add, x), (Mul, odd), (And, odd), (Or, x), (Xor, x)]);
    } else {
        // These give the same in any order.
        let exact =
            s.load(s.ty(elem), |rng, _| Number::float(elem, [0.5, -1.0, 1.0, 2.0][rng.usize(..4)]));
        reductions.extend([Add, Mul, Lesser, Greater].map(|combine| (combine, exact)));
        reductions.push((Add, s.load(s.ty(elem), |_, _| Number::float(elem, -0.0))));
        let terms = s.load(s.ty(elem), |rng, _| Number::float(elem, rng.f64()));
        s.output_op(Op::OrderedSum, &[start, terms]);
        s.output_op(Op::OrderedSum, &[start, terms, mask]);
        let either_zero = s.b.op_with(Op::Reduce(Max), &[exact], FpFlags::REASSOC);
        s.output(either_zero);
    }
    reductions.into_iter().for_each(|(combine, x)| s.output_op(Op::Reduce(combine), &[x]));
}

fn masks(s: &mut Sketch, source: Scalar) {
    let (x, compared, uniform) =
        (s.input(source), s.mask(source), operand(s, Bool, Known::Uniform));
    let mut masks = vec![compared, s.b.op(Op::Not, &[compared]), s.first_lanes(), uniform];
    let has_bits = s.lanes.is_some_and(|lanes| !lanes.scalable && lanes.min <= 64);
    if has_bits {
        let bits = s.awkward(U64.into());
        masks.push(s.b.typed(Op::MaskFromBits, &[bits], s.ty(Bool)));
    }
    for mask in masks {
        let queries =
            [Op::Any, Op::CountTrue, Op::FirstTrue, Op::LastTrue, Op::Reduce(Combine::And)];
        queries
            .into_iter()
            .chain(has_bits.then_some(Op::MaskToBits))
            .for_each(|op| s.output_op(op, &[mask]));
        s.output_where(mask, x);
    }
}

fn widening(s: &mut Sketch, narrow: Scalar, wide: Scalar) {
    let lanes = s.lanes.expect("the case has vectors");
    let ty = Type::Vector(narrow, lanes.with_min(lanes.min * wide.bits() / narrow.bits()));
    let (sums, x, y) = (s.input(wide), s.awkward(ty), s.awkward(ty));
    let (gap, other_kind) = (s.b.op(Op::AbsDiff, &[x, y]), s.b.convert(y, narrow.unsigned()));
    let operands: [&[Value]; 4] = [&[sums, x], &[sums, gap], &[sums, x, y], &[sums, x, other_kind]];
    for args in operands {
        let sums = s.b.op(if args.len() == 2 { Op::WideningSum } else { Op::WideningDot }, args);
        s.output_op(Op::Reduce(Combine::Add), &[sums]);
    }
}
