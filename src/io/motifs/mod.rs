//! Reading and writing motif files.
