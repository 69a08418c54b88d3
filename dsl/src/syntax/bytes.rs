//! The literals `b'a'` and `b"abc"`.

use super::ast::{Expr, ExprKind};
use super::{Builder, Pair};
use crate::Diagnostic;

impl<'a> Builder<'a, '_> {
    pub(super) fn byte(&mut self, pair: Pair<'a>) -> ExprKind<'a> {
        let span = self.token(&pair);
        if let Ok(&[byte]) = unescape(inside(&pair)).as_deref() {
            return ExprKind::Byte(byte);
        }
        self.error(Diagnostic::error("this is not a byte").label(span, EXPECTED));
        ExprKind::Byte(0)
    }

    /// It stands for the list of its bytes.
    pub(super) fn byte_string(&mut self, pair: Pair<'a>) -> ExprKind<'a> {
        let span = self.token(&pair);
        let bytes = unescape(inside(&pair)).unwrap_or_else(|rest| {
            let at = pair.as_span().end() - 1 - rest;
            self.error(
                Diagnostic::error("this is not a byte")
                    .label(self.positions.span(at..at), EXPECTED),
            );
            Vec::new()
        });
        ExprKind::List(
            bytes.into_iter().map(|byte| Expr { kind: ExprKind::Byte(byte), span }).collect(),
        )
    }
}

const EXPECTED: &str = "expected one ASCII character, or an escape such as `\\xff`";

fn inside<'a>(literal: &Pair<'a>) -> &'a [u8] {
    let text = literal.as_str().as_bytes();
    &text["b'".len()..text.len() - 1]
}

/// The error is the length of the text from the first thing that is no byte.
fn unescape(mut text: &[u8]) -> Result<Vec<u8>, usize> {
    let mut bytes = Vec::new();
    loop {
        let digit = |byte: &u8| char::from(*byte).to_digit(16).ok_or(text.len());
        let (byte, rest) = match text {
            [] => return Ok(bytes),
            [b'\\', b'\r' | b'\n', rest @ ..] => (None, rest.trim_ascii_start()),
            [b'\r', b'\n', rest @ ..] | [b'\\', b'n', rest @ ..] => (Some(b'\n'), rest),
            [b'\\', b'r', rest @ ..] => (Some(b'\r'), rest),
            [b'\\', b't', rest @ ..] => (Some(b'\t'), rest),
            [b'\\', b'0', rest @ ..] => (Some(0), rest),
            [b'\\', b'x', high, low, rest @ ..] => {
                (Some((digit(high)? * 16 + digit(low)?) as u8), rest)
            }
            [b'\\', byte @ (b'\\' | b'\'' | b'"'), rest @ ..] => (Some(*byte), rest),
            [b'\\', _, ..] | [0x80..=0xff, ..] => return Err(text.len()),
            [byte, rest @ ..] => (Some(*byte), rest),
        };
        bytes.extend(byte);
        text = rest;
    }
}
