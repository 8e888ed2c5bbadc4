//! One program for every processor, with the widest vector instructions that each has.

#[doc(hidden)]
pub use multiversion::multiversion;

/// Compiles a function for AVX2 and AVX-512 as well, and chooses when it is called. All versions give the same numbers.
/// Only what is inlined into it gains.
#[macro_export]
macro_rules! vectorised {
    ($function:item) => {
        #[$crate::vectorised::multiversion(targets(
            "x86_64+avx512f+avx512bw+avx512dq+avx512vl+bmi1+bmi2+lzcnt+popcnt",
            "x86_64+avx2+bmi1+bmi2+lzcnt+popcnt",
        ))]
        $function
    };
}
