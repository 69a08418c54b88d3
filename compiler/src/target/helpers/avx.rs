/// One instruction on two registers, exactly as it is written. It touches nothing else.
macro_rules! instruction {
    ($name:literal, $vector:ident in $file:ident, $a:expr, $b:expr $(,)?) => {{
        let result: $vector;
        ::core::arch::asm!(
            concat!($name, " {}, {}, {}"),
            lateout($file) result,
            in($file) $a,
            in($file) $b,
            options(pure, nomem, nostack, preserves_flags),
        );
        result
    }};
}

/// No instruction, but LLVM keeps all of these in their order. It touches nothing.
macro_rules! scheduling_barrier {
    ($vector:ident in $file:ident, $x:expr $(,)?) => {{
        let mut x: $vector = $x;
        ::core::arch::asm!("/* {} */", inout($file) x, options(nomem, nostack, preserves_flags));
        x
    }};
}
