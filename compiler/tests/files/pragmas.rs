//! Loop pragmas.
