//! The emulated PC: Bochs under its debugger, with the monitor in its ROM.
//!
//! The debugger can copy memory out but not in, so writes travel in batches on the PC's disk.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

// Physical addresses.
pub const ROOT_TABLE: u64 = 0x1000;
const MAILBOX: u64 = 0x3000;
const HANDLERS: u64 = 0x4000;
const ROM: u64 = 0xf_0000;
const STAGING: u64 = 1 << 20;
pub const FREE_MEMORY: std::ops::Range<u64> = STAGING + DISK_BYTES..1 << 30;

/// The virtual address at which the monitor sees all of physical memory.
const WINDOW: u64 = 0xffff_8000_0000_0000;
/// 256 cylinders of 16 heads and 63 sectors.
const DISK_BYTES: u64 = 256 * 16 * 63 * SECTOR;
const SECTOR: u64 = 512;

std::arch::global_asm!(
    include_str!("monitor.s"),
    root = const ROOT_TABLE,
    mailbox = const MAILBOX,
    handlers = const HANDLERS,
    rom = const ROM,
    staging = const STAGING,
    window = const WINDOW.cast_signed(),
    options(att_syntax),
);

// SAFETY: `monitor.s` defines this many constant bytes.
unsafe extern "C" {
    safe static MONITOR_ROM: [u8; 0x1_0000];
}

/// The numbers of the words that the monitor and the host share.
#[derive(Clone, Copy)]
pub enum Mailbox {
    /// The number of a system call, which its six arguments follow, and then its result.
    Rax = 0,
    Rip = 7,
    Rsp = 8,
    Exception = 9,
    FaultAddress = 10,
    FsBase = 11,
    /// Where the CPU itself puts it, on the stack for exceptions.
    FaultRip = 27,
}

pub enum Stop {
    SystemCall { number: i64, args: [u64; 6] },
    Exception { vector: u64, rip: u64, address: u64 },
}

pub struct Bochs {
    process: Child,
    commands: ChildStdin,
    replies: BufReader<ChildStdout>,
    disk: File,
    /// The writes that wait for the next `resume`.
    batch: Vec<u8>,
    folder: TempDir,
}

impl Bochs {
    /// Boots as far as the monitor's first stop.
    pub fn start(cpu: &str) -> Result<Self> {
        let folder = TempDir::new()?;
        let path = |name| folder.path().join(name);
        fs::write(path("rom"), MONITOR_ROM)?;
        fs::write(path("bochsrc"), include_str!("bochsrc"))?;
        let disk = File::create(path("disk"))?;
        disk.set_len(DISK_BYTES)?;
        let mut command = Command::new("bochs");
        command.args(["-q", "-f", "bochsrc", &format!("cpu: model={cpu}")]);
        command.current_dir(&folder).env("TERM", "dumb");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(path("log"))?);
        // SAFETY: the closure only makes a system call, by which Bochs ends when this process does.
        unsafe {
            command.pre_exec(|| {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                Ok(())
            })
        };
        let mut process =
            command.spawn().context("cannot start Bochs: install `bochs` and `bochs-term`")?;
        let commands = process.stdin.take().expect("it is piped");
        let replies = BufReader::new(process.stdout.take().expect("it is piped"));
        let mut bochs = Self { process, commands, replies, disk, batch: Vec::new(), folder };
        bochs.await_prompt()?;
        bochs.command("continue")?;
        for vector in 0..32 {
            let stub = u128::from(WINDOW + ROM + 8 * vector);
            let interrupt_gate = stub >> 16 << 48 | 0x8e01_0008_0000 | stub & 0xffff;
            bochs.write(HANDLERS + 16 * vector, &interrupt_gate.to_le_bytes());
        }
        bochs.write(ROOT_TABLE, &[0; 8]);
        Ok(bochs)
    }

    /// Runs the program until it needs the host.
    pub fn resume(&mut self) -> Result<Stop> {
        let sectors = (self.batch.len() as u64 + 16).div_ceil(SECTOR);
        ensure!(sectors * SECTOR <= DISK_BYTES, "one step writes over {DISK_BYTES} bytes");
        self.disk.write_all_at(&[&sectors.to_le_bytes(), &*self.batch, &[0; 8]].concat(), 0)?;
        self.batch.clear();
        self.command("continue")?;
        let words = words(&self.read(WINDOW + MAILBOX, 256)?);
        let word = |which: Mailbox| words[which as usize];
        Ok(match word(Mailbox::Exception) {
            u64::MAX => Stop::SystemCall {
                number: word(Mailbox::Rax).cast_signed(),
                args: std::array::from_fn(|k| words[1 + k]),
            },
            vector => Stop::Exception {
                vector,
                rip: word(Mailbox::FaultRip),
                address: word(Mailbox::FaultAddress),
            },
        })
    }

    /// Virtual memory as it was at the last stop.
    pub fn read(&mut self, address: u64, len: u64) -> Result<Vec<u8>> {
        if len == 0 {
            return Ok(Vec::new());
        }
        self.command(&format!("writemem \"dump\" {address:#x} {len}"))?;
        // A file that is truncated and written again would be flushed to the device each time.
        let dump = self.folder.path().join("dump");
        let bytes = fs::read(&dump)?;
        fs::remove_file(dump)?;
        ensure!(bytes.len() as u64 == len, "cannot read {len} bytes at {address:#x}");
        Ok(bytes)
    }

    /// Writes physical memory, or clears a page if there are no `bytes`.
    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        self.batch.extend_from_slice(&address.to_le_bytes());
        self.batch.extend_from_slice(&bytes.len().to_le_bytes());
        self.batch.extend_from_slice(bytes);
    }

    pub fn set(&mut self, which: Mailbox, value: u64) {
        self.write(MAILBOX + 8 * which as u64, &value.to_le_bytes());
    }

    fn command(&mut self, line: &str) -> Result<()> {
        self.commands.write_all(format!("{line}\n").as_bytes())?;
        self.await_prompt()
    }

    /// Skips the debugger's output up to a prompt such as `<bochs:12>`.
    fn await_prompt(&mut self) -> Result<()> {
        let mut said = Vec::new();
        while self.replies.read_until(b'>', &mut said)? > 0 {
            if said
                .rsplit(|&byte| byte == b'<')
                .next()
                .is_some_and(|end| end.starts_with(b"bochs:"))
            {
                return Ok(());
            }
        }
        bail!("Bochs has stopped:\n{}", fs::read_to_string(self.folder.path().join("log"))?)
    }
}

impl Drop for Bochs {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub fn words(bytes: &[u8]) -> Vec<u64> {
    bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()
}
