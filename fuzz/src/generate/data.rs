//! Elements that lie in structs, fixed arrays, complex numbers, halves and strided views.

use dslc::ir::Scalar;

use super::{Generator, Ty, U8, is_float, name_of};

/// A parameter that is no plain array.
pub(super) struct DataParam {
    pub declaration: String,
    mutable: bool,
    /// The scalars in it, in which `$` stands for a subscript.
    places: Vec<(Ty, String)>,
}

impl Generator {
    /// Like [`Generator::place`], in such a parameter.
    pub(super) fn data_place(&mut self, ty: Ty, mutable: bool) -> String {
        if mutable {
            self.note_dependence();
        }
        let is_written = mutable || self.chance(self.crowding);
        if is_written && !mutable {
            self.note_dependence();
        }
        if !mutable && is_float(ty) && self.chance(15) {
            let (name, half) = (self.fresh("h"), self.pick(&["f16", "bf16"]));
            let declaration = format!("{name}: &[{half}]");
            self.data.push(DataParam { declaration, mutable: false, places: Vec::new() });
            return format!("({name}[{}] as {})", self.counter(), name_of(ty));
        }
        if self.fitting(ty, is_written).is_empty() || self.chance(20) {
            let param = self.data_param(ty, is_written);
            self.data.push(param);
        }
        let (place, i) = (self.pick(&self.fitting(ty, is_written)), self.counter());
        let subscript = if self.mischievous() { format!("{i} + 1") } else { i };
        place.replace('$', &subscript).replace('@', &self.loops[0].counter)
    }

    fn fitting(&self, ty: Ty, mutable: bool) -> Vec<String> {
        let places = self
            .data
            .iter()
            .filter(|param| param.mutable == mutable)
            .flat_map(|param| &param.places);
        places.filter(|place| place.0 == ty).map(|place| place.1.clone()).collect()
    }

    /// In a matrix's places, `@` stands for the counter of the outermost loop.
    fn data_param(&mut self, ty: Ty, mutable: bool) -> DataParam {
        let (name, borrow) =
            (self.fresh(if mutable { "w" } else { "r" }), if mutable { "&mut " } else { "&" });
        let (element, members) = self.element_type(ty);
        // An extent cannot be another array's length.
        let has_extents = self.loops.iter().all(|each| !each.extent.contains(".len()"));
        let (referent, whole) = match self.rng.u32(..10) {
            0 => (element, format!("(*{name})")),
            // Few pairs of small strides keep the axes of a mutable matrix apart.
            1..4 if has_extents && self.loops.len() > 1 && !mutable => {
                (format!("[{element}; {}, {}]", self.axis(), self.axis()), format!("{name}[@, $]"))
            }
            1..4 if has_extents => (format!("[{element}; {}]", self.axis()), format!("{name}[$]")),
            4 => (format!("[{element}; {}]", self.fresh("inferred")), format!("{name}[$]")),
            _ => (format!("[{element}]"), format!("{name}[$]")),
        };
        let places =
            members.into_iter().map(|(ty, member)| (ty, format!("{whole}{member}"))).collect();
        DataParam { declaration: format!("{name}: {borrow}{referent}"), mutable, places }
    }

    /// An extent that every loop fits in, with a small stride that is known only at run time.
    fn axis(&mut self) -> String {
        let stride = self.fresh("stride");
        let extent = self
            .loops
            .iter()
            .fold("9".to_owned(), |most, each| format!("max({most}, {})", each.extent));
        format!("{extent} + 4 stride {}", self.declare(stride, U8))
    }

    /// A type with a scalar of the type `ty` in it, and how each of its scalars is reached.
    fn element_type(&mut self, ty: Ty) -> (String, Vec<(Ty, String)>) {
        match self.rng.u32(..8) {
            0 => return (name_of(ty).into(), vec![(ty, String::new())]),
            1 if is_float(ty) => {
                return (
                    format!("Complex<{}>", name_of(ty)),
                    vec![(ty, ".re".into()), (ty, ".im".into())],
                );
            }
            _ => {}
        }
        let (name, count) = (self.fresh("Record"), self.rng.usize(1..5));
        let (own, mut fields, mut members) = (self.rng.usize(..count), Vec::new(), Vec::new());
        for k in 0..count {
            let other =
                if self.chance(30) { Ty::Scalar(self.pick(&Scalar::ALL)) } else { self.any_type() };
            let (ty, len) = (if k == own { ty } else { other }, self.pick(&[0, 0, 0, 2, 3, 4]));
            fields.push(if len == 0 {
                format!("f{k}: {}", name_of(ty))
            } else {
                format!("f{k}: [{}; {len}]", name_of(ty))
            });
            members.extend((len == 0).then(|| (ty, format!(".f{k}"))));
            members.extend((0..len).map(|at| (ty, format!(".f{k}[{at}]"))));
        }
        self.items.push(format!("struct {name} {{ {} }}", fields.join(", ")));
        (name, members)
    }
}
