//! The Rust function around the assembly: it owns the memory, and turns words into values.

use regalloc2::{PReg, PRegSet};

use super::boundary::{Boundary, Input, REGISTER_WORDS, Region, output_register};
use super::code::{GENERAL, PREDICATE};
use super::frame::{self, ALL_TRUE, DEOPTIMIZATIONS, SCRATCH, SPILL_BASE, Spills};
use crate::emit::{buffers, tables};
use crate::ir::{Array, Function, PublicType, Scalar, Storage};
use crate::target::Target;

#[derive(Debug)]
pub struct Assembly {
    pub lines: Vec<String>,
    /// Those that the allocator has used.
    pub registers: PRegSet,
    pub spills: Spills,
}

const HEADER: &str = "\
/// # Safety
/// The CPU has SVE, and each pointer is valid for its length.
#[allow(clippy::too_many_arguments, clippy::type_complexity)]
#[inline]
";

const SAFETY: &str = "\
// SAFETY: the caller vouches for the CPU, and for each pointer with its length. Every access
// stands behind the check or guard that keeps it inside its array, or lies in the memory
// declared above. Each register that changes is listed below.";

pub fn function(
    f: &Function,
    target: &Target,
    name: &str,
    boundary: &Boundary,
    assembly: &Assembly,
) -> String {
    let inputs: Vec<String> = boundary.inputs.iter().map(|&input| word(f, input)).collect();
    let mut body = buffers::declarations(f, "room", |array| format!("buffer{}", array.0));
    body.extend(declarations(boundary, &inputs, &assembly.spills));
    body.extend(SAFETY.lines().map(str::to_owned));
    body.extend(["unsafe {".into(), "    ::core::arch::asm!(".into()]);
    let lines = [format!("ptrue p{ALL_TRUE}.b")].into_iter().chain(assembly.lines.iter().cloned());
    let lines = lines.map(|line| format!("{line:?}"));
    let arguments = lines.chain(operands(boundary, &inputs, assembly));
    body.extend(arguments.map(|argument| format!("        {argument},")));
    body.extend(["    );".into(), "}".into()]);
    body.extend(outcome(f, boundary));

    let features = target.all_features().collect::<Vec<_>>().join(",");
    let results = tuple(f.signature.results.iter().map(|&ty| type_name(ty).to_owned()));
    let mut text =
        format!("{HEADER}#[target_feature(enable = {features:?})]\npub(super) unsafe fn {name}(\n");
    text.extend(parameters(f).map(|parameter| format!("    {parameter},\n")));
    text += &format!(") -> Result<{results}, Fault> {{\n");
    text.extend(body.iter().map(|line| format!("    {line}\n")));
    text + "}\n"
}

/// They are named by position, so that no name of the user's can meet one of this function's.
fn parameters(f: &Function) -> impl Iterator<Item = String> {
    f.signature.params.iter().enumerate().flat_map(|(position, param)| {
        let ty = type_name(param.ty);
        let Some(array) = param.array else { return vec![format!("scalar{position}: {ty}")] };
        let kind = if f.array(array).is_mutable() { "mut" } else { "const" };
        vec![format!("array{}: *{kind} {ty}", array.0), format!("len{}: usize", array.0)]
    })
}

fn type_name(ty: PublicType) -> &'static str {
    match ty {
        PublicType::Scalar(scalar) => scalar.name(),
        PublicType::Index => "usize",
    }
}

fn tuple(members: impl Iterator<Item = String>) -> String {
    match members.collect::<Vec<_>>().as_slice() {
        [only] => only.clone(),
        members => format!("({})", members.join(", ")),
    }
}

/// The expression for an input, as a `u64`.
fn word(f: &Function, input: Input) -> String {
    match input {
        Input::Scalar(position) => match f.signature.params[position].ty {
            PublicType::Scalar(Scalar::U64) => format!("scalar{position}"),
            PublicType::Scalar(Scalar::F64) => format!("scalar{position}.to_bits()"),
            PublicType::Scalar(Scalar::F32) => format!("scalar{position}.to_bits() as u64"),
            _ => format!("scalar{position} as u64"),
        },
        Input::Pointer(array) => match f.array(array) {
            table @ Array { storage: Storage::Constant(_), .. } => {
                tables::pointer(table) + " as u64"
            }
            Array { storage: Storage::Dynamic, .. } => format!("buffer{}.start as u64", array.0),
            _ => format!("array{} as u64", array.0),
        },
        Input::Buffer(array) => format!("&raw mut buffer{} as u64", array.0),
        Input::Reserve => "Buffer::reserve as *const () as u64".into(),
        Input::Len(array) => format!("len{} as u64", array.0),
        Input::Region(Region::Tables) => "TABLES.as_ptr() as u64".into(),
        Input::Region(Region::Locals) => "locals.as_mut_ptr() as u64".into(),
        Input::Region(Region::Scratch) => "scratch.as_mut_ptr() as u64".into(),
    }
}

/// The value of type `ty` in output `position`.
fn output(position: usize, ty: PublicType) -> String {
    let word = if position < REGISTER_WORDS {
        format!("output{position}")
    } else {
        format!("overflow[{position}]")
    };
    match ty {
        PublicType::Scalar(Scalar::U64) => word,
        PublicType::Scalar(Scalar::Bool) => format!("{word} as u8 != 0"),
        PublicType::Scalar(Scalar::F32) => format!("f32::from_bits({word} as u32)"),
        PublicType::Scalar(Scalar::F64) => format!("f64::from_bits({word})"),
        _ => format!("{word} as {}", type_name(ty)),
    }
}

/// The outputs in registers that Rust reads. Without a check, the status is not among them.
fn register_outputs(boundary: &Boundary) -> std::ops::Range<usize> {
    usize::from(!boundary.may_fail)..boundary.outputs.min(REGISTER_WORDS)
}

fn declarations(boundary: &Boundary, inputs: &[String], spills: &Spills) -> Vec<String> {
    let mut lines = Vec::new();
    let size =
        |region| boundary.inputs.contains(&Input::Region(region)).then(|| boundary.words(region));
    if let Some(words) = size(Region::Tables) {
        lines.push(format!("static TABLES: [u64; {words}] = ["));
        for row in boundary.tables.as_chunks().0.chunks(4) {
            let words = row.iter().map(|&bytes| format!(" {:#018x},", u64::from_le_bytes(bytes)));
            lines.push(format!("   {}", words.collect::<String>()));
        }
        lines.push("];".into());
    }
    if let Some(words) = size(Region::Locals) {
        lines.push(format!("let mut locals = [0u64; {words}];"));
    }
    if let Some(words) = size(Region::Scratch) {
        lines.extend(["#[repr(C, align(64))]".into(), format!("struct Scratch([u64; {words}]);")]);
        lines.push("let mut scratch = ::core::mem::MaybeUninit::<Scratch>::uninit();".into());
    }
    if spills.bytes() > 0 {
        let ty = format!("[u128; {}]", spills.bytes().div_ceil(16));
        lines.push(format!("let mut spills = ::core::mem::MaybeUninit::<{ty}>::uninit();"));
    }
    if let Some(words) = boundary.overflow() {
        lines.push(format!("let mut overflow = [0u64; {words}];"));
        let rest = inputs.iter().enumerate().skip(REGISTER_WORDS);
        lines.extend(rest.map(|(position, word)| format!("overflow[{position}] = {word};")));
    }
    lines.extend(register_outputs(boundary).map(|position| format!("let output{position}: u64;")));
    lines.extend(boundary.may_deoptimize.then(|| "let mut deoptimizations = 0u64;".into()));
    lines
}

fn operands(boundary: &Boundary, inputs: &[String], assembly: &Assembly) -> Vec<String> {
    let mut operands = Vec::new();
    let mut clobbers = assembly.registers.with(PReg::new(ALL_TRUE, PREDICATE));
    for (position, word) in inputs.iter().enumerate().take(REGISTER_WORDS) {
        operands.push(format!("in(\"x{position}\") {word}"));
    }
    if boundary.overflow().is_some() {
        operands.push(format!("in(\"x{REGISTER_WORDS}\") overflow.as_mut_ptr()"));
    }
    if assembly.spills.bytes() > 0 {
        let below = assembly.spills.bytes_below_base();
        operands.push(format!("in(\"x{SPILL_BASE}\") spills.as_mut_ptr().byte_add({below})"));
        clobbers.add(PReg::new(SCRATCH, GENERAL));
    }
    if boundary.may_deoptimize {
        operands.push(format!("inout(\"x{DEOPTIMIZATIONS}\") deoptimizations"));
    }
    for position in register_outputs(boundary) {
        let number = output_register(position);
        operands.push(format!("lateout(\"x{number}\") output{position}"));
        clobbers.remove(PReg::new(number, GENERAL));
    }
    let clobbers: Vec<String> = clobbers
        .into_iter()
        .map(|register| format!("lateout({:?}) _", frame::name(register)))
        .collect();
    operands.extend(clobbers.chunks(4).map(|row| row.join(", ")));
    let calls = boundary.inputs.contains(&Input::Reserve);
    operands.push(if calls { "options(raw)" } else { "options(nostack, raw)" }.into());
    operands
}

fn outcome(f: &Function, boundary: &Boundary) -> Vec<String> {
    let mut lines = Vec::new();
    if boundary.may_deoptimize {
        lines.push("(0..deoptimizations).for_each(|_| deoptimized());".into());
    }
    if boundary.may_fail {
        let fault = "Fault { site: output0 as u32 - 1, details: [output1 as i64, output2 as i64] }";
        lines.extend(["if output0 != 0 {".into(), format!("    return Err({fault});"), "}".into()]);
    }
    let results = (1..).zip(&f.signature.results).map(|(position, &ty)| output(position, ty));
    lines.push(format!("Ok({})", tuple(results)));
    lines
}
