//! The notation of the table: assembly with a capital letter in place of each register's number.
//!
//! - `A`, `B` and `C` are the operands, and `E` is a second name for `A`. Any other letter is new.
//! - The first register of an instruction is the one that it writes. If that letter already has a
//!   value, the instruction is destructive, and the letter stands for the new value from then on.
//!   The last instruction gives the result; the empty template gives `A`.
//! - `;` separates instructions, `&` ties one to the flags of the one before, and `|` separates
//!   alternatives that differ in which operand they destroy.
//! - `g` is a predicate that governs, and so lies in p0 to p7. `gM` is the mask, or else all true.
//! - `@` is the address of an access, and `V` to `Y` are the values that it moves.
//! - [`sized`] spells out `r` (`w` or `x`), `f` (`b` to `d`), and the suffixes `.t` (the element),
//!   `.n` (half as wide) and `.l` (twice as wide). A row is sized by the first class of its key.

use crate::ir::Type;

/// The width of an element; of a mask, that of the elements which it governs.
pub fn element_bits(ty: Type) -> u32 {
    match ty.lanes() {
        Some(lanes) if ty.is_mask() => 128 / lanes.min,
        _ => ty.elem().bits(),
    }
}

/// The letter for a width in a register's name.
pub fn suffix(bits: u32) -> char {
    ['b', 'h', 's', 'd'][bits.ilog2() as usize - 3]
}

/// The letter for a width in a mnemonic, as in `ld1w` and `cntw`.
pub fn size(bits: u32) -> char {
    ['b', 'h', 'w', 'd'][bits.ilog2() as usize - 3]
}

/// The letter of the general register that holds an integer.
pub fn general(bits: u32) -> char {
    if bits == 64 { 'x' } else { 'w' }
}

/// `template` for elements of `bits` bits.
pub fn sized(template: &str, bits: u32) -> String {
    let text = template.as_bytes();
    let is_name = |at: usize| text.get(at).is_some_and(u8::is_ascii_uppercase);
    let letters = text.iter().enumerate().map(|(at, &letter)| {
        let is_suffix = at >= 2 && text[at - 1] == b'.' && is_name(at - 2);
        match letter {
            b'r' if is_name(at + 1) || text[at..].starts_with(b"rzr") => general(bits),
            b'f' if is_name(at + 1) => suffix(bits),
            b't' if is_suffix => suffix(bits),
            b'n' if is_suffix => suffix(bits / 2),
            b'l' if is_suffix => suffix(bits * 2),
            _ => letter.into(),
        }
    });
    letters.collect()
}

/// The instructions of a template, each with those that it is tied to and its alternatives.
pub fn steps(template: &str) -> impl Iterator<Item = &str> {
    template.split(';').map(str::trim).filter(|step| !step.is_empty())
}

/// Each mention of a register in `text`: the letter of its kind, and its name.
pub fn registers(text: &str) -> impl Iterator<Item = (u8, u8)> {
    let pairs = text.as_bytes().windows(2);
    pairs.filter(|pair| pair[1].is_ascii_uppercase()).map(|pair| (pair[0], pair[1]))
}

/// The register that a step writes; of several alternatives, the last.
pub fn destination(step: &str) -> (u8, u8) {
    let last = step.rsplit(['&', '|']).next().unwrap_or(step);
    registers(last).next().expect("a step writes a register")
}
