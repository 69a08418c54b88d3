//! The native part of the Python package: the compiler, and calls of kernels on Python's objects.
//! The cache, pickling and help texts are in the package's Python files.

mod array;
mod dtype;
mod kernel;
mod library;
mod program;
mod shapes;
mod value;
mod variant;

use pyo3::exceptions::{PyException, PyRuntimeError};
use pyo3::prelude::*;

pyo3::create_exception!(
    dslc,
    CompileError,
    PyException,
    "Kernels could not be compiled. The text is the compiler's diagnostic."
);
pyo3::create_exception!(
    dslc,
    KernelError,
    PyRuntimeError,
    "A kernel stopped with a run-time error. Its earlier stores have happened."
);

/// A list with a member for each parameter or axis. A call of a usual kernel allocates nothing.
type Few<T> = smallvec::SmallVec<[T; 8]>;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("CompileError", module.py().get_type::<CompileError>())?;
    module.add("KernelError", module.py().get_type::<KernelError>())?;
    module.add_class::<kernel::Kernel>()?;
    module.add_class::<library::Library>()?;
    module.add_class::<program::Program>()
}
