//! Items, types and pragmas.

use pest::Parser;

use super::ast::*;
use super::{Builder, Grammar, Pair, Parts, Rule};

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
                Rule::structure => items.push(Item::Struct(self.structure(pair, docs))),
                Rule::constant => items.push(Item::Const(Const { docs, ..self.constant(pair) })),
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
            docs: Vec::new(),
            name: self.name(parts.required()),
            ty: self.ty(parts.required()),
            value: self.expression(parts.required()),
        }
    }

    fn structure(&mut self, pair: Pair<'a>, docs: Vec<&'a str>) -> Struct<'a> {
        let mut parts = Parts::of(pair).after_keyword();
        let (name, list) = (self.name(parts.required()), parts.required());
        let (mut fields, mut previous_end) = (Vec::new(), list.as_span().start() + "{".len());
        for pair in Parts::of(list) {
            let place = pair.as_span();
            if pair.as_rule() == Rule::member {
                let docs = doc_lines(&self.text[previous_end..place.start()]).collect();
                let mut parts = Parts::of(pair);
                fields.push(Field {
                    docs,
                    name: self.name(parts.required()),
                    ty: self.ty(parts.required()),
                });
            }
            previous_end = place.end();
        }
        Struct { docs, name, fields }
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
        let kind = self.nested(1, pair.as_span().start(), |this| {
            let mut parts = Parts::of(pair.clone());
            match pair.as_rule() {
                Rule::name => TypeKind::Named(this.name(pair)),
                Rule::applied_type => TypeKind::Applied(
                    this.name(parts.required()),
                    Box::new(this.ty(parts.required())),
                ),
                Rule::reference_type => TypeKind::Reference(
                    borrow(parts.required()),
                    Box::new(this.ty(parts.required())),
                ),
                Rule::array_type => {
                    let element = Box::new(this.ty(parts.required()));
                    TypeKind::Array(element, parts.map(|extent| this.extent(extent)).collect())
                }
                _ => TypeKind::Tuple(parts.map(|ty| this.ty(ty)).collect()),
            }
        });
        Type { kind: kind.unwrap_or(TypeKind::Tuple(Vec::new())), span }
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
        let specialize = parts.optional(Rule::specialization).map(|pair| {
            let mut parts = Parts::of(pair).after_keyword();
            (self.name(parts.required()), self.cases(parts.required()))
        });
        let options = parts.map(|option| self.pragma_option(option)).collect();
        Pragma { options, specialize, span: self.since(start) }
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
