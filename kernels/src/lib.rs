//! Ready kernels, each a plain loop in a `.dsl` file that runs on the best tier of the CPU.
//!
//! A kernel that is generic has one function for each type, such as `dot_f32` and `dot_f64`, and a
//! generic `dot`. Each
//! panics if its slices do not fit together, and has a `try_` form that returns the error. Sums of
//! floats are taken in any order, and may fuse their multiplications.
//!
//! ```
//! use dslc_kernels::blas;
//!
//! let mut y = [1.0, 1.0, 1.0];
//! blas::axpy_f32(2.0, &[1.0, 2.0, 3.0], &mut y);
//! assert_eq!(y, [3.0, 5.0, 7.0]);
//! assert!(blas::try_dot_f32(&y, &[1.0]).is_err());
//! ```

#![no_std]

pub use dslc_runtime::{Error, Isa};

/// Filters and sample conversion.
pub mod audio {
    dslc_runtime::include_kernels!("audio");
}

/// Dense linear algebra. Matrices are row-major.
pub mod blas {
    dslc_runtime::include_kernels!("blas");
}

/// Checksums, Base64 and bit fields.
pub mod codec {
    dslc_runtime::include_kernels!("codec");
}

/// Searches, filters, scans and bitmaps over columns of values.
pub mod column {
    dslc_runtime::include_kernels!("column");
}

/// Distances and dot products of vectors, quantized ones included.
pub mod distance {
    dslc_runtime::include_kernels!("distance");
}

/// Colour conversion, blending and blur of 8-bit images, and a fractal.
pub mod image {
    dslc_runtime::include_kernels!("image");
}

/// Activations, normalization and quantization.
pub mod neural {
    dslc_runtime::include_kernels!("neural");
}

/// The filters of PNG, a row at a time.
pub mod png {
    dslc_runtime::include_kernels!("png");
}

/// Separable resampling of 8-bit images, in fixed point.
pub mod resize {
    dslc_runtime::include_kernels!("resize");
}

/// Running sums, products and extremes, and the differences that they undo.
pub mod scan {
    dslc_runtime::include_kernels!("scan");
}

/// Sums, extremes and histograms.
pub mod statistics {
    dslc_runtime::include_kernels!("statistics");
}

/// Measuring, validating and converting bytes of text.
pub mod text {
    dslc_runtime::include_kernels!("text");
}

/// Matrices of 4 by 4, and the cosine and Fourier transforms.
pub mod transform {
    dslc_runtime::include_kernels!("transform");
}
