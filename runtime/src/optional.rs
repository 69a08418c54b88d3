//! Generated code cannot test this crate's features, so it asks these macros.

/// Stops the build with a message that names the feature, unless that is on.
#[doc(hidden)]
#[macro_export]
macro_rules! require_feature {
    ($macro:ident, $feature:literal, $types:literal) => {
        $crate::$macro! {
            {} else {
                ::core::compile_error!(::core::concat!(
                    "these kernels use ", $types, ": turn on the feature `", $feature, "` of dslc-runtime"
                ));
            }
        }
    };
}

/// Defines a macro that takes `{ items } else { items }`, and gives the first if the feature is on.
/// `$d` is a dollar sign.
macro_rules! choice {
    ($d:tt $name:ident, $feature:literal) => {
        #[cfg(feature = $feature)]
        #[doc(hidden)]
        #[macro_export]
        macro_rules! $name {
                    ({ $d($d on:tt)* } $d(else { $d($d off:tt)* })?) => { $d($d on)* };
                }

        #[cfg(not(feature = $feature))]
        #[doc(hidden)]
        #[macro_export]
        macro_rules! $name {
                    ({ $d($d on:tt)* } $d(else { $d($d off:tt)* })?) => { $d($d($d off)*)? };
                }
    };
}

choice!($ if_alloc, "alloc");
choice!($ if_half, "half");
choice!($ if_ndarray, "ndarray");
choice!($ if_num_complex, "num-complex");
