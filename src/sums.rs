//! Adding up tables of counts, and sorting by counting.

/// Adds `part` to `sum`, which grows to hold it.
pub(crate) fn add_to<T: Copy + Default + std::ops::AddAssign>(sum: &mut Vec<T>, part: &[T]) {
    sum.resize(sum.len().max(part.len()), T::default());
    sum.iter_mut().zip(part).for_each(|(sum, &part)| *sum += part);
}

/// A stable counting sort, by a `class` that is below `classes`.
pub(crate) fn sorted_by_class<T: Copy + Default>(
    items: impl Iterator<Item = T> + Clone,
    classes: usize,
    class: impl Fn(&T) -> usize,
) -> Vec<T> {
    let (mut places, mut total) = (vec![0; classes], 0);
    items.clone().for_each(|item| places[class(&item)] += 1);
    for place in &mut places {
        total += std::mem::replace(place, total);
    }
    let mut sorted = vec![T::default(); total];
    items.for_each(|item| {
        let place = &mut places[class(&item)];
        sorted[*place] = item;
        *place += 1;
    });
    sorted
}
