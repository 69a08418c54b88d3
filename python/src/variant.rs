//! A call of one kernel of a library, once it is known which object is for which parameter.

use std::sync::Arc;

use dslc::ir::api::{Api, DataType, Passing};
use dslc::ir::description::{self, Work};
use dslc_host::{Library, Slot};
use numpy::{PyArrayDescr, PyUntypedArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use smallvec::{SmallVec, smallvec};

use crate::array::{self, Array, Element};
use crate::dtype::{self, Index};
use crate::shapes::{Argument, Shapes};
use crate::{Few, KernelError, value};

/// A call that cannot run more iterations than this keeps the GIL. To get that back from a busy thread
/// takes milliseconds.
const BRIEF_ITERATIONS: f64 = 16384.0;

/// What the caller passed for one parameter.
pub enum Given<'py> {
    Nothing,
    Value(Bound<'py, PyAny>),
    InPlace(Array<'py>),
}

impl<'py> Given<'py> {
    #[inline]
    pub fn new(object: Bound<'py, PyAny>, passing: Passing, name: &str) -> PyResult<Self> {
        Ok(match passing {
            Passing::Value => Self::Value(object),
            Passing::Reference { mutable: false } if !object.is_instance_of::<PyUntypedArray>() => {
                Self::Value(object)
            }
            _ => Self::InPlace(array::from_object(&object, name)?),
        })
    }
}

/// A plain kernel, or one copy of a generic kernel.
pub struct Variant {
    library: Arc<Library>,
    position: usize,
    pub elements: Vec<Element>,
    pub shapes: Shapes,
    result_dtypes: Vec<Py<PyArrayDescr>>,
    /// Where each parameter and each result starts among the words that hold a call's values, and then
    /// where those end.
    words: Vec<usize>,
    /// The largest size at which a call is brief.
    brief_size: Option<u64>,
}

impl Variant {
    pub fn new(py: Python<'_>, library: Arc<Library>, position: usize) -> PyResult<Self> {
        let description::Kernel { api, work, .. } = &library.description.kernels[position];
        let copied = api
            .params
            .iter()
            .map(|param| if param.passing.is_slice() { 0 } else { param.ty.size() });
        let mut words = vec![0];
        for bytes in copied.chain(api.result.parts().iter().map(DataType::size)) {
            words.push(words[words.len() - 1] + bytes.div_ceil(8) as usize);
        }
        let brief_size = work.and_then(|Work { depth, least_size }| {
            Some(BRIEF_ITERATIONS.powf(f64::from(depth).recip()) as u64)
                .filter(|&size| size >= least_size)
        });
        let result_dtypes =
            api.result.parts().iter().map(|ty| Ok(dtype::of(py, ty, Index::Signed)?.unbind()));
        Ok(Self {
            elements: api
                .params
                .iter()
                .map(|param| Element::new(py, &param.ty))
                .collect::<PyResult<_>>()?,
            shapes: Shapes::new(api),
            result_dtypes: result_dtypes.collect::<PyResult<_>>()?,
            words,
            brief_size,
            position,
            library,
        })
    }

    pub fn described(&self) -> &description::Kernel {
        &self.library.description.kernels[self.position]
    }

    pub fn api(&self) -> &Api {
        &self.described().api
    }

    /// Nothing is given only for parameters that the arrays tell.
    #[inline]
    pub fn call<'py>(&self, py: Python<'py>, given: &[Given<'py>]) -> PyResult<Bound<'py, PyAny>> {
        let api = self.api();
        let mut memory: SmallVec<[Word; 16]> =
            smallvec![Word([0; 8]); self.words[self.words.len() - 1]];
        let mut arguments = Few::new();
        // Converting a value may run Python code, which could change an array. So arrays come last.
        for ((param, given), &word) in api.params.iter().zip(given).zip(&self.words) {
            arguments.push(match (given, &param.ty) {
                (Given::Value(object), &DataType::Scalar(ty)) => {
                    Argument::Scalar(value::scalar(object, ty, &param.name)?)
                }
                (Given::Value(object), ty) => {
                    value::store(object, ty, &param.name, bytes(&mut memory[word..]))?;
                    Argument::Copied
                }
                _ => Argument::LeftOut,
            });
        }
        for (position, given) in given.iter().enumerate() {
            if let Given::InPlace(array) = given {
                arguments[position] =
                    Argument::InPlace(self.elements[position].view(array, &api.params[position])?);
            }
        }
        let inner_rank = |position: usize| self.elements[position].inner_rank();
        self.shapes.settle(api, &mut arguments, inner_rank).map_err(PyValueError::new_err)?;

        for (argument, &word) in arguments.iter().zip(&self.words) {
            if let Argument::Scalar(number) = argument {
                memory[word] = Word(number.bits().to_le_bytes());
            }
        }
        let (start, mut slots) = (memory.as_mut_ptr().expose_provenance(), Few::<Slot>::new());
        for (position, &word) in self.words[..self.words.len() - 1].iter().enumerate() {
            slots.push(match arguments.get(position) {
                Some(Argument::InPlace(view)) => [view.address, self.shapes.len(position, view)],
                _ => [start + 8 * word, 1],
            });
        }
        // SAFETY: each value and result has words of its own. Each array has the parameter's type, is
        // aligned, and is writeable if it need be. It has every element of its declared shape, beyond
        // which the kernel touches nothing, and `given` keeps it alive.
        let run = || unsafe { self.library.call(self.position, &slots, 1) };
        if self.is_brief(&arguments) { run() } else { py.detach(run) }
            .map_err(KernelError::new_err)?;
        self.results(py, &mut memory)
    }

    #[inline]
    fn is_brief(&self, arguments: &[Argument]) -> bool {
        let size = |(argument, element): (&Argument, &Element)| match argument {
            Argument::Scalar(number) if number.ty().is_float() => 0,
            Argument::Scalar(number) => number.as_int().unsigned_abs() as u64,
            Argument::InPlace(view) => (view.layout().count() * element.scalars()) as u64,
            Argument::Copied | Argument::LeftOut => element.scalars() as u64,
        };
        self.brief_size
            .is_some_and(|most| arguments.iter().zip(&self.elements).all(|each| size(each) <= most))
    }

    #[inline]
    fn results<'py>(&self, py: Python<'py>, memory: &mut [Word]) -> PyResult<Bound<'py, PyAny>> {
        let (parts, words) = (self.api().result.parts(), &self.words[self.elements.len()..]);
        let mut load = |part: usize| {
            value::load(
                &parts[part],
                self.result_dtypes[part].bind(py),
                bytes(&mut memory[words[part]..]),
            )
        };
        match parts.len() {
            0 => Ok(py.None().into_bound(py)),
            1 => load(0),
            count => {
                Ok(PyTuple::new(py, (0..count).map(load).collect::<PyResult<Few<_>>>()?)?
                    .into_any())
            }
        }
    }
}

/// Bytes that are aligned for any type.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Word([u8; 8]);

fn bytes(words: &mut [Word]) -> &mut [u8] {
    // SAFETY: a word is its bytes and nothing else.
    unsafe { std::slice::from_raw_parts_mut(words.as_mut_ptr().cast(), size_of_val(words)) }
}
