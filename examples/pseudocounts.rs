//! Prints the best number of pseudocounts for one alignment column at several depths.

use parsimotif::pseudocount::PseudocountModel;

fn main() -> parsimotif::Result<()> {
    // A hydrophobic column, in the order ARNDCQEGHILKMFPSTWYV.
    let counts = [20, 5, 3, 2, 6, 5, 4, 4, 3, 90, 210, 5, 45, 30, 3, 6, 10, 3, 8, 38];
    let f = counts.map(|count| f64::from(count) / 500.0);

    println!("n\talpha\tpseudocounts\tbits saved");
    for n in [200.0, 500.0, 1e3, 1e4, 1e5, 1e6] {
        let best = PseudocountModel::blosum62().optimize(&f, n, 0.0)?;
        println!("{n}\t{:.4}\t{:.0}\t{:.2}", best.alpha, best.pseudocounts, best.bits_saved);
    }
    Ok(())
}
