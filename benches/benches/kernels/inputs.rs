//! Seeded inputs. Those with the same seed start alike.

use fastrand::Rng;

pub fn many<T>(len: usize, seed: u64, one: impl Fn(&mut Rng) -> T) -> Vec<T> {
    let mut random = Rng::with_seed(seed);
    (0..len).map(|_| one(&mut random)).collect()
}

/// From -1 to 1.
pub fn floats(len: usize, seed: u64) -> Vec<f32> {
    many(len, seed, |random| 2.0 * random.f32() - 1.0)
}

pub fn bytes(len: usize, seed: u64) -> Vec<u8> {
    many(len, seed, |random| random.u8(..))
}

pub fn words(len: usize, seed: u64) -> Vec<u32> {
    many(len, seed, |random| random.u32(..))
}

/// Printable ASCII, and then `last`.
pub fn text(len: usize, last: u8) -> Vec<u8> {
    [many(len - 1, 1, |random| random.u8(b' '..=b'~')), vec![last]].concat()
}

/// A permutation, which can be applied again and again without losing any values.
pub fn byte_table() -> Vec<u8> {
    let mut table: Vec<u8> = (0..=255).collect();
    Rng::with_seed(1).shuffle(&mut table);
    table
}
