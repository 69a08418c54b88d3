//! Has no code. Cargo resolves the features of build dependencies apart from the others, and builds
//! the compiler twice if the two differ. The manifest gives build scripts those that the examples use.
