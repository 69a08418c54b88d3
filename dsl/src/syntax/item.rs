//! Items, types and pragmas.

use pest::Parser;

use super::ast::*;
use super::{Builder, Grammar, Pair, Parts, Rule};
use crate::Diagnostic;

impl<'a> Builder<'a, '_> {
    pub(super) fn items(&mut self, file: Pair<'a>) -> Vec<Item<'a>> {
        let mut items = Vec::new();
        let mut docs = Vec::new();
        let mut previous_end = 0;
        for pair in Parts::of(file) {
            docs.extend(doc_lines(&self.text[previous_end..pair.as_span().start()]));
            previous_end = pair.as_span().end();
            if pair.as_rule() == Rule::pragma {
                items.push(Item::Pragma(self.pragma(pair)));
                continue;
            }
            let docs = std::mem::take(&mut docs);
            match pair.as_rule() {
                Rule::function => items.push(Item::Function(self.function(pair, docs))),
                Rule::constant => items.push(Item::Const(self.constant(pair))),
                Rule::import => {
                    let path = self.name(Parts::of(pair).after_keyword().required());
                    items.push(Item::Import(Name { text: path.text.trim_matches('"'), ..path }));
                }
                _ => {}
            }
        }
        items
    }

    pub(super) fn constant(&mut self, pair: Pair<'a>) -> Const<'a> {
        let mut parts = Parts::of(pair).after_keyword();
        Const {
            name: self.name(parts.required()),
            ty: self.ty(parts.required()),
            value: self.expression(parts.required()),
        }
    }

    fn function(&mut self, pair: Pair<'a>, docs: Vec<&'a str>) -> Function<'a> {
        let mut parts = Parts::of(pair);
        let is_kernel = parts.required().as_rule() == Rule::kw_kernel;
        let name = self.name(parts.required());
        let generics = parts.optional(Rule::generics).into_iter().flat_map(Parts::of);
        let generics = generics.map(|pair| self.generic(pair)).collect();
        let params = Parts::of(parts.required()).map(Parts::of);
        let params = params
            .map(|mut param| (self.binding(param.required()), self.ty(param.required())))
            .collect();
        let result = parts.0.next_if(|pair| pair.as_rule() != Rule::block).map(|ty| self.ty(ty));
        let body = self.block(parts.required());
        Function { is_kernel, docs, name, generics, params, result, body }
    }

    fn generic(&mut self, pair: Pair<'a>) -> Generic<'a> {
        let mut parts = Parts::of(pair);
        let name = self.name(parts.required());
        Generic { name, choices: parts.map(|choice| self.name(choice)).collect() }
    }

    pub(super) fn binding(&mut self, pair: Pair<'a>) -> Binding<'a> {
        let mut parts = Parts::of(pair);
        let mutable = parts.optional(Rule::kw_mut).is_some();
        Binding { mutable, name: self.name(parts.required()) }
    }

    pub(super) fn ty(&mut self, pair: Pair<'a>) -> Type<'a> {
        let span = self.token(&pair);
        let kind = self.nested(1, pair.as_span().start(), |this| match pair.as_rule() {
            Rule::name => Some(TypeKind::Named(this.name(pair))),
            Rule::array_type => this.array_type(pair).map(TypeKind::Array),
            _ => Some(TypeKind::Tuple(Parts::of(pair).map(|ty| this.ty(ty)).collect())),
        });
        Type { kind: kind.flatten().unwrap_or(TypeKind::Tuple(Vec::new())), span }
    }

    fn array_type(&mut self, pair: Pair<'a>) -> Option<ArrayType<'a>> {
        let mut parts = Parts::of(pair);
        let borrow = parts.optional(Rule::borrow).map(borrow);
        let element = self.ty(parts.required());
        let mut extents: Vec<_> = parts.map(|extent| self.extent(extent)).collect();
        match element.kind {
            TypeKind::Named(element) => Some(ArrayType { borrow, element, extents }),
            TypeKind::Array(inner)
                if inner.borrow.is_none() && !inner.extents.is_empty() && !extents.is_empty() =>
            {
                extents.extend(inner.extents);
                Some(ArrayType { borrow, element: inner.element, extents })
            }
            _ if self.failed => None,
            _ => {
                self.error(
                    Diagnostic::error("the elements of an array are numbers or `bool`")
                        .label(element.span, "not a scalar type")
                        .help("an array with several axes is written `&[f32; m, n]`"),
                );
                None
            }
        }
    }

    fn extent(&mut self, pair: Pair<'a>) -> Extent<'a> {
        let mut parts = Parts::of(pair);
        let len = self.expression(parts.required());
        Extent { len, stride: parts.after_keyword().next().map(|stride| self.expression(stride)) }
    }

    pub(super) fn pragma(&mut self, pair: Pair<'a>) -> Pragma<'a> {
        let start = pair.as_span().start();
        let mut parts = Parts::of(pair);
        self.token(&parts.required());
        let options = parts.map(|option| self.pragma_option(option)).collect();
        Pragma { options, span: self.since(start) }
    }

    fn pragma_option(&mut self, pair: Pair<'a>) -> PragmaOption<'a> {
        let mut parts = Parts::of(pair.clone());
        let word = self.name(parts.required());
        let arguments = parts.next().map(|list| Parts::of(list).map(|w| self.name(w)).collect());
        PragmaOption { word, arguments, span: self.token(&pair) }
    }
}

pub(super) fn borrow(pair: Pair<'_>) -> Borrow {
    if Parts::of(pair).next().is_some() { Borrow::Mutable } else { Borrow::Shared }
}

/// The `///` lines in the space between two items, without their slashes and one space.
fn doc_lines(gap: &str) -> impl Iterator<Item = &str> {
    let pairs = gap.contains("///").then(|| Grammar::parse(Rule::gap, gap).ok()).flatten();
    let comments = pairs.into_iter().flatten().flat_map(Parts::of);
    comments.filter(|pair| pair.as_rule() == Rule::doc_comment).map(|comment| {
        let line = comment.as_str()["///".len()..].trim_end();
        line.strip_prefix(' ').unwrap_or(line)
    })
}
