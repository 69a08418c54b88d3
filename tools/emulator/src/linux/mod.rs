//! As much of Linux as a test program needs.

mod bochs;
mod calls;
mod detour;
mod load;
mod memory;

use std::ffi::OsString;

use anyhow::Result;

use bochs::{Bochs, Mailbox, Stop};
use memory::Memory;

/// Gives the program's status. Like a shell, it adds 128 to the number of a fatal signal.
pub fn run(cpu: &str, command: Vec<OsString>) -> Result<u8> {
    let mut memory = Memory::new(Bochs::start(cpu)?);
    load::load(&mut memory, command)?;
    loop {
        match memory.pc.resume()? {
            Stop::SystemCall { number: libc::SYS_exit | libc::SYS_exit_group, args } => {
                return Ok(args[0] as u8);
            }
            Stop::SystemCall { number: libc::SYS_tgkill, args } => return Ok(128 + args[2] as u8),
            Stop::SystemCall { number, args } => {
                let result = calls::make(&mut memory, number, args)?;
                memory.pc.set(Mailbox::Rax, result.cast_unsigned());
            }
            Stop::Exception { vector, rip, address } => {
                let code = memory.pc.read(rip, 15).unwrap_or_default();
                if vector == 6 && detour::mend_gather(&mut memory, rip, &code)? {
                    continue;
                }
                let (what, signal) = match vector {
                    0 => ("division error".to_owned(), libc::SIGFPE),
                    6 => ("illegal instruction".to_owned(), libc::SIGILL),
                    14 => (format!("page fault on {address:#x}"), libc::SIGSEGV),
                    _ => (format!("exception {vector}"), libc::SIGSEGV),
                };
                eprintln!("dslc-emulator: {what} at {rip:#x}, where the code is {code:02x?}");
                return Ok(128 + signal as u8);
            }
        }
    }
}
