//! Probabilities from log-odds, where the scores themselves show their base and background.

/// How far from 1 a position may sum, given scores of two decimals.
const TOLERANCE: f64 = 0.02;

/// The probabilities p = b·exp(score) behind the scores of A, C, G and T, in nats or in bits.
///
/// The background b has one unknown, its share of C and G, which least squares settle. `None` if no
/// share makes every position sum to 1.
pub(super) fn probabilities(scores: &[[f64; 4]]) -> Option<Vec<[f64; 4]>> {
    [1.0, std::f64::consts::LN_2].into_iter().find_map(|nats| {
        let odds = || scores.iter().map(|row| row.map(|score| (nats * score).exp()));
        // A position's sum is weak + share·(strong − weak).
        let (mut product, mut square) = (0.0, 0.0);
        for [a, c, g, t] in odds() {
            let (weak, strong) = (a.midpoint(t), c.midpoint(g));
            product += (1.0 - weak) * (strong - weak);
            square += (strong - weak).powi(2);
        }
        let strong = product / square / 2.0;
        let background = [0.5 - strong, strong, strong, 0.5 - strong];
        let rows: Vec<[f64; 4]> =
            odds().map(|row| std::array::from_fn(|base| row[base] * background[base])).collect();
        let sums_to_one = |row: &[f64; 4]| (row.iter().sum::<f64>() - 1.0).abs() <= TOLERANCE;
        // Any one position, and many a pair, would fit some background.
        let fits =
            rows.len() >= 4 && (0.05..0.45).contains(&strong) && rows.iter().all(sums_to_one);
        fits.then_some(rows)
    })
}
