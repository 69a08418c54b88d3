/// Whether every byte is below 128.
kernel is_ascii(text: &[u8]) -> bool {
    for i in 0..text.len() {
        if text[i] >= 128 {
            return false;
        }
    }
    true
}

/// Copies the ASCII bytes at the start of `text` into `utf16`, and returns their number. `utf16`
/// needs room for those alone, and the rest of it is not touched.
kernel widen_ascii(text: &[u8], utf16: &mut [u16]) -> index {
    for i in 0..text.len() {
        if text[i] >= 128 {
            return i;
        }
        utf16[i] = text[i] as u16;
    }
    text.len()
}

/// The lengths, in bytes and in characters, of the UTF-8 text before the first zero byte.
kernel measure_c_string(text: &[u8]) -> (index, index) {
    let mut bytes = 0;
    let mut characters = 0;
    while bytes < text.len() && text[bytes] != 0 {
        characters += (text[bytes] & 0xc0 != 0x80) as index;
        bytes += 1;
    }
    (bytes, characters)
}

/// The line and the column in bytes, both from 0, of the place where `text` ends.
kernel line_and_column(text: &[u8]) -> (index, index) {
    let mut line = 0;
    let mut last_end = -1;
    for i in 0..text.len() {
        if text[i] == b'\n' {
            line += 1;
            last_end = i;
        }
    }
    (line, text.len() - 1 - last_end)
}

/// Writes two lower-case hexadecimal digits for each byte.
kernel to_hex(bytes: &[u8; n], digits: &mut [u8; n, 2]) {
    const DIGITS: [u8; 16] = [
        b'0', b'1', b'2', b'3', b'4', b'5', b'6', b'7', b'8', b'9', b'a', b'b', b'c', b'd', b'e', b'f',
    ];
    for i in 0..n {
        digits[i] = [DIGITS[bytes[i] >> 4], DIGITS[bytes[i] & 15]];
    }
}

/// Whether `text` is well-formed UTF-8.
kernel is_utf8(text: &[u8]) -> bool {
    let mut is_bad = false;
    // The bytes one, two and three places back.
    let mut a: u8 = 0;
    let mut b: u8 = 0;
    let mut c: u8 = 0;
    #pragma clang loop interleave_count(2)
    for &byte in text {
        is_bad |= is_misplaced(byte, a, b, c);
        (a, b, c) = (byte, a, b);
    }
    !is_bad && !is_misplaced(0, a, b, c)
}

/// Whether `byte` cannot follow the three before it.
fn is_misplaced(byte: u8, a: u8, b: u8, c: u8) -> bool {
    let must_continue = a.saturating_sub(0xbf) | b.saturating_sub(0xdf) | c.saturating_sub(0xef) != 0;
    let lead = min(a.saturating_sub(0xdf), 31);
    must_continue != (byte & 0xc0 == 0x80) || byte & 0xfe == 0xc0 || byte - LEAST[lead] > SPAN[lead]
}

const LEAST: [u8; 32] = second_bytes().0;
const SPAN: [u8; 32] = second_bytes().1;

/// Table 3-7 of the Unicode Standard: the range of the byte after each from `0xdf` on.
fn second_bytes() -> ([u8; 32], [u8; 32]) {
    let (mut leasts, mut spans) = ([0; 32], [0; 32]);
    for k in 0..32 {
        let (least, most): (u8, u8) = match 0xdf + k {
            0xe0 => (0xa0, 0xbf),
            0xed => (0x80, 0x9f),
            0xf0 => (0x90, 0xbf),
            0xf4 => (0x80, 0x8f),
            // A byte that must continue a character is never zero.
            0xf5..=0xff => (0, 0),
            _ => (0, 0xff),
        };
        (leasts[k], spans[k]) = (least, most - least);
    }
    (leasts, spans)
}
