//! Reading and writing profiles.
