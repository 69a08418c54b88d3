//! Cuts a file into words, strings and punctuation.

use std::str::FromStr;

use dslc_dsl::Diagnostic;

use crate::ir::Span;

pub(super) type Parsed<T> = Result<T, Box<Diagnostic>>;

/// A position in the text. Line ends are tokens, and blank lines and `//` comments are skipped.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    /// Where the next token starts.
    at: usize,
    /// The text is a dump after a pass, whose syntax goes beyond that of a file.
    pub is_dump: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut cursor = Self { text, at: 0, is_dump: false };
        cursor.advance(0);
        while cursor.eat("\n") {}
        cursor
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn advance(&mut self, bytes: usize) {
        let mut rest = self.rest()[bytes..].trim_start_matches([' ', '\t', '\r']);
        if rest.starts_with("//") {
            rest = rest.trim_start_matches(|c| c != '\n');
        }
        self.at = self.text.len() - rest.len();
    }

    /// The next word, or else the next character; empty at the end.
    pub fn peek(&self) -> &'a str {
        let rest = self.rest();
        let in_word = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
        let word = rest.len() - rest.trim_start_matches(in_word).len();
        &rest[..if word > 0 { word } else { rest.chars().next().map_or(0, char::len_utf8) }]
    }

    pub fn next(&mut self) -> &'a str {
        let token = self.peek();
        self.advance(token.len());
        token
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && self.next() == token
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// What `inner` reads between two brackets.
    pub fn between<T>(
        &mut self,
        [open, close]: [&str; 2],
        inner: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.expect(open)?;
        let value = inner(self)?;
        self.expect(close)?;
        Ok(value)
    }

    pub fn end_of_line(&mut self) -> Parsed<()> {
        if !matches!(self.peek(), "\n" | "") {
            return Err(self.expected("the end of the line"));
        }
        while self.eat("\n") {}
        Ok(())
    }

    /// The next token, as `meaning` understands it.
    pub fn take<T>(&mut self, what: &str, meaning: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        let understood = meaning(self.peek()).ok_or_else(|| self.expected(what))?;
        self.next();
        Ok(understood)
    }

    pub fn number<T: FromStr>(&mut self) -> Parsed<T> {
        self.take("a number", |word| word.parse().ok())
    }

    pub fn string(&mut self) -> Parsed<String> {
        let mut rest = self.rest().strip_prefix('"').ok_or_else(|| self.expected("a string"))?;
        let mut string = String::new();
        loop {
            let (plain, tail) = rest.split_at(rest.find(['"', '\\', '\n']).unwrap_or(rest.len()));
            string.push_str(plain);
            if tail.starts_with('"') {
                self.advance(self.rest().len() - tail.len() + 1);
                return Ok(string);
            }
            let (c, after) = escape(tail).ok_or_else(|| self.error("this string is malformed"))?;
            string.push(c);
            rest = after;
        }
    }

    pub fn expected(&self, what: &str) -> Box<Diagnostic> {
        let found = match self.peek() {
            "" => "the end of the file".to_owned(),
            "\n" => "the end of the line".to_owned(),
            token => format!("`{}`", token.escape_debug().take(40).collect::<String>()),
        };
        self.error(format!("expected {what}, found {found}"))
    }

    pub fn error(&self, message: impl Into<String>) -> Box<Diagnostic> {
        let lines = self.text[..self.at].split('\n');
        let column = lines.clone().next_back().map_or(0, |line| line.chars().count()) as u32 + 1;
        let len = self.peek().chars().count() as u32;
        let span = Span { file: 0, line: lines.count() as u32, column, len };
        Box::new(Diagnostic::error(message).label(span, ""))
    }
}

/// The character of the escape that `text` starts with, and what follows it.
fn escape(text: &str) -> Option<(char, &str)> {
    let mut characters = text.strip_prefix('\\')?.chars();
    match characters.next()? {
        c @ ('"' | '\\') => Some((c, characters.as_str())),
        'n' => Some(('\n', characters.as_str())),
        'u' => {
            let (digits, rest) = characters.as_str().strip_prefix('{')?.split_once('}')?;
            Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, rest))
        }
        _ => None,
    }
}
