//! Fitting a motif by expectation maximisation.
