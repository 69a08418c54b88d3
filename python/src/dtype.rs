//! NumPy's types for those of kernels.

use dslc::ir::Scalar;
use dslc::ir::api::{DataType, ScalarType};
use dslc_dsl::Half;
use numpy::PyArrayDescr;
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// What stands for an `index`. NumPy's own subscripts are signed and C's are not, and the two have the
/// same bits wherever they are in range.
#[derive(Clone, Copy)]
pub enum Index {
    Signed,
    Unsigned,
}

/// The dtype with the same bytes.
pub fn of<'py>(py: Python<'py>, ty: &DataType, index: Index) -> PyResult<Bound<'py, PyArrayDescr>> {
    let kind = match (ty, index) {
        (DataType::Scalar(ScalarType::Index), Index::Signed) => 'i',
        (DataType::Scalar(ScalarType::Index), Index::Unsigned) => 'u',
        (DataType::Scalar(ScalarType::Half(Half::F16)), _) => 'f',
        (DataType::Scalar(ScalarType::Half(Half::Bf16)), _) => {
            return PyArrayDescr::new(py, py.import("ml_dtypes")?.getattr("bfloat16")?);
        }
        (&DataType::Scalar(ScalarType::Scalar(scalar)), _) => match scalar {
            Scalar::Bool => 'b',
            _ if scalar.is_float() => 'f',
            _ if scalar.is_signed() => 'i',
            _ => 'u',
        },
        (DataType::Complex(_), _) => 'c',
        (DataType::Array(..), _) => {
            let (element, shape) = ty.without_arrays();
            return PyArrayDescr::new(
                py,
                (of(py, element, index)?, pyo3::types::PyTuple::new(py, shape)?),
            );
        }
        (DataType::Struct(item), _) => {
            let formats = item.fields.iter().map(|field| of(py, &field.ty, index));
            let fields = PyDict::new(py);
            fields
                .set_item("names", Vec::from_iter(item.fields.iter().map(|field| &field.name)))?;
            fields.set_item("formats", formats.collect::<PyResult<Vec<_>>>()?)?;
            // NumPy then lays the fields out as C does.
            fields.set_item("aligned", true)?;
            return PyArrayDescr::new(py, fields);
        }
        (DataType::Tuple(_), _) => unreachable!("a tuple is returned by its parts"),
    };
    PyArrayDescr::new(py, format!("{kind}{}", ty.size()))
}
