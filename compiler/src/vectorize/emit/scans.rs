//! Values that pass from each lane to the next. Their state is a vector whose last lane is the value.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Emitter, vector_loop};
use crate::ir::machine::MOST_SHUFFLED;
use crate::ir::{Combine, FpFlags, Inst, Lanes, LoopInfo, MachineOp, Op, Scalar, Value};
use crate::vectorize::estimate::NOMINAL_VSCALE;
use crate::vectorize::legality::{Recurrence, ScanKind};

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
    times: Combine,
    plus: Combine,
    elem: Scalar,
    /// Those of the additions.
    flags: FpFlags,
}

impl Semiring {
    fn new(times: Combine, plus: Combine, elem: Scalar) -> Self {
        Self { times, plus, elem, flags: FpFlags::empty() }
    }
}

impl<'a> Emitter<'a> {
    /// A vector whose last lane is the last of `lanes` that is an iteration, or else `before`.
    fn last_of(&mut self, lanes: Value, before: Value, part: usize) -> Value {
        let Some(count) = self.parts[part].count else { return lanes };
        let last = self.rw.b.op_int(Op::Sub, count, 1);
        let lane = self.rw.b.op_int(Op::Max, last, 0);
        let (value, has_any) =
            (self.op(Op::Extract, &[lanes, lane]), self.rw.b.op_int(Op::Ne, count, 0));
        let [has_any, value] = [has_any, value].map(|scalar| self.splat(scalar));
        self.op(Op::Select, &[has_any, value, before])
    }

    pub(super) fn shifted_in(&mut self, before: Value, lanes: Value) -> Value {
        let one = self.rw.b.index(1);
        self.op(Op::Splice, &[before, lanes, one])
    }

    pub(super) fn next_lanes(&mut self, slot: usize, part: usize) -> Value {
        let next = self.vector(self.body.of.l.next[slot], part);
        self.movable(next)
    }

    pub(super) fn previous(&mut self, number: usize, slot: usize) {
        let mut before = self.state[number][0];
        self.define(self.body.of.l.carried[slot], |e, part| {
            let next = e.next_lanes(slot, part);
            let shifted = e.shifted_in(before, next);
            before = e.last_of(next, before, part);
            e.restored(shifted, slot)
        });
        self.produced.insert(number, vec![before]);
    }

    pub(super) fn advance_running(&mut self, number: usize, slot: usize) -> Value {
        let is_horner = matches!(
            self.body.recurrences[number],
            Recurrence::Scan { kind: ScanKind::Horner, .. }
        );
        if is_horner || self.parts.iter().all(|part| part.count.is_none()) {
            return self.produced[&number][0];
        }
        (0..self.parts.len()).fold(self.state[number][0], |before, part| {
            let next = self.next_lanes(slot, part);
            self.last_of(next, before, part)
        })
    }

    pub(super) fn scan(&mut self, number: usize, slot: usize, kind: ScanKind, steps: &[&'a Inst]) {
        let (l, own) = (self.body.of.l, self.rw.b.elem(self.state[number][0]));
        let ring = match kind {
            ScanKind::Affine if own.is_int() && self.only_restarts(slot, steps) => {
                Semiring::new(Combine::And, Combine::Add, own)
            }
            ScanKind::Affine | ScanKind::Horner => Semiring::new(Combine::Mul, Combine::Add, own),
            ScanKind::Combine(plus) => {
                let combining = steps.iter().filter(|step| step.op != Op::Select);
                let flags = combining.fold(FpFlags::all(), |all, step| all & step.flags);
                Semiring { flags, ..Semiring::new(Combine::Mul, plus, own) }
            }
            ScanKind::Latest => Semiring::new(Combine::And, Combine::Or, own.unsigned()),
        };
        let functions = if let ScanKind::Combine(combine) = kind {
            self.define(l.carried[slot], |e, _| e.identity(combine, e.slot_type(slot)));
            steps.iter().for_each(|step| self.statement(step));
            steps
                .iter()
                .filter(|step| step.op != Op::Select)
                .for_each(|step| self.rw.stand_at(step));
            self.each_part(|e, part| Affine {
                scale: Factor::One,
                shift: Factor::Lanes(e.next_lanes(slot, part)),
            })
        } else {
            self.each_part(|e, part| e.affine(ring, slot, steps, |e, value| e.vector(value, part)))
        };

        let (mut carry, factor) = (self.state[number][0], functions[0].scale);
        if kind == ScanKind::Horner {
            if self.parts.iter().all(|part| part.count.is_none()) {
                let lanes = self.horner_step(ring, &functions, carry);
                self.produced.insert(number, vec![lanes]);
                return;
            }
            let value = self.horner_value(ring, factor, carry);
            carry = self.splat(value);
        }
        let (mut befores, mut afters) = (Vec::new(), Vec::new());
        for (part, function) in functions.into_iter().enumerate() {
            let prefixes = self.prefixes(ring, function);
            // All lanes of the carry are alike, so it serves in either order.
            let alike =
                if self.is_backward(prefixes) { self.op(Op::Reverse, &[carry]) } else { carry };
            let after = self.apply(ring, prefixes, alike);
            let before = match function {
                Affine { scale: Factor::One, shift: Factor::Lanes(term) }
                    if kind == ScanKind::Affine && own.is_int() =>
                {
                    self.unreversed(&Op::Sub, &[after, term], own, FpFlags::empty())
                }
                _ => self.shifted_in(carry, after),
            };
            carry = if self.parts[part].count.is_some() {
                self.last_of(after, carry, part)
            } else {
                // Only one operation of each vector waits for the vector before.
                let whole = Affine {
                    scale: self.last_factor(prefixes.scale),
                    shift: self.last_factor(prefixes.shift),
                };
                self.apply(ring, whole, carry)
            };
            befores.push(self.restored(before, slot));
            afters.push(self.restored(after, slot));
        }
        let carry = if kind == ScanKind::Horner { self.horner_lanes(carry) } else { carry };
        self.produced.insert(number, vec![carry]);
        self.vectors[l.carried[slot].index()] = befores;
        steps.iter().for_each(|step| self.statement(step));
        self.vectors[l.next[slot].index()] = afters;
    }

    /// Whether `steps` only add to the running value or start it anew. Each factor is then 0 or 1, and
    /// can be a mask.
    fn only_restarts(&self, slot: usize, steps: &[&'a Inst]) -> bool {
        let mut running = FxHashSet::from_iter([self.body.of.l.carried[slot]]);
        steps.iter().all(|step| {
            let uses = step.args.iter().filter(|arg| running.contains(arg)).count();
            running.insert(step.result());
            step.op == Op::Select || (step.op == Op::Add && uses == 1)
        })
    }

    /// The value that the `lanes` of a recurrence by Horner's rule stand for.
    pub(super) fn end_horner(&mut self, slot: usize, steps: &[&'a Inst], lanes: Value) -> Value {
        let ring = Semiring::new(Combine::Mul, Combine::Add, self.slot_type(slot));
        // The factor does not depend on the terms, which are not there outside a step.
        let zero = self.rw.b.int(self.vector_of(ring.elem), 0);
        let factor = self
            .affine(
                ring,
                slot,
                steps,
                |e, term| if e.varies(term) { zero } else { e.vector(term, 0) },
            )
            .scale;
        self.horner_value(ring, factor, lanes)
    }

    /// For each lane, how many of the lanes before it are true in `mask`, in a signed type that
    /// holds the length of a step.
    pub(super) fn count_before(&mut self, mask: Value) -> Value {
        let longest = self.plan.lanes.most() * self.parts.len() as u32;
        let elem = Scalar::int((longest.ilog2() + 2).next_power_of_two().max(8), true);
        let ring = Semiring::new(Combine::Mul, Combine::Add, elem);
        let ones = self.rw.b.convert(mask, elem);
        let sums = self.prefixes(ring, Affine { scale: Factor::One, shift: Factor::Lanes(ones) });
        let pair = [self.factor_lanes(ring, sums.shift), ones];
        self.op(Op::Sub, &pair)
    }

    pub(super) fn last_factor(&mut self, factor: Factor) -> Factor {
        let Factor::Lanes(lanes) = factor else { return factor };
        let args = match self.rw.b.operands(lanes, &Op::Reverse) {
            Some([mirrored]) => [mirrored, self.rw.b.index(0)],
            None => [lanes, self.last_lane()],
        };
        let value = self.op(Op::Extract, &args);
        Factor::Lanes(self.splat(value))
    }

    pub(super) fn apply(&mut self, ring: Semiring, function: Affine, x: Value) -> Value {
        let bits = self.rw.b.cast(Op::Bitcast, x, ring.elem);
        let result = self.times_plus(ring, function.scale, Factor::Lanes(bits), function.shift);
        let (result, elem) = (self.factor_lanes(ring, result), self.rw.b.elem(x));
        self.rw.b.cast(Op::Bitcast, result, elem)
    }

    pub(super) fn factor_lanes(&mut self, ring: Semiring, factor: Factor) -> Value {
        match factor {
            // The scans of float sums have `nsz`, and a positive zero is cheaper to shift in.
            Factor::Zero if ring.plus == Combine::Add => {
                let ty = self.vector_of(ring.elem);
                self.rw.b.int(ty, 0)
            }
            Factor::Zero => self.identity(ring.plus, ring.elem),
            Factor::One => self.identity(ring.times, ring.elem),
            Factor::Lanes(lanes) => lanes,
        }
    }

    /// `a * b + c`, where `c` comes later in the source than `b`.
    pub(super) fn times_plus(&mut self, ring: Semiring, a: Factor, b: Factor, c: Factor) -> Factor {
        let fuses = ring.elem.is_float() && self.body.of.target.has_fma;
        let product = match (a, b, c) {
            (Factor::Zero, ..) | (_, Factor::Zero, _) => return c,
            (Factor::One, other, _) | (other, Factor::One, _) => other,
            (Factor::Lanes(a), Factor::Lanes(b), Factor::Lanes(c)) if fuses => {
                return Factor::Lanes(self.unreversed(
                    &Op::MulAdd,
                    &[a, b, c],
                    ring.elem,
                    FpFlags::empty(),
                ));
            }
            (Factor::Lanes(a), Factor::Lanes(b), _) => Factor::Lanes(self.unreversed(
                &ring.times.op(),
                &[a, b],
                ring.elem,
                FpFlags::empty(),
            )),
        };
        if c == Factor::Zero {
            return product;
        }
        let terms = [c, product].map(|factor| self.factor_lanes(ring, factor));
        Factor::Lanes(self.unreversed(&ring.plus.op(), &terms, ring.elem, ring.flags))
    }

    /// Each lane's own iteration as a function of the running value.
    fn affine(
        &mut self,
        ring: Semiring,
        slot: usize,
        steps: &[&'a Inst],
        lanes_of: impl Fn(&mut Self, Value) -> Value,
    ) -> Affine {
        let l = self.body.of.l;
        let mut known = FxHashMap::from_iter([(
            l.carried[slot],
            Affine { scale: Factor::One, shift: Factor::Zero },
        )]);
        for step in steps {
            self.rw.stand_at(step);
            let args = &step.args[usize::from(step.op == Op::Select)..];
            let args: Vec<Affine> = args
                .iter()
                .map(|arg| {
                    known.get(arg).copied().unwrap_or_else(|| {
                        let lanes = lanes_of(self, *arg);
                        let lanes = self.movable(lanes);
                        let shift = Factor::Lanes(self.rw.b.cast(Op::Bitcast, lanes, ring.elem));
                        Affine { scale: Factor::Zero, shift }
                    })
                })
                .collect();
            let condition = (step.op == Op::Select).then(|| lanes_of(self, step.args[0]));
            known.insert(step.result(), self.affine_step(ring, step, &args, condition));
        }
        known[&l.next[slot]]
    }

    fn affine_step(
        &mut self,
        ring: Semiring,
        step: &Inst,
        args: &[Affine],
        condition: Option<Value>,
    ) -> Affine {
        let (nothing, ty) =
            (Affine { scale: Factor::Zero, shift: Factor::Zero }, self.vector_of(ring.elem));
        let (minus_one, a) = (Factor::Lanes(self.rw.b.int(ty, -1)), args[0]);
        // Every step but a choice is `factor * x + y`.
        let (factor, x, y) = match step.op {
            Op::Add => (Factor::One, a, args[1]),
            Op::Sub => (minus_one, args[1], a),
            Op::Neg => (minus_one, a, nothing),
            Op::Shl => {
                let pair =
                    [Factor::One, args[1].shift].map(|factor| self.factor_lanes(ring, factor));
                (Factor::Lanes(self.op(Op::Shl, &pair)), a, nothing)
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
                        let [yes, no] = arms.map(|arm| self.factor_lanes(ring, arm));
                        Factor::Lanes(self.op(Op::Select, &[condition, yes, no]))
                    });
                return Affine { scale, shift };
            }
        };
        Affine {
            scale: self.times_plus(ring, factor, x.scale, y.scale),
            shift: self.times_plus(ring, factor, x.shift, y.shift),
        }
    }

    /// For each lane, the function of all lanes up to it, in a logarithmic number of rounds.
    pub(super) fn prefixes(&mut self, ring: Semiring, mut function: Affine) -> Affine {
        let lanes = self.plan.lanes;
        for round in 0..lanes.min.ilog2() {
            let reach = self.rw.b.index(1 << round);
            function = self.round(ring, function, reach);
        }
        if !lanes.scalable {
            return function;
        }
        // The rounds that only longer registers need.
        let vscale = self.count(Lanes { min: 1, scalable: true });
        let extra = self.rw.b.op_int(Op::Sub, vscale, 1);
        let pair = [self.rw.b.index(64), self.op(Op::LeadingZeros, &[extra])];
        let mut args = vec![self.rw.b.index(0), self.op(Op::Sub, &pair), self.rw.b.index(1)];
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
        let rounds = LoopInfo { expected_trips: Some(NOMINAL_VSCALE.ilog2()), ..vector_loop() };
        let results = self.repeat(rounds, &args, |e, params| {
            let least = e.rw.b.index(lanes.min.into());
            let reach = e.op(Op::Shl, &[least, params[0]]);
            let next = e.round(ring, with(&params[1..]), reach);
            [e.rw.b.bool(false)].into_iter().chain(vectors(next)).collect()
        });
        with(&results[1..])
    }

    /// Whether `function` comes from a backward loop, whose lanes can stay as they lie in memory.
    fn is_backward(&self, function: Affine) -> bool {
        let Factor::Lanes(shift) = function.shift else { return false };
        let Lanes { min, scalable } = self.plan.lanes;
        self.rw.b.operands::<1>(shift, &Op::Reverse).is_some() && !scalable && min <= MOST_SHUFFLED
    }

    /// [`Op::Spread`], done on the reverses of its operands.
    fn spread_backward(&mut self, operands: [Value; 2], reach: Value) -> Value {
        let count = self.plan.lanes.min;
        let k = self.rw.b.int_constant(reach).expect("a fixed vector's reach is a constant") as u32;
        let source = |j: u32| if j & k == 0 { (j / k + 1) * k } else { count + j };
        let pattern = (0..count).map(|j| source(j) as u8).collect();
        let args = operands.map(|operand| self.op(Op::Reverse, &[operand]));
        let spread = self.op(MachineOp::Shuffle(pattern).into(), &args);
        self.op(Op::Reverse, &[spread])
    }

    fn round(&mut self, ring: Semiring, function: Affine, reach: Value) -> Affine {
        let [scale, shift] = [(function.scale, Factor::One), (function.shift, Factor::Zero)].map(
            |(factor, fill)| {
                let Factor::Lanes(lanes) = factor else { return fill };
                // Where a value combined with itself stays as it is, one shuffle does.
                let is_idempotent = function.scale == Factor::One
                    && !matches!(ring.plus, Combine::Add | Combine::Xor);
                let fill = if is_idempotent { lanes } else { self.factor_lanes(ring, fill) };
                Factor::Lanes(match self.is_backward(function) {
                    true => self.spread_backward([lanes, fill], reach),
                    false => self.op(Op::Spread, &[lanes, fill, reach]),
                })
            },
        );
        Affine {
            shift: self.times_plus(ring, function.scale, shift, function.shift),
            scale: self.times_plus(ring, function.scale, scale, Factor::Zero),
        }
    }
}
