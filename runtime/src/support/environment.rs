//! `DSLC_ISA`, `DSLC_DISABLE` and `DSLC_THREADS`. `std::env` would allocate and lock, which a kernel's
//! first call on an audio thread must not, so this asks the system.

use core::ffi::CStr;

use super::Isa;

/// The tier that `DSLC_ISA` names, if it names one.
pub fn requested_isa() -> Option<Isa> {
    inspect(c"DSLC_ISA", |value| value.trim().parse().ok())?
}

/// The number that `DSLC_THREADS` gives, if it is at least 1.
pub fn requested_threads() -> Option<usize> {
    inspect(c"DSLC_THREADS", |value| value.trim().parse().ok())?.filter(|&count| count > 0)
}

/// Whether `DSLC_DISABLE` lists the feature.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub fn hides(feature: &str) -> bool {
    let is_listed = |list: &str| list.split(',').any(|f| f.trim().eq_ignore_ascii_case(feature));
    inspect(c"DSLC_DISABLE", is_listed).unwrap_or(false)
}

#[cfg(any(unix, target_os = "wasi"))]
fn inspect<T>(name: &CStr, look: impl FnOnce(&str) -> T) -> Option<T> {
    unsafe extern "C" {
        fn getenv(name: *const core::ffi::c_char) -> *mut core::ffi::c_char;
    }
    // SAFETY: `name` ends in a zero, and so does a value that is not null. The value lives until
    // the environment changes, which `set_var`'s own contract forbids while another thread reads.
    let value = unsafe { CStr::from_ptr(core::ptr::NonNull::new(getenv(name.as_ptr()))?.as_ptr()) };
    value.to_str().ok().map(look)
}

#[cfg(windows)]
fn inspect<T>(name: &CStr, look: impl FnOnce(&str) -> T) -> Option<T> {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetEnvironmentVariableA(
            name: *const core::ffi::c_char,
            buffer: *mut u8,
            capacity: u32,
        ) -> u32;
    }
    let mut buffer = [0; 512];
    // SAFETY: `name` ends in a zero, and the capacity is the buffer's.
    let len = unsafe { GetEnvironmentVariableA(name.as_ptr(), buffer.as_mut_ptr(), 512) };
    str::from_utf8(buffer.get(..len as usize)?).ok().map(look)
}

#[cfg(not(any(unix, windows, target_os = "wasi")))]
fn inspect<T>(_name: &CStr, _look: impl FnOnce(&str) -> T) -> Option<T> {
    None
}
