//! Kernels compiled for one tier, and loaded into this process.

use std::ffi::{CStr, c_char};
use std::fmt::Display;
use std::sync::Arc;

use dslc::build::rustc::{Product, Rustc};
use dslc::driver::{Callers, Program};
use dslc::emit::interface::{Interface, names};
use dslc::ir::Function;
use dslc::ir::api::{DataType, Passing};
use dslc::options::Tiers;
use dslc_runtime::Isa;
use libloading::Library;
use tempfile::TempDir;

use super::data::{self, Data};
use crate::failure::Failure;

/// The address of a parameter's or a result's memory, and its count of elements.
type Slot = [usize; 2];
/// Calls one kernel a number of times, or until it fails, and gives the last status.
type Repeat = unsafe extern "C" fn(slots: *const Slot, count: u64) -> i32;

pub struct Native {
    /// For each kernel of the program.
    repeats: Vec<Repeat>,
    error: extern "C" fn() -> *const c_char,
    deoptimizations: extern "C" fn() -> usize,
    _library: Library,
    _folder: TempDir,
}

impl Native {
    pub fn build(program: &Program, isa: Isa) -> Result<Self, Failure> {
        // With every record behind a pointer, no type need be known here. The code stays the same.
        let mut program = program.clone();
        let apis = program
            .module
            .kernels
            .iter_mut()
            .map(|kernel| &mut Arc::make_mut(&mut kernel.signature).api);
        for param in apis
            .flat_map(|api| &mut api.params)
            .filter(|param| param.passing == Passing::Value && param.has_records())
        {
            param.passing = Passing::Reference { mutable: false };
        }
        let kernels = &program.module.kernels;
        let compilation = program.compile(&Tiers::of(&[isa]).with_scalar(), Callers::RustAndC)?;
        let mut root = Interface::new(&compilation).library();
        root.extend(kernels.iter().enumerate().map(|(at, f)| repeater(at, program.stem(), f)));
        let bytes = Rustc::new(None).compile("kernels", &root, Product::DynamicLibrary)?;

        let folder = tempfile::tempdir().map_err(cannot_load)?;
        let path = folder.path().join(libloading::library_filename("kernels"));
        std::fs::write(&path, bytes).map_err(cannot_load)?;
        let service = |name| names::c_service(program.stem(), name);
        // SAFETY: the library is the one just built. Loading it runs nothing of its own, its
        // functions have these types, and `Self` keeps it loaded for as long as their addresses.
        unsafe {
            let library = Library::new(&path).map_err(cannot_load)?;
            let repeats = (0..kernels.len()).map(|at| library.get(repeater_name(at)).map(|f| *f));
            Ok(Self {
                repeats: repeats.collect::<Result<_, _>>().map_err(cannot_load)?,
                error: *library.get(service("error")).map_err(cannot_load)?,
                deoptimizations: *library.get(service("deoptimizations")).map_err(cannot_load)?,
                _library: library,
                _folder: folder,
            })
        }
    }

    /// Calls a kernel `count` times. The error is the kernel's own message.
    ///
    /// # Safety
    /// `frame` was made for a kernel with the signature of the one at `position`.
    pub unsafe fn call(
        &self,
        position: usize,
        frame: &mut Frame,
        count: u64,
    ) -> Result<(), String> {
        let slot = |buffer: &mut Buffer| {
            [buffer.words.as_mut_ptr().expose_provenance(), buffer.data.len()]
        };
        let slots: Vec<Slot> = frame.buffers.iter_mut().map(slot).collect();
        // SAFETY: there is a slot for each parameter and result, with that many elements of its type.
        if unsafe { self.repeats[position](slots.as_ptr(), count) } == 0 {
            return Ok(());
        }
        // SAFETY: the text ends in a zero, and stays until this thread asks for it again.
        Err(unsafe { CStr::from_ptr((self.error)()) }.to_string_lossy().into_owned())
    }

    pub fn deoptimizations(&self) -> usize {
        (self.deoptimizations)()
    }
}

fn cannot_load(cause: impl Display) -> Failure {
    Failure::input(format!("cannot load the compiled kernels: {cause}"))
}

/// It has no underscore, as every kernel's C function does.
fn repeater_name(position: usize) -> String {
    format!("repeat{position}")
}

/// The text of a [`Repeat`].
fn repeater(position: usize, stem: &str, kernel: &Function) -> String {
    let signature = &kernel.signature;
    let mut raw = Vec::new();
    let pointer =
        |slot: usize| ("*mut u8".to_owned(), format!("(*slots.add({slot}))[0] as *mut u8"));
    for (slot, param) in signature.api.params.iter().enumerate() {
        raw.push(match (&param.ty, param.passing) {
            (DataType::Scalar(ty), Passing::Value) => {
                (ty.scalar().to_string(), format!("*({}).cast()", pointer(slot).1))
            }
            _ => pointer(slot),
        });
        raw.extend(
            param
                .passing
                .is_slice()
                .then(|| ("usize".to_owned(), format!("(*slots.add({slot}))[1]"))),
        );
    }
    raw.extend((signature.api.params.len()..signature.api.types().count()).map(pointer));
    let declared: String = raw.iter().map(|(ty, _)| format!("_: {ty}, ")).collect();
    let values: String = raw.iter().map(|(_, value)| format!("{value}, ")).collect();
    let passed: String = (0..raw.len()).map(|at| format!("arguments.{at}, ")).collect();
    let (name, symbol) = (repeater_name(position), names::c_function(stem, &signature.name));
    format!(
        "#[unsafe(no_mangle)]
        unsafe extern \"C\" fn {name}(slots: *const [usize; 2], count: u64) -> i32 {{
            unsafe extern \"C\" {{ fn {symbol}({declared}) -> i32; }}
            // SAFETY: the caller passes valid memory for each parameter and result.
            unsafe {{
                let arguments = ({values});
                (0..count).map(|_| {symbol}({passed})).find(|&status| status != 0).unwrap_or(0)
            }}
        }}\n"
    )
}

/// The memory of one call: a buffer for each parameter, then one for each result.
#[derive(Clone)]
pub struct Frame {
    buffers: Vec<Buffer>,
}

#[derive(Clone)]
struct Buffer {
    /// What it first held.
    data: Arc<Data>,
    /// The bytes, aligned for any type.
    words: Vec<u64>,
}

impl Frame {
    /// # Panics
    /// Unless there is an argument of the right kind for each parameter.
    pub fn new(kernel: &Function, arguments: &[Data]) -> Self {
        let params = &kernel.api().params;
        assert_eq!(arguments.len(), params.len());
        for (param, data) in params.iter().zip(arguments) {
            assert!(data.ty == param.ty && (param.passing.is_slice() || data.len() == 1));
        }
        let buffers = arguments.iter().cloned().chain(data::results(kernel)).map(|data| {
            let word = |bytes: &[u8]| {
                u64::from_ne_bytes(std::array::from_fn(|k| bytes.get(k).copied().unwrap_or(0)))
            };
            Buffer { words: data.bytes.chunks(8).map(word).collect(), data: Arc::new(data) }
        });
        Self { buffers: buffers.collect() }
    }

    /// Takes the contents of a frame that it is a clone of, and keeps its own addresses.
    pub fn restore(&mut self, original: &Self) {
        for (own, original) in self.buffers.iter_mut().zip(&original.buffers) {
            own.words.copy_from_slice(&original.words);
        }
    }

    /// The arguments as the kernel left them, then the results.
    pub fn values(&self) -> Vec<Data> {
        let values = self.buffers.iter().map(|Buffer { data, words }| {
            let bytes = words.iter().flat_map(|word| word.to_ne_bytes()).take(data.bytes.len());
            Data { ty: data.ty.clone(), is_slice: data.is_slice, bytes: bytes.collect() }
        });
        values.collect()
    }
}
