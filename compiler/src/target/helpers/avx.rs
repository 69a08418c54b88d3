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
