//! Which values differ between the iterations of a chosen loop, and so between lanes.

use crate::analysis::polynomial::Polynomial;
use crate::ir::{Function, Inst, Loop, Op, Value};

#[derive(Clone, Debug)]
pub struct Uniformity {
    varying: Vec<bool>,
    counter: Value,
}

impl Uniformity {
    pub fn of(f: &Function, l: Loop<'_>) -> Self {
        let mut uniformity = Self { varying: vec![false; f.value_count()], counter: l.counter };
        uniformity.mark(&l.body.params);
        let mut written = vec![false; f.arrays.len()];
        for array in f.walk(l.body).filter_map(|inst| inst.op.writes()) {
            written[array.0 as usize] = true;
        }
        // Inner loops feed values back, so repeat until nothing is new.
        while f.walk(l.body).fold(false, |changed, inst| uniformity.visit(inst, &written) | changed)
        {
        }
        uniformity
    }

    fn mark(&mut self, values: &[Value]) -> bool {
        let set = |value: &Value| !std::mem::replace(&mut self.varying[value.index()], true);
        values.iter().map(set).fold(false, |any, new| any | new)
    }

    fn visit(&mut self, inst: &Inst, written: &[bool]) -> bool {
        let mut marked = Vec::new();
        if let Some(inner) = inst.as_loop() {
            let diverges = self.diverges(inner);
            marked.extend(self.varies(inner.start).then_some(inner.counter));
            marked.extend(diverges.then_some(inst.results[0]));
            for (k, &carried) in inner.carried.iter().enumerate() {
                if diverges || self.varies(inner.initial[k]) || self.varies(inner.next[k]) {
                    marked.extend([carried, inst.results[k + 1]]);
                }
            }
        } else {
            let all = match inst.op {
                // A mask only says whether to load, and stores may change what is there.
                Op::Load(array) => self.varies(inst.args[0]) || written[array.0 as usize],
                _ => self.any_varies(&inst.args),
            };
            let yields_varying =
                |k: usize| inst.blocks.iter().any(|block| self.varies(block.yields[k]));
            marked.extend(
                (0..inst.results.len())
                    .filter(|&k| all || yields_varying(k))
                    .map(|k| inst.results[k]),
            );
        }
        self.mark(&marked)
    }

    pub fn varies(&self, value: Value) -> bool {
        self.varying[value.index()]
    }

    pub fn any_varies(&self, values: &[Value]) -> bool {
        values.iter().any(|&value| self.varies(value))
    }

    /// Whether lanes may leave this inner loop at different times.
    pub fn diverges(&self, inner: Loop<'_>) -> bool {
        self.any_varies(&[inner.start, inner.end, inner.stop])
    }

    pub fn is_uniform(&self, polynomial: &Polynomial) -> bool {
        polynomial.atoms().all(|atom| !self.varies(atom))
    }

    /// The difference from each lane to the next, if it is the same for all.
    pub fn slope(&self, polynomial: &Polynomial) -> Option<Polynomial> {
        let (slope, rest) = polynomial.linear_in(self.counter)?;
        (self.is_uniform(&slope) && self.is_uniform(&rest)).then_some(slope)
    }
}
