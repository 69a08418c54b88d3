//! A loaded library.

use std::collections::BTreeMap;
use std::sync::Arc;

use dslc::ir::api::DataType;
use numpy::PyArrayDescr;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use crate::dtype::{self, Index};

#[pyclass(frozen, module = "dslc._native")]
pub struct Library(pub Arc<dslc_host::Library>);

#[pymethods]
impl Library {
    #[new]
    fn new(code: &[u8]) -> PyResult<Self> {
        // SAFETY: Python's caller chose to run this code, as with `ctypes.CDLL` or `pickle.loads`.
        let library = unsafe { dslc_host::Library::load(code) };
        Ok(Self(Arc::new(library.map_err(|cause| PyOSError::new_err(cause.to_string()))?)))
    }

    fn file(&self) -> &str {
        &self.0.description.file
    }

    /// Each kernel's name, and that of the generic kernel which it is a copy of.
    fn kernels(&self) -> Vec<(&str, Option<&str>)> {
        let kernels = self.0.description.kernels.iter();
        kernels
            .map(|kernel| {
                (&*kernel.name, kernel.api.generic.as_ref().map(|generic| &*generic.name))
            })
            .collect()
    }

    fn structs<'py>(&self, py: Python<'py>) -> PyResult<BTreeMap<&str, Bound<'py, PyArrayDescr>>> {
        let structs = self.0.description.structs.iter();
        structs
            .map(|item| {
                Ok((&*item.name, dtype::of(py, &DataType::Struct(item.clone()), Index::Signed)?))
            })
            .collect()
    }

    fn isa(&self) -> String {
        self.0.isa()
    }

    fn deoptimizations(&self) -> usize {
        self.0.deoptimizations()
    }
}
