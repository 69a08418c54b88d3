/// The same bits in lanes of another width, the low ones first whatever the order of bytes.
macro_rules! reinterpret {
    ($vector:expr => $reg:ident of $lane:ty) => {
        if cfg!(target_endian = "little") {
            cast::<_, $reg>($vector)
        } else {
            let mut bytes = cast::<_, [u8; 16]>($vector);
            for size in [16 / $vector.to_array().len(), ::core::mem::size_of::<$lane>()] {
                bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
            }
            cast::<_, $reg>(bytes)
        }
    };
}

#[inline(always)]
fn doubles<T: Copy + Into<f64>>(lanes: [T; 4], first: usize) -> f64x2 {
    f64x2::from_array([lanes[first].into(), lanes[first + 1].into()])
}

#[inline(always)]
fn singles(low: f64x2, high: f64x2) -> f32x4 {
    let ([a, b], [c, d]) = (low.to_array(), high.to_array());
    f32x4::from_array([a as f32, b as f32, c as f32, d as f32])
}
