//! From the bytes of a file to its text.

use std::fmt;

/// Why a file's bytes are not source text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecodeError {
    Utf16,
    NotUtf8 { line: usize, byte: u8 },
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Utf16 => f.write_str("the file is encoded as UTF-16; save it as UTF-8"),
            Self::NotUtf8 { line, byte } => write!(
                f,
                "the file is not UTF-8: byte {byte:#04x} on line {line} suggests Latin-1 or \
                 another legacy encoding; save it as UTF-8"
            ),
        }
    }
}

impl std::error::Error for DecodeError {}

/// Reads UTF-8, without its byte-order mark and with `\n` at the ends of lines. The size limit is
/// left to the checker, because IR files may be larger.
pub fn decode(bytes: &[u8]) -> Result<String, DecodeError> {
    // Without a mark, UTF-16 shows in the zero bytes of its first ASCII characters.
    if let [0xff, 0xfe, ..]
    | [0xfe, 0xff, ..]
    | [1..=127, 0, 1..=127, 0, ..]
    | [0, 1..=127, 0, 1..=127, ..] = bytes
    {
        return Err(DecodeError::Utf16);
    }
    match str::from_utf8(bytes) {
        Ok(text) => {
            // Left as it is, a lone carriage return would let a comment swallow the lines after it.
            let text = text.strip_prefix('\u{feff}').unwrap_or(text);
            Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
        }
        Err(error) => {
            let (valid, rest) = bytes.split_at(error.valid_up_to());
            let line = valid.split(|&byte| byte == b'\n').count();
            Err(DecodeError::NotUtf8 { line, byte: rest[0] })
        }
    }
}
