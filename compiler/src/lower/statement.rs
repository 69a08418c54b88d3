//! Blocks and statements.

use std::collections::BTreeSet;

use dslc_dsl::Operator;
use dslc_dsl::limits::with_stack;
use dslc_dsl::typed::{Block, Expr, Statement, StatementKind, Target};

use super::Lowering;
use super::flow::Flow;
use super::places::{Source, declaration};
use super::variables::Slot;
use crate::ir::{Fence, Value};

impl<'a> Lowering<'a> {
    pub(super) fn block(&mut self, block: &'a Block) -> Flow<Vec<Value>> {
        let first_exit = self.exits.len();
        let mut declared = BTreeSet::new();
        for statement in &block.statements {
            with_stack(|| self.statement(statement, &mut declared))?;
            self.flatten_exits(first_exit, &mut declared)?;
        }
        block.tail.as_ref().map_or(Ok(Vec::new()), |tail| self.values(tail))
    }

    pub(super) fn statement(
        &mut self,
        statement: &'a Statement,
        declared: &mut BTreeSet<Slot>,
    ) -> Flow<()> {
        let &Statement { ref kind, span, flags } = statement;
        self.stand_at(span, flags);
        match kind {
            StatementKind::Let(leaves, value) => {
                let function = self.frame.function;
                let sources = self.sources(
                    value,
                    leaves.iter().map(|&leaf| &declaration(function, leaf).shape[..]),
                )?;
                for (&leaf, source) in leaves.iter().zip(sources) {
                    self.stand_at(span, flags);
                    let source = self.fenced(Fence::Name, source);
                    declared.extend(self.declare(leaf, source));
                }
            }
            StatementKind::LetView(arrays, view) => declared.extend(self.name_view(arrays, view)?),
            StatementKind::Allocate(array) => declared.extend(self.allocate(array, span, flags)?),
            StatementKind::Assign { targets, operator, value } => {
                self.assign(targets, *operator, value, statement)?
            }
            StatementKind::CheckCopy { views, axes, disjoint } => {
                self.check_copy(views, *axes as u32, disjoint, span)?
            }
            StatementKind::Loop(source) => self.a_loop(source, statement)?,
            StatementKind::Break => return Err(self.leaving(true)),
            StatementKind::Continue => return Err(self.leaving(false)),
            StatementKind::Return(value) => {
                let results = value.as_ref().map_or(Ok(Vec::new()), |value| self.values(value))?;
                self.stand_at(span, flags);
                return Err(self.give_back(results));
            }
            StatementKind::Require { condition, text } => {
                let condition = self.scalar(condition)?;
                self.stand_at(span, flags);
                self.require(condition, &[&format!("the requirement `{text}` is not met")], &[]);
            }
            StatementKind::Expr(value) => drop(self.values(value)?),
        }
        Ok(())
    }

    fn assign(
        &mut self,
        targets: &'a [Target],
        operator: Option<Operator>,
        value: &'a Expr,
        &Statement { span, flags, .. }: &Statement,
    ) -> Flow<()> {
        let start = self.variables.tick();
        if let (Some(operator), [Target::Place(place)]) = (operator, targets) {
            let (right, cells) = (self.values(value)?, self.cells(place)?);
            let old: Vec<_> = cells.iter().flat_map(|cell| self.read(cell, &[])).collect();
            self.stand_at(span, flags);
            let new: Vec<_> = self
                .operate(operator, &old, &right)
                .into_iter()
                .map(|value| self.fence(Fence::Update, value))
                .collect();
            cells
                .iter()
                .zip(new)
                .for_each(|(cell, value)| self.write(cell, &[], Source::Scalars(vec![value])));
            return Ok(());
        }
        let shapes = |target: &Target| match target {
            Target::Place(place) => place.shapes.clone(),
            Target::Nowhere(count) => vec![vec![*count as u64]],
        };
        let all: Vec<_> = targets.iter().flat_map(shapes).collect();
        let mut sources = self.sources(value, all.iter().map(Vec::as_slice))?.into_iter();
        for target in targets {
            let Target::Place(place) = target else {
                sources.next();
                continue;
            };
            for ((cell, shape), source) in
                self.cells(place)?.iter().zip(&place.shapes).zip(&mut sources)
            {
                self.stand_at(span, flags);
                let source = self.fenced(
                    if self.is_read_since(cell, start) { Fence::Update } else { Fence::Name },
                    source,
                );
                self.write(cell, shape, source);
            }
        }
        Ok(())
    }
}
