//! Arrays and their subscripts.

use dslc::ir::Scalar;

use super::{Generator, INDEX, Ty, U8, name_of};

#[derive(Clone)]
pub(super) struct Array {
    pub name: String,
    ty: Ty,
    mutable: bool,
    /// Empty for a plain slice.
    extents: Vec<String>,
}

impl Array {
    pub fn param(&self) -> String {
        let mutable = if self.mutable { "mut " } else { "" };
        let semicolon = if self.extents.is_empty() { "" } else { "; " };
        let (ty, extents) = (name_of(self.ty), self.extents.join(", "));
        format!("{}: &{mutable}[{ty}{semicolon}{extents}]", self.name)
    }
}

impl Generator {
    pub(super) fn add_array(&mut self, ty: Ty, mutable: bool, extents: Vec<String>) -> String {
        let name = self.fresh(if mutable { "y" } else { "x" });
        self.arrays.push(Array { name: name.clone(), ty, mutable, extents });
        name
    }

    /// An array that exists. Using a mutable one again makes dependences, so that is rarer.
    fn old_array(&mut self, ty: Ty, mutable: bool, rank: usize) -> Option<String> {
        let mutable = mutable || self.chance(self.crowding);
        let wanted = self.chance(if mutable { 10 + self.crowding } else { 65 });
        let fits =
            |array: &&Array| (array.ty, array.mutable, array.extents.len()) == (ty, mutable, rank);
        let fitting: Vec<_> =
            self.arrays.iter().filter(fits).map(|array| array.name.clone()).collect();
        let chosen = (wanted && !fitting.is_empty()).then(|| self.pick(&fitting));
        if mutable && chosen.is_some() {
            self.note_dependence();
        }
        chosen
    }

    pub(super) fn slice(&mut self, ty: Ty, mutable: bool) -> String {
        self.old_array(ty, mutable, 0).unwrap_or_else(|| self.add_array(ty, mutable, Vec::new()))
    }

    /// An element to read or write, which moves with the open loops.
    pub(super) fn place(&mut self, ty: Ty, mutable: bool) -> String {
        if self.has_data && !self.loops.is_empty() && self.chance(75) {
            return self.data_place(ty, mutable);
        }
        if self.loops.len() > 1 && (self.is_textbook || self.chance(90)) {
            return self.nest_place(ty, mutable);
        }
        if mutable && self.loops.len() > 1 {
            self.note_dependence();
        }
        let array = self.slice(ty, mutable);
        format!("{array}[{}]", self.subscript(&array, mutable))
    }

    fn subscript(&mut self, array: &str, mutable: bool) -> String {
        let Some(open) = self.loops.last() else { return self.rng.u32(..8).to_string() };
        let (i, n) = (open.counter.clone(), open.extent.clone());
        let k = self.rng.u32(1..4);
        let usual = if self.mischievous() { 0 } else { 24 };
        let choice = self.rng.u32(..if mutable { 11 } else { 17 } + usual);
        let choice = if mutable && choice >= 11 { u32::MAX } else { choice };
        if mutable && (6..11).contains(&choice) {
            self.note_dependence();
        }
        match choice {
            0 | 1 => format!("{i} + {k}"),
            2 => format!("{n} - 1 - {i}"),
            3 | 4 => {
                let stride = self.pick(&[2, 2, 3, 4, 4, 5, 8]);
                format!("{stride} * {i} + {}", self.rng.u32(..stride))
            }
            5 => format!("{i} + {}", self.distance()),
            6 => format!("{i} * {}", self.distance()),
            7 => self.indirect(),
            8 if self.mischievous() => format!("{i} - {k}"),
            9 if self.mischievous() => format!("{i} as {}", name_of(self.int_type())),
            10 if self.mischievous() => format!("({i} + {k}) % {}", self.pick(&["8", "5", &n])),
            10 if self.mischievous() => format!(
                "{i} * {} + {k}",
                self.pick(&["index::MIN", "(1 << 62)", "(1 << 32)", "-1"])
            ),
            11 => format!("min({i} + {k}, {n} - 1)"),
            12 => format!("max({i} - {k}, 0)"),
            13 => format!("clamp({i} + {k} - 2, 0, {array}.len() - 1)"),
            14 => format!("{i} {}", self.pick(&["/ 2", ">> 1", "/ 4", "/ 3", "^ 1"])),
            15 => k.to_string(),
            16 => format!("2 * ({n} - {i}) + {k}"),
            _ => i,
        }
    }

    /// A small number, perhaps negative, that is known only at run time.
    pub(super) fn distance(&mut self) -> String {
        format!("({} as index)", self.scalar("d", Ty::Scalar(Scalar::I64)))
    }

    /// A subscript that depends on data.
    pub(super) fn indirect(&mut self) -> String {
        let ty = if self.chance(40) { U8 } else { self.int_type() };
        let loaded = self.element(ty);
        match self.rng.u32(..7) {
            0 => format!("{loaded} & {}", self.pick(&[3, 15, 31, 63])),
            1 => format!("{loaded} as index + {}", self.rng.u32(..3)),
            2 => format!("clamp({}, 0, 20)", self.expression(INDEX, 1)),
            3 => {
                let (level, scale) =
                    (self.element(Ty::Scalar(Scalar::F32)), self.pick(&[1, 4, 15]));
                format!(
                    "((clamp({level}, 0.0, 2.0) * {scale}.0) as {})",
                    self.pick(&["i32", "u8", "index"])
                )
            }
            _ => loaded,
        }
    }

    /// A plain read of the innermost loop's element.
    pub(super) fn element(&mut self, ty: Ty) -> String {
        format!("{}[{}]", self.slice(ty, false), self.counter())
    }

    /// An element of a shaped or flattened array over some of the open loops, in any order.
    fn nest_place(&mut self, ty: Ty, mutable: bool) -> String {
        let mut axes: Vec<_> =
            self.loops.iter().map(|each| (each.counter.clone(), each.extent.clone())).collect();
        if self.chance(30) {
            self.rng.shuffle(&mut axes);
        }
        while axes.len() > 1 && self.chance(if axes.len() > 2 { 85 } else { 30 }) {
            axes.remove(self.rng.usize(..axes.len()));
            if mutable {
                self.note_dependence();
            }
        }
        if !mutable && self.chance(30) {
            let (other, k) = (self.pick(&self.loops.clone()), self.rng.u32(1..3).to_string());
            let (offset, room) = self.pick(&[(k, "2".into()), (other.counter, other.extent)]);
            let (subscript, extent) = axes.last_mut().expect("an axis is left");
            (*subscript, *extent) =
                (format!("{subscript} + {offset}"), format!("({extent} + {room})"));
        }
        let (subscripts, mut extents): (Vec<_>, Vec<_>) = axes.into_iter().unzip();
        if extents.len() == 1 || extents.iter().any(|e| e.contains(".len()")) || self.chance(35) {
            let mut flat = subscripts[0].clone();
            for (subscript, extent) in subscripts.iter().zip(extents).skip(1) {
                let pitch = if self.mischievous() { self.distance() } else { extent };
                flat = format!("({flat}) * {pitch} + {subscript}");
            }
            if mutable && flat.contains("as index") {
                self.note_dependence();
            }
            return format!("{}[{flat}]", self.slice(ty, mutable));
        }
        if extents.len() == 2 && self.chance(15) {
            extents[0] = format!("{} stride {} + 3", extents[0], extents[1]);
        }
        let old = self.old_array(ty, mutable, extents.len());
        let array = old.unwrap_or_else(|| self.add_array(ty, mutable, extents));
        format!("{array}[{}]", subscripts.join(", "))
    }

    /// A constant table, read at a subscript that is in range.
    pub(super) fn table_entry(&mut self, ty: Ty) -> String {
        let (name, len) = (self.fresh("TABLE"), self.pick(&[2, 4, 8, 16, 16, 32, 64, 128]));
        let entries: Vec<_> = (0..len).map(|_| self.literal(ty)).collect();
        self.items.push(format!(
            "const {name}: [{}; {len}] = [{}];",
            name_of(ty),
            entries.join(", ")
        ));
        let key = self.int_type();
        format!("{name}[{} & {}]", self.expression(key, 1), len - 1)
    }
}
