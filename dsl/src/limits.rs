//! The sizes past which a program is refused.

/// Bytes of source in a file and all that it uses.
pub const MAX_SOURCE_BYTES: usize = 4 << 20;

/// Levels of brackets, blocks, unary operators and calls, with every helper inlined.
pub const MAX_NESTING: u32 = 256;

/// Operations in one kernel, with every helper inlined.
pub const MAX_KERNEL_SIZE: u64 = 1_000_000;

/// Operations in all the kernels of a file.
pub const MAX_PROGRAM_SIZE: u64 = 4_000_000;

/// Combinations of types that one generic function may list.
pub const MAX_INSTANCES: usize = 256;

/// Bytes of local arrays in one kernel. They live on the caller's stack.
pub const MAX_LOCAL_BYTES: u64 = 256 << 10;

/// Elements in all the constant tables of a program.
pub const MAX_TABLE_ELEMENTS: u64 = 1 << 21;

/// Operations that the interpreter runs for all the constants of a program.
pub const MAX_CONSTANT_STEPS: u64 = 30_000_000;
/// Bytes of local arrays in one constant, with its helpers.
pub const MAX_CONSTANT_BYTES: u64 = 16 << 20;
/// Copies that `#pragma specialize` makes of one block.
pub const MAX_COPIES: u64 = 512;
/// Axes of one array.
pub const MAX_RANK: usize = 32;

/// Parts of one tuple.
pub const MAX_TUPLE_PARTS: usize = 64;

/// Fields of one struct or tuple, with those of the structs in it.
pub const MAX_LEAVES: usize = 256;
/// Levels of structs in structs.
pub const MAX_STRUCT_NESTING: u32 = 32;
/// Scalars in the result of a kernel.
pub const MAX_RESULT_SCALARS: u64 = 1024;
/// Extents and strides that one function infers.
pub const MAX_INFERRED: usize = 64;
/// Bytes in one name.
pub const MAX_NAME_BYTES: usize = 255;

/// Errors, and separately warnings, that one run reports.
pub const MAX_DIAGNOSTICS: usize = 100;

/// Runs one level of a recursive walk, on a new piece of stack if the thread's own is nearly used
/// up. [`MAX_NESTING`] bounds the depth, but unoptimized frames are large.
pub fn with_stack<R>(level: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(512 << 10, 4 << 20, level)
}

pub(crate) fn too_deep(span: crate::Span) -> crate::Diagnostic {
    crate::Diagnostic::error(format!("nesting is deeper than the limit of {MAX_NESTING} levels"))
        .label(span, "too deep here")
        .help("brackets, blocks, unary operators and calls count; name inner parts with `let`")
}

pub(crate) fn too_large(limit: u64, span: crate::Span) -> crate::Diagnostic {
    crate::Diagnostic::error(format!("this item is larger than the limit of {limit} operations"))
        .label(span, "the limit is passed here")
}
