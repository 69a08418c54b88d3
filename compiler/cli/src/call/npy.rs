//! NumPy's files.

use std::path::Path;
use std::{fs, io};

use dslc::build::files;
use dslc::ir::api::{DataType, ScalarType};
use dslc::ir::{Number, Scalar};
use dslc_dsl::Half;
use npyz::{
    DType, Endianness, Field, NpyHeader, Order, TypeChar, TypeStr, WriteOptions, WriterBuilder,
};

use super::data::{self, Data};
use super::text::Elements;
use crate::failure::Failure;

/// The file's elements as values of `element`, which is no array. Numbers of another type are
/// converted if that changes no value, except that half floats become their bits in a `u16`. The
/// fields of a struct are found by their names.
pub fn read(path: &Path, element: &DataType) -> Result<Elements, Failure> {
    let elements = fs::read(path).and_then(|bytes| decode(&bytes, element));
    elements.map_err(|cause| Failure::input(format!("cannot read `{}`: {cause}", path.display())))
}

fn decode(mut bytes: &[u8], element: &DataType) -> io::Result<Elements> {
    let header = NpyHeader::from_reader(&mut bytes)?;
    let (dtype, shape) =
        (header.dtype(), Vec::from_iter(header.shape().iter().map(|&extent| extent as usize)));
    let mut moves = Vec::new();
    plan(&dtype, 0, element, 0, &mut moves).map_err(io::Error::other)?;
    let (from_size, to_size) = (dtype.num_bytes().unwrap_or(usize::MAX), element.size() as usize);
    let count = shape.iter().try_fold(1_usize, |count, &extent| count.checked_mul(extent));
    let count = count.filter(|&count| count <= bytes.len() / from_size);
    let count = count.ok_or_else(|| io::Error::other("the file ends before its data do"))?;
    let mut values = vec![0; count * to_size];
    for (position, to) in values.chunks_mut(to_size).enumerate() {
        // Reversing the order of the axes reverses the digits of a position.
        let step = |(rest, at), &extent: &usize| (rest / extent, at * extent + rest % extent);
        let source = if header.order() == Order::Fortran {
            shape.iter().rev().fold((position, 0), step).1
        } else {
            position
        };
        moves
            .iter()
            .try_for_each(|each| each.apply(&bytes[source * from_size..], to))
            .map_err(io::Error::other)?;
    }
    Ok((values, shape))
}

/// How one scalar of an element in the file becomes one of a value. Each has its type and offset.
struct Move {
    from: (ScalarType, usize),
    is_big_endian: bool,
    to: (ScalarType, usize),
}

/// Adds the moves from what lies at `from` in an element of the file to what lies at `to` in a value.
fn plan(
    dtype: &DType,
    from: usize,
    ty: &DataType,
    to: usize,
    moves: &mut Vec<Move>,
) -> Result<(), String> {
    let size = |dtype: &DType| dtype.num_bytes().ok_or("the file's type has no size");
    let mismatch = || format!("its type {} cannot stand for {ty}", dtype.descr());
    match (dtype, ty) {
        (DType::Plain(plain), DataType::Scalar(_) | DataType::Complex(_)) => {
            let found = data_type(plain, ty).ok_or_else(mismatch)?;
            let is_big_endian = plain.endianness() == Endianness::Big;
            let pairs = found.scalars().into_iter().zip(ty.scalars());
            moves.extend(pairs.map(|((a, at), (b, place))| Move {
                from: (a, from + at as usize),
                is_big_endian,
                to: (b, to + place as usize),
            }));
        }
        (DType::Array(found, inner), DataType::Array(element, extent)) if found == extent => {
            for k in 0..*extent as usize {
                plan(
                    inner,
                    from.saturating_add(k.saturating_mul(size(inner)?)),
                    element,
                    to + k * element.size() as usize,
                    moves,
                )?;
            }
        }
        (DType::Record(fields), DataType::Struct(item)) => {
            if let Some(extra) = fields.iter().find(|field| {
                !field.name.is_empty() && item.fields.iter().all(|own| own.name != field.name)
            }) {
                return Err(format!("it has the field `{}`, which `{ty}` lacks", extra.name));
            }
            for (own, offset) in item.layout() {
                let position = fields.iter().position(|field| field.name == own.name);
                let position = position
                    .ok_or_else(|| format!("it lacks the field `{}` of `{ty}`", own.name))?;
                let start = fields[..position].iter().try_fold(from, |at, field| {
                    size(&field.dtype).map(|size| at.saturating_add(size))
                })?;
                plan(&fields[position].dtype, start, &own.ty, to + offset as usize, moves)?;
            }
        }
        _ => return Err(mismatch()),
    }
    Ok(())
}

/// What the file holds, if that can stand for `wanted`. NumPy saves a `bf16` as two opaque bytes.
fn data_type(plain: &TypeStr, wanted: &DataType) -> Option<DataType> {
    let bits = u32::try_from(plain.size_field()).ok()?.checked_mul(8)?;
    let float = |bits| [Scalar::F32, Scalar::F64].into_iter().find(|ty| ty.bits() == bits);
    let scalar = match (plain.type_char(), bits, wanted) {
        (TypeChar::Complex, _, DataType::Complex(_)) => {
            return float(bits / 2).map(DataType::Complex);
        }
        (TypeChar::RawData, 16, DataType::Scalar(ScalarType::Half(Half::Bf16))) => {
            return Some(wanted.clone());
        }
        (TypeChar::Float, 16, DataType::Scalar(ScalarType::Scalar(Scalar::U16))) => Scalar::U16,
        (TypeChar::Float, 16, _) => return Some(DataType::Scalar(ScalarType::Half(Half::F16))),
        (TypeChar::Float, ..) => float(bits)?,
        (TypeChar::Bool, 8, _) => Scalar::Bool,
        (kind @ (TypeChar::Int | TypeChar::Uint), 8 | 16 | 32 | 64, _) => {
            Scalar::int(bits, kind == TypeChar::Int)
        }
        _ => return None,
    };
    Some(DataType::Scalar(ScalarType::Scalar(scalar)))
}

impl Move {
    fn apply(&self, element: &[u8], value: &mut [u8]) -> Result<(), String> {
        let Self { from: (from, source), to: (to, target), .. } = *self;
        let mut bytes = [0; 8];
        let bytes = &mut bytes[..from.bytes() as usize];
        bytes.copy_from_slice(&element[source..][..from.bytes() as usize]);
        if self.is_big_endian {
            bytes.reverse();
        }
        let number = data::decode(from, bytes);
        let (outer, target) = (data::outer_type(to), &mut value[target..]);
        let converted = match number.ty() {
            _ if from == to => data::load(from.scalar(), bytes),
            ty if ty.is_float() => Number::float(outer, number.as_float()),
            _ => Number::int(outer, number.as_int()),
        };
        if from == to {
            data::store(converted, target)
        } else {
            data::encode(to, converted, target)
        }
        if is_same(number, data::decode(to, target)) {
            return Ok(());
        }
        Err(format!(
            "it holds the {from} {number}, which is no value of type {to}; convert it with NumPy's `astype`"
        ))
    }
}

fn is_same(a: Number, b: Number) -> bool {
    let integer = |n: Number| {
        if n.ty().is_float() {
            (n.as_float().fract() == 0.0).then(|| n.as_float() as i128)
        } else {
            Some(n.as_int())
        }
    };
    match a.ty().is_float() && b.ty().is_float() {
        true => a.as_float() == b.as_float() || a.as_float().is_nan(),
        false => integer(a) == integer(b),
    }
}

/// `shape` has the extents around the data's type.
pub fn write(path: &Path, data: &Data, shape: &[usize]) -> Result<(), Failure> {
    let (element, item) = data.ty.without_arrays();
    let shape: Vec<_> = shape.iter().map(|&extent| extent as u64).chain(item).collect();
    let encode = || {
        let mut bytes = Vec::new();
        let options = WriteOptions::<Verbatim>::new().dtype(dtype(element)).shape(&shape);
        let mut writer = options.writer(&mut bytes).begin_nd()?;
        writer.extend(data.bytes.chunks(element.size() as usize).map(Verbatim))?;
        writer.finish().map(|()| bytes)
    };
    let failed =
        |cause: io::Error| Failure::input(format!("cannot write `{}`: {cause}", path.display()));
    Ok(files::write(path, &encode().map_err(failed)?)?)
}

/// The type with the same bytes. Padding is a field with no name, as NumPy saves it.
fn dtype(ty: &DataType) -> DType {
    let plain = |kind: char, size: u64| {
        let order = if size == 1 || kind == 'V' { '|' } else { '<' };
        DType::Plain(format!("{order}{kind}{size}").parse().expect("it is a type of NumPy's"))
    };
    match ty {
        DataType::Scalar(ScalarType::Half(Half::Bf16)) => plain('V', 2),
        &DataType::Scalar(scalar) => {
            let kind = match data::outer_type(scalar) {
                Scalar::Bool => 'b',
                float if float.is_float() => 'f',
                int => {
                    if int.is_signed() {
                        'i'
                    } else {
                        'u'
                    }
                }
            };
            plain(kind, ty.size())
        }
        DataType::Complex(_) => plain('c', ty.size()),
        DataType::Array(element, extent) => DType::Array(*extent, Box::new(dtype(element))),
        DataType::Struct(item) => {
            let ends = item.layout().skip(1).map(|(_, next)| next).chain([ty.size()]);
            let fields = item.layout().zip(ends).flat_map(|((field, at), end)| {
                let padding = Some(end - at - field.ty.size()).filter(|&size| size > 0);
                let padding =
                    padding.map(|size| Field { name: String::new(), dtype: plain('V', size) });
                [Field { name: field.name.clone(), dtype: dtype(&field.ty) }]
                    .into_iter()
                    .chain(padding)
            });
            DType::Record(fields.collect())
        }
        DataType::Tuple(_) => unreachable!("a tuple is saved by its parts"),
    }
}

/// An element that is already in the file's format.
struct Verbatim<'a>(&'a [u8]);

impl<'a> npyz::Serialize for Verbatim<'a> {
    type TypeWriter = Self;

    fn writer(_: &DType) -> Result<Self, npyz::DTypeError> {
        Ok(Self(&[]))
    }
}

impl npyz::TypeWrite for Verbatim<'_> {
    type Value = Self;

    fn write_one<W: io::Write>(&self, mut writer: W, value: &Self) -> io::Result<()> {
        writer.write_all(value.0)
    }
}
