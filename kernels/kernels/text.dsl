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
