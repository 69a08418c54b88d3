//! What a failed comparison reports.

use std::fmt;
use std::panic::{self, AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use dslc::interpret::Argument;
use dslc::ir::{Function, Number, Scalar};

#[derive(Clone, Debug)]
pub struct Finding {
    /// The pass, or other part of the compiler, that is to blame.
    pub culprit: String,
    pub kind: Kind,
    pub target: String,
    /// The input, and what differs.
    pub details: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Rejected,
    Panic,
    Malformed,
    /// A stray access, or another broken contract of the IR.
    Fault,
    Endless,
    Mismatch,
}

impl Finding {
    pub fn new(culprit: &str, kind: Kind, details: impl Into<String>) -> Self {
        Self { culprit: culprit.into(), kind, target: String::new(), details: details.into() }
    }

    /// Equal for findings that are likely to have one cause.
    pub fn signature(&self) -> (String, Kind, String) {
        let mut lines = self.details.lines();
        let cause = match self.kind {
            Kind::Mismatch | Kind::Endless => None,
            Kind::Panic => lines.next_back(),
            _ => lines.next(),
        };
        let mut cause: String = cause.unwrap_or_default().split('`').step_by(2).collect();
        cause.retain(|c| self.kind == Kind::Panic || !(c.is_numeric() || c == '-'));
        (self.culprit.clone(), self.kind, cause)
    }
}

/// As comments, to stand at the top of a kernel file.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "// {:?} in {} {}", self.kind, self.culprit, self.target)?;
        self.details.lines().try_for_each(|line| writeln!(f, "// {line}"))
    }
}

/// Where the latest panic happened, once `record_panics` has been called.
static PANIC_PLACE: Mutex<String> = Mutex::new(String::new());

/// Keeps panics off the terminal: those of the compiler are findings, and are reported as such.
pub fn record_panics() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| match (info.location(), PANIC_PLACE.lock()) {
        (Some(place), Ok(mut latest)) if !place.file().starts_with("fuzz") => {
            *latest = format!("\nat {place}")
        }
        _ => usual(info),
    }));
}

/// Runs a part of the compiler, and gives the message of its panic.
pub fn catching<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default();
        text.lines().take(3).collect::<Vec<_>>().join("\n")
            + &PANIC_PLACE.lock().map(|place| place.clone()).unwrap_or_default()
    })
}

/// A line for each argument.
pub fn show_arguments(f: &Function, arguments: &[Argument]) -> String {
    let lines = f.signature.params.iter().zip(arguments).map(|(param, argument)| match argument {
        Argument::Scalar(number) => format!("{} = {number}\n", param.name),
        Argument::Array(elements) => {
            format!("{} ({} long) = {}\n", param.name, elements.len(), show_numbers(elements))
        }
    });
    lines.collect()
}

pub fn show_numbers(numbers: &[Number]) -> String {
    format!("[{}]", numbers.iter().map(Number::to_string).collect::<Vec<_>>().join(", "))
}

/// The input that a finding's comments show, if `text` has them for every parameter.
pub fn read_arguments(f: &Function, text: &str) -> Option<Vec<Argument>> {
    let arguments = f.signature.params.iter().map(|param| {
        let start = format!("// {} {}", param.name, if param.array.is_some() { "(" } else { "= " });
        let (_, shown) = text.lines().find(|line| line.starts_with(&start))?.split_once(" = ")?;
        let number = |word: &str| match param.ty.scalar() {
            Scalar::Bool => word.parse::<bool>().ok().map(Number::from),
            Scalar::F32 => word.parse::<f32>().ok().map(Number::from),
            Scalar::F64 => word.parse::<f64>().ok().map(Number::from),
            ty => word.parse().ok().map(|value| Number::int(ty, value)),
        };
        let words = shown.trim_matches(['[', ']']).split_terminator(", ");
        match param.array {
            Some(_) => words.map(number).collect::<Option<_>>().map(Argument::Array),
            None => number(shown).map(Argument::Scalar),
        }
    });
    arguments.collect()
}
