// The start of the program that runs kernels as Rust. It is no module of this crate.
//
// Each line of its input is a call. It answers with the results and the arrays in hexadecimal, a
// bar, and the message of the panic if there was one.

// In the kernel language these are run-time errors.
#![allow(unconditional_panic)]

use std::ops::{Index, IndexMut};
use std::panic::{self, AssertUnwindSafe};

type index = i64;

/// A slice whose subscripts and length are signed.
struct Slice<T>(Vec<T>);

impl<T> Slice<T> {
    fn len(&self) -> index {
        self.0.len() as index
    }
}

impl<T> Index<index> for Slice<T> {
    type Output = T;

    fn index(&self, at: index) -> &T {
        &self.0[at as usize]
    }
}

impl<T> IndexMut<index> for Slice<T> {
    fn index_mut(&mut self, at: index) -> &mut T {
        &mut self.0[at as usize]
    }
}

trait Words {
    fn read(words: &mut dyn Iterator<Item = u64>) -> Self;
    fn print(&self);
}

macro_rules! scalars {
    ($from:expr, $to:expr; $($ty:ty)*) => {$(
        impl Words for $ty {
            fn read(words: &mut dyn Iterator<Item = u64>) -> Self {
                words.next().map($from).unwrap()
            }

            fn print(&self) {
                print!("{:x} ", Some(*self).map($to).unwrap());
            }
        }
    )*};
}

scalars!(|word| word as Self, |x| x as u64; i8 i16 i32 i64 u8 u16 u32 u64);
scalars!(|word| word != 0, u64::from; bool);
scalars!(|word| Self::from_bits(word as _), Self::to_bits; f32 f64);

impl<T: Words> Words for Slice<T> {
    fn read(words: &mut dyn Iterator<Item = u64>) -> Self {
        Self((0..u64::read(words)).map(|_| T::read(words)).collect())
    }

    fn print(&self) {
        self.0.iter().for_each(T::print);
    }
}

/// `call` prints this many results, unless it panics.
fn attempt(results: usize, call: impl FnOnce()) -> String {
    let Err(payload) = panic::catch_unwind(AssertUnwindSafe(call)) else { return String::new() };
    print!("{}", "0 ".repeat(results));
    payload.downcast_ref::<&str>().unwrap_or(&"a panic").to_string()
}

fn serve(kernels: &[fn(&mut dyn Iterator<Item = u64>) -> String]) {
    panic::set_hook(Box::new(|_| ()));
    for line in std::io::stdin().lines().map(Result::unwrap) {
        let mut words = line.split(' ').map(|word| word.parse().unwrap());
        let error = kernels[u64::read(&mut words) as usize](&mut words);
        println!("|{error}");
    }
}
