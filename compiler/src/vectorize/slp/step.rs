//! Emits the vector code for one step of a plan: every load and operation, and then the stores.

use rustc_hash::FxHashMap;

use super::Subject;
use super::layout::{Layout, Route, Source, Tile};
use super::packing::Pack;
use super::plan::Plan;
use super::recipes::Recipe;
use super::trace::{Id, Kind, Trace};
use crate::analysis::polynomial::Polynomial;
use crate::ir::{Builder, Lanes, Op, Scalar, Type, Value};
use crate::vectorize::shuffles::{self, build, extract, pick, resize};

/// What each value from before the traced code has become.
pub type Outer = FxHashMap<Value, Value>;

pub struct Step<'s> {
    pub b: &'s mut Builder,
    subject: &'s Subject,
    pub trace: &'s Trace,
    pub plan: &'s Plan,
    layout: &'s Layout,
    outer: &'s Outer,
    /// The counter of the first iteration.
    pub counter: Option<Value>,
    /// That of the loop's first step.
    pub start: Option<Value>,
    /// By node and iteration.
    pub scalars: FxHashMap<(Id, u32), Value>,
    pub packs: FxHashMap<usize, Value>,
    tiles: FxHashMap<Tile, Value>,
    vectors: FxHashMap<usize, Value>,
    /// The routes that read each set of sources.
    batches: FxHashMap<Vec<usize>, Vec<usize>>,
}

fn sources_of(route: &Route) -> Vec<usize> {
    let mut sources: Vec<usize> = route.iter().flatten().map(|&(source, _)| source).collect();
    sources.sort_unstable();
    sources.dedup();
    sources
}

impl<'s> Step<'s> {
    pub fn new(b: &'s mut Builder, subject: &'s Subject, plan: &'s Plan, outer: &'s Outer) -> Self {
        let (layout, mut batches) = (&plan.layout, FxHashMap::<_, Vec<usize>>::default());
        for (number, route) in layout.routes.iter().enumerate() {
            batches.entry(sources_of(route)).or_default().push(number);
        }
        let (scalars, packs, tiles, vectors) = Default::default();
        Self {
            b,
            subject,
            trace: &subject.trace,
            plan,
            layout,
            outer,
            counter: None,
            start: None,
            scalars,
            packs,
            tiles,
            vectors,
            batches,
        }
    }

    /// The vector that a route describes.
    pub fn vector(&mut self, route: usize) -> Value {
        if !self.vectors.contains_key(&route) {
            let (routes, numbers) = (&self.layout.routes, sources_of(&self.layout.routes[route]));
            let made =
                |&number: &usize| (number, dslc_dsl::limits::with_stack(|| self.source(number)));
            let sources: FxHashMap<usize, Value> = numbers.iter().map(made).collect();
            let batch =
                if numbers.len() > 2 { self.batches[&numbers].clone() } else { vec![route] };
            let wanted = |&own: &usize| {
                routes[own]
                    .iter()
                    .map(|lane| lane.map(|(source, lane)| (sources[&source], lane)))
                    .collect()
            };
            let vectors = shuffles::route(self.b, batch.iter().map(wanted).collect());
            self.vectors.extend(batch.into_iter().zip(vectors));
        }
        self.vectors[&route]
    }

    fn source(&mut self, number: usize) -> Value {
        let (subject, lanes) = (self.subject, self.plan.lanes());
        match &self.layout.sources[number] {
            &Source::Pack(pack) => self.pack(pack),
            &Source::Tile(tile) => {
                let loaded = self.load(tile);
                resize(self.b, loaded, lanes.min as usize)
            }
            &Source::Ramp(id) => {
                let (first, slope) = (self.scalar(id, 0), self.slope(id));
                self.ramp(first, slope)
            }
            &Source::Field(id) => self.fields(&subject.fields[&id], self.trace.nodes[id].elem),
            Source::Scalars(nodes) => {
                let scalars: Vec<_> =
                    nodes.iter().map(|lane| lane.map(|(id, copy)| self.scalar(id, copy))).collect();
                build(self.b, &scalars)
            }
        }
    }

    /// In the lanes of each iteration, `first` plus `slope` for each iteration before it.
    pub fn ramp(&mut self, first: Value, slope: Value) -> Value {
        let (b, lanes, width) = (&mut *self.b, self.plan.lanes(), self.plan.packing.width);
        let copies: Vec<_> =
            (0..lanes.min).map(|j| Some(b.int(b.elem(first), (j / width).into()))).collect();
        let factors = [b.splat(slope, lanes), build(b, &copies)];
        let terms = [b.splat(first, lanes), b.op(Op::Mul, &factors)];
        b.op(Op::Add, &terms)
    }

    /// What each iteration adds to an affine node.
    pub fn slope(&mut self, id: Id) -> Value {
        let node = &self.trace.nodes[id];
        let Some(op) = node.op().filter(|_| node.varies) else {
            return self.b.int(node.elem, node.varies.into());
        };
        let operand = |&arg: &Id| {
            if *op == Op::Mul && !self.trace.nodes[arg].varies {
                self.scalar(arg, 0)
            } else {
                self.slope(arg)
            }
        };
        let args: Vec<Value> =
            dslc_dsl::limits::with_stack(|| node.args.iter().map(operand).collect());
        self.b.typed(op.clone(), &args, node.elem)
    }

    pub fn load(&mut self, tile: Tile) -> Value {
        if !self.tiles.contains_key(&tile) {
            let (array, position) = (self.trace.streams[tile.stream].array, self.position(tile));
            let ty = Type::Vector(self.b.array(array).elem, Lanes::fixed(tile.size));
            self.tiles.insert(tile, self.b.typed(Op::Load(array), &[position], ty));
        }
        self.tiles[&tile]
    }

    /// The loop's first step. The low bits of an affine node repeat with each power of two, so as many
    /// as count the iterations of a step are the same there, and leave the loop.
    pub fn first_step(&mut self) -> Step<'_> {
        Step { counter: self.start, ..Step::new(self.b, self.subject, self.plan, self.outer) }
    }

    /// Whether a pack keeps only such bits.
    fn is_periodic(&self, pack: &Pack) -> bool {
        let [Some(id)] = pack.members[..] else { return false };
        let (node, masks) = (&self.trace.nodes[id], 0..i128::from(self.plan.copies));
        node.op() == Some(&Op::And)
            && self.trace.nodes[node.args[0]].is_affine
            && self.trace.number(node.args[1]).is_some_and(|mask| masks.contains(&mask.as_int()))
    }

    fn pack(&mut self, number: usize) -> Value {
        if self.start.is_some() && self.is_periodic(&self.plan.packing.packs[number]) {
            return self.first_step().pack(number);
        }
        if !self.packs.contains_key(&number) {
            let args: Vec<Value> =
                self.layout.operands[number].iter().map(|&route| self.vector(route)).collect();
            let vector = self.compute(&self.plan.packing.packs[number], &args);
            self.packs.insert(number, vector);
        }
        self.packs[&number]
    }

    fn compute(&mut self, pack: &Pack, args: &[Value]) -> Value {
        let (b, lanes) = (&mut *self.b, self.plan.lanes());
        let each = |marks: &[bool]| {
            marks.iter().copied().cycle().take(lanes.min as usize).collect::<Vec<bool>>()
        };
        let blend = |b: &mut Builder, marks: &[bool], choices: [Value; 2]| {
            pick(
                b,
                each(marks)
                    .into_iter()
                    .enumerate()
                    .map(|(j, is_marked)| Some((choices[usize::from(is_marked)], j)))
                    .collect(),
            )
        };
        b.span = pack.span;
        match &pack.recipe {
            Recipe::Uniform(op) => {
                b.typed_with(op.clone(), args, Type::Vector(pack.elem, lanes), pack.flags)
            }
            Recipe::AddSub(marks) => {
                let both = [Op::Add, Op::Sub].map(|op| b.op(op, args));
                blend(b, marks, both)
            }
            Recipe::Negate(marks) if pack.elem.is_float() => {
                let bits = pack.elem.signed();
                let signs: Vec<_> = each(marks)
                    .into_iter()
                    .map(|is_marked| Some(b.int(bits, if is_marked { bits.lowest() } else { 0 })))
                    .collect();
                let operands = [b.cast(Op::Bitcast, args[0], bits), build(b, &signs)];
                let flipped = b.op(Op::Xor, &operands);
                b.cast(Op::Bitcast, flipped, pack.elem)
            }
            Recipe::Negate(marks) => {
                let negated = b.op(Op::Neg, args);
                blend(b, marks, [args[0], negated])
            }
            Recipe::Carried => unreachable!("the loop gives the packs that it carries"),
        }
    }

    /// A node of one iteration by scalar code, for a position or for a use outside the packs.
    pub fn scalar(&mut self, id: Id, copy: u32) -> Value {
        if let Some(&known) = self.scalars.get(&(id, copy)) {
            return known;
        }
        let node = &self.trace.nodes[id];
        let value = match &node.kind {
            &Kind::Constant(number) => self.b.number(node.elem, number),
            Kind::Outer(value) => self.outer[value],
            Kind::Counter => self.b.op_int(
                Op::Add,
                self.counter.expect("only a loop has a counter"),
                copy.into(),
            ),
            Kind::Carried(_) => {
                let mut places = self.plan.carried_packs().filter_map(|(k, pack)| {
                    Some((k, pack.members.iter().position(|&lane| lane == Some(id))?))
                });
                let (pack, lane) =
                    places.next().expect("the loop gives the scalars that it carries");
                extract(self.b, self.packs[&pack], lane)
            }
            &Kind::Load { stream, offset } => {
                let position = self.position(Tile { stream, copy, offset, size: 1 });
                self.b.typed(Op::Load(self.trace.streams[stream].array), &[position], node.elem)
            }
            Kind::Op(op) => {
                let args: Vec<Value> = dslc_dsl::limits::with_stack(|| {
                    node.args.iter().map(|&arg| self.scalar(arg, copy)).collect()
                });
                self.b.span = node.span;
                self.b.typed_with(op.clone(), &args, node.elem, node.flags)
            }
        };
        self.scalars.insert((id, copy), value);
        value
    }

    pub fn position(&mut self, tile: Tile) -> Value {
        let stream = &self.trace.streams[tile.stream];
        match stream.stride {
            Some(stride) => {
                self.evaluate(&stream.base.plus(tile.offset + stride * i64::from(tile.copy)), 0)
            }
            None => self.evaluate(&stream.base.plus(tile.offset), tile.copy),
        }
    }

    pub fn evaluate(&mut self, polynomial: &Polynomial, copy: u32) -> Value {
        let atoms: FxHashMap<Value, Value> =
            polynomial.atoms().map(|atom| (atom, self.scalar(atom.index(), copy))).collect();
        polynomial.emit(self.b, |atom| atoms[&atom])
    }

    /// Ends the step, after which memory is no longer as its loads expect.
    pub fn store(mut self) {
        let mut stores = Vec::new();
        for &(tile, route) in &self.layout.stores {
            let value = match self.layout.routes[route][..] {
                [Some((source, lane))] => {
                    let vector = self.source(source);
                    extract(self.b, vector, lane)
                }
                _ => self.vector(route),
            };
            let (mut args, lanes) = (vec![self.position(tile), value], &self.layout.routes[route]);
            if lanes.contains(&None) {
                let bits =
                    lanes.iter().rev().fold(0, |bits, lane| bits << 1 | i128::from(lane.is_some()));
                let bits = self.b.int(Scalar::U64, bits);
                args.push(self.b.typed(
                    Op::MaskFromBits,
                    &[bits],
                    Type::Vector(Scalar::Bool, Lanes::fixed(tile.size)),
                ));
            }
            stores.push((self.trace.streams[tile.stream].array, args));
        }
        stores.into_iter().for_each(|(array, args)| self.b.effect(Op::Store(array), &args));
    }
}
