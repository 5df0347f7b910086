//! Vectors at a quarter of their size: a scale, then one signed byte for each dimension.

const SCALE_BYTES: usize = size_of::<f32>();

pub fn pack(vector: &[f32]) -> Vec<u8> {
    let largest = vector.iter().map(|part| part.abs()).fold(0.0, f32::max);
    let scale = largest / f32::from(i8::MAX);
    let parts = vector.iter().map(|part| (part / scale).round() as i8 as u8);
    scale.to_le_bytes().into_iter().chain(parts).collect()
}

/// The highest cosine between one packed vector and each of several that are laid end to end.
pub fn closeness(one: &[u8], several: &[u8]) -> f32 {
    let others = several.chunks_exact(one.len().max(1));
    let cosines = others.filter_map(|other| cosine(one, other));
    cosines.fold(0.0, f32::max)
}

fn cosine(a: &[u8], b: &[u8]) -> Option<f32> {
    let (a_scale, a) = a.split_first_chunk::<SCALE_BYTES>()?;
    let (b_scale, b) = b.split_first_chunk::<SCALE_BYTES>()?;
    let products = (a.iter().zip(b)).map(|(a, b)| i32::from(*a as i8) * i32::from(*b as i8));
    let scale = f32::from_le_bytes(*a_scale) * f32::from_le_bytes(*b_scale);
    Some(products.sum::<i32>() as f32 * scale)
}
