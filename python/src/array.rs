//! Arrays that a kernel uses in place.

use dslc::ir::api::{DataType, Parameter, ScalarType};
use dslc_runtime::layout::Layout;
use numpy::npyffi::{_PyArray_GET_ITEM_DATA, NPY_ARRAY_WRITEABLE};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyMemoryView, PyType};
use smallvec::SmallVec;

use crate::dtype::{self, Index};
use crate::value::type_name;

pub type Array<'py> = Bound<'py, PyUntypedArray>;

/// The object itself, or an array over its buffer.
#[inline]
pub fn from_object<'py>(object: &Bound<'py, PyAny>, name: &str) -> PyResult<Array<'py>> {
    // The exact type is by far the most common, and the quickest to test.
    object.cast_exact().cloned().or_else(|_| from_other(object, name))
}

#[cold]
fn from_other<'py>(object: &Bound<'py, PyAny>, name: &str) -> PyResult<Array<'py>> {
    static MASKED: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let py = object.py();
    if let Ok(array) = object.cast::<PyUntypedArray>() {
        if object.is_instance(MASKED.import(py, "numpy.ma", "MaskedArray")?)? {
            return Err(PyTypeError::new_err(format!(
                "`{name}` has a mask, which a kernel would not see; pass its `data`, or `filled()`"
            )));
        }
        return Ok(array.clone());
    }
    let array = PyMemoryView::from(object)
        .and_then(|buffer| py.import("numpy")?.call_method1("asarray", (buffer,)));
    let array = array.map_err(|cause| {
        let error = PyTypeError::new_err(format!(
            "`{name}` must be a NumPy array or have the buffer protocol, and is {}",
            type_name(object)
        ));
        error.set_cause(py, Some(cause));
        error
    })?;
    Ok(array.cast_into()?)
}

/// A parameter's type as NumPy has it, where a fixed array is further axes.
pub struct Element {
    /// Any of these will do.
    dtypes: Vec<Py<PyArrayDescr>>,
    inner_extents: Vec<usize>,
    size: usize,
    align: usize,
}

/// Where an array's elements are.
pub struct View {
    pub address: usize,
    extents: SmallVec<[usize; 3]>,
    /// In elements.
    strides: SmallVec<[isize; 3]>,
}

impl View {
    pub fn layout(&self) -> Layout<'_> {
        Layout::new(&self.extents, &self.strides)
    }

    pub fn rank(&self) -> usize {
        self.extents.len()
    }
}

impl Element {
    pub fn new(py: Python<'_>, ty: &DataType) -> PyResult<Self> {
        let (innermost, extents) = ty.without_arrays();
        let indices = [
            Some(Index::Signed),
            ty.holds(|ty| ty == ScalarType::Index).then_some(Index::Unsigned),
        ];
        let dtypes = indices
            .into_iter()
            .flatten()
            .map(|index| Ok(dtype::of(py, innermost, index)?.unbind()));
        Ok(Self {
            dtypes: dtypes.collect::<PyResult<_>>()?,
            inner_extents: extents.into_iter().map(|extent| extent as usize).collect(),
            size: ty.size() as usize,
            align: ty.align() as usize,
        })
    }

    pub fn dtype<'py>(&self, py: Python<'py>) -> &Bound<'py, PyArrayDescr> {
        self.dtypes[0].bind(py)
    }

    pub fn inner_rank(&self) -> usize {
        self.inner_extents.len()
    }

    /// About how many scalars it has.
    pub fn scalars(&self) -> usize {
        self.size >> self.align.trailing_zeros()
    }

    #[inline]
    pub fn has_dtype(&self, found: &Bound<'_, PyArrayDescr>) -> bool {
        self.dtypes.iter().map(|own| own.bind(found.py())).any(|own| {
            // NumPy's own comparison looks for a cast, which takes longer than a short kernel.
            own.is(found)
                || own.kind() == found.kind()
                    && own.itemsize() == found.itemsize()
                    && own.is_equiv_to(found)
        })
    }

    /// Fails unless the array is made of whole, aligned elements, which the kernel may use as `param`.
    #[inline]
    pub fn view(&self, array: &Array<'_>, param: &Parameter) -> PyResult<View> {
        let wrong =
            |problem: &str| Err(PyValueError::new_err(format!("`{}` {problem}", param.name)));
        if !self.has_dtype(&array.dtype()) {
            return Err(self.wrong_dtype(&array.dtype(), param));
        }
        // SAFETY: the object is an array, and this thread holds the GIL.
        let (data, flags) = unsafe {
            let fields = _PyArray_GET_ITEM_DATA(array.as_array_ptr());
            ((*fields).data, (*fields).flags)
        };
        if param.passing.is_mutable() && flags & NPY_ARRAY_WRITEABLE == 0 {
            return wrong("is read-only, but the kernel writes it");
        }
        let (shape, strides) = (array.shape(), array.strides());
        let rank = shape.len().saturating_sub(self.inner_rank());
        if !shape[rank..].iter().eq(&self.inner_extents) {
            return wrong(&format!(
                "has the shape {shape:?}, which does not end in the axes of a `{}`",
                param.ty
            ));
        }

        // No step is taken along an axis of one element, and none at all in an empty array.
        let is_empty = shape.contains(&0);
        let is_stepped = |axis: usize| shape[axis] > 1 && !is_empty;
        let mut packed = self.size;
        for axis in rank..shape.len() {
            packed /= shape[axis];
            if is_stepped(axis) && strides[axis] != packed as isize {
                return wrong(&format!(
                    "is not contiguous along axis {axis}, which lies within one `{}`",
                    param.ty
                ));
            }
        }
        let address = if is_empty { self.align } else { data.expose_provenance() };
        if address & (self.align - 1) != 0 {
            return wrong(&format!("is misaligned: its address is no multiple of {}", self.align));
        }
        let mut view = View { address, extents: SmallVec::new(), strides: SmallVec::new() };
        for (axis, (&extent, &bytes)) in shape[..rank].iter().zip(strides).enumerate() {
            let size = self.size as isize;
            if is_stepped(axis) && bytes % size != 0 {
                return wrong(&format!(
                    "is misaligned: along axis {axis} it steps {bytes} bytes, and a `{}` has {size}",
                    param.ty
                ));
            }
            view.extents.push(extent);
            view.strides.push(bytes / size);
        }
        Ok(view)
    }

    #[cold]
    fn wrong_dtype(
        &self,
        found: &Bound<'_, PyArrayDescr>,
        Parameter { name, ty, .. }: &Parameter,
    ) -> PyErr {
        let own = self.dtype(found.py());
        let hint = if own.has_fields() { ", with C's alignment" } else { "" };
        PyTypeError::new_err(format!(
            "`{name}` has {}, but `{ty}` needs {own}{hint}",
            describe_dtype(found)
        ))
    }
}

/// For errors.
pub fn describe_dtype(dtype: &Bound<'_, PyArrayDescr>) -> String {
    let is_native = dtype.getattr("isnative").and_then(|flag| flag.is_truthy()).unwrap_or(true);
    format!("the {}dtype {dtype}", if is_native { "" } else { "byte-swapped " })
}
