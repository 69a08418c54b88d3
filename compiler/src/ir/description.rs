//! What a shared library tells of itself: all that a caller needs, and none of the kernels' code.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::api::{Api, Struct};
use super::{Block, Function, Module, Op, Storage, Value, ViewOp};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    /// The name of the kernel file.
    pub file: String,
    /// Each after those that it holds.
    pub structs: Vec<Arc<Struct>>,
    pub kernels: Vec<Kernel>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub name: String,
    pub doc: String,
    /// What became of its loops, for people.
    pub account: String,
    /// `None` if the data, and not just their sizes, decide how long it runs.
    pub work: Option<Work>,
    pub api: Api,
}

/// A call runs about `size.pow(depth)` iterations at most, where `size` is the largest of the arrays'
/// lengths, the integer arguments and `least_size`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    pub depth: u32,
    pub least_size: u64,
}

impl Description {
    /// The module is in source form. The accounts are left empty.
    pub fn of(file: &str, module: &Module) -> Self {
        let kernels = module.kernels.iter().map(|f| Kernel {
            name: f.signature.name.clone(),
            doc: f.signature.doc.clone(),
            account: String::new(),
            work: Work::of(f),
            api: f.api().clone(),
        });
        Self { file: file.to_owned(), structs: module.structs.clone(), kernels: kernels.collect() }
    }
}

impl Work {
    fn of(f: &Function) -> Option<Self> {
        // The lengths of a kernel's own arrays are not among the sizes.
        if f.arrays.iter().any(|array| !matches!(array.storage, Storage::Param { .. })) {
            return None;
        }
        let integers = f.body.params.iter().filter(|&&param| !f.elem(param).is_float());
        let mut sizes = Sizes { f, values: integers.copied().collect(), least: 0 };
        Some(Self { depth: sizes.depth(&f.body)?, least_size: sizes.least })
    }
}

/// The values that are no larger than a small multiple of a call's size.
struct Sizes<'f> {
    f: &'f Function,
    values: FxHashSet<Value>,
    /// The largest constant that has gone into one.
    least: u64,
}

impl Sizes<'_> {
    /// How deeply the block's loops nest, if the bounds of each are sizes.
    fn depth(&mut self, block: &Block) -> Option<u32> {
        let (f, mut deepest) = (self.f, 0);
        for inst in f.insts(block) {
            let is_size = match inst.op {
                Op::View(ViewOp::Len | ViewOp::Extent { .. }) => true,
                Op::And | Op::Div => self.values.contains(&inst.args[0]),
                Op::Add | Op::Sub | Op::Min | Op::Max => self.admits(&inst.args),
                _ => false,
            };
            self.values.extend(is_size.then(|| inst.result()));
            if let Some(found) = inst.as_loop() {
                self.admits(&[found.start, found.end]).then_some(())?;
                self.values.insert(found.counter);
            }
            for inner in &inst.blocks {
                deepest = deepest.max(self.depth(inner)? + u32::from(inst.as_loop().is_some()));
            }
        }
        Some(deepest)
    }

    /// Whether each value is a size or a constant. If so, the constants are counted.
    fn admits(&mut self, values: &[Value]) -> bool {
        let least =
            values.iter().try_fold(self.least, |least, value| match self.f.int_constant(*value) {
                Some(constant) => Some(least.max(constant.unsigned_abs() as u64)),
                None => self.values.contains(value).then_some(least),
            });
        least.inspect(|&least| self.least = least).is_some()
    }
}
