//! What makes, combines and reads masks.

use crate::ir::{MachineOp::*, Op::*};
use crate::target::avx::{SIMPLE, c};
use crate::target::{Cost, Table};

pub fn rows(t: &mut Table) {
    let compare = c(0.5, 4.0);
    for (op, int, float) in
        [(Eq, "eq", "EQ_OQ"), (Ne, "neq", "NEQ_UQ"), (Lt, "lt", "LT_OQ"), (Le, "le", "LE_OQ")]
    {
        t.vector(op.clone(), "int", compare, &format!("_mm512_cmp{int}_{{ep}}_mask($0, $1)"));
        t.vector(op, "float", compare, &format!("_mm512_cmp_{{s}}_mask::<_CMP_{float}>($0, $1)"));
    }
    t.vector(Select, "number", SIMPLE, "_mm512_mask_blend_{s}($0, $2, $1)");

    // LLVM sees through the lanes to one `kand`. Given integers, it would keep a mask that a loop
    // carries in a general register.
    for (op, name) in [(And, "and"), (Or, "or"), (Xor, "xor")] {
        let lanes = format!("_mm512_{name}_si512(_mm512_movm_{{s}}($0), _mm512_movm_{{s}}($1))");
        t.vector(op, "mask", SIMPLE, &format!("_mm512_mov{{s}}_mask({lanes})"));
    }
    t.vector(Not, "mask", c(0.15, 1.0), "!$0");
    let widening = "m8>m16 m16>m32 m32>m64";
    t.vector(WidenLow, widening, Cost::FREE, "$0 as {>reg}");
    t.vector(WidenHigh, widening, c(0.5, 2.0), "($0 >> {>lanes}) as {>reg}");
    let spelling = "{>reg}::from($0) | ({>reg}::from($1) << {lanes})";
    t.vector(Narrow, "m16>m8 m32>m16 m64>m32", c(0.5, 2.0), spelling);

    // These pass through a general register.
    let moved = c(0.5, 3.0);
    t.vector(Splat, "mask", moved, "{reg}::from($0).wrapping_neg()");
    t.vector(MaskFromBits, "mask", moved, "$0 as {reg}");
    t.vector(MaskToBits, "mask", moved, "u64::from($0)");
    t.vector(Any, "mask", moved, "$0 != 0");
    let counted = c(0.75, 5.0);
    t.vector(CountTrue, "mask", counted, "i64::from($0.count_ones())");
    t.vector(FirstTrue, "mask", counted, "i64::from($0.trailing_zeros())");
    t.vector(LastTrue, "mask", counted, "{lanes} - 1 - i64::from($0.leading_zeros())");
}
