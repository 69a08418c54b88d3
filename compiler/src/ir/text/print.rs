//! Writes files and dumps.

use std::fmt::{self, Display, Formatter, Write};

use dslc_dsl::Unroll;
use rustc_hash::FxHashMap;

use super::HEADER;
use super::api::{print_api, print_items};
use super::loop_info;
use super::names::{Choice, mnemonic, print_later_attributes};
use crate::ir::*;

impl Display for Module {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "{HEADER} {}", if fits_version_1(self) { 1 } else { 2 })?;
        self.files.iter().try_for_each(|file| writeln!(out, "file {}", Quoted(file)))?;
        print_items(self, out)?;
        for f in &self.kernels {
            writeln!(out)?;
            Printer { f, out, spans: true, is_dump: false, renumbered: Some(FxHashMap::default()) }
                .kernel()?;
        }
        Ok(())
    }
}

fn fits_version_1(module: &Module) -> bool {
    let fits = |f: &Function, inst: &Inst| {
        let Op::View(op) = inst.op else { return inst.parallel_pragma().is_none() };
        let rank = inst.results.first().map_or(0, |&result| f.ty(result).rank());
        match op {
            ViewOp::Whole(_)
            | ViewOp::Slice { axis: 0 }
            | ViewOp::Len
            | ViewOp::Get
            | ViewOp::Set => true,
            ViewOp::Row { axis: 0 } => rank > 0,
            ViewOp::Shape(Shape { strided, kept: 0, is_shared: false }) => {
                strided >> (rank - 1) == 0
            }
            _ => false,
        }
    };
    let is_plain = |f: &Function| f.api().is_plain() && f.walk(&f.body).all(|inst| fits(f, inst));
    module.structs.is_empty() && module.constants.is_empty() && module.kernels.iter().all(is_plain)
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.with_tasks().try_for_each(|f| Printer::dump(f, out).kernel())
    }
}

/// A dump whose values are numbered as they appear, so that equal functions have equal text.
#[derive(Clone, Copy, Debug)]
pub struct Renumbered<'a>(pub &'a Function);

impl Display for Renumbered<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        Printer { renumbered: Some(FxHashMap::default()), ..Printer::dump(self.0, out) }.kernel()
    }
}

/// One instruction for a message, without its blocks or what passes know of it.
#[derive(Clone, Copy, Debug)]
pub struct InstText<'a>(pub &'a Function, pub &'a Inst);

impl Display for InstText<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        // The verifier quotes malformed instructions, whose bounds cannot be worked out.
        Printer { is_dump: false, ..Printer::dump(self.0, out) }.head(self.1)
    }
}

struct Printer<'a, 'b> {
    f: &'a Function,
    out: &'a mut Formatter<'b>,
    spans: bool,
    /// A dump shows what passes have found out, which a file leaves to be found again.
    is_dump: bool,
    /// A file numbers values as they appear. A dump keeps the numbers that a debugger shows.
    renumbered: Option<FxHashMap<Value, u32>>,
}

impl<'a, 'b> Printer<'a, 'b> {
    fn dump(f: &'a Function, out: &'a mut Formatter<'b>) -> Self {
        Self { f, spans: out.alternate(), out, is_dump: true, renumbered: None }
    }

    fn kernel(&mut self) -> fmt::Result {
        let (f, signature) = (self.f, &self.f.signature);
        write!(self.out, "kernel {}", Quoted(&signature.name))?;
        self.span(signature.span)?;
        writeln!(self.out, " {{")?;
        if self.spans && !signature.doc.is_empty() {
            writeln!(self.out, "  doc {}", Quoted(&signature.doc))?;
        }
        if !self.is_dump && !f.api().is_plain() {
            print_api(f.api(), self.out)?;
        }
        f.arrays.iter().enumerate().try_for_each(|(id, array)| self.array(id, array))?;
        for param in &signature.params {
            write!(self.out, "  param {} {}", Quoted(&param.name), public_name(param.ty))?;
            param.array.iter().try_for_each(|array| write!(self.out, " a{}", array.0))?;
            writeln!(self.out)?;
        }
        for &result in &signature.results {
            writeln!(self.out, "  result {}", public_name(result))?;
        }
        for (id, failure) in f.failures.iter().enumerate() {
            write!(self.out, "  failure e{id}")?;
            self.list(&failure.pieces, |this, piece| Quoted(piece).fmt(this.out))?;
            self.span(failure.span)?;
            writeln!(self.out)?;
        }
        if self.is_dump {
            self.memory_facts()?;
        }
        write!(self.out, "  body")?;
        self.block(&f.body, None, 1)?;
        writeln!(self.out, "\n}}")
    }

    fn memory_facts(&mut self) -> fmt::Result {
        if self.f.may_wrap {
            writeln!(self.out, "  may_wrap")?;
        }
        if self.f.is_exclusive {
            writeln!(self.out, "  exclusive")?;
        }
        match &self.f.aliasing {
            Aliasing::Any => writeln!(self.out, "  any_overlap"),
            Aliasing::InPlace(pairs) if pairs.is_empty() => Ok(()),
            Aliasing::InPlace(pairs) => {
                write!(self.out, "  in_place")?;
                self.list(pairs, |this, (input, output)| {
                    write!(this.out, "a{} a{}", input.0, output.0)
                })?;
                writeln!(self.out)
            }
        }
    }

    fn array(&mut self, id: usize, array: &Array) -> fmt::Result {
        write!(self.out, "  array a{id} {} {} ", Quoted(&array.name), array.elem)?;
        match &array.storage {
            Storage::Param { mutable: false } => write!(self.out, "shared")?,
            Storage::Param { mutable: true } => write!(self.out, "mutable")?,
            Storage::Local { len } => write!(self.out, "local {len}")?,
            Storage::Dynamic => write!(self.out, "dynamic")?,
            Storage::Scratch { len } => write!(self.out, "scratch {len}")?,
            Storage::Constant(data) => {
                write!(self.out, "constant")?;
                self.list(data, |this, &number| Literal(number).fmt(this.out))?;
            }
        }
        writeln!(self.out)
    }

    /// Each item after a space, with commas between them.
    fn list<T>(&mut self, items: &[T], each: impl Fn(&mut Self, &T) -> fmt::Result) -> fmt::Result {
        for (position, item) in items.iter().enumerate() {
            self.out.write_str(if position == 0 { " " } else { ", " })?;
            each(self, item)?;
        }
        Ok(())
    }

    fn span(&mut self, span: Span) -> fmt::Result {
        if self.spans { Position(span).fmt(self.out) } else { Ok(()) }
    }

    fn value(&mut self, value: Value) -> fmt::Result {
        match (self.f.constant(value), &mut self.renumbered) {
            (Some(number), _) => write!(self.out, "{}:{}", Literal(number), self.f.ty(value)),
            (None, None) => write!(self.out, "v{}", value.0),
            (None, Some(numbers)) => {
                let next = numbers.len() as u32;
                write!(self.out, "v{}", numbers.entry(value).or_insert(next))
            }
        }
    }

    /// `implied` gives the bounds that the reader will work out for the value at a position.
    fn definitions(
        &mut self,
        values: &[Value],
        implied: impl Fn(usize, Scalar) -> Interval,
    ) -> fmt::Result {
        for (position, &value) in values.iter().enumerate() {
            self.out.write_str(if position == 0 { "" } else { ", " })?;
            self.value(value)?;
            let range = self.f.range(value);
            if self.is_dump && range != implied(position, self.f.elem(value)) {
                write!(self.out, " in [{}, {}]", range.low, range.high)?;
            }
            write!(self.out, ": {}", self.f.ty(value))?;
        }
        Ok(())
    }

    fn new_line(&mut self, depth: usize) -> fmt::Result {
        write!(self.out, "\n{:1$}", "", 2 * depth)
    }

    fn block(&mut self, block: &Block, owner: Option<Loop<'_>>, depth: usize) -> fmt::Result {
        if !block.params.is_empty() {
            self.out.write_str(" (")?;
            let counter = owner.map(|l| interval::of_counter(self.f, l.start, l.end));
            self.definitions(&block.params, |position, elem| {
                counter.filter(|_| position == 0).unwrap_or(Interval::of(elem))
            })?;
            self.out.write_str(")")?;
        }
        self.out.write_str(" {")?;
        for inst in self.f.insts(block) {
            self.new_line(depth + 1)?;
            self.head(inst)?;
            for (position, inner) in inst.blocks.iter().enumerate() {
                self.out.write_str(if position == 0 { "" } else { " else" })?;
                self.block(inner, inst.as_loop(), depth + 1)?;
            }
        }
        if !block.yields.is_empty() {
            self.new_line(depth + 1)?;
            self.out.write_str("yield")?;
            self.list(&block.yields, |this, &value| this.value(value))?;
        }
        self.new_line(depth)?;
        self.out.write_str("}")
    }

    fn head(&mut self, inst: &Inst) -> fmt::Result {
        let f = self.f;
        self.definitions(&inst.results, |position, elem| {
            interval::of_result(f, inst, position, elem)
        })?;
        self.out.write_str(if inst.results.is_empty() { "" } else { " = " })?;
        self.out.write_str(mnemonic(&inst.op))?;
        self.attributes(&inst.op)?;
        self.list(&inst.args, |this, &value| this.value(value))?;
        if !inst.flags.is_empty() {
            write!(self.out, " fp({})", inst.flags.words().collect::<Vec<_>>().join(" "))?;
        }
        if let Op::Loop(info) = &inst.op {
            self.hints(&info.pragmas)?;
            if self.is_dump {
                loop_info::print(**info, self.out)?;
                if let Some(call) = info.call.filter(|_| self.spans) {
                    self.out.write_str(" call")?;
                    self.span(call)?;
                }
            }
        }
        self.span(inst.span)
    }

    fn attributes(&mut self, op: &Op) -> fmt::Result {
        let out = &mut *self.out;
        let named = match *op {
            Op::View(view) => view.array(),
            Op::Len(array) => Some(array),
            _ => None,
        };
        named.iter().try_for_each(|array| write!(out, " a{}", array.0))?;
        match *op {
            Op::Check(failure) | Op::Require(failure) => write!(out, " e{}", failure.0),
            Op::View(ViewOp::Leaf { leaf, .. }) => write!(out, " leaf({leaf})"),
            Op::View(ViewOp::Shape(Shape { strided, kept, is_shared })) => {
                let kept = if kept > 0 { format!(" kept({kept})") } else { String::new() };
                write!(out, " strided({strided}){kept}{}", if is_shared { " shared" } else { "" })
            }
            Op::View(ViewOp::Row { axis } | ViewOp::Slice { axis } | ViewOp::Extent { axis })
                if axis > 0 =>
            {
                write!(out, " axis({axis})")
            }
            Op::View(ViewOp::Stride { axis, kept }) => write!(out, " axis({axis}) kept({kept})"),
            _ => print_later_attributes(op, out),
        }
    }

    fn hints(&mut self, hints: &LoopHints) -> fmt::Result {
        fn word(choice: impl Choice) -> String {
            choice.word().to_owned()
        }
        let unroll = |unroll| match unroll {
            Unroll::Count(count) => count.to_string(),
            _ => word(unroll),
        };
        let options = [
            ("vectorize", hints.vectorize.map(word)),
            ("width", hints.width.map(|width| width.to_string())),
            ("width_kind", hints.width_kind.map(word)),
            ("interleave", hints.interleave.map(word)),
            ("interleave_count", hints.interleave_count.map(|count| count.to_string())),
            ("predicate", hints.predicate.map(word)),
            ("unroll", hints.unroll.map(unroll)),
            ("unroll_and_jam", hints.unroll_and_jam.map(unroll)),
            ("distribute", hints.distribute.map(word)),
        ];
        for (name, value) in options {
            value.iter().try_for_each(|value| write!(self.out, " {name}({value})"))?;
        }
        if let Some(pragma) = hints.parallel {
            let position = if self.spans { Position(pragma).to_string() } else { String::new() };
            write!(self.out, " parallel({})", position.trim_start())?;
        }
        if self.spans && hints.span != Span::default() {
            self.out.write_str(" pragma")?;
            self.span(hints.span)?;
        }
        Ok(())
    }
}

fn public_name(ty: PublicType) -> &'static str {
    match ty {
        PublicType::Scalar(scalar) => scalar.name(),
        PublicType::Index => "index",
    }
}

pub(super) struct Position(pub Span);

impl Display for Position {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Span { file, line, column, len } = self.0;
        write!(out, " @{file}:{line}:{column}:{len}")
    }
}

/// A float has the fewest digits that give it back; a NaN shows its bits.
pub(super) struct Literal(pub Number);

impl Display for Literal {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (number, value) = (self.0, self.0.as_float());
        let is_moderate = value == 0.0 || (1e-5..1e16).contains(&value.abs());
        match number.ty() {
            Scalar::Bool => write!(out, "{}", number.is_true()),
            _ if value.is_nan() => write!(out, "{:#x}", number.bits()),
            Scalar::F32 if is_moderate => write!(out, "{}", value as f32),
            Scalar::F32 => write!(out, "{:e}", value as f32),
            Scalar::F64 if is_moderate => write!(out, "{value}"),
            Scalar::F64 => write!(out, "{value:e}"),
            _ => write!(out, "{}", number.as_int()),
        }
    }
}

pub(super) struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_char('"')?;
        for c in self.0.chars() {
            match c {
                '"' | '\\' => write!(out, "\\{c}")?,
                '\n' => out.write_str("\\n")?,
                _ if c.is_control() => write!(out, "\\u{{{:x}}}", u32::from(c))?,
                _ => out.write_char(c)?,
            }
        }
        out.write_char('"')
    }
}
