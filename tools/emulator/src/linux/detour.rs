//! Works around two defects of Bochs 2.7. An instruction that it would get wrong becomes a jump to
//! others that do the same, in a low vector register that they borrow.

use anyhow::{Context, Result};

use super::memory::{Memory, PAGE};

// The EVEX prefix holds the upper bits of register numbers, inverted. These are in its first byte.
const R: u8 = 0x80;
const X: u8 = 0x40;
const B: u8 = 0x20;
const HIGH_R: u8 = 0x10;
// These are in its third.
const HIGH_V: u8 = 0x08;
const MASKING: u8 = 0x87;

const JUMP: &[u8] = &[0xe9];
/// A ModRM byte's mode and base for an address that is relative to the next instruction.
const RELATIVE: u8 = 5;

/// Bochs takes a gather or scatter for illegal if its offsets are in `zmm16` or above. Tells whether
/// the `code` at `site` was one.
pub fn mend_gather(memory: &mut Memory, site: u64, code: &[u8]) -> Result<bool> {
    let &[0x62, p0, p1, p2, opcode @ (0x90..=0x93 | 0xa0..=0xa3), modrm, sib, ..] = code else {
        return Ok(false);
    };
    let (offsets, data) = ((!p0 & X) >> 3 | sib >> 3 & 7, (!p0 & R) >> 4 | modrm >> 3 & 7);
    let overwrites_offsets = opcode < 0xa0 && data == offsets && p0 & HIGH_R == 0;
    if p0 & 7 != 2 || p2 & HIGH_V != 0 || overwrites_offsets {
        return Ok(false);
    }
    let len = length(code);
    detour(memory, site, len, modrm, |detour, low| {
        detour.bytes.extend(vmovdqu64(
            0x91 | (!offsets & 8) << 2,
            0x6f,
            0xc0 | low << 3 | offsets & 7,
        ));
        detour.bytes.extend([0x62, p0 | X, p1, p2 | HIGH_V, opcode, modrm, sib & 0xc7 | low << 3]);
        detour.bytes.extend(&code[7..len]);
        Ok(())
    })?;
    Ok(true)
}

/// Bochs ignores every lane of a masked `vpbroadcastb` from memory to `zmm`. Nothing faults, so
/// these are found by their first six bytes, in the `code` at `start`.
pub fn mend_broadcasts(memory: &mut Memory, start: u64, code: &[u8]) -> Result<()> {
    for (site, code) in (start..).zip(code.windows(11)) {
        let &[0x62, p0, 0x7d, p2, 0x78, modrm @ ..0xc0, ..] = code else { continue };
        if p0 & 15 != 2 || p2 & !MASKING != 0x48 || p2 & 7 == 0 {
            continue;
        }
        let len = length(code);
        detour(memory, site, len, modrm, |detour, low| {
            let load = [0x62, p0 | R | HIGH_R, 0x7d, 0x48, 0x78, modrm & 0xc7 | low << 3];
            if modrm & 0xc7 == RELATIVE {
                let distance = i32::from_le_bytes(code[6..len].try_into()?);
                detour.relative(&load, (site + len as u64).wrapping_add_signed(distance.into()))?;
            } else {
                detour.bytes.extend(load.iter().chain(&code[6..len]));
            }
            detour.bytes.extend([0x62, p0 | X | B, 0x7d, p2, 0x78, 0xc0 | modrm & 0x38 | low]);
            Ok(())
        })?;
    }
    Ok(())
}

/// Of an EVEX instruction with a memory operand and no immediate.
fn length(code: &[u8]) -> usize {
    let has_sib = code[5] & 7 == 4;
    let base = code[5 + usize::from(has_sib)] & 7;
    let displacement = match (code[5] >> 6, base) {
        (0, 5) | (2, _) => 4,
        (1, _) => 1,
        _ => 0,
    };
    6 + usize::from(has_sib) + displacement
}

fn vmovdqu64(p0: u8, opcode: u8, modrm: u8) -> [u8; 6] {
    [0x62, p0, 0xfe, 0x48, opcode, modrm]
}

/// Replaces the `len` bytes at `site` by `body`, which may use the register whose number it is
/// given. That is never the one that `modrm` names.
fn detour(
    memory: &mut Memory,
    site: u64,
    len: usize,
    modrm: u8,
    body: impl FnOnce(&mut Code, u8) -> Result<()>,
) -> Result<()> {
    // One page for the code, and one for the borrowed register.
    let start = memory.reserve_near(site, 2 * PAGE);
    memory.protect(start, 2 * PAGE, libc::PROT_READ | libc::PROT_WRITE)?;
    let (mut detour, low) = (Code { start, bytes: Vec::new() }, u8::from(modrm & 0x38 == 0));
    detour.relative(&vmovdqu64(0xf1, 0x7f, low << 3 | RELATIVE), start + PAGE)?;
    body(&mut detour, low)?;
    detour.relative(&vmovdqu64(0xf1, 0x6f, low << 3 | RELATIVE), start + PAGE)?;
    detour.relative(JUMP, site + len as u64)?;
    memory.write(start, &detour.bytes)?;

    let mut jump = Code { start: site, bytes: Vec::new() };
    jump.relative(JUMP, start)?;
    memory.write(site, &jump.bytes)
}

struct Code {
    start: u64,
    bytes: Vec<u8>,
}

impl Code {
    /// Appends an instruction that ends with the distance to `target`.
    fn relative(&mut self, head: &[u8], target: u64) -> Result<()> {
        self.bytes.extend(head);
        let distance = target.wrapping_sub(self.start + self.bytes.len() as u64 + 4).cast_signed();
        self.bytes.extend(i32::try_from(distance).context("a detour is too far")?.to_le_bytes());
        Ok(())
    }
}
