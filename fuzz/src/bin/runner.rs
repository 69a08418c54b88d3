//! Calls the kernels of a library on arrays that lie between unmapped pages.
//!
//! `native` compiles this one file with a bare `rustc` for each architecture, so it uses no crate.
//! Its arguments are a library and a file of 64-bit words, which holds one call after another:
//!
//! ```text
//! kernel, placement, results, parameters, then for each parameter: 0, value | size, length, elements..
//! ```
//!
//! With a size of all ones, an array is the same as the one whose address is that word of the call.
//!
//! It prints the target in use, and then a line for each call: the results and the arrays' elements in
//! hexadecimal, a `|`, and the error's message if there is one.

#[cfg(target_os = "linux")]
fn main() -> std::io::Result<()> {
    linux::main()
}

#[cfg(not(target_os = "linux"))]
fn main() -> Result<(), &'static str> {
    Err("native fuzzing needs Linux")
}

#[cfg(target_os = "linux")]
mod linux {
    use std::ffi::{CStr, CString, c_char, c_int, c_long, c_void};
    use std::fmt::Write;
    use std::{env, fs, io, mem, ptr, slice};

    unsafe extern "C" {
        fn mmap(
            at: *mut c_void,
            len: usize,
            prot: c_int,
            flags: c_int,
            fd: c_int,
            offset: i64,
        ) -> *mut u8;
        fn mprotect(at: *mut u8, len: usize, prot: c_int) -> c_int;
        fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
        fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
        fn setitimer(which: c_int, new: &Timer, old: Option<&mut Timer>) -> c_int;
    }

    const PROT_NONE: c_int = 0;
    const PROT_READ_WRITE: c_int = 3;
    const MAP_PRIVATE_ANONYMOUS: c_int = 0x22;
    const RTLD_NOW: c_int = 2;
    const ITIMER_VIRTUAL: c_int = 1;

    /// An interval and a first delay, each in seconds and microseconds.
    type Timer = [[c_long; 2]; 2];
    /// A call is endless after so much CPU time. On a busy machine, the wall clock says nothing.
    const PATIENCE: Timer = [[0, 0], [10, 0]];

    /// The size of the memory for one array, and of the fence on either side: whole pages anywhere.
    const ROOM: usize = 1 << 25;
    /// So many bytes beside an array, where they are mapped, must keep this value.
    const MARGIN: usize = 512;
    const CANARY: u8 = 0xa5;

    type Call = unsafe extern "C" fn(kernel: u64, arguments: *const u64, results: *mut u64) -> i32;
    type Text = unsafe extern "C" fn() -> *const c_char;

    fn fenced_room() -> &'static mut [u8] {
        // SAFETY: the mapping is new and never unmapped, and its middle third is made accessible.
        unsafe {
            let all = mmap(ptr::null_mut(), 3 * ROOM, PROT_NONE, MAP_PRIVATE_ANONYMOUS, -1, 0);
            assert_eq!(mprotect(all.wrapping_add(ROOM), ROOM, PROT_READ_WRITE), 0, "out of memory");
            slice::from_raw_parts_mut(all.add(ROOM), ROOM)
        }
    }

    pub fn main() -> io::Result<()> {
        let [_, library, calls] = &env::args().collect::<Vec<_>>()[..] else {
            return Err(io::Error::other("usage: runner LIBRARY CALLS"));
        };
        let library = CString::new(library.as_str())?;
        // SAFETY: the library is one that `native` built, whose symbols have these types.
        let (call, target, error) = unsafe {
            let library = dlopen(library.as_ptr(), RTLD_NOW);
            assert!(!library.is_null(), "cannot load the library");
            let text =
                |name: &CStr| mem::transmute::<*mut c_void, Text>(dlsym(library, name.as_ptr()));
            let call = mem::transmute::<*mut c_void, Call>(dlsym(library, c"call".as_ptr()));
            (call, text(c"target"), text(c"dslc_fuzz_error"))
        };
        // SAFETY: both functions give a string that lives until the next call.
        let read = |text: Text| unsafe { CStr::from_ptr(text()) }.to_string_lossy().into_owned();
        println!("{}", read(target));
        let bytes = fs::read(calls)?;
        let mut words = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
        let mut rooms = Vec::new();
        while let Some(kernel) = words.next() {
            let mut next = || words.next().expect("the call is complete");
            let (placement, mut results) = (next() as usize, vec![0; next() as usize]);
            let (mut arguments, mut arrays) = (Vec::new(), Vec::new());
            let mut shared = None;
            for _ in 0..next() {
                let (size, count) = (next() as usize, next());
                if size == usize::MAX {
                    shared = Some((arguments.len(), count as usize));
                    arguments.push(0);
                } else if size > 0 {
                    rooms.resize_with(rooms.len().max(arrays.len() + 1), fenced_room);
                    let (room, len) = (&mut *rooms[arrays.len()], size * count as usize);
                    // Against the end, against the start, or at some alignment between.
                    let start = match placement {
                        0 => ROOM - len,
                        1 => 0,
                        _ => MARGIN + size * ((placement + (placement / 64) * arrays.len()) % 64),
                    };
                    let span = start.saturating_sub(MARGIN)..ROOM.min(start + len + MARGIN);
                    room[span.clone()].fill(CANARY);
                    for element in room[start..start + len].chunks_mut(size) {
                        element.copy_from_slice(&next().to_le_bytes()[..size]);
                    }
                    arguments.push(room[start..].as_mut_ptr() as u64);
                    arrays.push((size, start..start + len, span));
                }
                arguments.push(count);
            }
            if let Some((to, from)) = shared {
                arguments.copy_within(from..from + 2, to);
            }
            // SAFETY: `Timer` has the layout of `struct itimerval`.
            assert_eq!(unsafe { setitimer(ITIMER_VIRTUAL, &PATIENCE, None) }, 0);
            // SAFETY: the words fit the kernel's signature, and each array lies in a room.
            let failed = unsafe { call(kernel, arguments.as_ptr(), results.as_mut_ptr()) } != 0;
            for (room, (size, array, span)) in rooms.iter().zip(arrays) {
                let beside = [&room[span.start..array.start], &room[array.end..span.end]].concat();
                assert!(beside.iter().all(|&byte| byte == CANARY), "a store went outside an array");
                let word =
                    |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
                results.extend(room[array].chunks(size).map(word));
            }
            let mut line = String::new();
            results
                .iter()
                .try_for_each(|word| write!(line, "{word:x} "))
                .map_err(io::Error::other)?;
            println!("{line}|{}", if failed { read(error) } else { String::new() });
        }
        Ok(())
    }
}
