//! The program's address space: page tables, and the frames behind them.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Context, Result};

use super::bochs::{Bochs, FREE_MEMORY, ROOT_TABLE};

pub const PAGE: u64 = 4096;
const FIRST_RESERVED: u64 = 1 << 40;
const PRESENT: u64 = 1;
const WRITABLE: u64 = 2;

pub struct Memory {
    pub pc: Bochs,
    /// For each level of the page tables and the upper bits of an address, the frame that its entry
    /// names. Those of level 0 are the program's pages.
    frames: HashMap<(u32, u64), u64>,
    untouched: Range<u64>,
    released: Vec<u64>,
    /// No address is handed out twice, so a stale pointer faults.
    next_address: u64,
    /// How much `reserve_near` has handed out.
    nearby: u64,
}

impl Memory {
    pub fn new(pc: Bochs) -> Self {
        let (frames, released) = Default::default();
        Self {
            pc,
            frames,
            untouched: FREE_MEMORY,
            released,
            next_address: FIRST_RESERVED,
            nearby: 0,
        }
    }

    /// Room for `len` bytes, with an unmapped page behind it.
    pub fn reserve(&mut self, len: u64) -> u64 {
        let address = self.next_address;
        self.next_address += len.next_multiple_of(PAGE) + PAGE;
        address
    }

    /// Room for some pages within a jump of `code`, which is mapped early or at its own address.
    pub fn reserve_near(&mut self, code: u64, len: u64) -> u64 {
        self.nearby += len;
        (if code < FIRST_RESERVED { 1 << 30 } else { FIRST_RESERVED - PAGE }) - self.nearby
    }

    /// Sets the `PROT_` bits of a range. Pages that were not mapped become zeros.
    pub fn protect(&mut self, address: u64, len: u64, protection: i32) -> Result<()> {
        for page in pages(address, len) {
            let entry = match protection {
                libc::PROT_NONE => 0,
                _ if protection & libc::PROT_WRITE == 0 => self.frame(0, page)? | PRESENT,
                _ => self.frame(0, page)? | PRESENT | WRITABLE,
            };
            self.set_entry(0, page, entry)?;
        }
        Ok(())
    }

    pub fn unmap(&mut self, address: u64, len: u64) -> Result<()> {
        for page in pages(address, len) {
            if let Some(frame) = self.frames.remove(&(0, page)) {
                self.released.push(frame);
                self.set_entry(0, page, 0)?;
            }
        }
        Ok(())
    }

    /// Ignores the pages' protection.
    pub fn write(&mut self, mut address: u64, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            let (now, later) = bytes.split_at(bytes.len().min((PAGE - address % PAGE) as usize));
            let frame = self.frame(0, address / PAGE)?;
            self.pc.write(frame + address % PAGE, now);
            (address, bytes) = (address + now.len() as u64, later);
        }
        Ok(())
    }

    /// A C string, with its zero.
    pub fn read_string(&mut self, address: u64) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        loop {
            let at = address + text.len() as u64;
            text.extend(self.pc.read(at, PAGE - at % PAGE)?);
            if let Some(end) = text.iter().position(|&byte| byte == 0) {
                text.truncate(end + 1);
                return Ok(text);
            }
        }
    }

    /// The page or table with this number, which is made if need be.
    fn frame(&mut self, level: u32, number: u64) -> Result<u64> {
        if level == 4 {
            return Ok(ROOT_TABLE);
        }
        if let Some(&frame) = self.frames.get(&(level, number)) {
            return Ok(frame);
        }
        let frame = self.released.pop().or_else(|| {
            self.untouched.nth(PAGE as usize - 1).map(|last_byte| last_byte + 1 - PAGE)
        });
        let frame = frame.context("the emulated memory is full")?;
        self.pc.write(frame, &[]);
        self.frames.insert((level, number), frame);
        if level > 0 {
            self.set_entry(level, number, frame | PRESENT | WRITABLE)?;
        }
        Ok(frame)
    }

    fn set_entry(&mut self, level: u32, number: u64, entry: u64) -> Result<()> {
        let table = self.frame(level + 1, number / 512)?;
        self.pc.write(table + number % 512 * 8, &entry.to_le_bytes());
        Ok(())
    }
}

fn pages(address: u64, len: u64) -> Range<u64> {
    address / PAGE..(address + len).div_ceil(PAGE)
}
