//! A shared library of kernels, loaded into this process.

use std::error::Error;
use std::ffi::{CStr, c_char};
use std::mem::ManuallyDrop;

use dslc::emit::interface::TABLE_SYMBOL;
use dslc::ir::description::Description;
use dslc::ir::text::read_description;
use object::Object;

/// The address of a parameter's or a result's memory, and its count of elements.
pub type Slot = [usize; 2];

/// As the compiler's `emit/interface/table.rs` writes it.
#[repr(C)]
struct Table {
    description: *const u8,
    description_len: usize,
    call: Call,
    isa: extern "C" fn() -> *const c_char,
    error: extern "C" fn() -> *const c_char,
    deoptimizations: extern "C" fn() -> usize,
}

type Call = unsafe extern "C" fn(kernel: usize, slots: *const Slot, times: u64) -> i32;

/// It is never unloaded, since its threads and their destructors may outlive any call.
pub struct Library {
    pub description: Description,
    table: Table,
}

// SAFETY: the table's one pointer is to constant text, and any thread may call its functions.
unsafe impl Send for Library {}
// SAFETY: likewise.
unsafe impl Sync for Library {}

impl Library {
    /// Loads a private copy. The system's loader would take a file that was built again for the one
    /// that it already has, and would crash if that one were overwritten.
    ///
    /// # Safety
    /// The bytes are code, and will run. They must be what they claim to be.
    pub unsafe fn load(bytes: &[u8]) -> Result<Self, Box<dyn Error + Send + Sync>> {
        check(bytes)?;
        let folder = tempfile::tempdir()?;
        let path = folder.path().join(libloading::library_filename("kernels"));
        std::fs::write(&path, bytes)?;
        // SAFETY: a library that exports the symbol is one of dslc's, so loading it runs nothing of
        // its own, and the symbol has this type. Its text is constant, and it stays loaded.
        let (table, text) = unsafe {
            let library = ManuallyDrop::new(libloading::Library::new(&path).map_err(with_cause)?);
            let table =
                library.get::<extern "C" fn() -> Table>(TABLE_SYMBOL).map_err(with_cause)?();
            let text = std::slice::from_raw_parts(table.description, table.description_len);
            (table, text)
        };
        let description = read_description(str::from_utf8(text)?).map_err(|error| {
            format!("another version of dslc built it, or it is damaged: {}", error.message)
        })?;
        Ok(Self { description, table })
    }

    /// Calls the kernel at a position of the description so many times, or until it fails. The error
    /// is the kernel's own message.
    ///
    /// # Safety
    /// There is a slot for each parameter, and then for each part of the result. Its memory is aligned
    /// for the type, holds that many elements of a slice or else one value, and may be written if the
    /// kernel may write it.
    #[inline]
    pub unsafe fn call(&self, kernel: usize, slots: &[Slot], times: u64) -> Result<(), String> {
        // SAFETY: the contract is this function's own.
        match unsafe { (self.table.call)(kernel, slots.as_ptr(), times) } {
            0 => Ok(()),
            _ => Err(text_from(self.table.error)),
        }
    }

    /// The name of the tier in use.
    pub fn isa(&self) -> String {
        text_from(self.table.isa)
    }

    pub fn deoptimizations(&self) -> usize {
        (self.table.deoptimizations)()
    }
}

/// Keeps from the system's loader what would crash it, and any library that is not one of ours.
fn check(bytes: &[u8]) -> Result<(), String> {
    let file = object::File::parse(bytes).and_then(|file| file.exports());
    let exports = file.map_err(|cause| format!("it is not a whole shared library: {cause}"))?;
    // Mach-O puts an underscore before each name.
    if exports.iter().any(|export| export.name().ends_with(TABLE_SYMBOL.as_bytes())) {
        return Ok(());
    }
    Err("it does not describe any kernels; make it with this version's `dslc build --emit cdylib`"
        .into())
}

/// The loader's own words are the error's source.
fn with_cause(error: libloading::Error) -> String {
    error.source().map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}"))
}

fn text_from(service: extern "C" fn() -> *const c_char) -> String {
    // SAFETY: a service's text ends in a zero, and stays until this thread asks for it again.
    unsafe { CStr::from_ptr(service()) }.to_string_lossy().into_owned()
}
