//! Writing hits.
