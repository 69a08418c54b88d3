//! The part of the catalogue that touches memory.

use dslc::ir::Scalar::*;
use dslc::ir::{Op, Scalar, Value};

use crate::case::Sketch;
use crate::catalogue::{Catalogue, INTS, product};

/// No mask, a count of lanes, and a comparison.
fn masks(s: &mut Sketch) -> [Option<Value>; 3] {
    [None, Some(s.first_lanes()), Some(s.mask(I32))]
}

fn with(args: &[Value], mask: Option<Value>) -> Vec<Value> {
    args.iter().copied().chain(mask).collect()
}

impl Catalogue<'_> {
    pub fn memory(&mut self) {
        for elem in Scalar::ALL {
            self.vectors(&format!("Load and Store {elem}"), elem.bits(), |s| {
                resizing(s, elem, elem)
            });
            for offsets in [I32, I64] {
                let name = format!("Gather and Scatter {elem} by {offsets}");
                self.vectors(&name, elem.bits().max(offsets.bits()), |s| indexed(s, elem, offsets));
            }
            for factor in [2, 4].into_iter().filter(|factor| factor * elem.bits() <= 128) {
                let name = format!("GatherGroup of {factor} {elem}");
                self.vectors(&name, elem.bits(), |s| neighbours(s, elem, factor));
            }
            for entries in [3, 8, 16, 40, 256] {
                self.vectors(&format!("Lookup {elem} in {entries}"), elem.bits(), |s| {
                    lookup(s, elem, entries)
                });
            }
            for (factor, members) in [
                (2, 0b11),
                (3, 0b111),
                (4, 0b1111),
                (3, 0b101),
                (6, 0b11_1111),
                (7, 0b111_1111),
                (8, 0b1111_1111),
            ] {
                let name = format!("groups of {factor} {elem}, {members:b}");
                self.vectors(&name, elem.bits(), |s| groups(s, elem, factor, members));
            }
        }
        for (&narrow, &wide) in product(&INTS, &INTS).filter(|(a, b)| a.bits() < b.bits()) {
            self.vectors(&format!("{narrow} accessed as {wide}"), wide.bits(), |s| {
                resizing(s, narrow, wide)
            });
            self.vectors(&format!("groups of {narrow} loaded as {wide}"), wide.bits(), |s| {
                let factor = (wide.bits() / narrow.bits()).min(4);
                let (array, position) = s.awkward_array(narrow, s.count() * factor);
                let types = vec![s.ty(narrow); factor as usize];
                for member in
                    s.b.push(Op::LoadGroup { array, factor }, &[position], Vec::new(), &types)
                {
                    let extended = s.b.convert(member, wide);
                    s.output(extended);
                }
            });
        }
    }
}

fn resizing(s: &mut Sketch, stored: Scalar, held: Scalar) {
    for mask in masks(s) {
        let (array, position) = s.awkward_array(stored, s.count());
        let loaded = s.b.typed(Op::Load(array), &with(&[position], mask), s.ty(stored));
        let (extended, new) = (s.b.convert(loaded, held), s.input(held));
        s.output(extended);
        let truncated = s.b.convert(new, stored);
        s.b.effect(Op::Store(array), &with(&[position, truncated], mask));
    }
}

fn indexed(s: &mut Sketch, elem: Scalar, offset_type: Scalar) {
    for mask in masks(s) {
        let (array, start) = s.awkward_array(elem, 21);
        let (middle, mut offsets) =
            (s.b.op_int(Op::Add, start, 10), s.between(s.ty(offset_type), -10, 10));
        if let Some(mask) = mask {
            let wild = s.input(offset_type);
            offsets = s.b.op(Op::Select, &[mask, offsets, wild]);
        }
        let (loaded, new) = (
            s.b.typed(Op::Gather(array), &with(&[middle, offsets], mask), s.ty(elem)),
            s.input(elem),
        );
        s.output(loaded);
        s.b.effect(Op::Scatter(array), &with(&[middle, offsets, new], mask));
    }
}

/// Scalable vectors have no such operation, and gather each member.
fn neighbours(s: &mut Sketch, elem: Scalar, factor: u32) {
    let (array, start) = s.awkward_array(elem, 20 + factor);
    let (args, ty) = ([s.b.op_int(Op::Add, start, 10), s.between(s.ty(I32), -10, 10)], s.ty(elem));
    let members = if ty.lanes().is_some_and(|lanes| lanes.scalable) {
        vec![s.b.typed(Op::Gather(array), &args, ty)]
    } else {
        s.b.push(Op::GatherGroup { array, factor }, &args, Vec::new(), &vec![ty; factor as usize])
    };
    members.into_iter().for_each(|member| s.output(member));
}

fn lookup(s: &mut Sketch, elem: Scalar, entries: u32) {
    let (array, position) = s.awkward_array(elem, entries);
    let offsets = s.between(s.ty(elem.unsigned()), 0, (entries - 1).into());
    let found = s.b.typed(Op::Lookup { array, entries }, &[position, offsets], s.ty(elem));
    s.output(found);
}

fn groups(s: &mut Sketch, elem: Scalar, factor: u32, members: u32) {
    for mask in masks(s) {
        let (array, position) = s.awkward_array(elem, s.count() * factor);
        let types = vec![s.ty(elem); factor as usize];
        let mut loaded =
            s.b.push(Op::LoadGroup { array, factor }, &with(&[position], mask), Vec::new(), &types);
        loaded.iter().for_each(|&member| s.output(member));
        loaded.rotate_left(1);
        let args = [&[position], &loaded[..members.count_ones() as usize]].concat();
        s.b.effect(Op::StoreGroup { array, factor, members }, &with(&args, mask));
    }
}
