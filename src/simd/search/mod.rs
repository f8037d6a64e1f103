//! The kernels of protein search, from the cheapest to the most exact.

pub(crate) mod diagonals;
pub(crate) mod gapped;
pub(crate) mod striped;

/// A table with this many entries takes any letter's code, masked, without a bounds check.
pub(crate) const SLOTS: usize = 32;
/// A local score of zero, in a signed byte. Saturation then keeps every score at zero or above.
const FLOOR: i8 = i8::MIN;

/// A cache line, so that no load of a vector straddles two.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(crate) struct Line<T>(pub(crate) T);

/// A score from 0 to 255 as the byte kernels hold it.
fn above_floor(score: u8) -> i8 {
    FLOOR.saturating_add_unsigned(score)
}
