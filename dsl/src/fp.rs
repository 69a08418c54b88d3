//! Floating-point permissions.

bitflags::bitflags! {
    /// The liberties that the compiler may take with one operation. Empty is `strict`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub struct FpFlags: u8 {
        const REASSOC = 1;
        const CONTRACT = 1 << 1;
        const NNAN = 1 << 2;
        const NINF = 1 << 3;
        const NSZ = 1 << 4;
        const ARCP = 1 << 5;
        const AFN = 1 << 6;
        const ALGEBRA = 1 << 7;
    }
}

impl FpFlags {
    /// The `default` mode: Fortran's rule.
    pub const DEFAULT_MODE: Self = Self::REASSOC.union(Self::CONTRACT);
}
