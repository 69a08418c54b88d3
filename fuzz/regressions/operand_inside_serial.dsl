// Panic in the compiler sve
// after simplify: index out of bounds: the len is 0 but the index is 0
// at compiler/src/vectorize/emit/values.rs:18:47
kernel k12001057(n: index) -> index {
    let mut s14: index = 16;
    let mut i13: index = n;
    while i13 != 0 {
        i13 -= 1;
        s14 = i13;
        break;
    }
    s14
}
