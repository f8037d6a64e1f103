use parsimotif::ndarray::array;
use parsimotif::score::{ScoreDistribution, ScoreMatrix};
use parsimotif::{Alphabet, Background, Motif, Result, Silent, Strand};

#[test]
fn scores_and_pvalues_are_those_of_every_word_written_out() -> Result<()> {
    let p = array![[0.7, 0.1, 0.2, 0.0], [0.05, 0.45, 0.25, 0.25], [0.1, 0.2, 0.3, 0.4]];
    let b = [0.1, 0.2, 0.3, 0.4];
    let motif = Motif::new(Alphabet::Dna, p.clone(), 8.0)?;
    let matrix = ScoreMatrix::new(&motif, &Background::new(&Alphabet::Dna, &b)?, 2.0)?;
    let words = || (0..64).map(|word| [word / 16, word / 4 % 4, word % 4]);
    let cell = |i: usize, a: usize| ((0.8 * p[[i, a]] + 0.2 * b[a]) / b[a]).log2();
    let score = |word: [usize; 3]| (0..3).map(|i| cell(i, word[i])).sum::<f64>();
    let all = ScoreDistribution::new(matrix.clone(), 1.0)?;
    let tail = ScoreDistribution::new(matrix.clone(), 0.05)?;
    for word in words() {
        let bits = matrix.score_bits(&word.map(|a| a as u8), Strand::Forward)?;
        assert!((bits - score(word)).abs() < 1e-10);
        let reversed = [2, 1, 0].map(|i| 3 - word[i] as u8);
        assert_eq!(matrix.score_bits(&reversed, Strand::Reverse)?, bits);
        let better = words().filter(|&other| score(other) > bits - 1e-9);
        let pvalue: f64 = better.map(|other| other.map(|a| b[a]).iter().product::<f64>()).sum();
        assert!((all.pvalue(bits, &Silent)? - pvalue).abs() < 1e-12);
        assert!((all.threshold_bits(pvalue.min(1.0), &Silent)? - bits).abs() < 1e-9);
        let covered = if pvalue <= 0.05 { pvalue } else { 1.0 };
        assert!((tail.pvalue(bits, &Silent)? - covered).abs() < 1e-12);
    }
    assert_eq!(all.pvalue(99.0, &Silent)?, 0.0);
    assert_eq!(all.threshold_bits(1e-9, &Silent)?, f64::INFINITY);
    assert!(tail.threshold_bits(0.1, &Silent).is_err() && all.pvalue(f64::NAN, &Silent).is_err());
    assert!(matrix.score_bits(&[0, 1], Strand::Forward).is_err());
    assert!(matrix.score_bits(&[0, 1, 4], Strand::Forward).is_err());
    assert!(ScoreMatrix::new(&motif, &Background::standard(&Alphabet::Protein), 1.0).is_err());
    Ok(())
}
