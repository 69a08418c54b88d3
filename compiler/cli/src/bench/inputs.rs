//! Makes up arguments that a kernel accepts.
//!
//! A declared shape tells an array's length. Other lengths, inferred extents and integer values are
//! guessed: the
//! interpreter tries the usual choice first, and then choices that differ from it in more and more
//! parameters.

use dslc::interpret::{self, Argument, Outcome, Settings, Stop};
use dslc::ir::api::{Api, Formula, ScalarType};
use dslc::ir::{Function, Number, Scalar};
use dslc::passes::expose_checks;

use crate::call::data::{self, Data};
use crate::call::shape::{Known, index};
use crate::call::values::Given;

/// The size at which choices are tried.
const TRIAL_SIZE: usize = 256;
/// With fewer, the kernel has not gone through an array of that size.
const MIN_STEPS: u64 = 2 * TRIAL_SIZE as u64;
const STEPS_PER_TRIAL: u64 = 3_000_000;
const STEPS_IN_ALL: u64 = 20_000_000;
const MAX_TRIALS: usize = 3000;

/// From the size to a length, or to the value of an integer. The first is the usual one.
const LENGTHS: &[fn(usize) -> usize] = &[
    |n| n,
    |_| 16,
    |n| 2 * n,
    |n| 3 * n,
    |n| 4 * n,
    |n| n.isqrt(),
    |n| n + 1,
    |n| n + 15,
    |n| n / 2,
    |n| n / 8,
    |n| n / 32,
    |_| 256,
];

/// A way to make a kernel's arguments at any size.
pub struct Recipe<'a> {
    kernel: &'a Function,
    /// The user's own arguments.
    given: &'a Given,
    /// For each parameter and then each inferred extent, a position in `LENGTHS`.
    choices: Vec<usize>,
    fill: Fill,
}

/// What the arrays hold.
#[derive(Clone, Copy)]
enum Fill {
    Random,
    /// Likewise, but floats are within the domain of roots and logarithms.
    PositiveFloats,
    /// Integers are below 16, and so can be subscripts.
    SmallIntegers,
    /// A search for a difference goes to the end.
    Ones,
    /// So does a search for a number above some limit.
    Zeros,
    /// And one for a number outside some limits.
    LikeScalars,
}

impl<'a> Recipe<'a> {
    /// The first recipe that the kernel accepts and has work to do on, or else the one
    /// with the most work. The error is what it said to the usual one.
    pub fn find(kernel: &'a Function, given: &'a Given) -> Result<Self, String> {
        let exposed = expose_checks(kernel);
        let settings = Settings { step_limit: STEPS_PER_TRIAL, ..Settings::default() };
        let run = |arguments: &[Data]| {
            interpret::run(&exposed, &data::for_interpreter(kernel, arguments), &settings)
        };
        let recipes = all_choices(kernel.api(), given).into_iter().flat_map(|choices| {
            let fills =
                [Fill::Random, Fill::SmallIntegers, Fill::Ones, Fill::Zeros, Fill::LikeScalars];
            fills.map(|fill| Self { kernel, given, choices: choices.clone(), fill })
        });
        let (mut steps, mut complaint) = (0, None);
        let (mut busiest, mut work_to_beat) = (None, 0);
        for recipe in recipes {
            let Some(arguments) = recipe.arguments(TRIAL_SIZE) else { continue };
            let outcome = run(&arguments);
            match outcome.result {
                Ok(_) if outcome.steps >= MIN_STEPS && has_nan(&outcome) => {
                    let positive = Self {
                        fill: Fill::PositiveFloats,
                        choices: recipe.choices.clone(),
                        ..recipe
                    };
                    let outcome = positive.arguments(TRIAL_SIZE).map(|arguments| run(&arguments));
                    let is_better = outcome.is_some_and(|it| {
                        it.result.is_ok() && it.steps >= MIN_STEPS && !has_nan(&it)
                    });
                    return Ok(if is_better { positive } else { recipe });
                }
                Ok(_) if outcome.steps >= MIN_STEPS => return Ok(recipe),
                Ok(_) if outcome.steps >= work_to_beat => {
                    (busiest, work_to_beat) = (Some(recipe), outcome.steps + 1);
                }
                Err(Stop::Failure { message, .. }) => complaint = complaint.or(Some(message)),
                Ok(_) | Err(_) => {}
            }
            // Making the arguments is work too.
            steps += outcome.steps
                + arguments.iter().map(|each| each.places().count() as u64).sum::<u64>();
            if steps > STEPS_IN_ALL {
                break;
            }
        }
        busiest.ok_or_else(|| complaint.unwrap_or_else(|| "it runs too long".to_owned()))
    }

    /// `None` if an array would be too large.
    pub fn arguments(&self, size: usize) -> Option<Vec<Data>> {
        let api = self.kernel.api();
        let mut random = fastrand::Rng::with_seed(1);
        let mut arguments = self.given.arguments.clone();
        // Extents are chosen so that the array of the highest rank has about `size` elements.
        let side = (size as f64).powf(1.0 / highest_rank(api) as f64).round() as usize;
        let chosen = |at: usize| LENGTHS[self.choices[at]](side);
        for (at, param) in
            api.params.iter().enumerate().filter(|(_, param)| !param.passing.is_slice())
        {
            let steps_by_one = self.choices[at] == 0 && is_last_stride(api, at);
            let count = if steps_by_one { 1 } else { chosen(at) };
            if arguments[at].is_none() {
                arguments[at] = Some(filled(Data::zeros(&param.ty, None)?, |ty| scalar(ty, count)));
            }
        }
        let mut known = Known::new(api, &arguments, &self.given.shapes);
        for (position, inferred) in known.inferred.iter_mut().enumerate() {
            inferred.get_or_insert(index(chosen(api.params.len() + position)));
        }
        for (at, param) in api.params.iter().enumerate() {
            if arguments[at].is_none() {
                let len = known
                    .shape(at)
                    .map_or_else(|| LENGTHS[self.choices[at]](size), |shape| shape.len);
                arguments[at] = Some(filled(Data::zeros(&param.ty, Some(len))?, |ty| {
                    self.element(ty, side, &mut random)
                }));
            }
        }
        arguments.into_iter().collect()
    }

    fn element(&self, ty: ScalarType, side: usize, random: &mut fastrand::Rng) -> Number {
        match (self.fill, data::outer_type(ty)) {
            (Fill::Ones, any) => Number::int(any, 1),
            (Fill::Zeros, any) => Number::int(any, 0),
            (Fill::LikeScalars, _) => scalar(ty, side),
            (Fill::PositiveFloats, float) if float.is_float() => {
                Number::float(float, 1.0 - random.f64())
            }
            (_, float) if float.is_float() => Number::float(float, random.f64() * 2.0 - 1.0),
            (Fill::Random | Fill::PositiveFloats, int) if ty != ScalarType::Index => {
                Number::from_bits(int, random.u64(..))
            }
            (_, int) => Number::int(int, random.i128(1..16)),
        }
    }
}

/// Such a call has probably taken slow paths that real data does not.
fn has_nan(outcome: &Outcome) -> bool {
    let elements = outcome.arguments.iter().flat_map(|argument| match argument {
        Argument::Scalar(_) => [].as_slice(),
        Argument::Array(elements) => elements,
    });
    outcome
        .result
        .iter()
        .flatten()
        .chain(elements)
        .any(|it| it.ty().is_float() && it.as_float().is_nan())
}

fn filled(mut data: Data, mut value: impl FnMut(ScalarType) -> Number) -> Data {
    data.places().for_each(|(ty, at)| data::encode(ty, value(ty), &mut data.bytes[at..]));
    data
}

fn scalar(ty: ScalarType, count: usize) -> Number {
    match data::outer_type(ty) {
        // Repeated scaling by a half reaches zero, where other factors stay among slow subnormals.
        float if float.is_float() => Number::float(float, 0.5),
        Scalar::Bool => true.into(),
        int => Number::int(int, (count as i128).min(int.highest())),
    }
}

/// The most axes of any parameter whose extents are not constants, and at least 1.
fn highest_rank(api: &Api) -> usize {
    let shapes = api.params.iter().map(|param| param.shape.iter());
    shapes
        .map(|axes| axes.filter(|axis| !matches!(axis.extent, Formula::Constant(_))).count())
        .fold(1, usize::max)
}

fn is_last_stride(api: &Api, position: usize) -> bool {
    api.params.iter().any(|param| {
        param.shape.last().and_then(|axis| axis.stride.as_ref()?.as_param()) == Some(position)
    })
}

/// Choices for all parameters, those with fewer unusual ones first.
fn all_choices(api: &Api, given: &Given) -> Vec<Vec<usize>> {
    let count = api.params.len() + api.inferred.len();
    let is_open = |&at: &usize| match api.params.get(at) {
        Some(_) if given.arguments[at].is_some() => false,
        Some(param) if param.passing.is_slice() => {
            param.shape.is_empty() || param.shape.iter().any(|axis| axis.extent == Formula::Unknown)
        }
        Some(param) => param.ty.holds(|ty| data::outer_type(ty).is_int()),
        None => true,
    };
    let open: Vec<_> = (0..count).filter(is_open).collect();
    let mut all = vec![vec![0; count]];
    let mut next = 0;
    while next < all.len() && all.len() < MAX_TRIALS {
        let base = all[next].clone();
        let settled = base.iter().rposition(|&choice| choice != 0);
        for choice in 1..LENGTHS.len() {
            for &at in open.iter().rev().filter(|&&at| Some(at) > settled) {
                all.push(base.clone());
                all.last_mut().expect("it was just pushed")[at] = choice;
            }
        }
        next += 1;
    }
    all
}
