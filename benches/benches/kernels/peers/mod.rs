//! Other code for the kernels' jobs. Matrices are square, with sides of `n`.

pub mod c;
pub mod crates;
pub mod plain;
pub mod vectors;
