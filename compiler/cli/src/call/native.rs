//! Kernels compiled for one tier, and loaded into this process.

use std::sync::Arc;

use dslc::driver::Program;
use dslc::ir::Function;
use dslc::options::Tiers;
use dslc_host::{Library, Slot};
use dslc_runtime::Isa;

use super::data::{self, Data};
use crate::failure::Failure;

pub struct Native(Library);

impl Native {
    pub fn build(program: &Program, isa: Isa) -> Result<Self, Failure> {
        let bytes = dslc_host::build(program, Tiers::of(&[isa]))?;
        // SAFETY: the library is the one just built.
        let library = unsafe { Library::load(&bytes) };
        library
            .map(Self)
            .map_err(|cause| Failure::input(format!("cannot load the compiled kernels: {cause}")))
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
        unsafe { self.0.call(position, &slots, count) }
    }

    pub fn deoptimizations(&self) -> usize {
        self.0.deoptimizations()
    }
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
