//! What the C interface adds to a call: a test for overlap, and errors that outlive it.

use core::cell::{Cell, RefCell};
use core::ffi::c_char;
use std::ffi::CString;
use std::string::ToString;

use super::{Error, Isa, Site};

/// The bytes of one array.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    start: usize,
    bytes: usize,
    mutable: bool,
}

impl Region {
    #[inline(always)]
    pub fn shared<T>(start: *const T, len: usize) -> Self {
        Self { start: start.addr(), bytes: len.wrapping_mul(size_of::<T>()), mutable: false }
    }

    #[inline(always)]
    pub fn mutable<T>(start: *mut T, len: usize) -> Self {
        Self { mutable: true, ..Self::shared(start, len) }
    }

    /// Whether the two overlap, or this one ends where the other starts, or an empty one lies in the
    /// other. It takes one comparison: this one's end is past the other's start by less than both
    /// together span.
    #[inline(always)]
    fn touches(self, other: Self) -> bool {
        self.end().wrapping_sub(other.start) < self.bytes.wrapping_add(other.bytes)
    }

    #[inline(always)]
    fn end(self) -> usize {
        self.start.wrapping_add(self.bytes)
    }
}

/// The quick test that every call pays for. If it is false, so is [`conflict`].
#[inline(always)]
pub fn may_conflict<const N: usize>(regions: [Region; N]) -> bool {
    let found = any_pair(&regions, |_, a, b| b.touches(a));
    if found {
        seldom();
    }
    found
}

/// Whether a mutable region overlaps another in a way that optimized code does not allow for.
/// `in_place` lists the pairs of positions, the lower first, that may start at one address.
#[inline(always)]
pub fn conflict<const N: usize>(regions: [Region; N], in_place: &[(usize, usize)]) -> bool {
    any_pair(&regions, |pair, a, b| {
        let is_same = a.start == b.start;
        // Unlike `contains`, this is inlined and folds to a constant.
        let is_allowed = in_place.iter().fold(false, |found, &listed| found | (listed == pair));
        a.start.max(b.start) < a.end().min(b.end()) && !(is_same && is_allowed)
    })
}

/// Tests every pair with a mutable member. The loops unroll into straight code.
#[inline(always)]
fn any_pair<const N: usize>(
    regions: &[Region; N],
    test: impl Fn((usize, usize), Region, Region) -> bool,
) -> bool {
    let mut found = false;
    for (j, &b) in regions.iter().enumerate() {
        for (i, &a) in regions.iter().enumerate() {
            found |= i < j && (a.mutable || b.mutable) && test((i, j), a, b);
        }
    }
    found
}

/// Tells the optimizer that the path it stands on is rare.
#[cold]
#[inline(always)]
fn seldom() {}

std::thread_local! {
    static LAST_ERROR: Cell<Option<Error>> = const { Cell::new(None) };
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// Keeps an error for `last_error`, and gives the status of a failed call. The arguments all fit in
/// registers, so the caller needs no stack frame for this.
#[cold]
#[inline(never)]
pub fn fail(sites: &'static [Site], site: u32, first: i64, second: i64) -> i32 {
    LAST_ERROR.set(Some(super::error(sites, site, [first, second])));
    1
}

/// The message of this thread's latest error, or an empty text. It is valid until the thread asks
/// again.
pub fn last_error() -> *const c_char {
    let text = MESSAGE.try_with(|message| {
        if let Some(error) = LAST_ERROR.take() {
            message.replace(CString::new(error.to_string().replace('\0', "")).unwrap_or_default());
        }
        message.borrow().as_ptr()
    });
    text.unwrap_or(c"".as_ptr())
}

pub fn name_of(isa: Isa) -> *const c_char {
    isa.c_name().as_ptr()
}
