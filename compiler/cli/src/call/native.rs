//! Kernels compiled for one tier, and loaded into this process.

use std::ffi::{CStr, c_char};
use std::fmt::Display;

use dslc::build::rustc::{Product, Rustc};
use dslc::driver::{Callers, Program};
use dslc::emit::interface::{Interface, names};
use dslc::interpret::Argument;
use dslc::ir::{Function, Number, Scalar};
use dslc::options::Tiers;
use dslc_runtime::Isa;
use libloading::Library;
use tempfile::TempDir;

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
        let slot =
            |buffer: &mut Buffer| [buffer.words.as_mut_ptr().expose_provenance(), buffer.len];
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
    for (slot, param) in signature.params.iter().enumerate() {
        let ty = param.ty.scalar();
        let pointer = format!("(*slots.add({slot}))[0] as *mut {ty}");
        if param.array.is_some() {
            raw.push((format!("*mut {ty}"), pointer));
            raw.push(("usize".to_owned(), format!("(*slots.add({slot}))[1]")));
        } else {
            raw.push((ty.to_string(), format!("*({pointer})")));
        }
    }
    for (slot, ty) in (signature.params.len()..).zip(&signature.results) {
        raw.push((format!("*mut {}", ty.scalar()), format!("(*slots.add({slot}))[0] as *mut _")));
    }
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

/// Elements packed as on a little-endian machine.
#[derive(Clone)]
struct Buffer {
    ty: Scalar,
    len: usize,
    is_array: bool,
    words: Vec<u64>,
}

impl Frame {
    /// # Panics
    /// Unless there is an argument of the right kind for each parameter.
    pub fn new(kernel: &Function, arguments: &[Argument]) -> Self {
        let signature = &kernel.signature;
        assert_eq!(arguments.len(), signature.params.len());
        let params = signature.params.iter().zip(arguments).map(|(param, argument)| {
            assert_eq!(param.array.is_some(), matches!(argument, Argument::Array(_)));
            Buffer::new(param.ty.scalar(), argument)
        });
        let zero = |ty| Buffer::new(ty, &Argument::Scalar(Number::from_bits(ty, 0)));
        Self {
            buffers: params.chain(signature.results.iter().map(|ty| zero(ty.scalar()))).collect(),
        }
    }

    /// Takes the contents of a frame that it is a clone of, and keeps its own addresses.
    pub fn restore(&mut self, original: &Self) {
        for (own, original) in self.buffers.iter_mut().zip(&original.buffers) {
            own.words.copy_from_slice(&original.words);
        }
    }

    /// The arguments as the kernel left them, then the results.
    pub fn values(&self) -> Vec<Argument> {
        self.buffers.iter().map(Buffer::value).collect()
    }
}

pub fn numbers(argument: &Argument) -> &[Number] {
    match argument {
        Argument::Scalar(number) => std::slice::from_ref(number),
        Argument::Array(numbers) => numbers,
    }
}

impl Buffer {
    fn new(ty: Scalar, argument: &Argument) -> Self {
        let pack = |chunk: &[Number]| {
            let bits = chunk.iter().rev().map(|number| Number::from_bits(ty, number.bits()).bits());
            bits.fold(0_u64, |word, bits| word.unbounded_shl(ty.bits()) | bits)
        };
        let words = numbers(argument).chunks(64 / ty.bits() as usize).map(pack).collect();
        let is_array = matches!(argument, Argument::Array(_));
        Self { ty, len: numbers(argument).len(), is_array, words }
    }

    fn value(&self) -> Argument {
        let element = |position: usize| {
            let bit = position * self.ty.bits() as usize;
            Number::from_bits(self.ty, self.words[bit / 64] >> (bit % 64))
        };
        match self.is_array {
            true => Argument::Array((0..self.len).map(element).collect()),
            false => Argument::Scalar(element(0)),
        }
    }
}
