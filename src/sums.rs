//! Adding up tables of counts.

/// Adds `part` to `sum`, which grows to hold it.
pub(crate) fn add_to<T: Copy + Default + std::ops::AddAssign>(sum: &mut Vec<T>, part: &[T]) {
    sum.resize(sum.len().max(part.len()), T::default());
    sum.iter_mut().zip(part).for_each(|(sum, &part)| *sum += part);
}
