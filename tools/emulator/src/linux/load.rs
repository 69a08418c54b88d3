//! What `execve` does: maps a program, and lays out its first stack.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::{env, fs};

use anyhow::{Context, Result};
use object::LittleEndian as LE;
use object::elf::{ET_DYN, FileHeader64, PF_X, PT_LOAD};
use object::read::elf::{FileHeader, ProgramHeader};

use super::bochs::Mailbox;
use super::detour;
use super::memory::{Memory, PAGE};

const STACK_BYTES: u64 = 8 << 20;
const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;

pub fn load(memory: &mut Memory, mut command: Vec<OsString>) -> Result<()> {
    let file =
        fs::read(&command[0]).with_context(|| format!("cannot read {}", command[0].display()))?;
    let header = FileHeader64::<LE>::parse(&*file).context("not a 64-bit ELF program")?;
    let segments = header.program_headers(LE, &*file)?;
    // The dynamic linker loads a program that it is given as an argument.
    if let Some(linker) = segments.iter().find_map(|s| s.interpreter(LE, &*file).ok().flatten()) {
        command[0] = fs::canonicalize(&command[0])?.into();
        command.insert(0, OsStr::from_bytes(linker).into());
        return load(memory, command);
    }
    let loaded: Vec<_> = segments.iter().filter(|s| s.p_type(LE) == PT_LOAD).collect();
    let last = loaded.last().context("the program has no segments")?;
    let size = last.p_vaddr(LE) + last.p_memsz(LE);
    let base = if header.e_type(LE) == ET_DYN { memory.reserve(size) } else { 0 };
    for segment in &loaded {
        let (address, data) = (base + segment.p_vaddr(LE), segment.data(LE, &*file));
        memory.protect(address, segment.p_memsz(LE), READ_WRITE)?;
        let data = data.ok().context("the program is cut short")?;
        memory.write(address, data)?;
        if segment.p_flags(LE) & PF_X != 0 {
            detour::mend_broadcasts(memory, address, data)?;
        }
    }
    let entry = base + header.e_entry(LE);
    memory.pc.set(Mailbox::Rip, entry);
    let auxiliary = [
        [libc::AT_PHDR, base + loaded[0].p_vaddr(LE) + header.e_phoff(LE)],
        [libc::AT_PHENT, header.e_phentsize(LE).into()],
        [libc::AT_PHNUM, segments.len() as u64],
        [libc::AT_ENTRY, entry],
        [libc::AT_PAGESZ, PAGE],
        // Any 16 readable bytes do.
        [libc::AT_RANDOM, entry],
        [libc::AT_NULL, 0],
    ];
    start_stack(memory, command, auxiliary.as_flattened())
}

fn start_stack(memory: &mut Memory, command: Vec<OsString>, auxiliary: &[u64]) -> Result<()> {
    let bottom = memory.reserve(STACK_BYTES);
    memory.protect(bottom, STACK_BYTES, READ_WRITE)?;
    let environment = env::vars_os().map(|(name, value)| [name, value].join(OsStr::new("=")));
    // Lazy binding saves registers by `xsavec`, after which the `xrstor` of Bochs faults.
    let environment = environment.chain(["LD_BIND_NOW=1".into()]);
    let (mut top, mut words) = (bottom + STACK_BYTES, vec![command.len() as u64]);
    for list in [command, environment.collect()] {
        for text in list {
            top -= text.len() as u64 + 1;
            memory.write(top, text.as_bytes())?;
            words.push(top);
        }
        words.push(0);
    }
    words.extend(auxiliary);
    top = (top - 8 * words.len() as u64) / 16 * 16;
    memory.pc.set(Mailbox::Rsp, top);
    memory.write(top, &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
}
