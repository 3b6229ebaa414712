//! The embedding of one text, at a byte for each dimension.

use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct Vector {
    /// The hash of the text.
    pub key: u64,
    values: Arc<[i8]>,
    norm: f32,
}

fn dot(a: &[i8], b: &[i8]) -> f32 {
    // Sums of 32 products each are what the compiler turns into vector instructions.
    let product = |(a, b): (&i8, &i8)| i32::from(i16::from(*a) * i16::from(*b));
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<32>(), b.as_chunks::<32>());
    let whole: i32 = a.iter().zip(b).map(|(a, b)| a.iter().zip(b).map(product).sum::<i32>()).sum();
    (whole + a_rest.iter().zip(b_rest).map(product).sum::<i32>()) as f32
}

impl Vector {
    fn new(key: u64, values: Arc<[i8]>) -> Self {
        Self { key, norm: dot(&values, &values).sqrt().max(1.0), values }
    }

    pub(super) fn rounded(key: u64, values: &[f32]) -> Self {
        let largest = values.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
        Self::new(key, values.iter().map(|value| (127.0 * value / largest).round() as i8).collect())
    }

    pub(crate) fn of_bytes(key: u64, bytes: &[u8]) -> Self {
        Self::new(key, bytes.iter().map(|byte| byte.cast_signed()).collect())
    }

    pub(crate) fn bytes(&self) -> impl ExactSizeIterator<Item = u8> {
        self.values.iter().map(|value| value.cast_unsigned())
    }

    /// The cosine of the two.
    pub(crate) fn similarity(&self, other: &Self) -> f32 {
        dot(&self.values, &other.values) / (self.norm * other.norm)
    }
}
