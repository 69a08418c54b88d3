//! Kernels, whose code is `unsafe` inside, behind safe functions.

#![deny(unsafe_code, missing_docs, warnings)]

dslc_runtime::include_kernels!("signal");
