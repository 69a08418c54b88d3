//! A vectorizing loop compiler.
