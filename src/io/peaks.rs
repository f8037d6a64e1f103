//! Reading peaks and cutting them from a genome.
