//! Arguments and results of any type, as the bytes that a C caller would hold.

use dslc::interpret::{Argument, Outcome};
use dslc::ir::api::{DataType, ScalarType};
use dslc::ir::{Function, Number, Scalar};

/// The most bytes that the program makes up for one array.
pub const MAX_MADE_BYTES: usize = 1 << 30;

/// One value, or a slice of them. Scalars have their lowest byte first.
#[derive(Clone)]
pub struct Data {
    pub ty: DataType,
    pub is_slice: bool,
    pub bytes: Vec<u8>,
}

impl Data {
    /// `None` if it would be too large.
    pub fn zeros(ty: &DataType, len: Option<usize>) -> Option<Self> {
        let size = len
            .unwrap_or(1)
            .checked_mul(ty.size() as usize)
            .filter(|&size| size <= MAX_MADE_BYTES)?;
        Some(Self { ty: ty.clone(), is_slice: len.is_some(), bytes: vec![0; size] })
    }

    /// The number of elements, or 1.
    pub fn len(&self) -> usize {
        self.bytes.len() / self.ty.size() as usize
    }

    /// The type and offset of every scalar.
    pub fn places(&self) -> impl Iterator<Item = (ScalarType, usize)> + use<> {
        let (scalars, size) = (self.ty.scalars(), self.ty.size() as usize);
        (0..self.len() * scalars.len()).map(move |k| {
            let (ty, offset) = scalars[k % scalars.len()];
            (ty, k / scalars.len() * size + offset as usize)
        })
    }

    /// The value of every scalar.
    pub fn numbers(&self) -> impl Iterator<Item = Number> {
        self.places().map(|(ty, at)| decode(ty, &self.bytes[at..]))
    }
}

/// The scalar at the start of `bytes`.
pub fn load(ty: Scalar, bytes: &[u8]) -> Number {
    let bits = bytes[..ty.bits() as usize / 8]
        .iter()
        .rev()
        .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    if ty == Scalar::Bool { (bits != 0).into() } else { Number::from_bits(ty, bits) }
}

pub fn store(number: Number, bytes: &mut [u8]) {
    let size = number.ty().bits() as usize / 8;
    bytes[..size].copy_from_slice(&number.bits().to_le_bytes()[..size]);
}

/// What holds the values of a type as callers see them. An `index` has no sign there.
pub fn outer_type(ty: ScalarType) -> Scalar {
    match ty {
        ScalarType::Index => Scalar::U64,
        ScalarType::Half(_) => Scalar::F32,
        ScalarType::Scalar(scalar) => scalar,
    }
}

/// The value of the scalar at the start of `bytes`, in its [`outer_type`].
pub fn decode(ty: ScalarType, bytes: &[u8]) -> Number {
    match ty {
        ScalarType::Half(half) => half.decode(load(Scalar::U16, bytes).bits() as u16).into(),
        _ => load(outer_type(ty), bytes),
    }
}

/// The inverse. A half float is rounded.
pub fn encode(ty: ScalarType, number: Number, bytes: &mut [u8]) {
    match ty {
        ScalarType::Half(half) => {
            store(Number::int(Scalar::U16, half.encode_f64(number.as_float()).into()), bytes)
        }
        _ => store(number, bytes),
    }
}

/// The arguments as the interpreter takes them: records are there once for each type in them.
pub fn for_interpreter(kernel: &Function, arguments: &[Data]) -> Vec<Argument> {
    let raw = kernel.api().params.iter().zip(arguments).flat_map(|(param, data)| {
        kernel.signature.params[param.raw.clone()].iter().map(|raw| {
            let ty = raw.ty.scalar();
            match raw.array {
                Some(_) => Argument::Array(
                    data.bytes
                        .chunks(ty.bits() as usize / 8)
                        .map(|bytes| load(ty, bytes))
                        .collect(),
                ),
                None => Argument::Scalar(load(ty, &data.bytes)),
            }
        })
    });
    raw.collect()
}

/// Room for each part of the kernel's result.
pub fn results(kernel: &Function) -> impl Iterator<Item = Data> {
    kernel.api().result.parts().iter().map(|ty| Data::zeros(ty, None).expect("a result is small"))
}

/// The arguments as a run of the interpreter has left them, and then the parts of its result.
pub fn from_interpreter(
    kernel: &Function,
    mut arguments: Vec<Data>,
    outcome: &Outcome,
) -> Vec<Data> {
    for (param, data) in kernel.api().params.iter().zip(&mut arguments) {
        for raw in param.raw.clone() {
            let Argument::Array(numbers) = &outcome.arguments[raw] else { continue };
            for (position, &number) in
                numbers.iter().enumerate().filter(|&(at, _)| outcome.written[raw][at])
            {
                store(number, &mut data.bytes[position * number.ty().bits() as usize / 8..]);
            }
        }
    }
    let mut scalars = outcome.result.iter().flatten();
    arguments.extend(results(kernel).map(|mut part| {
        part.places()
            .zip(&mut scalars)
            .for_each(|((_, at), &number)| store(number, &mut part.bytes[at..]));
        part
    }));
    arguments
}
