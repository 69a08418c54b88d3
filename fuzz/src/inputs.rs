//! Finds inputs for any kernel, knowing only its IR.
//!
//! Random arguments mostly fail the first check. So the reference runs, and the arguments are
//! repaired by what its error says, until the kernel gets to its end with arrays that only just
//! suffice.

use dslc::interpret::{Argument, Stop};
use dslc::ir::{FpFlags, Function, Number, Op, PublicType, Scalar};
use fastrand::Rng;

use crate::reference::{Case, MOST_STEPS};

const LONGEST: usize = 40_000;
/// As a rule, longer runs cost more than they find.
const USUAL_STEPS: u64 = 20_000;
const WIDE_STEPS: u64 = 150_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Usual,
    /// Every extent is enough for an unrolled step or a whole tile.
    Wide,
    /// One extent is very long, for blocking, alignment and narrow counts.
    Long,
}

pub struct Inputs<'a> {
    kernel: &'a Function,
    pub rng: Rng,
    /// Floats should often be small and whole, or regrouped sums could not be compared.
    is_relaxed: bool,
    /// The largest extent to draw, as a rule.
    pub scale: usize,
    /// Of the input in hand.
    size: Size,
    /// The input in hand has any floats although the kernel is relaxed, for its strict parts.
    is_wild: bool,
}

/// How the elements of one array are drawn.
#[derive(Clone, Copy)]
enum Style {
    Between(i64, i64),
    /// One value but for a few elements, so that searches go far and branches are uniform.
    Mostly(i64),
    Rising,
    Noise,
    Awkward,
}

impl<'a> Inputs<'a> {
    pub fn new(kernel: &'a Function, seed: u64) -> Self {
        let rounds_freely = FpFlags::all() - FpFlags::NSZ;
        let mut computations = kernel
            .walk(&kernel.body)
            .filter(|inst| inst.op.is_lanewise() && !matches!(inst.op, Op::Fence(_)));
        let is_relaxed = computations.any(|inst| inst.flags.intersects(rounds_freely));
        Self {
            kernel,
            rng: Rng::with_seed(seed),
            is_relaxed,
            scale: 300,
            size: Size::Usual,
            is_wild: false,
        }
    }

    /// An input on which the kernel ends in time, and usually without an error.
    pub fn case(&mut self) -> Option<Case> {
        let is_long = self.scale >= 300 && self.rng.u32(..40) == 0;
        self.case_of(if is_long { Size::Long } else { Size::Usual })
    }

    pub fn case_of(&mut self, size: Size) -> Option<Case> {
        (self.size, self.is_wild) = (size, !self.is_relaxed || self.rng.bool());
        let mut case = self.drawn();
        let mut grown = Vec::new();
        for _ in 0..8 + 3 * case.arguments.len() {
            let mut arguments = case.arguments.clone();
            match &case.expected.result {
                Ok(_) | Err(Stop::Fault(_)) => break,
                Err(Stop::StepLimit) => self.reduce(&mut arguments),
                Err(Stop::Failure { message, .. }) => {
                    grown.extend(self.repair(&mut arguments, message))
                }
            }
            case = self.run(arguments);
        }
        if case.expected.result.is_ok() && !grown.is_empty() {
            let mut arguments = case.arguments.clone();
            for k in grown {
                let array = self.kernel.signature.params[k].array.expect("only arrays grow");
                self.resize(
                    &mut arguments,
                    k,
                    case.reach[array.0 as usize].next_multiple_of(self.per_record(k)),
                );
            }
            let tight = self.run(arguments);
            case = if tight.expected.result.is_ok() { tight } else { case };
        }
        (case.expected.result != Err(Stop::StepLimit)).then_some(case)
    }

    /// `case` with one thing wrong: an array cut short, or an odd element or scalar.
    pub fn spoiled(&mut self, case: &Case) -> Option<Case> {
        let mut arguments = case.arguments.clone();
        let wants_scalar = self.rng.u32(..4) == 0;
        let mut choices: Vec<_> = arguments.iter_mut().collect();
        choices.retain(|argument| !wants_scalar || matches!(argument, Argument::Scalar(_)));
        let chosen = self.rng.choice(choices)?;
        let flaw = if self.rng.bool() { Flaw::Length } else { Flaw::Value };
        spoil(&mut self.rng, chosen, flaw)?;
        Some(self.run(arguments)).filter(|case| case.expected.result != Err(Stop::StepLimit))
    }

    /// How many elements of the raw parameter `k` one of a caller's has.
    fn per_record(&self, k: usize) -> usize {
        let param = &self.kernel.signature.params[k];
        let owner = param.array.and_then(|array| self.kernel.owner_of(array));
        owner.map_or(1, |at| {
            self.kernel.api().params[at].ty.size() as usize * 8 / param.ty.scalar().bits() as usize
        })
    }

    /// Gives all the arrays of a parameter the same whole number of records.
    fn complete_records(&mut self, arguments: &mut [Argument]) {
        for param in self
            .kernel
            .api()
            .params
            .iter()
            .filter(|param| param.has_records() || !param.passing.is_slice())
        {
            let Argument::Array(first) = &arguments[param.raw.start] else { continue };
            let count = if param.passing.is_slice() {
                first.len() / self.per_record(param.raw.start)
            } else {
                1
            };
            param.raw.clone().for_each(|k| self.resize(arguments, k, count * self.per_record(k)));
        }
    }

    fn run(&mut self, mut arguments: Vec<Argument>) -> Case {
        self.complete_records(&mut arguments);
        let step_limit = match self.size {
            Size::Usual => USUAL_STEPS,
            Size::Wide => WIDE_STEPS,
            Size::Long => MOST_STEPS,
        };
        Case::within(step_limit, self.kernel, arguments)
    }

    fn drawn(&mut self) -> Case {
        let params = &self.kernel.signature.params;
        let count =
            params.iter().filter(|p| p.array.is_none() && p.ty == PublicType::Index).count();
        let mut extents: Vec<_> = (0..count.max(1)).map(|_| self.extent()).collect();
        let larger = match (self.size, count) {
            (Size::Usual, _) => None,
            (Size::Wide, ..2) => Some((130..700, 0..1)),
            (Size::Wide, 2) => Some((24..200, 5..41)),
            (Size::Wide, _) => Some((30..100, 4..14)),
            (Size::Long, ..2) => Some((300..18_000, 0..1)),
            (Size::Long, _) => Some((300..1500, 1..9)),
        };
        if let Some((longest, others)) = larger {
            extents.fill_with(|| self.rng.usize(others.clone()));
            extents[0] = self.rng.usize(longest);
        }
        let len =
            if self.size != Size::Usual || self.rng.bool() { extents[0] } else { self.extent() };
        self.rng.shuffle(&mut extents);
        let arguments = params.iter().map(|param| match (param.array, param.ty) {
            (Some(_), ty) => Argument::Array(self.elements(ty.scalar(), len)),
            (None, PublicType::Index) => {
                Argument::Scalar(Number::int(Scalar::I64, extents.pop().unwrap_or(0) as i128))
            }
            (None, PublicType::Scalar(ty)) => {
                let style =
                    if self.rng.u32(..5) == 0 { self.style(ty) } else { Style::Between(-1, 4) };
                Argument::Scalar(self.number(ty, style, 9, 1))
            }
        });
        let arguments = arguments.collect();
        self.run(arguments)
    }

    fn extent(&mut self) -> usize {
        let most = [3, 10, 20, 20, 40, 70, 70, 140, 300][self.rng.usize(..9)];
        self.rng.usize(..=self.scale.min(most))
    }

    /// Makes the work smaller: one extent or every array.
    fn reduce(&mut self, arguments: &mut [Argument]) {
        let spared = self.rng.usize(..=arguments.len());
        for (k, (param, argument)) in self.kernel.signature.params.iter().zip(arguments).enumerate()
        {
            match argument {
                Argument::Array(elements) => elements.truncate(elements.len() * 2 / 3),
                Argument::Scalar(number) if param.ty.scalar().is_int() && k != spared => {
                    *number = Number::int(number.ty(), (number.as_int() / 3).clamp(-3, 40));
                }
                Argument::Scalar(_) => {}
            }
        }
    }

    /// Answers an error. Gives the parameter whose array has grown with room to spare.
    fn repair(&mut self, arguments: &mut [Argument], message: &str) -> Option<usize> {
        let params = &self.kernel.signature.params;
        let name = message.split('`').nth(1);
        let named = params.iter().position(|p| p.array.is_some() && Some(p.name.as_str()) == name);
        let numbers: Vec<i64> =
            message.split([' ', ',']).filter_map(|word| word.parse().ok()).collect();
        let modest = |n: i64| usize::try_from(n).ok().filter(|&n| n < LONGEST);
        match (named, numbers.as_slice()) {
            (Some(k), &[_, needed]) if message.contains("shape needs") => match modest(needed) {
                Some(len) => self.resize(arguments, k, len * self.per_record(k)),
                None => self.reduce(arguments),
            },
            // The message for records with arrays in them names their axis 0.
            (Some(k), &[subscript, _] | &[subscript, 0, _])
                if modest(subscript).is_some()
                    && (numbers.len() == 2 || self.per_record(k) > 1)
                    && self.rng.u32(..8) > 0 =>
            {
                self.resize(
                    arguments,
                    k,
                    LONGEST.min(6 * subscript as usize + 300) * self.per_record(k),
                );
                return Some(k);
            }
            _ if message.contains("require") && self.rng.u32(..4) > 0 => {
                self.relate_lengths(arguments, &numbers)
            }
            _ => self.tame(arguments),
        }
        None
    }

    /// Guesses at a `require`: one length is a multiple of another, or of a number in the message.
    fn relate_lengths(&mut self, arguments: &mut [Argument], numbers: &[i64]) {
        let sizes = arguments.iter().map(|argument| match argument {
            Argument::Array(elements) => elements.len() as i64,
            Argument::Scalar(number) => number.bits() as i64,
        });
        let sizes: Vec<_> =
            sizes.chain(numbers.iter().copied()).filter(|n| (0..1000).contains(n)).collect();
        let size =
            self.rng.choice(sizes).unwrap_or(1) as usize * [1, 1, 1, 2, 3, 4][self.rng.usize(..6)];
        let k = self.rng.usize(..arguments.len().max(1));
        self.resize(arguments, k, size);
    }

    /// Makes some integers small and positive, as subscripts and divisors need to be.
    fn tame(&mut self, arguments: &mut [Argument]) {
        for argument in arguments {
            let numbers = match argument {
                Argument::Array(elements) => elements.as_mut_slice(),
                Argument::Scalar(number) => std::slice::from_mut(number),
            };
            let most = [2, 4, 12, 60][self.rng.usize(..4)];
            if self.rng.u32(..3) > 0 {
                let is_wild = |number: &&mut Number| {
                    number.ty().is_int() && !(1..=60).contains(&number.as_int())
                };
                for number in numbers.iter_mut().filter(is_wild) {
                    *number = Number::int(number.ty(), self.rng.i128(1..=most));
                }
            }
        }
    }

    /// New elements are like the old ones.
    fn resize(&mut self, arguments: &mut [Argument], k: usize, len: usize) {
        let Some(Argument::Array(elements)) = arguments.get_mut(k) else { return };
        if elements.len() < 8 {
            elements.extend(self.elements(self.kernel.signature.params[k].ty.scalar(), 16));
        }
        let old = elements.clone();
        elements.resize_with(len, || old[self.rng.usize(..old.len())]);
    }

    fn style(&mut self, ty: Scalar) -> Style {
        let choices = match (self.is_relaxed && ty.is_float(), self.is_wild) {
            (false, _) => 0..15,
            (true, false) => 0..8,
            (true, true) => 7..16,
        };
        match self.rng.u32(choices) {
            0 => Style::Between(0, 1),
            1..4 => Style::Between(-4, 4),
            4 => Style::Between(0, 30),
            5 | 6 => Style::Mostly(self.rng.i64(0..7)),
            7 => Style::Rising,
            8..12 => Style::Noise,
            _ => Style::Awkward,
        }
    }

    fn elements(&mut self, ty: Scalar, len: usize) -> Vec<Number> {
        let style = self.style(ty);
        (0..len).map(|position| self.number(ty, style, position, len)).collect()
    }

    fn number(&mut self, ty: Scalar, style: Style, position: usize, len: usize) -> Number {
        let whole = match style {
            Style::Between(low, high) => self.rng.i64(low..=high),
            Style::Mostly(_) if self.rng.usize(..len) < 3 => self.rng.i64(-1..8),
            Style::Mostly(usual) => usual,
            Style::Rising => position as i64 / 2,
            Style::Noise if ty.is_float() => {
                return Number::float(ty, (self.rng.f64() - 0.4) * 10f64.powi(self.rng.i32(-1..4)));
            }
            Style::Noise => self.rng.i64(..),
            Style::Awkward => return awkward(&mut self.rng, ty),
        };
        Number::int(ty, whole.into())
    }
}

/// What to make wrong about an array. A scalar has only a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flaw {
    Length,
    Value,
}

/// Gives `None` for an empty array.
pub fn spoil(rng: &mut Rng, argument: &mut Argument, flaw: Flaw) -> Option<()> {
    let odd = |rng: &mut Rng, old: Number| match rng.u32(..3) {
        0 if old.ty().is_float() => Number::float(old.ty(), f64::NAN),
        0 => Number::int(old.ty(), old.as_int() + rng.i128(-9..10)),
        _ => awkward(rng, old.ty()),
    };
    match argument {
        Argument::Scalar(number) => *number = odd(rng, *number),
        Argument::Array(elements) => {
            let last = elements.len().checked_sub(1)?;
            let anywhere = rng.usize(..=last);
            if flaw == Flaw::Length {
                elements.truncate(if rng.bool() { last } else { anywhere });
            } else {
                // Recurrences often start from the first element.
                let at = if rng.u32(..3) == 0 { 0 } else { anywhere };
                elements[at] = odd(rng, elements[at]);
            }
        }
    }
    Some(())
}

/// A value at the edge of its type, or of a conversion to another.
pub fn awkward(rng: &mut Rng, ty: Scalar) -> Number {
    if !ty.is_float() {
        let edges =
            [0, 0, ty.lowest(), ty.highest(), 1 << rng.u32(..ty.bits()), rng.i128(-130..260)];
        return Number::int(ty, edges[rng.usize(..edges.len())] + [0, 0, 1, -1][rng.usize(..4)]);
    }
    let infinity = Number::float(ty, f64::INFINITY).bits();
    let power = Number::float(
        ty,
        2f64.powi([-14, -1, 7, 8, 15, 16, 23, 24, 31, 32, 52, 63, 64][rng.usize(..13)]),
    );
    let magnitude = match rng.u32(..10) {
        0 => Number::float(ty, f64::NAN).bits(),
        1 => infinity - rng.u64(..2),
        2 | 3 => 0,
        4 => rng.u64(1..1 << 23),
        5 | 6 => power.bits() + rng.u64(..3) - 1,
        7 => rng.u64(..infinity),
        _ => Number::float(ty, f64::from(rng.u32(..8)) / 2.0).bits(),
    };
    Number::from_bits(ty, magnitude | u64::from(rng.bool()) << (ty.bits() - 1))
}
