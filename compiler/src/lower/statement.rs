//! Blocks and statements.

use std::collections::BTreeSet;

use dslc_dsl::Operator;
use dslc_dsl::limits::with_stack;
use dslc_dsl::typed::{Block, Expr, Place, Statement, StatementKind};

use super::Lowering;
use super::flow::Flow;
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

    fn statement(&mut self, statement: &'a Statement, declared: &mut BTreeSet<Slot>) -> Flow<()> {
        let &Statement { ref kind, span, flags } = statement;
        self.stand_at(span, flags);
        match kind {
            StatementKind::Let(variables, value) => {
                let values = self.values(value)?;
                self.stand_at(span, flags);
                for (&variable, value) in variables.iter().zip(values) {
                    let value = self.fence(Fence::Name, value);
                    self.variables.declare(self.slot(variable), value);
                    declared.insert(self.slot(variable));
                }
            }
            StatementKind::LetArray { array, shape, mutable, contents } => {
                self.local_array(*array, shape, *mutable, contents)?;
            }
            StatementKind::LetView(array, view) => declared.extend(self.name_view(*array, view)?),
            StatementKind::Fill(array, contents) => self.refill(*array, contents)?,
            StatementKind::Assign { places, operator, value } => {
                self.assign(places, *operator, value, statement)?;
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
        places: &'a [Place],
        operator: Option<Operator>,
        value: &'a Expr,
        &Statement { span, flags, .. }: &Statement,
    ) -> Flow<()> {
        let start = self.variables.tick();
        let values = self.values(value)?;
        for (place, value) in places.iter().zip(values) {
            // The new value, given the old one if the operator needs it.
            let update = |this: &mut Self, old: Option<Value>, mentions_itself: bool| {
                this.stand_at(span, flags);
                let value =
                    operator.zip(old).map_or(value, |(op, old)| this.binary(op, old, value));
                let is_update = operator.is_some() || mentions_itself;
                this.fence(if is_update { Fence::Update } else { Fence::Name }, value)
            };
            match place {
                Place::Variable(variable) => {
                    let slot = self.slot(*variable);
                    let mentions_itself = self.variables.is_read_since(slot, start);
                    let value = update(self, Some(self.variables.get(slot)), mentions_itself);
                    self.variables.set(slot, value);
                }
                Place::Element(element) => {
                    let access = self.access(element)?;
                    let read_at = self.array_reads.get(&access.view.array);
                    let mentions_itself = read_at.is_some_and(|&time| time >= start);
                    let old = operator.map(|_| self.get(&access));
                    let value = update(self, old, mentions_itself);
                    self.set(&access, value);
                }
                Place::Nowhere => {}
            }
        }
        Ok(())
    }
}
