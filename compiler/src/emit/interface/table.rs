//! The table through which a program calls kernels that it learns of only at run time. It has the
//! library's description, and one function that takes any kernel's arguments as a list of slots.

use super::c_entries::{c_function, is_by_value};
use super::call::Call;
use super::names;
use super::text::{block, items, list};
use crate::ir::description::Description;

/// The function that gives the table. Its number counts the layouts of that. Every other exported
/// name has an underscore.
pub const TABLE_SYMBOL: &str = "dslcTable1";

/// Items for the module of the C functions.
pub fn items_for(stem: &str, calls: &[Call<'_>]) -> String {
    // Another library could take the place of an exported function, so these are private copies.
    let copies = calls
        .iter()
        .enumerate()
        .map(|(at, call)| c_function("#[inline(never)]", &format!("kernel{at}"), call));
    let arms: String = calls.iter().enumerate().map(|(at, call)| arm(at, call)).collect();
    let [isa, error, deoptimizations] =
        ["isa", "error", "deoptimizations"].map(|name| names::c_service(stem, name));
    let choice = block("match kernel", &(arms + "_ => 1,\n"));
    let body =
        "// SAFETY: the caller passes a slot of valid memory for each parameter and result.\n"
            .to_owned()
            + &block("unsafe", &choice);
    let call = block(
        "unsafe extern \"C\" fn call(kernel: usize, slots: *const [usize; 2], times: u64) -> i32",
        &body,
    );
    let table = format!(
        "#[repr(C)]
struct Table {{ text: *const u8, len: usize, functions: [*const (); 4] }}

#[unsafe(no_mangle)]
extern \"C\" fn {TABLE_SYMBOL}() -> Table {{
    let text = crate::DESCRIPTION;
    let functions = [call as *const (), {isa} as _, {error} as _, {deoptimizations} as _];
    Table {{ text: text.as_ptr(), len: text.len(), functions }}
}}
"
    );
    items(copies.chain([call, table]))
}

/// An item for the crate's root.
pub fn description(description: &Description) -> String {
    format!("static DESCRIPTION: &str = {:?};\n", description.to_string())
}

/// Calls a kernel so many times, or until it fails, and gives the last status.
fn arm(position: usize, call: &Call<'_>) -> String {
    let pointer = |slot: usize| format!("(*slots.add({slot}))[0] as *mut _");
    let mut values = Vec::new();
    let params = &call.kernel.api().params;
    for (slot, param) in params.iter().enumerate() {
        let is_read = is_by_value(param.passing, &param.ty);
        values.push(if is_read {
            format!("::core::ptr::read({})", pointer(slot))
        } else {
            pointer(slot)
        });
        values.extend(param.passing.is_slice().then(|| format!("(*slots.add({slot}))[1]")));
    }
    values.extend((0..call.outputs.len()).map(|part| pointer(params.len() + part)));
    let once = list(&format!("kernel{position}("), &values, ")");
    format!(
        "{}{position} => (0..times).map(|_| {once}).find(|&status| status != 0).unwrap_or(0),\n",
        call.cfg()
    )
}
