//! Parallel prefixes of functions `scale * x + shift`, which stay such when they are composed. A
//! vector's prefixes take a logarithmic number of rounds, as in Sklansky's adder.

use rustc_hash::FxHashMap;

use crate::ir::machine::MOST_SHUFFLED;
use crate::ir::{Combine, FpFlags, Inst, Lanes, LoopInfo, MachineOp, Op, Scalar, Value};
use crate::vectorize::emit::{Emitter, vector_loop};
use crate::vectorize::estimate::NOMINAL_VSCALE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Factor {
    Zero,
    One,
    Lanes(Value),
}

/// The function `scale * x + shift` of the running value `x`.
#[derive(Clone, Copy, Debug)]
pub struct Affine {
    pub scale: Factor,
    pub shift: Factor,
}

/// What times and plus mean. Keeping the latest value is affine in `&` and `|` on its bits, and a
/// running minimum is a sum in which nothing is scaled.
#[derive(Clone, Copy, Debug)]
pub struct Semiring {
    pub times: Combine,
    pub plus: Combine,
    pub elem: Scalar,
    /// Those of the additions.
    pub flags: FpFlags,
    /// A scale of zero discards the running float, which a product would not if that is infinite
    /// or NaN.
    pub restarts: bool,
    /// Iterations may leave the running float alone, and a zero must then keep its sign.
    pub skips: bool,
}

impl Semiring {
    pub fn new(times: Combine, plus: Combine, elem: Scalar) -> Self {
        Self { times, plus, elem, flags: FpFlags::empty(), restarts: false, skips: false }
    }

    pub fn apply(self, e: &mut Emitter<'_>, function: Affine, x: Value) -> Value {
        let bits = e.rw.b.cast(Op::Bitcast, x, self.elem);
        let result = self.scaled_plus(e, function.scale, Factor::Lanes(bits), function.shift);
        let (result, elem) = (self.lanes(e, result), e.rw.b.elem(x));
        e.rw.b.cast(Op::Bitcast, result, elem)
    }

    pub fn lanes(self, e: &mut Emitter<'_>, factor: Factor) -> Value {
        match factor {
            // The additions that run have `nsz`, and a positive zero is cheaper to shift in.
            Factor::Zero if self.plus == Combine::Add && !self.skips => {
                let ty = e.vector_of(self.elem);
                e.rw.b.int(ty, 0)
            }
            Factor::Zero => e.identity(self.plus, self.elem),
            Factor::One => e.identity(self.times, self.elem),
            Factor::Lanes(lanes) => lanes,
        }
    }

    /// `a * b + c`, where `c` comes later in the source than `b`.
    pub fn times_plus(self, e: &mut Emitter<'_>, a: Factor, b: Factor, c: Factor) -> Factor {
        let fuses = self.elem.is_float() && e.body.of.target.has_fma;
        let product = match (a, b, c) {
            (Factor::Zero, ..) | (_, Factor::Zero, _) => return c,
            (Factor::One, other, _) | (other, Factor::One, _) => other,
            (Factor::Lanes(a), Factor::Lanes(b), Factor::Lanes(c)) if fuses => {
                return Factor::Lanes(e.unreversed(
                    &Op::MulAdd,
                    &[a, b, c],
                    self.elem,
                    FpFlags::empty(),
                ));
            }
            (Factor::Lanes(a), Factor::Lanes(b), _) => {
                Factor::Lanes(e.unreversed(&self.times.op(), &[a, b], self.elem, FpFlags::empty()))
            }
        };
        if c == Factor::Zero {
            return product;
        }
        let terms = [c, product].map(|factor| self.lanes(e, factor));
        Factor::Lanes(e.unreversed(&self.plus.op(), &terms, self.elem, self.flags))
    }

    /// `scale * earlier + shift`, where `earlier` is what other iterations have made.
    fn scaled_plus(
        self,
        e: &mut Emitter<'_>,
        scale: Factor,
        earlier: Factor,
        shift: Factor,
    ) -> Factor {
        let result = self.times_plus(e, scale, earlier, shift);
        let (true, Factor::Lanes(scale)) = (self.restarts, scale) else { return result };
        let [zero, fresh, result] = [Factor::Zero, shift, result].map(|it| self.lanes(e, it));
        let is_restart = e.unreversed(&Op::Eq, &[scale, zero], Scalar::Bool, FpFlags::empty());
        let args = [is_restart, fresh, result];
        Factor::Lanes(e.unreversed(&Op::Select, &args, self.elem, FpFlags::empty()))
    }

    /// Each lane's own iteration as a function of the running value.
    pub fn iteration<'a>(
        self,
        e: &mut Emitter<'a>,
        slot: usize,
        steps: &[&'a Inst],
        lanes_of: impl Fn(&mut Emitter<'a>, Value) -> Value,
    ) -> Affine {
        let l = e.body.of.l;
        let mut known = FxHashMap::from_iter([(
            l.carried[slot],
            Affine { scale: Factor::One, shift: Factor::Zero },
        )]);
        for step in steps {
            e.rw.stand_at(step);
            let args = &step.args[usize::from(step.op == Op::Select)..];
            let args: Vec<Affine> = args
                .iter()
                .map(|arg| {
                    known.get(arg).copied().unwrap_or_else(|| {
                        let lanes = lanes_of(e, *arg);
                        let lanes = e.movable(lanes);
                        let shift = Factor::Lanes(e.rw.b.cast(Op::Bitcast, lanes, self.elem));
                        Affine { scale: Factor::Zero, shift }
                    })
                })
                .collect();
            let condition = (step.op == Op::Select).then(|| lanes_of(e, step.args[0]));
            known.insert(step.result(), self.statement(e, step, &args, condition));
        }
        known[&l.next[slot]]
    }

    fn statement(
        self,
        e: &mut Emitter<'_>,
        step: &Inst,
        args: &[Affine],
        condition: Option<Value>,
    ) -> Affine {
        let (nothing, ty) =
            (Affine { scale: Factor::Zero, shift: Factor::Zero }, e.vector_of(self.elem));
        let (minus_one, a) = (Factor::Lanes(e.rw.b.int(ty, -1)), args[0]);
        // Every step but a choice is `factor * x + y`.
        let (factor, x, y) = match step.op {
            Op::Add => (Factor::One, a, args[1]),
            Op::Sub => (minus_one, args[1], a),
            Op::Neg => (minus_one, a, nothing),
            Op::Shl => {
                let pair = [Factor::One, args[1].shift].map(|factor| self.lanes(e, factor));
                (Factor::Lanes(e.op(Op::Shl, &pair)), a, nothing)
            }
            Op::Mul | Op::MulAdd => {
                let (fixed, moving) =
                    if a.scale == Factor::Zero { (a, args[1]) } else { (args[1], a) };
                (fixed.shift, moving, args.get(2).copied().unwrap_or(nothing))
            }
            _ => {
                let condition = condition.expect("any other step is a choice");
                let [scale, shift] =
                    [[a.scale, args[1].scale], [a.shift, args[1].shift]].map(|arms| {
                        if arms[0] == arms[1] {
                            return arms[0];
                        }
                        let [yes, no] = arms.map(|arm| self.lanes(e, arm));
                        Factor::Lanes(e.op(Op::Select, &[condition, yes, no]))
                    });
                return Affine { scale, shift };
            }
        };
        Affine {
            scale: self.times_plus(e, factor, x.scale, y.scale),
            shift: self.times_plus(e, factor, x.shift, y.shift),
        }
    }

    /// For each lane, the function of all lanes up to it, in a logarithmic number of rounds.
    pub fn prefixes(self, e: &mut Emitter<'_>, mut function: Affine) -> Affine {
        let lanes = e.plan.lanes;
        // A round that reaches past the last lane changes nothing, and one in the loop below costs four.
        let written_out = if lanes.scalable { lanes.min * NOMINAL_VSCALE } else { lanes.min };
        for round in 0..written_out.ilog2() {
            let reach = e.rw.b.index(1 << round);
            function = self.round(e, function, reach);
        }
        if !lanes.scalable {
            return function;
        }
        // The rounds that only longer registers need.
        let vscale = e.count(Lanes { min: 1, scalable: true });
        let extra = e.rw.b.op_int(Op::Sub, vscale, 1);
        let extra = e.rw.b.op_int(Op::Shr, extra, NOMINAL_VSCALE.ilog2().into());
        let pair = [e.rw.b.index(64), e.op(Op::LeadingZeros, &[extra])];
        let mut args = vec![e.rw.b.index(0), e.op(Op::Sub, &pair), e.rw.b.index(1)];
        let vectors = |function: Affine| {
            [function.scale, function.shift]
                .into_iter()
                .filter_map(|f| if let Factor::Lanes(lanes) = f { Some(lanes) } else { None })
        };
        let with = |values: &[Value]| {
            let mut values = values.iter().copied().map(Factor::Lanes);
            let [scale, shift] = [function.scale, function.shift].map(|old| {
                if let Factor::Lanes(_) = old { values.next().unwrap_or(old) } else { old }
            });
            Affine { scale, shift }
        };
        args.extend(vectors(function));
        let rounds = LoopInfo { expected_trips: Some(0), ..vector_loop() };
        let results = e.repeat(rounds, &args, |e, params| {
            let least = e.rw.b.index(written_out.into());
            let reach = e.op(Op::Shl, &[least, params[0]]);
            let next = self.round(e, with(&params[1..]), reach);
            [e.rw.b.bool(false)].into_iter().chain(vectors(next)).collect()
        });
        with(&results[1..])
    }

    fn round(self, e: &mut Emitter<'_>, function: Affine, reach: Value) -> Affine {
        let [scale, shift] = [(function.scale, Factor::One), (function.shift, Factor::Zero)].map(
            |(factor, fill)| {
                let Factor::Lanes(lanes) = factor else { return fill };
                // Where a value combined with itself stays as it is, one shuffle does.
                let is_idempotent = function.scale == Factor::One
                    && !matches!(self.plus, Combine::Add | Combine::Xor);
                let fill = if is_idempotent { lanes } else { self.lanes(e, fill) };
                Factor::Lanes(match is_backward(e, function) {
                    true => spread_backward(e, [lanes, fill], reach),
                    false => e.op(Op::Spread, &[lanes, fill, reach]),
                })
            },
        );
        Affine {
            shift: self.scaled_plus(e, function.scale, shift, function.shift),
            scale: self.scaled_plus(e, function.scale, scale, Factor::Zero),
        }
    }
}

/// The last lane of `factor`, in every lane.
pub fn last_factor(e: &mut Emitter<'_>, factor: Factor) -> Factor {
    let Factor::Lanes(lanes) = factor else { return factor };
    let args = match e.rw.b.operands(lanes, &Op::Reverse) {
        Some([mirrored]) => [mirrored, e.rw.b.index(0)],
        None => [lanes, e.last_lane()],
    };
    let value = e.op(Op::Extract, &args);
    Factor::Lanes(e.splat(value))
}

/// Whether `function` comes from a backward loop, whose lanes can stay as they lie in memory.
pub fn is_backward(e: &Emitter<'_>, function: Affine) -> bool {
    let Factor::Lanes(shift) = function.shift else { return false };
    let Lanes { min, scalable } = e.plan.lanes;
    e.rw.b.operands::<1>(shift, &Op::Reverse).is_some() && !scalable && min <= MOST_SHUFFLED
}

/// [`Op::Spread`], done on the reverses of its operands.
fn spread_backward(e: &mut Emitter<'_>, operands: [Value; 2], reach: Value) -> Value {
    let count = e.plan.lanes.min;
    let k = e.rw.b.int_constant(reach).expect("a fixed vector's reach is a constant") as u32;
    let source = |j: u32| if j & k == 0 { (j / k + 1) * k } else { count + j };
    let pattern = (0..count).map(|j| source(j) as u8).collect();
    let args = operands.map(|operand| e.op(Op::Reverse, &[operand]));
    let spread = e.op(MachineOp::Shuffle(pattern).into(), &args);
    e.op(Op::Reverse, &[spread])
}

/// For each lane, how many of the lanes before it are true in `mask`, in a signed type that
/// holds the length of a step.
pub fn count_before(e: &mut Emitter<'_>, mask: Value) -> Value {
    let longest = e.plan.lanes.most() * e.parts.len() as u32;
    let elem = Scalar::int((longest.ilog2() + 2).next_power_of_two().max(8), true);
    let ring = Semiring::new(Combine::Mul, Combine::Add, elem);
    let ones = e.rw.b.convert(mask, elem);
    let sums = ring.prefixes(e, Affine { scale: Factor::One, shift: Factor::Lanes(ones) });
    let pair = [ring.lanes(e, sums.shift), ones];
    e.op(Op::Sub, &pair)
}
