//! Reads instructions. The builder trusts its operands, so each is checked before it is built.

use dslc_dsl::Unroll;
use dslc_dsl::limits::{MAX_KERNEL_SIZE, MAX_NESTING, with_stack};
use rustc_hash::FxHashMap;

use super::attributes::Attribute;
use super::loop_info;
use super::names::{Choice, later_op, plain_op};
use super::read::{array_id, list, literal, numbered, scalar, span};
use super::tokens::{Cursor, Parsed};
use crate::ir::verify::check_types;
use crate::ir::*;

/// One construct of the language may take several blocks, and several instructions.
const MAX_DEPTH: u32 = 4 * MAX_NESTING;
const MAX_VALUES: u64 = 4 * MAX_KERNEL_SIZE;

pub(super) struct BodyReader<'a, 'c> {
    cursor: &'c mut Cursor<'a>,
    b: Builder,
    file_count: usize,
    /// The values in scope, by their numbers in the text.
    values: FxHashMap<u32, Value>,
    depth: u32,
}

#[derive(Clone, Copy)]
struct Definition {
    /// The value's number in the text.
    number: u32,
    ty: Type,
    /// Bounds that a pass knew, and that do not follow from the operands.
    range: Option<Interval>,
}

impl<'a, 'c> BodyReader<'a, 'c> {
    pub fn new(cursor: &'c mut Cursor<'a>, b: Builder, file_count: usize) -> Self {
        Self { cursor, b, file_count, values: FxHashMap::default(), depth: 0 }
    }

    pub fn read(mut self) -> Parsed<Function> {
        let body = self.block(None)?;
        Ok(self.b.finish(body))
    }

    /// `loop_args` are the operands of the loop that owns the block.
    fn block(&mut self, loop_args: Option<&[Value]>) -> Parsed<Block> {
        let start = *self.cursor;
        if self.depth == MAX_DEPTH {
            return Err(start.error(format!("blocks nest deeper than the limit of {MAX_DEPTH}")));
        }
        let mut defined = Vec::new();
        if self.cursor.eat("(") {
            defined = list(self.cursor, definition)?;
            self.cursor.expect(")")?;
        }
        let params = match loop_args {
            Some(args) if args.len() < 3 => {
                return Err(start.error("a loop needs a start, an end and a step"));
            }
            Some(args) => self.b.open_loop(args),
            None => self.b.open(&types_of(&defined)),
        };
        if self.b.types(&params) != types_of(&defined) {
            return Err(start.error("a loop's block takes the counter and the carried values"));
        }
        self.define(&defined, &params, start)?;
        self.cursor.expect("{")?;
        self.cursor.end_of_line()?;
        self.depth += 1;
        while !matches!(self.cursor.peek(), "yield" | "}") {
            defined.extend(with_stack(|| self.inst())?);
            self.cursor.end_of_line()?;
        }
        self.depth -= 1;
        let mut yields = Vec::new();
        if self.cursor.eat("yield") {
            yields = self.operands()?;
            self.cursor.end_of_line()?;
        }
        self.cursor.expect("}")?;
        for Definition { number, .. } in defined {
            self.values.remove(&number);
        }
        Ok(self.b.close(yields))
    }

    fn define(&mut self, defined: &[Definition], values: &[Value], at: Cursor<'_>) -> Parsed<()> {
        if self.b.value_count() as u64 > MAX_VALUES {
            return Err(
                at.error(format!("the kernel has more than the limit of {MAX_VALUES} values"))
            );
        }
        for (&Definition { number, range, .. }, &value) in defined.iter().zip(values) {
            if let Some(range) = range {
                self.b.assume(value, range);
            }
            if self.values.insert(number, value).is_some() {
                return Err(at.error(format!("v{number} is defined twice")));
            }
        }
        Ok(())
    }

    fn inst(&mut self) -> Parsed<Vec<Definition>> {
        let start = *self.cursor;
        let mut defined = Vec::new();
        if numbered(start.peek(), 'v').is_some() {
            defined = list(self.cursor, definition)?;
            self.cursor.expect("=")?;
        }
        let mut op = operation(self.cursor)?;
        let args = self.operands()?;
        let flags = flags(self.cursor)?;
        if let Op::Loop(info) = &mut op {
            info.pragmas = hints(self.cursor, self.file_count)?;
            if self.cursor.is_dump {
                loop_info::read(self.cursor, info)?;
            }
        }
        let span = span(self.cursor, self.file_count)?;
        let blocks = match op {
            Op::Loop(_) => vec![self.block(Some(&args))?],
            Op::Guard => vec![self.block(None)?],
            Op::If { .. } | Op::Speculate => {
                let taken = self.block(None)?;
                self.cursor.expect("else")?;
                vec![taken, self.block(None)?]
            }
            _ => Vec::new(),
        };
        let types = types_of(&defined);
        check_types(&self.b, &op, &args, &blocks, &types)
            .map_err(|problem| start.error(problem))?;
        self.b.span = span;
        let results = self.b.push_with(op, &args, blocks, &types, flags);
        self.define(&defined, &results, start)?;
        Ok(defined)
    }

    fn operands(&mut self) -> Parsed<Vec<Value>> {
        if matches!(self.cursor.peek(), "@" | "\n" | "{" | "fp") {
            return Ok(Vec::new());
        }
        list(self.cursor, |cursor| {
            let mut start = *cursor;
            if let Some(number) = numbered(cursor.next(), 'v') {
                let value = self.values.get(&number).copied();
                return value.ok_or_else(|| start.error(format!("v{number} is not in scope")));
            }
            if !cursor.eat(":") {
                return Err(start.expected("a value such as `v1` or `1:i64`"));
            }
            let ty = value_type(cursor)?;
            Ok(self.b.number(ty, literal(&mut start, ty.elem())?))
        })
    }
}

fn types_of(defined: &[Definition]) -> Vec<Type> {
    defined.iter().map(|definition| definition.ty).collect()
}

fn definition(cursor: &mut Cursor<'_>) -> Parsed<Definition> {
    let number = cursor.take("a value such as `v1`", |word| numbered(word, 'v'))?;
    let range = (cursor.is_dump && cursor.eat("in")).then(|| interval(cursor)).transpose()?;
    cursor.expect(":")?;
    let ty = if cursor.peek() == "[" { view_type(cursor)? } else { value_type(cursor)? };
    Ok(Definition { number, ty, range })
}

fn interval(cursor: &mut Cursor<'_>) -> Parsed<Interval> {
    cursor.between(["[", "]"], |cursor| {
        let low = cursor.number()?;
        cursor.expect(",")?;
        Ok(Interval::new(low, cursor.number()?))
    })
}

fn view_type(cursor: &mut Cursor<'_>) -> Parsed<Type> {
    cursor.between(["[", "]"], |cursor| {
        let elem = scalar(cursor)?;
        cursor.expect(";")?;
        Ok(Type::View(elem, cursor.number()?))
    })
}

/// A scalar type, or in a dump a vector type too.
fn value_type(cursor: &mut Cursor<'_>) -> Parsed<Type> {
    if !cursor.is_dump || cursor.peek() != "<" {
        return scalar(cursor).map(Type::from);
    }
    cursor.between(["<", ">"], |cursor| {
        let lanes = Lanes::read("lanes", cursor)?;
        cursor.expect("x")?;
        Ok(Type::Vector(scalar(cursor)?, lanes))
    })
}

fn operation(cursor: &mut Cursor<'_>) -> Parsed<Op> {
    let failure = |cursor: &mut Cursor<'_>| {
        cursor.take("a failure such as `e0`", |word| numbered(word, 'e').map(FailureId))
    };
    let start = *cursor;
    Ok(match cursor.next() {
        "view.whole" => Op::View(ViewOp::Whole(array_id(cursor)?)),
        "view.allocate" => Op::View(ViewOp::Allocate(array_id(cursor)?)),
        "view.leaf" => {
            Op::View(ViewOp::Leaf { array: array_id(cursor)?, leaf: attribute(cursor, "leaf")? })
        }
        "view.shape" => {
            let (strided, kept) = (attribute(cursor, "strided")?, attribute(cursor, "kept")?);
            Op::View(ViewOp::Shape(Shape { strided, kept, is_shared: cursor.eat("shared") }))
        }
        "view.row" => Op::View(ViewOp::Row { axis: attribute(cursor, "axis")? }),
        "view.slice" => Op::View(ViewOp::Slice { axis: attribute(cursor, "axis")? }),
        "view.extent" => Op::View(ViewOp::Extent { axis: attribute(cursor, "axis")? }),
        "view.stride" => Op::View(ViewOp::Stride {
            axis: attribute(cursor, "axis")?,
            kept: attribute(cursor, "kept")?,
        }),
        "len" => Op::Len(array_id(cursor)?),
        "check" => Op::Check(failure(cursor)?),
        "require" => Op::Require(failure(cursor)?),
        "loop" => Op::Loop(Box::default()),
        word if cursor.is_dump => {
            dump_op(word, cursor)?.ok_or_else(|| start.expected("an operation"))?
        }
        word => plain_op(word).ok_or_else(|| start.expected("an operation of source form"))?,
    })
}

/// `name(number)`, which may be left out for zero.
fn attribute(cursor: &mut Cursor<'_>, name: &str) -> Parsed<u32> {
    Ok(option(cursor, name, Cursor::number)?.unwrap_or(0))
}

fn dump_op(word: &str, cursor: &mut Cursor<'_>) -> Parsed<Option<Op>> {
    match LoopRole::from_word(word) {
        Some(role) => Ok(Some(Op::Loop(Box::new(LoopInfo { role, ..LoopInfo::default() })))),
        None => Ok(later_op(word, cursor)?.or(plain_op(word))),
    }
}

/// `name(value)`, if it comes next.
fn option<'a, T>(
    cursor: &mut Cursor<'a>,
    name: &str,
    value: impl FnOnce(&mut Cursor<'a>) -> Parsed<T>,
) -> Parsed<Option<T>> {
    cursor.eat(name).then(|| cursor.between(["(", ")"], value)).transpose()
}

fn flags(cursor: &mut Cursor<'_>) -> Parsed<FpFlags> {
    let flags = option(cursor, "fp", |cursor| {
        let mut flags = FpFlags::empty();
        while cursor.peek() != ")" {
            flags |= cursor.take("a floating-point flag", FpFlags::from_word)?;
        }
        Ok(flags)
    })?;
    Ok(flags.unwrap_or_default())
}

fn hints(cursor: &mut Cursor<'_>, file_count: usize) -> Parsed<LoopHints> {
    fn choice<T: Choice>(cursor: &mut Cursor<'_>) -> Parsed<T> {
        cursor.take("a value of this hint", T::from_word)
    }
    let unroll = |cursor: &mut Cursor<'_>| {
        let is_count = cursor.peek().starts_with(|c: char| c.is_ascii_digit());
        if is_count { cursor.number().map(Unroll::Count) } else { choice(cursor) }
    };
    Ok(LoopHints {
        vectorize: option(cursor, "vectorize", choice)?,
        width: option(cursor, "width", Cursor::number)?,
        width_kind: option(cursor, "width_kind", choice)?,
        interleave: option(cursor, "interleave", choice)?,
        interleave_count: option(cursor, "interleave_count", Cursor::number)?,
        predicate: option(cursor, "predicate", choice)?,
        unroll: option(cursor, "unroll", unroll)?,
        unroll_and_jam: option(cursor, "unroll_and_jam", unroll)?,
        distribute: option(cursor, "distribute", choice)?,
        parallel: cursor
            .eat("parallel")
            .then(|| cursor.between(["(", ")"], |cursor| span(cursor, file_count)))
            .transpose()?,
        span: if cursor.eat("pragma") { span(cursor, file_count)? } else { Span::default() },
    })
}
