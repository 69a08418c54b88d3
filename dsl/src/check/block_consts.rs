//! Constants inside blocks. As in Rust, each is visible in the whole of its block.

use super::Outcome;
use super::body::{Binding, Body};
use super::items::Lazy;
use crate::syntax::ast;
use crate::{FpFlags, Span};
use std::rc::Rc;

pub struct BlockConst<'a> {
    syntax: Rc<ast::Const<'a>>,
    state: Lazy<Binding>,
    /// Its block's place in [`Body::statement_starts`].
    block: usize,
    flags: FpFlags,
}

impl<'a> Body<'a, '_> {
    /// Binds the constants of the innermost open block, and gives the number of the first.
    pub(super) fn declare_block_consts(&mut self, block: &ast::Block<'a>) -> usize {
        let consts = block.statements.iter().filter_map(|statement| match &statement.kind {
            ast::StatementKind::Const(syntax) => Some(syntax),
            _ => None,
        });
        self.checker.check_distinct(consts.clone().map(|syntax| syntax.name));
        let (first, block) = (self.block_consts.len(), self.statement_starts.len() - 1);
        for syntax in consts {
            self.bind(syntax.name.text, Ok(Binding::BlockConst(self.block_consts.len())));
            let (syntax, state) = (syntax.clone(), Lazy::Waiting);
            self.block_consts.push(BlockConst { syntax, state, block, flags: self.flags });
        }
        first
    }

    /// Works the value out at its first use, without the names that inner blocks have bound.
    pub(super) fn block_const(&mut self, id: usize, used_at: Span) -> Outcome<Binding> {
        let BlockConst { syntax, state, block, flags } = &mut self.block_consts[id];
        if let Some(value) = state.open(syntax.name, used_at, self.checker.open_consts) {
            return value.unwrap_or_else(|diagnostic| Err(self.error(diagnostic)));
        }
        let (syntax, visible, flags) = (syntax.clone(), self.statement_starts[*block], *flags);
        self.checker.open_consts += 1;
        let value = self.with_names(visible, |this| {
            this.flags = flags;
            this.const_item(&syntax)
        });
        self.checker.open_consts -= 1;
        self.block_consts[id].state = Lazy::Done(value.clone());
        value
    }
}
