//! What source form adds to the rules, so that IR from a file is as safe as a kernel.

use dslc_dsl::limits::{MAX_LOCAL_BYTES, MAX_RANK, MAX_TABLE_ELEMENTS};
use dslc_dsl::{Unroll, is_name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{InstText, ensure, verify};
use crate::ir::*;

/// [`verify`], and: memory is reached only through views, and nothing exceeds what the language
/// can say.
pub fn verify_source(f: &Function) -> Result<(), String> {
    verify(f)?;
    declarations(f)?;
    let mut allocated = FxHashSet::default();
    let is_again = |inst: &Inst| matches!(inst.op, Op::View(ViewOp::Allocate(array)) if !allocated.insert(array));
    ensure(!f.walk(&f.body).any(is_again), "an array is allocated in two places")?;
    let mut writable = FxHashMap::default();
    f.walk(&f.body).try_for_each(|inst| {
        instruction(f, inst, &mut writable)
            .map_err(|problem| format!("`{}`: {problem}", InstText(f, inst)))
    })
}

fn declarations(f: &Function) -> Result<(), String> {
    let params = || f.signature.params.iter().map(|param| &param.name);
    let arrays = f.arrays.iter().map(|array| &array.name);
    if let Some(name) =
        params().chain(arrays).chain([&f.signature.name]).find(|name| !is_name(name))
    {
        return Err(format!("`{}` is not a name in the kernel language", name.escape_debug()));
    }
    let distinct: FxHashSet<_> = params().collect();
    ensure(distinct.len() == params().count(), "two parameters have one name")?;
    let (mut local_bytes, mut table_elements) = (0, 0);
    for array in &f.arrays {
        match &array.storage {
            Storage::Param { .. } | Storage::Dynamic => {}
            Storage::Local { len } => {
                local_bytes += u64::from(*len) * u64::from(array.elem.bits() / 8)
            }
            Storage::Constant(data) => table_elements += data.len() as u64,
            Storage::Scratch { .. } => return Err("source form has no scratch arrays".into()),
        }
    }
    let too_many = |what: &str, limit: u64| format!("the kernel has more than {limit} {what}");
    ensure(local_bytes <= MAX_LOCAL_BYTES, &too_many("bytes of local arrays", MAX_LOCAL_BYTES))?;
    ensure(table_elements <= MAX_TABLE_ELEMENTS, &too_many("table elements", MAX_TABLE_ELEMENTS))?;
    let is_message = |failure: &Failure| (1..=3).contains(&failure.pieces.len());
    ensure(f.failures.iter().all(is_message), "a failure has one to three pieces")
}

/// `writable` tells for each view so far whether it may be stored to.
fn instruction(
    f: &Function,
    inst: &Inst,
    writable: &mut FxHashMap<Value, bool>,
) -> Result<(), String> {
    ensure(
        !inst.results.iter().any(|&value| f.ty(value).is_vector()),
        "source form has no vectors",
    )?;
    match &inst.op {
        Op::View(view) => {
            let is_writable = match view {
                ViewOp::Shape(shape) if shape.is_shared => false,
                _ => view
                    .array()
                    .map_or_else(|| writable[&inst.args[0]], |array| f.array(array).is_mutable()),
            };
            writable.extend(inst.results.iter().map(|&result| (result, is_writable)));
            match *view {
                ViewOp::Set => ensure(is_writable, "the array is not mutable"),
                ViewOp::Whole(array) => {
                    let has_records =
                        f.owner_of(array).is_some_and(|param| f.api().params[param].has_records());
                    ensure(!has_records, "records are reached through their leaves")
                }
                ViewOp::Shape(_) | ViewOp::Allocate(_) => {
                    ensure(f.ty(inst.result()).rank() as usize <= MAX_RANK, "the rank is too high")
                }
                _ => Ok(()),
            }
        }
        Op::Loop(info) => {
            ensure(
                f.int_constant(Header::of(&inst.args).step()) == Some(1),
                "the step must be the constant 1",
            )?;
            ensure(info.role == LoopRole::Source, "the loop is not of source form")?;
            hints(&info.pragmas)
        }
        Op::Len(_) | Op::Check(_) | Op::Require(_) | Op::If { .. } => Ok(()),
        op => ensure(op.is_lanewise(), "the operation is not of source form"),
    }
}

fn hints(hints: &LoopHints) -> Result<(), String> {
    let is_width = |width: u32| width.is_power_of_two() && width <= 64;
    ensure(hints.width.is_none_or(is_width), "a width is a power of two up to 64")?;
    let is_count = |count: u32| (1..=16).contains(&count);
    ensure(hints.interleave_count.is_none_or(is_count), "an interleave count is 1 to 16")?;
    let counts = [hints.unroll, hints.unroll_and_jam];
    ensure(!counts.contains(&Some(Unroll::Count(0))), "an unroll count is at least 1")
}
