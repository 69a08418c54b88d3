//! NumPy's files.

use std::path::Path;
use std::{fs, io};

use dslc::build::files;
use dslc::ir::{Number, PublicType, Scalar};
use npyz::half::f16;
use npyz::{DType, NpyFile, Order, TypeChar, WriteOptions, WriterBuilder};

use super::values::{outer_type, type_name};
use crate::failure::Failure;

/// The elements in row-major order, and the shape. Elements of another type are converted if that
/// changes no value, except that half floats become their bits in a `u16`.
pub fn read(path: &Path, ty: PublicType) -> Result<(Vec<Number>, Vec<usize>), Failure> {
    let failed =
        |cause: String| Failure::input(format!("cannot read `{}`: {cause}", path.display()));
    let bytes = fs::read(path).map_err(|cause| failed(cause.to_string()))?;
    let (numbers, shape) = decode(&bytes, ty).map_err(|cause| failed(cause.to_string()))?;
    let outer = outer_type(ty);
    let converted = numbers.into_iter().map(|number| {
        let bits = convert_exactly(number, outer).map(Number::bits);
        bits.map(|bits| Number::from_bits(ty.scalar(), bits)).ok_or_else(|| {
            failed(format!(
                "it holds the {} {number}, which is no value of type {}; convert it with NumPy's \
                 `astype`",
                number.ty(),
                type_name(ty)
            ))
        })
    });
    Ok((converted.collect::<Result<_, _>>()?, shape))
}

fn decode(bytes: &[u8], wanted: PublicType) -> io::Result<(Vec<Number>, Vec<usize>)> {
    let file = NpyFile::new(bytes)?;
    let shape: Vec<_> = file.shape().iter().map(|&extent| extent as usize).collect();
    let (order, dtype) = (file.order(), file.dtype());
    let truncated = || io::Error::other("the file ends before its data do");
    if file.len() > bytes.len() as u64 {
        return Err(truncated());
    }
    let kind = match &dtype {
        DType::Plain(plain) => Some((plain.type_char(), plain.size_field())),
        _ => None,
    };
    macro_rules! all {
        ($rust:ty => $convert:expr) => {
            file.into_vec::<$rust>()?.into_iter().map($convert).collect::<Vec<Number>>()
        };
        ($rust:ty: $scalar:ident) => {
            all!($rust => |value| Number::int(Scalar::$scalar, value.into()))
        };
    }
    let numbers = match kind {
        // Any byte but 0 is true, which `npyz` does not accept.
        Some((TypeChar::Bool, 1)) => {
            let count = file.len() as usize;
            let data = file.into_inner().get(..count).ok_or_else(truncated)?;
            data.iter().map(|&byte| Number::from(byte != 0)).collect()
        }
        Some((TypeChar::Int, 1)) => all!(i8: I8),
        Some((TypeChar::Int, 2)) => all!(i16: I16),
        Some((TypeChar::Int, 4)) => all!(i32: I32),
        Some((TypeChar::Int, 8)) => all!(i64: I64),
        Some((TypeChar::Uint, 1)) => all!(u8: U8),
        Some((TypeChar::Uint, 2)) => all!(u16: U16),
        Some((TypeChar::Uint, 4)) => all!(u32: U32),
        Some((TypeChar::Uint, 8)) => all!(u64: U64),
        Some((TypeChar::Float, 2)) if wanted.scalar() == Scalar::U16 => {
            all!(f16 => |half| Number::from_bits(Scalar::U16, half.to_bits().into()))
        }
        Some((TypeChar::Float, 2)) => all!(f16 => |half| half.to_f32().into()),
        Some((TypeChar::Float, 4)) => all!(f32 => Number::from),
        Some((TypeChar::Float, 8)) => all!(f64 => Number::from),
        _ => return Err(io::Error::other(format!("no kernel takes the type {}", dtype.descr()))),
    };
    Ok((if order == Order::Fortran { to_row_major(&numbers, &shape) } else { numbers }, shape))
}

fn to_row_major(column_major: &[Number], shape: &[usize]) -> Vec<Number> {
    // Reversing the order of the axes reverses the digits of a position.
    let source = |position: usize| {
        let step = |(rest, at), &extent: &usize| (rest / extent, at * extent + rest % extent);
        shape.iter().rev().fold((position, 0), step).1
    };
    (0..column_major.len()).map(|position| column_major[source(position)]).collect()
}

fn convert_exactly(number: Number, ty: Scalar) -> Option<Number> {
    if number.ty().is_float() {
        let (value, converted) = (number.as_float(), Number::float(ty, number.as_float()));
        let is_same = match ty.is_float() {
            true => converted.as_float() == value || value.is_nan(),
            false => value.fract() == 0.0 && converted.as_int() == value as i128,
        };
        return is_same.then_some(converted);
    }
    let converted = Number::int(ty, number.as_int());
    let back = if ty.is_float() { converted.as_float() as i128 } else { converted.as_int() };
    (back == number.as_int()).then_some(converted)
}

pub fn write(
    path: &Path,
    ty: PublicType,
    numbers: &[Number],
    shape: &[usize],
) -> Result<(), Failure> {
    fn encode<T: npyz::AutoSerialize>(
        all: impl Iterator<Item = T>,
        shape: &[u64],
    ) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let options = WriteOptions::<T>::new().default_dtype().shape(shape);
        let mut writer = options.writer(&mut bytes).begin_nd()?;
        writer.extend(all)?;
        writer.finish()?;
        Ok(bytes)
    }
    let shape: &[u64] = &shape.iter().map(|&extent| extent as u64).collect::<Vec<_>>();
    let bits = numbers.iter().map(|number| number.bits());
    let bytes = match outer_type(ty) {
        Scalar::Bool => encode(bits.map(|bits| bits != 0), shape),
        Scalar::I8 => encode(bits.map(|bits| bits as i8), shape),
        Scalar::I16 => encode(bits.map(|bits| bits as i16), shape),
        Scalar::I32 => encode(bits.map(|bits| bits as i32), shape),
        Scalar::I64 => encode(bits.map(|bits| bits as i64), shape),
        Scalar::U8 => encode(bits.map(|bits| bits as u8), shape),
        Scalar::U16 => encode(bits.map(|bits| bits as u16), shape),
        Scalar::U32 => encode(bits.map(|bits| bits as u32), shape),
        Scalar::U64 => encode(bits, shape),
        Scalar::F32 => encode(bits.map(|bits| f32::from_bits(bits as u32)), shape),
        Scalar::F64 => encode(bits.map(f64::from_bits), shape),
    };
    let failed = |cause| Failure::input(format!("cannot write `{}`: {cause}", path.display()));
    Ok(files::write(path, &bytes.map_err(failed)?)?)
}
