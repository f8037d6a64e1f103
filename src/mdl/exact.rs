//! The exact model length log2 C(K, n), in time that does not depend on n.
//!
//! C(1, n) = 1, C(2, n) = eⁿ n⁻ⁿ Γ(n+1, n), and C(K+2, n) = C(K+1, n) + (n/K) C(K, n).
//! Every C is held as its excess over 1, which keeps the digits when n is near 0.

use std::f64::consts::{LOG2_E, PI};

/// From here on the asymptotic series below are good to 1e-12.
const LARGE_N: f64 = 16.0;

/// Ramanujan's θ(n), in powers of 1/n.
const THETA: [f64; 7] = [
    1.0 / 3.0,
    4.0 / 135.0,
    -8.0 / 2835.0,
    -16.0 / 8505.0,
    8992.0 / 12_629_925.0,
    334_144.0 / 492_567_075.0,
    -698_752.0 / 1_477_701_225.0,
];

/// Stirling's series for ln(n! eⁿ n⁻ⁿ / √(2πn)), times n, in powers of 1/n².
const STIRLING: [f64; 4] = [1.0 / 12.0, -1.0 / 360.0, 1.0 / 1260.0, -1.0 / 1680.0];

/// ln Γ(1 + n) / n near 0: -γ, ζ(2)/2, -ζ(3)/3.
const LOG_FACTORIAL: [f64; 3] =
    [-0.577_215_664_901_532_9, PI * PI / 12.0, -0.400_685_634_386_531_4];

/// log2 C(`letters`, `n`) for a finite `n` ≥ 0.
pub(crate) fn exact_model_length(n: f64, letters: usize) -> f64 {
    if n == 0.0 || letters < 2 {
        return 0.0;
    }
    // C(k) is exp(banked) · (unit + low), and C(k+1) likewise with `high`.
    let (mut banked, mut unit, mut low, mut high) = (0.0, 1.0, 0.0, binary_excess(n));
    for k in 1..letters - 1 {
        if high > 1e100 || n > 1e100 {
            banked += (unit + high).ln();
            (unit, low, high) = (0.0, (unit + low) / (unit + high), 1.0);
        }
        (low, high) = (high, high + n / k as f64 * (unit + low));
    }
    (banked + if unit == 1.0 { high.ln_1p() } else { high.ln() }) * LOG2_E
}

/// C(2, n) - 1, which is Ramanujan's Q(n).
fn binary_excess(n: f64) -> f64 {
    if n >= LARGE_N {
        let stirling = polynomial(&STIRLING, 1.0 / (n * n)) / n;
        return (PI / 2.0).sqrt() * n.sqrt() * stirling.exp() - polynomial(&THETA, 1.0 / n);
    }
    // Γ(n+1, n) is Γ(n+1) less the lower incomplete gamma function, which has this series.
    let (mut lower, mut term, mut denominator) = (0.0, 1.0, n);
    while term > 1e-15 * lower {
        denominator += 1.0;
        term *= n / denominator;
        lower += term;
    }
    let log_factorial =
        if n < 1e-4 { n * polynomial(&LOG_FACTORIAL, n) } else { libm::lgamma(1.0 + n) };
    (n - n * n.ln() + log_factorial).exp_m1() - lower
}

fn polynomial(coefficients: &[f64], x: f64) -> f64 {
    coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * x + coefficient)
}
