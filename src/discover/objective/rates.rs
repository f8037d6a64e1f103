//! How often a motif occurs, and whether it occurs more often in one set than in another.

/// The likelihood of every rate, recovered from the posteriors under one.
///
/// A trial is a sequence, or a start where a sequence may hold many sites. With a likelihood ratio
/// x of a site to none, it has the likelihood 1 + rate·(x - 1), relative to the background's.
pub(in crate::discover) struct Rates {
    /// x - 1 for the trials that were listed.
    excess: Vec<f64>,
    /// Trials whose x is as good as 0.
    blanks: f64,
}

impl Rates {
    /// `rate` must lie strictly between 0 and 1.
    pub fn new(posteriors: impl Iterator<Item = f64>, trials: f64, rate: f64) -> Self {
        let prior_odds = rate / (1.0 - rate);
        let excess: Vec<_> =
            posteriors.map(|z| z / ((1.0 - z).max(1e-12) * prior_odds) - 1.0).collect();
        Self { blanks: (trials - excess.len() as f64).max(0.0), excess }
    }

    /// The likeliest rate within some bounds, by Newton's method from `rate`.
    pub fn best(&self, mut rate: f64, [least, most]: [f64; 2]) -> f64 {
        for _ in 0..30 {
            let blank = -1.0 / (1.0 - rate);
            let terms = self.excess.iter().map(|excess| excess / (1.0 + rate * excess));
            let first = (self.blanks * blank, self.blanks * blank * blank + f64::MIN_POSITIVE);
            let (slope, curvature) =
                terms.fold(first, |sums, term| (sums.0 + term, sums.1 + term * term));
            let next =
                (rate + slope / curvature).clamp(rate / 4.0, (3.0 + rate) / 4.0).clamp(least, most);
            if (next - std::mem::replace(&mut rate, next)).abs() < 0.01 * rate.min(1.0 - rate) {
                break;
            }
        }
        rate
    }

    /// The bits that the likeliest rate saves over the background, and that rate.
    pub fn at_best(&self) -> (f64, f64) {
        let rate = self.best(0.1, [1e-12, 1.0 - 1e-6]);
        let bits =
            |part: &[f64]| part.iter().map(|excess| 1.0 + rate * excess).product::<f64>().log2();
        (self.excess.chunks(8).map(bits).sum::<f64>() + self.blanks * (1.0 - rate).log2(), rate)
    }

    /// The bits saved by giving these trials a higher rate than the control's, and not one rate for
    /// both. The extra rate is paid for by stating the number of sites in the smaller set.
    pub fn excess_over(&self, control: &Self) -> f64 {
        let pooled = Self {
            excess: [&self.excess[..], &control.excess].concat(),
            blanks: self.blanks + control.blanks,
        };
        let ((bits, rate), (control_bits, control_rate)) = (self.at_best(), control.at_best());
        let gain = if rate > control_rate { bits + control_bits - pooled.at_best().0 } else { 0.0 };
        let trials = |rates: &Self| rates.excess.len() as f64 + rates.blanks;
        gain - (trials(self).min(trials(control)) + 1.0).log2()
    }
}
