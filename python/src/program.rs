//! From source to the bytes of a library.

use std::path::PathBuf;

use dslc::build::files;
use dslc::build::rustc::Rustc;
use dslc::ir::Module;
use dslc::options::Tiers;
use dslc::parallel::on_large_stack;
use dslc_dsl::FpFlags;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::CompileError;

/// A kernel file without errors, and the options to build it with.
#[pyclass(frozen, module = "dslc._native")]
pub struct Program {
    program: dslc::driver::Program,
    tiers: Tiers,
    is_exclusive: bool,
}

#[pymethods]
impl Program {
    /// `text` stands in for the file's contents, if it is given.
    #[new]
    fn new(
        py: Python<'_>,
        path: PathBuf,
        text: Option<&str>,
        fp: &str,
        isa: Option<&str>,
        exclusive: bool,
    ) -> PyResult<Self> {
        let fp = FpFlags::DEFAULT_MODE
            .apply_words(fp)
            .map_err(|unknown| PyValueError::new_err(unknown.to_string()))?;
        let tiers = isa.map_or(Ok(Tiers::default()), str::parse).map_err(PyValueError::new_err)?;
        let tiers = tiers.on(std::env::consts::ARCH).native();
        if tiers.targets().is_empty() {
            return Err(PyValueError::new_err(
                "`isa` names no tier that can be built for this machine",
            ));
        }
        // Text gets the line ends that it would have from a file.
        let text = text.map(|text| dslc_dsl::decode(text.as_bytes())).transpose();
        let text = text.map_err(|cause| CompileError::new_err(cause.to_string()))?;
        let mut program = compiling(py, || match &text {
            Some(text) => files::load_text(&path, text, fp, &mut |_| ()),
            None => files::load(&path, fp, &mut |_| ()),
        })?;
        program.set_exclusive(exclusive);
        Ok(Self { program, tiers, is_exclusive: exclusive })
    }

    fn warnings(&self) -> String {
        self.program.sources.render(&self.program.warnings, false).trim_end().to_owned()
    }

    /// A text that differs wherever the library would, for one build of dslc.
    fn fingerprint(&self, py: Python<'_>) -> PyResult<String> {
        let Self { program, tiers, is_exclusive } = self;
        compiling(py, || {
            let files = (0..program.sources.names().len() as u32)
                .map(|file| (program.file_name(file), program.sources.text(file)));
            let inputs = (
                Rustc::new(None).version()?,
                tiers.isas(),
                is_exclusive,
                program.stem(),
                Vec::from_iter(files),
            );
            // The IR has the floating-point mode, and is all that is left of an `.ir` file. Its list of
            // files has their folders, which change nothing.
            Ok(format!("{inputs:?}\n{}", Module { files: Vec::new(), ..program.module.clone() }))
        })
    }

    fn build(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        compiling(py, || dslc_host::build(&self.program, self.tiers.clone()))
    }
}

/// Runs the compiler while Python's other threads go on.
fn compiling<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T, dslc::Error> + Send,
) -> PyResult<T> {
    py.detach(|| on_large_stack(work)).map_err(|error| CompileError::new_err(error.to_string()))
}
