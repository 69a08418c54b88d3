//! The lanes of values, and of the operations that work lane by lane.

use super::{Emitter, Part};
use crate::analysis::polynomial::Polynomial;
use crate::ir::{FpFlags, Inst, Interval, Op, Scalar, Value};
use crate::vectorize::legality::Condition;

impl<'a> Emitter<'a> {
    pub fn varies(&self, value: Value) -> bool {
        self.body.of.uniformity.varies(value)
    }

    pub fn vector(&mut self, value: Value, part: usize) -> Value {
        if self.varies(value) {
            return self.vectors[value.index()][part];
        }
        let scalar = self.rw.get(value);
        self.splat(scalar)
    }

    pub fn each_part<T>(&mut self, mut job: impl FnMut(&mut Self, usize) -> T) -> Vec<T> {
        (0..self.parts.len()).map(|part| job(self, part)).collect()
    }

    pub fn define(&mut self, value: Value, job: impl FnMut(&mut Self, usize) -> Value) {
        self.vectors[value.index()] = self.each_part(job);
    }

    /// The lanes that count toward a carried value. Where running an iteration twice would show,
    /// those are only the fresh ones.
    pub fn counting(&mut self, part: usize, only_once: bool) -> Option<Value> {
        let Part { active, before_exit, fresh, .. } = self.parts[part];
        let committed = self.both(active, before_exit);
        self.both(committed, fresh.filter(|_| only_once))
    }

    /// The fresh lanes in which all of `conditions` hold.
    pub fn gate(&mut self, conditions: &[Condition], part: usize) -> Option<Value> {
        let counting = self.counting(part, true);
        self.narrowed(counting, conditions, part)
    }

    /// Those of `lanes` in which all of `conditions` hold.
    pub fn narrowed(
        &mut self,
        lanes: Option<Value>,
        conditions: &[Condition],
        part: usize,
    ) -> Option<Value> {
        conditions.iter().fold(lanes, |gate, &(condition, truth)| {
            let mask = self.vector(condition, part);
            let mask = if truth { mask } else { self.op(Op::Not, &[mask]) };
            self.both(gate, Some(mask))
        })
    }

    /// A polynomial of uniform atoms and of the counter, in the iteration `at`.
    pub fn evaluate(&mut self, polynomial: &Polynomial, at: Value) -> Value {
        self.rw.set(self.body.of.l.counter, at);
        self.rw.evaluate(polynomial)
    }

    /// The polynomial of an integer that moves by the same amount from each lane to the next.
    pub fn line(&self, value: Value) -> Option<Polynomial> {
        let of = &self.body.of;
        let polynomial = of.f.elem(value).is_int().then(|| of.polynomials.of(value))?;
        of.uniformity.slope(&polynomial).map(|_| polynomial)
    }

    pub fn slope(&mut self, line: &Polynomial) -> Value {
        let slope = self.body.of.uniformity.slope(line).expect("a line has a slope");
        self.evaluate(&slope, self.base)
    }

    /// The first lane of a line.
    pub fn first_lane(&mut self, line: &Polynomial, part: usize) -> Value {
        let (origin, slope) = (self.evaluate(line, self.base), self.slope(line));
        let shift = self.op(Op::Mul, &[slope, self.parts[part].offset]);
        self.op(Op::Add, &[origin, shift])
    }

    /// `origin + slope * n` for each lane's distance `n` from the step's first, wrapped to `elem`.
    /// All but the origin is the same in every step.
    pub fn ramp(&mut self, origin: Value, slope: Value, elem: Scalar, part: usize) -> Value {
        let [origin, slope, offset] = [origin, slope, self.parts[part].offset].map(|scalar| {
            let narrow = self.rw.b.convert(scalar, elem);
            self.splat(narrow)
        });
        let ty = self.vector_of(elem);
        let iota = self.rw.b.typed(Op::Iota, &[], ty);
        let distance = self.op(Op::Add, &[iota, offset]);
        let rise = self.op(Op::Mul, &[distance, slope]);
        self.op(Op::Add, &[origin, rise])
    }

    /// Any polynomial of the loop, wrapped to `elem`.
    pub fn lanes_of(&mut self, polynomial: &Polynomial, elem: Scalar, part: usize) -> Value {
        let counter = self.body.of.l.counter;
        let (mut line, mut others) =
            polynomial.partition(|atom| atom == counter || !self.varies(atom));
        if line.linear_in(counter).is_none() {
            (line, others) = (Polynomial::default(), polynomial.clone());
        }
        let (origin, slope) = (self.evaluate(&line, self.base), self.slope(&line));
        let mut sum = self.ramp(origin, slope, elem, part);
        for (product, coefficient) in others.terms() {
            let ty = self.vector_of(elem);
            let mut term = self.rw.b.int(ty, coefficient.into());
            for &atom in product {
                let factor = if atom == counter {
                    self.lanes_of(&Polynomial::atom(counter), elem, part)
                } else if let Some((line, mask)) = self.low_bits(atom) {
                    let lanes = self.lanes_of(&line, elem, part);
                    self.rw.b.op_int(Op::And, lanes, mask)
                } else {
                    let lanes = self.vector(atom, part);
                    self.rw.b.convert(lanes, elem)
                };
                term = self.op(Op::Mul, &[term, factor]);
            }
            sum = self.op(Op::Add, &[sum, term]);
        }
        sum
    }

    /// The line and the mask of an index such as `i & 3`, which can be made in narrow lanes.
    fn low_bits(&self, index: Value) -> Option<(Polynomial, i128)> {
        let f = self.body.of.f;
        let [whole, mask] = f.operands(index, &Op::And).filter(|_| f.elem(index) == Scalar::I64)?;
        Some((self.line(whole)?, f.int_constant(mask)?))
    }

    pub fn lanewise(&mut self, inst: &'a Inst) {
        if let Op::Fence(_) = inst.op {
            return self.define(inst.result(), |e, part| e.vector(inst.args[0], part));
        }
        let elem = self.body.of.f.elem(inst.result());
        let source =
            if inst.op == Op::Convert && elem.is_int() { inst.args[0] } else { inst.result() };
        if let Some(line) = self.line(source) {
            return self.define(inst.result(), |e, part| e.lanes_of(&line, elem, part));
        }
        if let Some(line) = self.body.of.float_ramp(inst) {
            return self.define(inst.result(), |e, part| {
                let lanes = e.lanes_of(&line, Scalar::I32, part);
                e.rw.b.convert(lanes, elem)
            });
        }
        let (op, args) =
            self.relaxed_extreme(inst).unwrap_or_else(|| (inst.op.clone(), inst.args.clone()));
        self.define(inst.result(), |e, part| {
            let special = e
                .narrow_bounds_test(inst, part)
                .or_else(|| e.threshold(inst, part))
                .or_else(|| e.bit_test(inst, part))
                .or_else(|| e.compared_choice(inst, part));
            special.or_else(|| e.periodic(inst)).unwrap_or_else(|| {
                let args: Vec<Value> = args.iter().map(|&arg| e.vector(arg, part)).collect();
                e.unreversed(&op, &args, elem, inst.flags)
            })
        });
        self.place_barrier(inst.result());
    }

    /// A step of a minimum or maximum whose running value is known to be a number.
    fn relaxed_extreme(&self, inst: &Inst) -> Option<(Op, Vec<Value>)> {
        let recurrences = matches!(inst.op, Op::Min | Op::Max).then_some(&self.body.recurrences)?;
        recurrences.iter().find_map(|recurrence| recurrence.relaxed(inst))
    }

    /// Works on reversed operands as they lie in memory, so that a backward loop shuffles nothing.
    pub fn unreversed(&mut self, op: &Op, args: &[Value], elem: Scalar, flags: FpFlags) -> Value {
        let (b, ty) = (&self.rw.b, self.vector_of(elem));
        let is_reversed = |&arg: &Value| b.operands::<1>(arg, &Op::Reverse).is_some();
        let is_even =
            |&arg: &Value| b.constant(arg).is_some() || b.operands::<1>(arg, &Op::Splat).is_some();
        if !args.iter().any(is_reversed) || !args.iter().all(|arg| is_reversed(arg) || is_even(arg))
        {
            return self.rw.b.typed_with(op.clone(), args, ty, flags);
        }
        let args: Vec<Value> = args.iter().map(|&arg| self.op(Op::Reverse, &[arg])).collect();
        let result = self.rw.b.typed_with(op.clone(), &args, ty, flags);
        self.op(Op::Reverse, &[result])
    }

    /// A bounds test of a narrow subscript, in the subscript's own width.
    fn narrow_bounds_test(&mut self, inst: &Inst, part: usize) -> Option<Value> {
        let f = self.body.of.f;
        let extent = (inst.op == Op::InRange)
            .then(|| inst.args[1])
            .filter(|&extent| !self.varies(extent))?;
        let [narrow] =
            f.operands(inst.args[0], &Op::Convert).filter(|&[narrow]| f.elem(narrow).is_int())?;
        let ty = Some(f.elem(narrow)).filter(|ty| ty.bits() < f.elem(extent).bits())?;
        let extent = self.rw.get(extent);
        let last = self.rw.b.op_int(Op::Sub, extent, 1);
        let highest = self.rw.b.op_int(Op::Min, last, ty.highest());
        let (highest, subscript) =
            (self.rw.b.convert(highest, ty.unsigned()), self.vector(narrow, part));
        let pair = [self.rw.b.convert(subscript, ty.unsigned()), self.splat(highest)];
        let is_filled = self.rw.b.op_int(Op::Ne, extent, 0);
        let tests = [self.op(Op::Le, &pair), self.splat(is_filled)];
        Some(self.op(Op::And, &tests))
    }

    /// A comparison of a uniform value with a choice between two others is made on scalars.
    fn compared_choice(&mut self, inst: &Inst, part: usize) -> Option<Value> {
        let is_alone = |&side: &usize| inst.op.is_comparison() && !self.varies(inst.args[1 - side]);
        let side = (0..2).find(is_alone)?;
        let (choice, b) = (self.vector(inst.args[side], part), &mut self.rw.b);
        let [condition, yes, no] = b.operands(choice, &Op::Select)?;
        let mut scalar = |arm: Value| match b.constant(arm) {
            Some(number) => Some(b.number(number.ty(), number)),
            None => b.operands(arm, &Op::Splat).map(|[scalar]| scalar),
        };
        let [yes, no] = [scalar(yes)?, scalar(no)?].map(|arm| {
            let mut args = [self.rw.get(inst.args[1 - side]); 2];
            args[side] = arm;
            let holds = self.op(inst.op.clone(), &args);
            self.splat(holds)
        });
        Some(self.op(Op::Select, &[condition, yes, no]))
    }

    /// A comparison of the counter with a uniform bound is true up to some lane, or from it.
    fn threshold(&mut self, inst: &Inst, part: usize) -> Option<Value> {
        let of = &self.body.of;
        let is_tame = |&arg: &Value| {
            of.f.elem(arg) == Scalar::I64 && Interval::NO_WRAP.contains(of.f.range(arg))
        };
        if !matches!(inst.op, Op::Lt | Op::Le) || !inst.args.iter().all(is_tame) {
            return None;
        }
        // True where this is positive.
        let margin = (&self.line(inst.args[1])? - &self.line(inst.args[0])?)
            .plus((inst.op == Op::Le).into());
        let (margin, from_there) = match of.uniformity.slope(&margin)?.as_constant()? {
            -1 => (margin, false),
            1 => (margin.times(-1).plus(1), true),
            _ => return None,
        };
        let count = self.first_lane(&margin, part);
        let mask = self.first_lanes(count);
        Some(if from_there { self.op(Op::Not, &[mask]) } else { mask })
    }

    /// The low bits of an index that every vector starts on a multiple of: the same in each step.
    fn periodic(&mut self, inst: &Inst) -> Option<Value> {
        let (f, (index, factor)) = (self.body.of.f, self.body.patterns.phase.as_ref()?);
        let (&wide, constant) = (inst.args.first()?, f.int_constant(*inst.args.get(1)?)?);
        let bits = match inst.op {
            Op::And => constant,
            Op::Rem if f.range(wide).low >= 0 && (constant as u64).is_power_of_two() => {
                constant - 1
            }
            _ => return None,
        };
        let whole = f.operands(wide, &Op::Convert).map_or(wide, |[whole]| whole);
        let period = self.plan.stride.min.min(*factor);
        if !(0..i128::from(period)).contains(&bits) || self.line(whole).as_ref() != Some(index) {
            return None;
        }
        let ty = self.vector_of(f.elem(wide));
        let iota = self.rw.b.typed(Op::Iota, &[], ty);
        Some(self.rw.b.op_int(Op::And, iota, bits))
    }
}
