//! Times several builds of one kernel on one input.

use std::time::{Duration, Instant};

use dslc::ir::Function;

use crate::call::data::Data;
use crate::call::native::{Frame, Native};

const ROUNDS: u32 = 15;
/// No further round starts after this.
const PATIENCE: Duration = Duration::from_millis(1500);

pub struct Measurement {
    pub nanoseconds: f64,
    /// The largest absolute difference from the reference's results and arrays.
    pub difference: f64,
    /// In one call.
    pub deoptimizations: usize,
}

/// A library, and the position of a kernel in it.
pub type Rival<'a> = (&'a Native, usize);

/// Each rival's turn lasts at least for `batch`. The error is the kernel's own message.
///
/// # Safety
/// `reference` and each of `rivals` has the signature of `kernel`.
pub unsafe fn measure(
    kernel: &Function,
    arguments: &[Data],
    reference: Rival<'_>,
    rivals: &[Rival<'_>],
    batch: Duration,
) -> Result<Vec<Measurement>, String> {
    let input = Frame::new(kernel, arguments);
    let time = |(native, position): Rival<'_>, frame: &mut Frame, count| {
        frame.restore(&input);
        let start = Instant::now();
        // SAFETY: the frame is that of `kernel`.
        unsafe { native.call(position, frame, count) }.map(|()| start.elapsed())
    };
    let frame = &mut input.clone();
    time(reference, frame, 1)?;
    let expected = frame.values();

    let (mut measurements, mut counts) = (Vec::new(), Vec::new());
    for &rival @ (native, _) in rivals {
        let before = native.deoptimizations();
        let mut elapsed = time(rival, frame, 1)?;
        let deoptimizations = native.deoptimizations() - before;
        let difference = largest_difference(&frame.values(), &expected);
        let mut count = 1;
        while elapsed < batch {
            count *= 2;
            elapsed = time(rival, frame, count)?;
        }
        measurements.push(Measurement { nanoseconds: f64::INFINITY, difference, deoptimizations });
        counts.push(count);
    }
    // The rivals take turns, so that a busy spell harms them alike. Noise only ever adds time.
    let start = Instant::now();
    for _ in (0..ROUNDS).take_while(|&round| round == 0 || start.elapsed() < PATIENCE) {
        for ((&rival, &count), measurement) in rivals.iter().zip(&counts).zip(&mut measurements) {
            let each = time(rival, frame, count)?.as_secs_f64() * 1e9 / count as f64;
            measurement.nanoseconds = measurement.nanoseconds.min(each);
        }
    }
    Ok(measurements)
}

fn largest_difference(actual: &[Data], expected: &[Data]) -> f64 {
    let pairs = actual.iter().flat_map(Data::numbers).zip(expected.iter().flat_map(Data::numbers));
    let differences = pairs.filter(|(a, b)| a != b).map(|(a, b)| {
        if !a.ty().is_float() {
            return a.as_int().abs_diff(b.as_int()) as f64;
        }
        match (a.as_float().is_nan(), b.as_float().is_nan()) {
            (true, true) => 0.0,
            (false, false) => (a.as_float() - b.as_float()).abs(),
            _ => f64::INFINITY,
        }
    });
    differences.fold(0.0, f64::max)
}
