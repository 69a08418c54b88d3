//! From text to a syntax tree.

pub mod ast;
mod bytes;
mod control;
mod errors;
mod expression;
#[cfg(test)]
mod highlighting;
mod item;
mod lacking;
pub mod name;
mod oversize;
mod positions;
mod statement;

use pest::Parser;
use pest::error::InputLocation;

use crate::diagnostic::Diagnostics;
use crate::limits::{MAX_KERNEL_SIZE, MAX_NESTING, too_deep, too_large};
use crate::{Diagnostic, Span};
use positions::Positions;

#[derive(pest_derive::Parser)]
#[grammar = "syntax/grammar.pest"]
struct Grammar;

type Pair<'a> = pest::iterators::Pair<'a, Rule>;

/// Ample for [`MAX_NESTING`] levels in an unoptimized build. pest stops when it runs out.
const PARSER_STACK: usize = 32 << 20;

/// The items of a file, or `None` after reporting its syntax errors. `respell` gives each name
/// outside ASCII its one spelling.
pub fn parse<'a>(
    file: u32,
    text: &'a str,
    respell: &dyn Fn(&'a str) -> &'a str,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<ast::Item<'a>>> {
    let positions = Positions::new(file, text);
    if let Some(at) = oversize::find(text) {
        diagnostics.push(too_large(MAX_KERNEL_SIZE, positions.span(at..at)));
        return None;
    }
    stacker::grow(PARSER_STACK, || {
        let root = match Grammar::parse(Rule::file, text) {
            Ok(mut pairs) => pairs.next()?,
            // The grammar accepts any text, so only the stack can have stopped it.
            Err(error) => {
                let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
                diagnostics.push(too_deep(positions.span(at..at)));
                return None;
            }
        };
        if errors::report(root.clone(), &positions, diagnostics) {
            return None;
        }
        let mut builder =
            Builder { text, respell, positions, diagnostics, depth: 0, end: 0, failed: false };
        let items = builder.items(root);
        (!builder.failed).then_some(items)
    })
}

/// Turns pairs that are free of `missing_` and `stray_` matches into the tree.
struct Builder<'a, 'd> {
    text: &'a str,
    respell: &'d dyn Fn(&'a str) -> &'a str,
    positions: Positions,
    diagnostics: &'d mut Diagnostics,
    depth: u32,
    /// Where the latest token ended. A pair's own end may include the space after it.
    end: usize,
    failed: bool,
}

impl<'a> Builder<'a, '_> {
    fn error(&mut self, diagnostic: Diagnostic) {
        self.failed = true;
        self.diagnostics.push(diagnostic);
    }

    /// The span of a pair that ends in a token.
    fn token(&mut self, pair: &Pair<'a>) -> Span {
        self.end = pair.as_span().end();
        self.since(pair.as_span().start())
    }

    fn since(&self, start: usize) -> Span {
        self.positions.span(start..self.end.max(start))
    }

    fn name(&mut self, pair: Pair<'a>) -> ast::Name<'a> {
        let text = match pair.as_str() {
            text if text.is_ascii() || pair.as_rule() == Rule::string => text,
            text => (self.respell)(text),
        };
        ast::Name { text, span: self.token(&pair) }
    }

    /// Builds something `levels` further in, or refuses to.
    fn nested<T>(
        &mut self,
        levels: u32,
        at: usize,
        build: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        if self.depth + levels > MAX_NESTING {
            if !self.failed {
                self.error(too_deep(self.positions.span(at..at)));
            }
            return None;
        }
        self.depth += levels;
        let built = build(self);
        self.depth -= levels;
        Some(built)
    }
}

/// The children of a pair, taken in order.
struct Parts<'a>(std::iter::Peekable<pest::iterators::Pairs<'a, Rule>>);

impl<'a> Parts<'a> {
    fn of(pair: Pair<'a>) -> Self {
        Self(pair.into_inner().peekable())
    }

    fn required(&mut self) -> Pair<'a> {
        self.0.next().expect("the grammar requires this part")
    }

    fn optional(&mut self, rule: Rule) -> Option<Pair<'a>> {
        self.0.next_if(|pair| pair.as_rule() == rule)
    }

    fn after_keyword(mut self) -> Self {
        self.0.next();
        self
    }
}

impl<'a> Iterator for Parts<'a> {
    type Item = Pair<'a>;

    fn next(&mut self) -> Option<Pair<'a>> {
        self.0.next()
    }
}
