//! What passes between the Rust function and its assembly.
//!
//! Everything is a 64-bit word: an address, an extended integer, or the bits of a float. The first
//! words in each direction travel in registers, the inputs in x0 and up. Word `k` of the others is
//! element `k` of an array, whose address follows the inputs.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{ArrayId, Function, Op, Storage};

/// How many words travel in registers.
pub const REGISTER_WORDS: usize = 14;
/// The outputs are a status, and then the results or the details of a fault. The status is zero, or
/// one more than the site of the fault.
pub const DETAILS: usize = 2;

/// A longer table is the one that the whole file shares, at the cost of a register.
const MOST_COPIED_ENTRIES: usize = 256;

/// Outputs count down from x15, so that few push an input out of its register.
pub fn output_register(position: usize) -> usize {
    15 - position
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// A scalar parameter, by its position among all parameters.
    Scalar(usize),
    Pointer(ArrayId),
    Len(ArrayId),
    /// The address of a dynamic array's buffer.
    Buffer(ArrayId),
    /// The function that makes a buffer longer.
    Reserve,
    Region(Region),
}

/// Memory that the function owns. Arrays of one kind share it, and so share a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Region {
    Tables,
    Locals,
    Scratch,
}

#[derive(Debug, Default)]
pub struct Boundary {
    pub inputs: Vec<Input>,
    pub outputs: usize,
    /// Where each array starts that the function owns and uses, in bytes.
    pub places: FxHashMap<ArrayId, (Region, usize)>,
    /// The size of each region, in words.
    words: [usize; 3],
    pub tables: Vec<u8>,
    pub may_fail: bool,
    pub may_deoptimize: bool,
}

impl Boundary {
    pub fn of(f: &Function) -> Self {
        let mut boundary = Self::default();
        for (position, param) in f.signature.params.iter().enumerate() {
            match param.array {
                Some(array) => boundary.inputs.extend([Input::Pointer(array), Input::Len(array)]),
                None => boundary.inputs.push(Input::Scalar(position)),
            }
        }
        let mut seen = FxHashSet::default();
        for inst in f.walk(&f.body) {
            boundary.may_fail |= matches!(inst.op, Op::Check(_) | Op::Require(_));
            boundary.may_deoptimize |= inst.op == Op::Guard;
            if let Some(array) = inst.op.array().filter(|&array| seen.insert(array)) {
                boundary.place(f, array);
            }
        }
        let details = if boundary.may_fail { DETAILS } else { 0 };
        boundary.outputs = 1 + f.body.yields.len().max(details);
        boundary
    }

    fn place(&mut self, f: &Function, id: ArrayId) {
        let array = f.array(id);
        let (region, alignment) = match array.storage {
            Storage::Param { .. } => return,
            Storage::Dynamic => {
                self.inputs
                    .extend((!self.inputs.contains(&Input::Reserve)).then_some(Input::Reserve));
                return self.inputs.extend([Input::Buffer(id), Input::Pointer(id)]);
            }
            Storage::Constant(ref data) if data.len() > MOST_COPIED_ENTRIES => {
                return self.inputs.push(Input::Pointer(id));
            }
            Storage::Constant(_) => (Region::Tables, 1),
            Storage::Local { .. } => (Region::Locals, 1),
            Storage::Scratch { .. } => (Region::Scratch, 8),
        };
        if !self.inputs.contains(&Input::Region(region)) {
            self.inputs.push(Input::Region(region));
        }
        let (words, size) = (&mut self.words[region as usize], array.elem.bits() as usize / 8);
        let start = words.next_multiple_of(alignment);
        *words = start + (array.fixed_len().unwrap_or(0) as usize * size).div_ceil(8);
        self.places.insert(id, (region, start * 8));
        if let Storage::Constant(data) = &array.storage {
            let bytes =
                data.iter().flat_map(|number| number.bits().to_le_bytes().into_iter().take(size));
            self.tables.extend(bytes);
            self.tables.resize(*words * 8, 0);
        }
    }

    pub fn words(&self, region: Region) -> usize {
        self.words[region as usize]
    }

    /// The length of the array for the words that find no register, if there are any.
    pub fn overflow(&self) -> Option<usize> {
        Some(self.inputs.len().max(self.outputs)).filter(|&words| words > REGISTER_WORDS)
    }
}
