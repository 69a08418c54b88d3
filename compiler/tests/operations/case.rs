//! A small function around one operation, with the data to run it on.

use std::sync::Arc;

use dslc::interpret::Argument;
use dslc::ir::*;
use fastrand::Rng;

/// About how many lanes of data each case sees.
const SAMPLES: u32 = 96;

pub struct Case {
    pub name: String,
    pub function: Function,
    /// Every parameter is an array.
    pub arguments: Vec<Argument>,
}

/// Builds the body of a loop whose every round takes its own stretch of each array.
pub struct Sketch {
    pub b: Builder,
    pub lanes: Option<Lanes>,
    pub rng: Rng,
    vscale: u32,
    rounds: u32,
    round: Value,
    data: Vec<Vec<Number>>,
}

impl Case {
    pub fn new(
        name: String,
        lanes: Option<Lanes>,
        vscale: u32,
        body: impl FnOnce(&mut Sketch),
    ) -> Self {
        let rounds = (SAMPLES / lanes.map_or(1, |lanes| lanes.at(vscale))).max(6);
        let mut b = Builder::new(Arc::default(), Vec::new());
        b.open(&[]);
        let args = [0, rounds.into(), 1].map(|n| b.index(n));
        let round = b.open_loop(&args)[0];
        let rng = Rng::with_seed(
            name.bytes().fold(0, |seed: u64, byte| seed.wrapping_mul(31) ^ u64::from(byte)),
        );
        let mut sketch = Sketch { b, lanes, rng, vscale, rounds, round, data: Vec::new() };
        body(&mut sketch);

        let Sketch { mut b, data, .. } = sketch;
        let never = b.bool(false);
        let body = b.close(vec![never]);
        let info = LoopInfo { role: LoopRole::Vector, ..LoopInfo::default() };
        b.control(Op::Loop(Box::new(info)), &args, vec![body]);
        let body = b.close(Vec::new());
        let mut function = b.finish(body);
        let written: Vec<_> =
            function.walk(&function.body).filter_map(|inst| inst.op.writes()).collect();
        for (id, array) in (0..).zip(&mut function.arrays) {
            array.storage = Storage::Param { mutable: written.contains(&ArrayId(id)) };
        }
        let param = |(id, array): (u32, &Array)| Param {
            name: array.name.clone(),
            ty: PublicType::Scalar(array.elem),
            array: Some(ArrayId(id)),
        };
        let params = (0..).zip(&function.arrays).map(param).collect();
        function.signature = Arc::new(Signature { params, ..Signature::default() });
        Self { name, function, arguments: data.into_iter().map(Argument::Array).collect() }
    }
}

impl Sketch {
    pub fn ty(&self, elem: Scalar) -> Type {
        self.lanes.map_or(elem.into(), |lanes| Type::Vector(elem, lanes))
    }

    /// The lanes at run time.
    pub fn count(&self) -> u32 {
        self.lanes.map_or(1, |lanes| lanes.at(self.vscale))
    }

    /// An array with `stride` elements for each round, and the position of this round's.
    pub fn array(
        &mut self,
        elem: Scalar,
        stride: u32,
        mut element: impl FnMut(&mut Rng, u32) -> Number,
    ) -> (ArrayId, Value) {
        let storage = Storage::Param { mutable: true };
        let array = self.b.add_array(Array { name: "a".to_owned(), elem, storage });
        self.data.push(
            (0..self.rounds * stride).map(|at| element(&mut self.rng, at / stride)).collect(),
        );
        (array, self.b.op_int(Op::Mul, self.round, stride.into()))
    }

    pub fn awkward_array(&mut self, elem: Scalar, stride: u32) -> (ArrayId, Value) {
        self.array(elem, stride, |rng, _| awkward(rng, elem))
    }

    /// A value whose lanes come from `lane`, which is told the round.
    pub fn load(&mut self, ty: Type, lane: impl FnMut(&mut Rng, u32) -> Number) -> Value {
        let (array, position) =
            self.array(ty.elem(), ty.lanes().map_or(1, |lanes| lanes.at(self.vscale)), lane);
        self.b.typed(Op::Load(array), &[position], ty)
    }

    pub fn awkward(&mut self, ty: Type) -> Value {
        self.load(ty, |rng, _| awkward(rng, ty.elem()))
    }

    pub fn input(&mut self, elem: Scalar) -> Value {
        self.awkward(self.ty(elem))
    }

    pub fn between(&mut self, ty: Type, low: i128, high: i128) -> Value {
        self.load(ty, |rng, _| Number::int(ty.elem(), rng.i128(low..=high)))
    }

    /// A mask from a comparison of `source` elements: empty, full, dense or sparse by the round.
    pub fn mask(&mut self, source: Scalar) -> Value {
        let lane = |rng: &mut Rng, round: u32| {
            Number::int(source, (rng.u32(0..8) < [0, 8, 4, 1, 7][round as usize % 5]).into())
        };
        let flags = self.load(self.ty(source), lane);
        self.b.op_int(Op::Ne, flags, 0)
    }

    pub fn first_lanes(&mut self) -> Value {
        let count = i64::from(self.count());
        let n = self.load(Type::INDEX, |rng, round| {
            let n = [count - 1, i64::MIN, count, i64::MAX].get(round as usize).copied();
            Number::int(Scalar::I64, n.unwrap_or_else(|| rng.i64(0..count)).into())
        });
        self.b.typed(Op::FirstLanes, &[n], self.ty(Scalar::Bool))
    }

    pub fn output(&mut self, value: Value) {
        let ty = self.b.ty(value);
        let stride = ty.lanes().map_or(1, |lanes| lanes.at(self.vscale));
        let (array, position) = self.array(ty.elem(), stride, |_, _| Number::int(ty.elem(), 1));
        self.b.effect(Op::Store(array), &[position, value]);
    }

    pub fn output_op(&mut self, op: Op, args: &[Value]) {
        let result = self.b.op(op, args);
        self.output(result);
    }

    /// `value` where `mask` holds, and zero elsewhere.
    pub fn output_where(&mut self, mask: Value, value: Value) {
        let zero = self.b.int(self.b.ty(value), 0);
        self.output_op(Op::Select, &[mask, value, zero]);
    }
}

/// Extremes, ties, powers of two and their neighbours, and any bits at all.
pub fn awkward(rng: &mut Rng, elem: Scalar) -> Number {
    let sign = if rng.bool() { 1 } else { -1 };
    let near_power = sign * ((1i128 << rng.u32(0..=64)) + rng.i128(-1..=1));
    let choice = rng.u32(0..8);
    if !elem.is_float() {
        let near_power = sign * ((1i128 << rng.u32(0..elem.bits())) + rng.i128(-1..=1));
        // Just past a tie, for the conversions that round.
        let tie = (((1 << 24) + 1) << rng.u32(0..40)) + rng.i128(-1..=1);
        let edges = [elem.lowest(), elem.highest(), rng.i128(-2..=2), near_power, tie];
        return Number::int(
            elem,
            edges.get(choice as usize).copied().unwrap_or_else(|| rng.i128(..)),
        );
    }
    let special =
        [0.0, 0.0, f64::NAN, f64::INFINITY, 1.0, 65520.0, 0.499_999_97, 0.499_999_999_999_999_94];
    match choice {
        0 | 1 => Number::float(elem, sign as f64 * special[rng.usize(..special.len())]),
        2 => Number::int(elem, near_power),
        3 => Number::float(elem, f64::from(rng.i32(-600..600)) / 2.0),
        4 => Number::from_bits(elem, rng.u64(..) >> (72 - elem.bits())),
        5 => Number::from_bits(elem, rng.u64(..)),
        _ => Number::float(elem, sign as f64 * rng.f64() * 2f64.powi(rng.i32(-26..36))),
    }
}
