//! What is passed and returned by value, to and from its bytes. Scalars have their lowest byte first.

use dslc::ir::api::{DataType, ScalarType, Struct};
use dslc::ir::{Number, Scalar};
use numpy::{PyArrayDescr, PyUntypedArray};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyByteArray, PyDict, PyFloat, PyList, PyTuple, PyType};

/// The scalar that an object stands for. A float is rounded, and nothing else may change. `name` is
/// for errors.
#[inline]
pub fn scalar(object: &Bound<'_, PyAny>, ty: ScalarType, name: &str) -> PyResult<Number> {
    let held = ty.scalar();
    let number = match ty {
        ScalarType::Half(half) => real(object).map(|value| {
            let bits = half.encode_f64(value);
            (half.decode(bits).is_finite() == value.is_finite())
                .then(|| Number::int(held, bits.into()))
        }),
        _ if held.is_float() => real(object).map(|value| {
            Some(Number::float(held, value))
                .filter(|number| number.as_float().is_finite() == value.is_finite())
        }),
        _ if held == Scalar::Bool => object.extract::<bool>().map(|value| Some(value.into())),
        _ => {
            let signed = object.extract::<i64>().map(i128::from);
            signed
                .or_else(|_| object.extract::<u64>().map(i128::from))
                .map(|value| integer(ty, value))
        }
    };
    match number {
        Ok(Some(number)) => Ok(number),
        Err(cause) if !cause.is_instance_of::<PyOverflowError>(object.py()) => {
            Err(wrong_type(object, ty, name))
        }
        _ => Err(PyValueError::new_err(format!("`{name}` is {object}, which does not fit `{ty}`"))),
    }
}

/// `None` if the type has no such value.
pub fn integer(ty: ScalarType, value: i128) -> Option<Number> {
    let held = ty.scalar();
    let lowest = if ty == ScalarType::Index { 0 } else { held.lowest() };
    (lowest..=held.highest()).contains(&value).then(|| Number::int(held, value))
}

fn real(object: &Bound<'_, PyAny>) -> PyResult<f64> {
    static COMPLEX: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    // NumPy would make a float of these, and drop the rest.
    let is_more = !object.is_exact_instance_of::<PyFloat>()
        && (object.is_instance_of::<PyUntypedArray>()
            || object.get_type().is_subclass(COMPLEX.import(
                object.py(),
                "numpy",
                "complexfloating",
            )?)?);
    if is_more { Err(PyTypeError::new_err(())) } else { object.extract() }
}

#[cold]
fn wrong_type(object: &Bound<'_, PyAny>, ty: impl std::fmt::Display, name: &str) -> PyErr {
    PyTypeError::new_err(format!(
        "`{name}` must be a value of type `{ty}`, not {}",
        type_name(object)
    ))
}

pub fn type_name(object: &Bound<'_, PyAny>) -> String {
    object
        .get_type()
        .fully_qualified_name()
        .map_or_else(|_| "this object".into(), |name| name.to_string())
}

pub fn put(number: Number, bytes: &mut [u8]) {
    let size = number.ty().bits() as usize / 8;
    bytes[..size].copy_from_slice(&number.bits().to_le_bytes()[..size]);
}

/// Writes the value that an object stands for at the start of `bytes`.
pub fn store(
    object: &Bound<'_, PyAny>,
    ty: &DataType,
    name: &str,
    bytes: &mut [u8],
) -> PyResult<()> {
    match ty {
        &DataType::Scalar(ty) => put(scalar(object, ty, name)?, bytes),
        &DataType::Complex(part) => {
            for (attribute, at) in [("real", 0), ("imag", ty.size() as usize / 2)] {
                let value = object.getattr(attribute).map_err(|_| wrong_type(object, ty, name))?;
                put(scalar(&value, ScalarType::Scalar(part), name)?, &mut bytes[at..]);
            }
        }
        DataType::Array(element, extent) => {
            check_len(object, ty, *extent as usize, name)?;
            for (position, bytes) in
                bytes.chunks_mut(element.size() as usize).take(*extent as usize).enumerate()
            {
                store(&object.get_item(position)?, element, &format!("{name}[{position}]"), bytes)?;
            }
        }
        DataType::Struct(item) => store_fields(object, ty, item, name, bytes)?,
        DataType::Tuple(_) => unreachable!("a tuple is no parameter"),
    }
    Ok(())
}

/// A tuple or a list has the fields in order. A dict or a NumPy record has them by name.
fn store_fields(
    object: &Bound<'_, PyAny>,
    ty: &DataType,
    item: &Struct,
    name: &str,
    bytes: &mut [u8],
) -> PyResult<()> {
    let is_in_order = object.is_instance_of::<PyTuple>() || object.is_instance_of::<PyList>();
    // An array with no axes gives its one record.
    let object = &if object.is_instance_of::<PyUntypedArray>() {
        object.get_item(())?
    } else {
        object.clone()
    };
    if !is_in_order
        && !object.is_instance_of::<PyDict>()
        && !object.is_instance(&object.py().import("numpy")?.getattr("void")?)?
    {
        return Err(wrong_type(object, ty, name));
    }
    check_len(object, ty, item.fields.len(), name)?;
    for (position, (field, offset)) in item.layout().enumerate() {
        let value =
            if is_in_order { object.get_item(position) } else { object.get_item(&field.name) };
        let value = value.map_err(|_| {
            PyValueError::new_err(format!("`{name}` lacks the field `{}` of `{ty}`", field.name))
        })?;
        store(&value, &field.ty, &format!("{name}.{}", field.name), &mut bytes[offset as usize..])?;
    }
    Ok(())
}

fn check_len(
    object: &Bound<'_, PyAny>,
    ty: &DataType,
    expected: usize,
    name: &str,
) -> PyResult<()> {
    match object.len().map_err(|_| wrong_type(object, ty, name))? {
        len if len == expected => Ok(()),
        len => Err(PyValueError::new_err(format!(
            "`{name}` has {len} members, but `{ty}` has {expected}"
        ))),
    }
}

/// One of Python's numbers for a number, and else a NumPy record or array of the type `dtype`.
pub fn load<'py>(
    ty: &DataType,
    dtype: &Bound<'py, PyArrayDescr>,
    bytes: &[u8],
) -> PyResult<Bound<'py, PyAny>> {
    let py = dtype.py();
    // Each result has whole words to itself.
    let first = |ty: Scalar| {
        Number::from_bits(ty, u64::from_le_bytes(*bytes.first_chunk().expect("it has a word")))
    };
    match *ty {
        DataType::Scalar(ScalarType::Half(half)) => {
            half.decode(first(Scalar::U16).bits() as u16).into_bound_py_any(py)
        }
        DataType::Scalar(ScalarType::Scalar(Scalar::Bool)) => (bytes[0] != 0).into_bound_py_any(py),
        DataType::Scalar(ScalarType::Scalar(Scalar::U64)) => {
            first(Scalar::U64).bits().into_bound_py_any(py)
        }
        DataType::Scalar(ty) if ty.scalar().is_float() => {
            first(ty.scalar()).as_float().into_bound_py_any(py)
        }
        DataType::Scalar(ty) => (first(ty.scalar()).as_int() as i64).into_bound_py_any(py),
        _ => {
            let memory = PyByteArray::new(py, &bytes[..ty.size() as usize]);
            let value =
                py.import("numpy")?.call_method1("frombuffer", (memory, dtype))?.get_item(0)?;
            if let DataType::Complex(_) = ty { value.call_method0("item") } else { Ok(value) }
        }
    }
}
