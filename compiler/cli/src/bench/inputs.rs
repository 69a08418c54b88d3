//! Makes up arguments that a kernel accepts.
//!
//! A declared shape tells an array's length. Other lengths and the integer scalars are guessed: the
//! interpreter tries the usual choice first, and then choices that differ from it in more and more
//! parameters.

use dslc::interpret::{self, Argument, Settings, Stop};
use dslc::ir::{Function, Number, Param, PublicType, Scalar};
use dslc::passes::expose_checks;

use crate::call::native::numbers;
use crate::call::shape::{self, Shape};
use crate::call::values::MAX_MADE_LEN;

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
    given: &'a [Option<Argument>],
    /// For each parameter, a position in `LENGTHS`.
    choices: Vec<usize>,
    fill: Fill,
}

/// What the arrays hold.
#[derive(Clone, Copy)]
enum Fill {
    Random,
    /// Integers are below 16, and so can be subscripts.
    SmallIntegers,
    /// A search for a difference goes to the end.
    Ones,
}

impl<'a> Recipe<'a> {
    /// The first recipe that the kernel accepts and has work to do on, or else the one
    /// with the most work. The error is what it said to the usual one.
    pub fn find(kernel: &'a Function, given: &'a [Option<Argument>]) -> Result<Self, String> {
        let exposed = expose_checks(kernel);
        let settings = Settings { step_limit: STEPS_PER_TRIAL, ..Settings::default() };
        let recipes = all_choices(kernel, given).into_iter().flat_map(|choices| {
            let fills = [Fill::Random, Fill::SmallIntegers, Fill::Ones];
            fills.map(|fill| Self { kernel, given, choices: choices.clone(), fill })
        });
        let (mut steps, mut complaint) = (0, None);
        let (mut busiest, mut work_to_beat) = (None, 0);
        for recipe in recipes {
            let Some(arguments) = recipe.arguments(TRIAL_SIZE) else { continue };
            let outcome = interpret::run(&exposed, &arguments, &settings);
            match outcome.result {
                Ok(_) if outcome.steps >= MIN_STEPS => return Ok(recipe),
                Ok(_) if outcome.steps >= work_to_beat => {
                    (busiest, work_to_beat) = (Some(recipe), outcome.steps + 1);
                }
                Err(Stop::Failure { message, .. }) => complaint = complaint.or(Some(message)),
                Ok(_) | Err(_) => {}
            }
            // Making the arguments is work too.
            steps += outcome.steps
                + arguments.iter().map(|each| numbers(each).len() as u64).sum::<u64>();
            if steps > STEPS_IN_ALL {
                break;
            }
        }
        busiest.ok_or_else(|| complaint.unwrap_or_else(|| "it runs too long".to_owned()))
    }

    /// `None` if an array would be too large.
    pub fn arguments(&self, size: usize) -> Option<Vec<Argument>> {
        let params = &self.kernel.signature.params;
        let mut random = fastrand::Rng::with_seed(1);
        let mut arguments = self.given.to_vec();
        // Extents are chosen so that the array of the highest rank has about `size` elements.
        let side = (size as f64).powf(1.0 / f64::from(shape::highest_rank(self.kernel))).round();
        for (at, param) in params.iter().enumerate().filter(|(_, param)| param.array.is_none()) {
            let value = || scalar(param.ty, LENGTHS[self.choices[at]](side as usize));
            arguments[at].get_or_insert_with(|| Argument::Scalar(value()));
        }
        for (at, param) in params.iter().enumerate() {
            let Some(array) = param.array.filter(|_| arguments[at].is_none()) else { continue };
            let declared = Shape::of(self.kernel, array, &arguments).map(|shape| shape.len);
            let len = declared.unwrap_or_else(|| LENGTHS[self.choices[at]](size));
            if len > MAX_MADE_LEN {
                return None;
            }
            let elements = (0..len).map(|_| self.element(param.ty, &mut random));
            arguments[at] = Some(Argument::Array(elements.collect()));
        }
        arguments.into_iter().collect()
    }

    fn element(&self, ty: PublicType, random: &mut fastrand::Rng) -> Number {
        match (self.fill, ty.scalar()) {
            (Fill::Ones, any) => Number::int(any, 1),
            (_, float) if float.is_float() => Number::float(float, random.f64() * 2.0 - 1.0),
            (Fill::Random, int) if ty != PublicType::Index => {
                Number::from_bits(int, random.u64(..))
            }
            (_, int) => Number::int(int, random.i128(1..16)),
        }
    }
}

fn scalar(ty: PublicType, count: usize) -> Number {
    match ty.scalar() {
        // Repeated scaling by a half reaches zero, where other factors stay among slow subnormals.
        float if float.is_float() => Number::float(float, 0.5),
        Scalar::Bool => true.into(),
        int => Number::int(int, (count as i128).min(int.highest())),
    }
}

/// Choices for all parameters, those with fewer unusual ones first.
fn all_choices(kernel: &Function, given: &[Option<Argument>]) -> Vec<Vec<usize>> {
    let params = &kernel.signature.params;
    let is_open = |param: &Param| match param.array {
        Some(array) => !shape::is_declared(kernel, array),
        None => param.ty.scalar().is_int(),
    };
    let open: Vec<_> =
        (0..params.len()).filter(|&at| given[at].is_none() && is_open(&params[at])).collect();
    let mut all = vec![vec![0; params.len()]];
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
