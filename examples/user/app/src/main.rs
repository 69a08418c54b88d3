//! Calls [`signal::norm`], [`signal::middle`] and [`signal::grow`].

#![forbid(unsafe_code)]

fn main() {
    assert_eq!(signal::norm(&[2.0; 100]), 20.0);

    assert_eq!(signal::middle(&vec![3.0; 100_000]), 3.0);

    let mut y = [0.0; 100];
    assert_eq!((signal::grow(&[0.0; 100], &mut y), y), (100, [1.0; 100]));
    assert_eq!(signal::dispatch::deoptimizations(), 0);

    let error = signal::try_grow(&[0.0; 99], &mut y).unwrap_err();
    assert!(
        error.to_string().ends_with("subscript 99 is out of range for `x`, whose length is 99")
    );
    assert_eq!(signal::dispatch::deoptimizations(), 1);
}
