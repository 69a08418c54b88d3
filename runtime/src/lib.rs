//! Dispatch and errors for kernels compiled by dslc.
