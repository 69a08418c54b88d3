//! Whether a peer has done the kernel's job.

use std::iter::zip;

/// Sums of floats are taken in different orders. This is relative to an array's largest element.
const TOLERANCE: f32 = 2e-4;

pub trait Agree: Sized {
    fn all_agree(ours: &[Self], theirs: &[Self]) -> bool {
        zip(ours, theirs).all(|(ours, theirs)| ours.agrees(theirs))
    }

    fn agrees(&self, theirs: &Self) -> bool;
}

macro_rules! exactly {
    ($($ty:ty),*) => {$(
        impl Agree for $ty {
            fn agrees(&self, theirs: &Self) -> bool {
                self == theirs
            }
        }
    )*};
}
exactly!((), u8, i8, u32, i32, u64, usize);

impl Agree for f32 {
    fn all_agree(ours: &[Self], theirs: &[Self]) -> bool {
        let largest = ours.iter().fold(0.0, |largest, x| x.abs().max(largest));
        zip(ours, theirs).all(|(ours, theirs)| (ours - theirs).abs() <= TOLERANCE * largest)
    }

    fn agrees(&self, theirs: &Self) -> bool {
        Self::all_agree(&[*self], &[*theirs])
    }
}

impl<T: Agree> Agree for Vec<T> {
    fn agrees(&self, theirs: &Self) -> bool {
        self.len() == theirs.len() && T::all_agree(self, theirs)
    }
}

impl<T: Agree, const N: usize> Agree for [T; N] {
    fn agrees(&self, theirs: &Self) -> bool {
        T::all_agree(self, theirs)
    }
}

impl<A: Agree, B: Agree> Agree for (A, B) {
    fn agrees(&self, theirs: &Self) -> bool {
        self.0.agrees(&theirs.0) && self.1.agrees(&theirs.1)
    }
}
