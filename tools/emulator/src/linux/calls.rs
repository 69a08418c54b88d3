//! The system calls of a program with one thread. The others fail with `ENOSYS`.

// The patterns are the names of `libc`.
#![allow(non_upper_case_globals)]

use std::io;

use anyhow::Result;
use libc::*;

use super::bochs::{Mailbox, words};
use super::detour;
use super::memory::Memory;

const ARCH_SET_FS: u64 = 0x1002;

/// What an argument points to.
#[derive(Clone, Copy)]
enum Pointee {
    Path,
    /// This many bytes, which the call reads.
    Input(u64),
    /// This many bytes, which the call may write.
    Output(u64),
    /// Likewise, and the result tells how many it did.
    Counted(u64),
}

/// Gives the call's result, or its negated error number.
pub fn make(memory: &mut Memory, number: i64, args: [u64; 6]) -> Result<i64> {
    use Pointee::*;
    let [_, b, c, ..] = args;
    let stat_bytes = size_of::<stat>() as u64;
    let pointers: &[(usize, Pointee)] = match number {
        SYS_close | SYS_lseek | SYS_getpid | SYS_gettid => &[],
        SYS_read | SYS_pread64 => &[(1, Counted(c))],
        SYS_write => &[(1, Input(c))],
        SYS_access => &[(0, Path)],
        SYS_openat => &[(1, Path)],
        SYS_fstat => &[(1, Output(stat_bytes))],
        SYS_newfstatat => &[(1, Path), (2, Output(stat_bytes))],
        SYS_getcwd | SYS_getrandom => &[(0, Counted(b))],
        SYS_clock_gettime => &[(1, Output(size_of::<timespec>() as u64))],
        _ => return imitate(memory, number, args),
    };
    forward(memory, number, args, pointers)
}

/// The calls that concern the emulated process, and not the host's.
fn imitate(memory: &mut Memory, number: i64, args: [u64; 6]) -> Result<i64> {
    let [a, b, c, ..] = args;
    match number {
        SYS_mmap => return map(memory, args),
        SYS_munmap => memory.unmap(a, b)?,
        SYS_mprotect => memory.protect(a, b, c as i32)?,
        SYS_arch_prctl if a == ARCH_SET_FS => memory.pc.set(Mailbox::FsBase, b),
        SYS_writev => {
            let mut written = 0;
            for piece in words(&memory.pc.read(b, 16 * c)?).chunks(2) {
                written += make(memory, SYS_write, [a, piece[0], piece[1], 0, 0, 0])?;
            }
            return Ok(written);
        }
        // No signal is delivered, nobody waits, and `malloc` does without a program break.
        SYS_rt_sigaction | SYS_rt_sigprocmask | SYS_sigaltstack | SYS_setitimer | SYS_futex
        | SYS_poll | SYS_brk => {}
        SYS_set_tid_address => return make(memory, SYS_gettid, args),
        // At this answer, Rust's test harness runs a test on its own thread.
        SYS_clone => return Ok((-EAGAIN).into()),
        _ => return Ok((-ENOSYS).into()),
    }
    Ok(0)
}

/// Every mapping is private.
fn map(memory: &mut Memory, [wish, len, protection, flags, file, offset]: [u64; 6]) -> Result<i64> {
    let has = |flag: i32| flags as i32 & flag != 0;
    let address = if has(MAP_FIXED) { wish } else { memory.reserve(len) };
    memory.unmap(address, len)?;
    memory.protect(address, len, protection as i32)?;
    if !has(MAP_ANONYMOUS) {
        let mut bytes = vec![0; len as usize];
        // SAFETY: the buffer has the length that is passed.
        let count =
            unsafe { pread(file as i32, bytes.as_mut_ptr().cast(), bytes.len(), offset as i64) };
        let Ok(count) = usize::try_from(count) else { return Ok(last_error()) };
        memory.write(address, &bytes[..count])?;
        if protection as i32 & PROT_EXEC != 0 {
            detour::mend_broadcasts(memory, address, &bytes)?;
        }
    }
    Ok(address.cast_signed())
}

fn last_error() -> i64 {
    (-io::Error::last_os_error().raw_os_error().unwrap_or(EIO)).into()
}

/// Makes the call on the host, with a buffer in place of each pointer.
fn forward(
    memory: &mut Memory,
    number: i64,
    args: [u64; 6],
    pointers: &[(usize, Pointee)],
) -> Result<i64> {
    // The standard library probes for calls with null pointers.
    if pointers.iter().any(|&(k, _)| args[k] == 0) {
        return Ok((-EFAULT).into());
    }
    let (mut own, mut buffers) = (args, Vec::new());
    for &(k, pointee) in pointers {
        let mut buffer = match pointee {
            Pointee::Path => memory.read_string(args[k])?,
            Pointee::Input(len) => memory.pc.read(args[k], len)?,
            Pointee::Output(len) | Pointee::Counted(len) => vec![0; len as usize],
        };
        own[k] = buffer.as_mut_ptr().expose_provenance() as u64;
        buffers.push(buffer);
    }
    // SAFETY: each pointer that the call takes is to a live buffer of the size that it may use.
    let result = unsafe { syscall(number, own[0], own[1], own[2], own[3], own[4], own[5]) };
    if result < 0 {
        return Ok(last_error());
    }
    for (&(k, pointee), buffer) in pointers.iter().zip(buffers) {
        match pointee {
            Pointee::Output(_) => memory.write(args[k], &buffer)?,
            Pointee::Counted(_) => memory.write(args[k], &buffer[..result as usize])?,
            Pointee::Path | Pointee::Input(_) => {}
        }
    }
    Ok(result)
}
