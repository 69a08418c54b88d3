//! From byte offsets to lines and columns, in logarithmic time however long a line is.

use std::ops::Range;

use crate::Span;

pub struct Positions {
    file: u32,
    line_starts: Vec<usize>,
    /// The bytes that continue a character.
    continuations: Vec<usize>,
}

impl Positions {
    pub fn new(file: u32, text: &str) -> Self {
        let mut positions = Self { file, line_starts: vec![0], continuations: Vec::new() };
        for (at, byte) in text.bytes().enumerate() {
            match byte {
                b'\n' => positions.line_starts.push(at + 1),
                0x80..0xc0 => positions.continuations.push(at),
                _ => {}
            }
        }
        positions
    }

    pub fn span(&self, bytes: Range<usize>) -> Span {
        let line = self.line_starts.partition_point(|&start| start <= bytes.start);
        let start = self.characters_before(bytes.start);
        Span {
            file: self.file,
            line: line as u32,
            column: start - self.characters_before(self.line_starts[line - 1]) + 1,
            len: self.characters_before(bytes.end) - start,
        }
    }

    fn characters_before(&self, offset: usize) -> u32 {
        (offset - self.continuations.partition_point(|&at| at < offset)) as u32
    }
}
