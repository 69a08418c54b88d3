//! Bochs 2.7 takes a gather or scatter for illegal if its offsets are in `zmm16` or above. Such an
//! instruction becomes a jump to a copy of it that borrows a low register.

use anyhow::{Context, Result};

use super::memory::{FIRST_RESERVED, Memory, PAGE};

#[derive(Default)]
pub struct Detours {
    count: u64,
}

impl Detours {
    /// Tells whether the `code` at `site` was such an instruction.
    pub fn mend(&mut self, memory: &mut Memory, site: u64, code: &[u8]) -> Result<bool> {
        let &[0x62, p0, p1, p2, opcode @ (0x90..=0x93 | 0xa0..=0xa3), modrm, sib, ref rest @ ..] =
            code
        else {
            return Ok(false);
        };
        // The prefix holds the upper bits of register numbers, inverted.
        const X: u8 = 0x40;
        const V: u8 = 0x08;
        let offsets = (!p0 & X) >> 3 | sib >> 3 & 7;
        let data = (!p0 & 0x80) >> 4 | modrm >> 3 & 7;
        let is_gather_onto_offsets = opcode < 0xa0 && data == offsets && p0 & 0x10 == 0;
        if p0 & 7 != 2 || p2 & V != 0 || is_gather_onto_offsets {
            return Ok(false);
        }
        let displacement = &rest[..match (modrm >> 6, sib & 7) {
            (0, 5) | (2, _) => 4,
            (1, _) => 1,
            _ => 0,
        }];
        let borrowed = u8::from(data == 0) << 3;

        // Two pages that a jump can reach: one for the code, and one for the borrowed register.
        let free = if site < FIRST_RESERVED { 1 << 30 } else { FIRST_RESERVED - (1 << 28) };
        let start = free + 2 * PAGE * self.count;
        self.count += 1;
        memory.protect(start, 2 * PAGE, libc::PROT_READ | libc::PROT_WRITE)?;
        let vmovdqu64 = |p0, opcode, rm| [0x62, p0, 0xfe, 0x48, opcode, rm | borrowed];
        let mut detour = Code { start, bytes: Vec::new() };
        detour.relative(&vmovdqu64(0xf1, 0x7f, 5), start + PAGE)?;
        detour.bytes.extend(vmovdqu64(0x91 | (!offsets & 8) << 2, 0x6f, 0xc0 | offsets & 7));
        detour.bytes.extend([0x62, p0 | X, p1, p2 | V, opcode, modrm, sib & 0xc7 | borrowed]);
        detour.bytes.extend(displacement);
        detour.relative(&vmovdqu64(0xf1, 0x6f, 5), start + PAGE)?;
        detour.relative(JUMP, site + 7 + displacement.len() as u64)?;
        memory.write(start, &detour.bytes)?;

        let mut jump = Code { start: site, bytes: Vec::new() };
        jump.relative(JUMP, start)?;
        memory.write(site, &jump.bytes)?;
        Ok(true)
    }
}

const JUMP: &[u8] = &[0xe9];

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
