//! The pure operations that legalization adds.

use super::control::Interpreter;
use crate::ir::{Inst, MachineOp, Number, Op, eval};

impl Interpreter<'_> {
    pub(super) fn machine(&self, op: &MachineOp, inst: &Inst, out: &mut Vec<Number>) {
        let arg = |k: usize| self.lanes(inst.args[k]);
        let (ty, count) = (self.f.elem(inst.result()), self.lanes(inst.result()).len());
        let convert = |&lane: &Number| eval::lane(&Op::Convert, &[lane], ty);
        let both = || arg(0).iter().chain(arg(1));
        let zipped = || arg(0).iter().zip(arg(1)).flat_map(|(&a, &b)| [a, b]);
        match op {
            MachineOp::WidenLow => out.extend(arg(0)[..count].iter().map(convert)),
            MachineOp::WidenHigh => out.extend(arg(0)[count..].iter().map(convert)),
            MachineOp::Narrow => out.extend(both().map(convert)),
            MachineOp::ZipLow => out.extend(zipped().take(count)),
            MachineOp::ZipHigh => out.extend(zipped().skip(count)),
            MachineOp::UnzipEven => out.extend(both().step_by(2)),
            MachineOp::UnzipOdd => out.extend(both().skip(1).step_by(2)),
            MachineOp::LoadExtend(_) | MachineOp::StoreTruncate(_) => {
                unreachable!("`memory` runs the accesses")
            }
        }
    }
}
