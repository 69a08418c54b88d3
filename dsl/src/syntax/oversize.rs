//! Finds a function that is plainly past the limit on operations, without parsing it: megabytes of
//! dense code would take the parser seconds and a gigabyte.

use crate::limits::MAX_KERNEL_SIZE;

/// Leaves room for what is counted here but is no operation, such as the types of a signature.
const PLAINLY_TOO_MANY: u64 = MAX_KERNEL_SIZE + MAX_KERNEL_SIZE / 16;

/// The byte at which a function has too many right operands, assignments and statements.
pub fn find(text: &str) -> Option<usize> {
    if text.len() as u64 <= MAX_KERNEL_SIZE {
        return None;
    }
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let (bytes, mut at, mut previous, mut open_comments) = (text.as_bytes(), 0, b' ', 0);
    // `None` from a constant on, since tables have a limit of their own.
    let mut count = None;
    while let rest @ [first, ..] = &bytes[at..] {
        let word = &rest[..rest.iter().take_while(|byte| is_word(byte)).count()];
        let mut len = word.len().max(1);
        match (rest, word) {
            ([b'/', b'*', ..], _) => (open_comments, len) = (open_comments + 1, 2),
            ([b'*', b'/', ..], _) if open_comments > 0 => {
                (open_comments, len) = (open_comments - 1, 2);
            }
            _ if open_comments > 0 || first.is_ascii_whitespace() => {}
            ([b'/', b'/', ..], _) => len = rest.iter().take_while(|&&byte| byte != b'\n').count(),
            (_, b"fn" | b"kernel") => count = Some(0),
            (_, b"const") => count = None,
            _ => {
                let is_operand = !word.is_empty() && b"+-*/%&|^=<>".contains(&previous);
                let is_statement = *first == b';' && previous != b';';
                let is_update = *first == b'=' && b"+-*/%&|^".contains(&previous);
                count =
                    count.map(|count| count + u64::from(is_operand || is_statement || is_update));
                previous = *first;
            }
        }
        if count > Some(PLAINLY_TOO_MANY) {
            return Some(at);
        }
        at += len;
    }
    None
}
