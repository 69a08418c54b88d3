//! Widening sums: `s += x[i] as u32 * y[i] as u32`. Each term of an integer sum is added in the
//! cheapest type that keeps the total, so that it may be a dot product or a sum of differences.

use super::chain::{Chain, Term};
use super::{Boxed, Hooks, Properties, Recurrence};
use crate::ir::{Combine, Function, Inst, Op, Scalar, Type, Value};
use crate::report::Remark;
use crate::vectorize::emit::Emitter;
use crate::vectorize::legality::Analysis;

pub struct WideningSum {
    slot: usize,
    terms: Vec<Term>,
}

/// How a term is added.
#[derive(Clone, Copy, Debug)]
enum Addend {
    /// Added lane by lane in this type, which is at least as wide as the sum.
    Plain(Value, Scalar),
    /// A value that fits this narrower type.
    Narrow(Value, Scalar),
    /// The product of two that fit these.
    Product([(Value, Scalar); 2]),
}

/// Terms share an accumulator if they have one type and one sign.
type Accumulator = (Type, bool);

pub fn recognise<'a>(of: &Analysis<'a>, chain: &Chain<'a>) -> Option<Boxed<'a>> {
    let terms =
        chain.terms(of, Combine::Add).filter(|_| !chain.is_read() && chain.elem.is_int())?;
    Some(Box::new(WideningSum::new(of, chain.slot, terms)))
}

impl WideningSum {
    pub fn new(of: &Analysis<'_>, slot: usize, terms: Vec<Term>) -> Self {
        Self { slot, terms: terms.into_iter().flat_map(|term| products_in(of, term)).collect() }
    }

    /// `total` plus all that the accumulators `sums` hold.
    pub fn added_to(&self, e: &mut Emitter<'_>, mut total: Value, sums: Vec<Value>) -> Value {
        for ((_, is_subtracted), lanes) in
            accumulators(e, self.slot, &self.terms).into_iter().zip(sums)
        {
            let sum = e.op(Op::Reduce(Combine::Add), &[lanes]);
            let sum = e.rw.b.convert(sum, e.slot_type(self.slot));
            total = e.op(if is_subtracted { Op::Sub } else { Op::Add }, &[total, sum]);
        }
        total
    }
}

/// An integer term that is two products, as two terms: each may then be a widening one.
fn products_in(of: &Analysis<'_>, term: Term) -> Vec<Term> {
    let is_product = |&value: &Value| {
        let factors = of.f.operands::<2>(value, &Op::Mul);
        factors.is_some_and(|factors| factors.iter().all(|&it| of.uniformity.varies(it)))
    };
    let is_pair = |inst: &&Inst| {
        matches!(inst.op, Op::Add | Op::Sub)
            && of.use_counts[term.value.index()] == 1
            && inst.args.iter().all(is_product)
    };
    let Some(pair) = of.f.def(term.value).filter(is_pair) else { return vec![term] };
    let is_subtracted = term.is_subtracted != (pair.op == Op::Sub);
    let second = Term { value: pair.args[1], is_subtracted, ..term.clone() };
    vec![Term { value: pair.args[0], ..term }, second]
}

impl Recurrence for WideningSum {
    fn slots(&self) -> Vec<usize> {
        vec![self.slot]
    }

    fn properties(&self) -> Properties {
        Properties { reduces_by: Some(Combine::Add), ..Properties::PLAIN }
    }

    fn remark(&self, _: bool) -> Option<Remark> {
        Some(Remark::WideningSum)
    }
}

impl Hooks for WideningSum {
    /// A vector for each of [`accumulators`].
    type State = Vec<Value>;

    fn start(&self, e: &mut Emitter<'_>) -> Vec<Value> {
        accumulators(e, self.slot, &self.terms)
            .into_iter()
            .map(|(ty, _)| e.rw.b.int(ty, 0))
            .collect()
    }

    fn step(&self, e: &mut Emitter<'_>, mut sums: Vec<Value>, _: Option<Vec<Value>>) -> Vec<Value> {
        let accumulators = accumulators(e, self.slot, &self.terms);
        for term in &self.terms {
            let (addend, accumulator) = addend(e, self.slot, term);
            let sum = &mut sums[accumulators.partition_point(|other| *other < accumulator)];
            // The step's own total stays off the chain that runs through the steps.
            let total = step_total(e, term, addend, accumulator.0);
            *sum = e.op(Op::Add, &[*sum, total]);
        }
        sums
    }

    fn finish(&self, e: &mut Emitter<'_>, sums: Vec<Value>, _: Value) -> Vec<Value> {
        vec![self.added_to(e, e.initial[self.slot], sums)]
    }
}

/// A vector of type `ty` whose lanes add up to the step's values of `term`.
fn step_total(e: &mut Emitter<'_>, term: &Term, addend: Addend, ty: Type) -> Value {
    let zero = e.rw.b.int(ty, 0);
    match addend {
        // In a register, a true lane is minus one.
        Addend::Plain(value, _) if e.body.of.f.int_constant(value) == Some(1) => {
            let all = e.rw.b.int(ty, -1);
            let parts = e.each_part(|e, part| {
                let gate = e.gate(&term.conditions, part);
                e.blend(gate, all, zero)
            });
            let negated = e.tree(&Op::Add, &parts);
            e.op(Op::Neg, &[negated])
        }
        Addend::Plain(value, elem) => {
            let parts = e.each_part(|e, part| gated(e, term, value, elem, part));
            e.tree(&Op::Add, &parts)
        }
        Addend::Narrow(value, elem) => {
            let mut parts = e.each_part(|e, part| gated(e, term, value, elem, part));
            let ranges = parts.iter().map(|&part| e.rw.b.range(part));
            if ranges.reduce(|a, b| a.plus(b)).is_some_and(|range| range.fits(elem)) {
                parts = vec![e.tree(&Op::Add, &parts)];
            }
            parts.into_iter().fold(zero, |total, part| e.op(Op::WideningSum, &[total, part]))
        }
        Addend::Product([(x, x_type), (y, y_type)]) => {
            (0..e.parts.len()).fold(zero, |total, part| {
                let (x, y) = (gated(e, term, x, x_type, part), e.vector(y, part));
                let y = e.rw.b.convert(y, y_type);
                e.op(Op::WideningDot, &[total, x, y])
            })
        }
    }
}

fn addend(e: &Emitter<'_>, slot: usize, term: &Term) -> (Addend, Accumulator) {
    let (f, sum, lanes) = (e.body.of.f, e.slot_type(slot), e.plan.lanes);
    let value = e.body.of.unconverted(term.value);
    // Sums that hold as many bits as a vector of narrow values.
    let sums = |bits: u32| {
        let min = lanes.min * bits / sum.bits();
        (bits < sum.bits() && min > 0).then(|| Type::Vector(sum, lanes.with_min(min)))
    };
    let product = || {
        let [x, y] = f.operands(value, &Op::Mul)?.map(|factor| e.body.of.unconverted(factor));
        let is_exact =
            f.elem(value).bits() >= sum.bits() || f.range(x).times(f.range(y)).fits(f.elem(value));
        [8, 16].into_iter().filter(|_| is_exact && sum.bits() >= 32).find_map(|bits| {
            Some((
                Addend::Product([(x, fitting(f, x, bits)?), (y, fitting(f, y, bits)?)]),
                sums(bits)?,
            ))
        })
    };
    let narrow = || {
        let bits = match term.conditions.first() {
            _ if f.elem(value) == Scalar::Bool => {
                mask_bits(f, value).unwrap_or(e.mask_numbers().bits())
            }
            Some(&(condition, _)) if !e.varies(value) => {
                mask_bits(f, condition).unwrap_or(e.mask_numbers().bits())
            }
            _ => f.elem(value).bits(),
        };
        Some((Addend::Narrow(value, fitting(f, value, bits)?), sums(bits)?))
    };
    let plain = || {
        let wide = f.operands(term.value, &Op::Convert).map(|[wide]| wide);
        let wide = wide.filter(|&wide| f.elem(wide).is_int() && f.elem(wide).bits() > sum.bits());
        let value = wide.unwrap_or(term.value);
        (Addend::Plain(value, f.elem(value)), e.vector_of(f.elem(value)))
    };
    let (addend, ty) = product().or_else(narrow).unwrap_or_else(plain);
    (addend, (ty, term.is_subtracted))
}

fn accumulators(e: &Emitter<'_>, slot: usize, terms: &[Term]) -> Vec<Accumulator> {
    let mut all: Vec<_> = terms.iter().map(|term| addend(e, slot, term).1).collect();
    all.sort();
    all.dedup();
    all
}

/// `value` as `elem` in the lanes where the term counts, and zero in the others.
fn gated(e: &mut Emitter<'_>, term: &Term, value: Value, elem: Scalar, part: usize) -> Value {
    let (lanes, gate, ty) =
        (e.vector(value, part), e.gate(&term.conditions, part), e.vector_of(elem));
    let (lanes, zero) = (e.rw.b.convert(lanes, elem), e.rw.b.int(ty, 0));
    e.blend(gate, lanes, zero)
}

fn fitting(f: &Function, value: Value, bits: u32) -> Option<Scalar> {
    [bits > 8, bits <= 8]
        .map(|signed| Scalar::int(bits, signed))
        .into_iter()
        .find(|&ty| f.range(value).fits(ty))
}

/// The width of the numbers that a condition is about.
fn mask_bits(f: &Function, mut condition: Value) -> Option<u32> {
    while f.elem(condition) == Scalar::Bool {
        condition = *f.def(condition).filter(|inst| inst.op.is_lanewise())?.args.first()?;
    }
    Some(f.elem(condition).bits())
}
