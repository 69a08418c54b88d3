//! The memory of dynamic arrays, as both back ends spell it: a piece of the stack while that lasts,
//! and then the heap.

use crate::analysis::stack;
use crate::ir::{ArrayId, Function, Storage};

/// Where the fields of a `Buffer` lie on a 64-bit machine, for assembly.
pub const START_OFFSET: u32 = 0;
pub const LEN_OFFSET: u32 = 8;

/// What the tiers' functions expect of the module around theirs, if any may allocate. That module also
/// has `heap_allocate` and `heap_release`, which are those of `dslc_runtime::support::heap`.
pub const DEFINITIONS: &str = "\
#[repr(C, align(64))]
pub struct StackBytes<const N: usize>(::core::mem::MaybeUninit<[u8; N]>);

/// The part of a function's stack that none of its buffers has taken.
pub struct Room {
    next: *mut u8,
    left: usize,
}

/// The memory of a local array of run-time size, aligned to 64 bytes.
#[repr(C)]
pub struct Buffer {
    start: *mut u8,
    len: usize,
    element_size: usize,
    /// Zero unless the memory is from the heap.
    heap_bytes: usize,
    room: *mut Room,
}

impl Buffer {
    /// Whether it could be made at least `len` elements long.
    ///
    /// # Safety
    /// Its room is still there, and has the bytes that it says.
    #[inline(always)]
    unsafe extern \"C\" fn reserve(&mut self, len: i64) -> bool {
        let Ok(len) = <usize as ::core::convert::TryFrom<_>>::try_from(len) else { return false };
        if len <= self.len {
            return true;
        }
        let Some(bytes) = len.checked_mul(self.element_size).and_then(|it| it.checked_next_multiple_of(64)) else {
            return false;
        };
        // SAFETY: the caller vouches for the room, of which this takes no more than is left. The old
        // memory was given by the heap with this size, and is forgotten.
        unsafe {
            let room = &mut *self.room;
            let fits = bytes <= room.left;
            let start = if fits { room.next } else { heap_allocate(bytes) };
            if start.is_null() {
                return false;
            } else if fits {
                *room = Room { next: start.add(bytes), left: room.left - bytes };
            }
            if self.heap_bytes > 0 {
                heap_release(self.start, self.heap_bytes);
            }
            // Vector code may load elements that nothing has stored, and then ignores them.
            #[cfg(miri)]
            start.write_bytes(0, bytes);
            (self.start, self.len) = (::core::hint::black_box(start), len);
            self.heap_bytes = if fits { 0 } else { bytes };
        }
        true
    }
}

impl Drop for Buffer {
    #[inline(always)]
    fn drop(&mut self) {
        if self.heap_bytes > 0 {
            // SAFETY: the heap gave this memory with this size, and only this buffer has it.
            unsafe { heap_release(self.start, self.heap_bytes) }
        }
    }
}
";

/// The statements that start a function: an empty buffer for each dynamic array, with the name that
/// `name` gives it, and their `room`.
pub fn declarations(f: &Function, room: &str, name: impl Fn(ArrayId) -> String) -> Vec<String> {
    let dynamic = f.used_arrays().into_iter().filter(|&id| f.array(id).storage == Storage::Dynamic);
    let buffers = dynamic.map(|id| {
        let size = f.array(id).elem.bits() / 8;
        format!("let mut {} = Buffer {{ start: ::core::ptr::without_provenance_mut(64), len: 0, element_size: {size}, heap_bytes: 0, room: &raw mut {room} }};", name(id))
    });
    let mut lines: Vec<_> = buffers.collect();
    if !lines.is_empty() {
        let bytes = stack::room_for_dynamic(f);
        lines.splice(
            ..0,
            [
                format!(
                    "let mut {room} = StackBytes::<{bytes}>(::core::mem::MaybeUninit::uninit());"
                ),
                format!(
                    "let mut {room} = Room {{ next: (&raw mut {room}).cast(), left: {bytes} }};"
                ),
            ],
        );
    }
    lines
}
