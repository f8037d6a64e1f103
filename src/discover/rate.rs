//! How often a motif occurs, and whether it occurs more often than in a control.

/// The likelihood of every rate, recovered from the posteriors under one.
///
/// A trial is a sequence, or a start where a sequence may hold many sites. One with the posterior
/// z under the rate r has, under the rate s, the relative likelihood z·s/r + (1 - z)(1 - s)/(1 - r).
pub(super) struct Evidence {
    /// The odds of a site's letters to the background's, for the trials that were listed.
    odds: Vec<f64>,
    pub trials: f64,
    /// Trials whose odds are as good as 0.
    blanks: f64,
}

impl Evidence {
    /// `rate` must lie strictly between 0 and 1.
    pub fn new(posteriors: impl Iterator<Item = f64>, trials: f64, rate: f64) -> Self {
        let prior_odds = rate / (1.0 - rate);
        let odds: Vec<_> = posteriors.map(|z| z / ((1.0 - z).max(1e-12) * prior_odds)).collect();
        Self { blanks: (trials - odds.len() as f64).max(0.0), odds, trials }
    }

    /// The likeliest rate within `bounds`, by Newton's method from `rate`.
    pub fn best_rate(&self, mut rate: f64, bounds: [f64; 2]) -> f64 {
        for _ in 0..30 {
            let blank = -1.0 / (1.0 - rate);
            let (mut slope, mut curvature) = (self.blanks * blank, self.blanks * blank * blank);
            for odds in &self.odds {
                let term = (odds - 1.0) / (1.0 + rate * (odds - 1.0));
                (slope, curvature) = (slope + term, curvature + term * term);
            }
            let step = slope / curvature.max(f64::MIN_POSITIVE);
            let next =
                (rate + step).clamp(rate / 4.0, (3.0 + rate) / 4.0).clamp(bounds[0], bounds[1]);
            let moved = (next - std::mem::replace(&mut rate, next)).abs();
            if moved < 0.01 * rate.min(1.0 - rate) {
                break;
            }
        }
        rate
    }

    /// The log-likelihood at the likeliest rate, in bits, and that rate.
    fn at_best(&self) -> (f64, f64) {
        let rate = self.best_rate(0.1, [1e-12, 1.0 - 1e-6]);
        let listed: f64 = self.odds.iter().map(|odds| (1.0 + rate * (odds - 1.0)).log2()).sum();
        (listed + self.blanks * (1.0 - rate).log2(), rate)
    }

    /// The bits saved by giving these trials a higher rate than the control's, and not one rate for
    /// both. The extra rate is paid for by stating the number of sites in these trials.
    pub fn enrichment_over(&self, control: &Self) -> f64 {
        let pooled = Self {
            odds: [&self.odds[..], &control.odds].concat(),
            trials: self.trials + control.trials,
            blanks: self.blanks + control.blanks,
        };
        let ((bits, rate), (control_bits, control_rate)) = (self.at_best(), control.at_best());
        let gain = if rate > control_rate { bits + control_bits - pooled.at_best().0 } else { 0.0 };
        gain - (self.trials + 1.0).log2()
    }
}
