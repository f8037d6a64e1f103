//! Writing the sites of discovered motifs.
