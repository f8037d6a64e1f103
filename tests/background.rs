use parsimotif::io::Source;
use parsimotif::{Alphabet, Background, Error, Result, Sequences, Silent};
use proptest::collection::vec;
use proptest::prelude::*;

fn occurrences(texts: &[String], word: &str) -> f64 {
    let starts = |text: &String| (0..text.len()).filter(|&at| text[at..].starts_with(word)).count();
    texts.iter().map(starts).sum::<usize>() as f64
}

fn assert_close(found: &[f64], wanted: &[f64], tolerance: f64) {
    assert_eq!(found.len(), wanted.len());
    assert!(
        found.iter().zip(wanted).all(|(a, b)| (a - b).abs() < tolerance),
        "{found:?} {wanted:?}"
    );
}

fn read(text: &str, alphabet: &Alphabet, order: usize) -> Result<Background> {
    Background::read(Source::new("text", text.as_bytes(), &Silent)?, alphabet, order)
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_fit_has_the_shares_of_a_search_in_the_text(
        letters in prop::sample::select(vec!["ACGT", "ACG", "ARNDCQEGHILKMFPSTWYV"]),
        texts in vec("A[AAACCGGX]{0,200}", 1..4),
        context in "[ACGX]{0,5}",
        order in 0..3usize,
    ) {
        let alphabet: Alphabet = letters.parse()?;
        let background = Background::fit(&Sequences::new(&texts, Some(alphabet.clone()))?, order)?;
        let known = context.rsplit('X').next().unwrap();
        let known = &known[known.len().saturating_sub(order)..];
        let counts: Vec<_> = letters.chars().map(|next| occurrences(&texts, &format!("{known}{next}"))).collect();
        let extra = if counts.contains(&0.0) { 1.0 } else { 0.0 };
        let total: f64 = counts.iter().map(|count| count + extra).sum();
        let wanted: Vec<_> = counts.iter().map(|count| (count + extra) / total).collect();
        let context = Sequences::new([context], Some(alphabet.clone()))?;
        assert_close(background.conditional(context.codes(0)), &wanted, 1e-12);
        let fasta: String = texts.iter().map(|text| format!(">\n{text}X\n")).collect();
        prop_assert_eq!(read(&fasta, &alphabet, order)?, background);
    }
}

#[test]
fn word_counts_give_every_order() -> Result<()> {
    // Three letters take two bits, so each row has an unused fourth entry.
    let counts = [[1.0, 2.0, 1.0, 0.0], [0.0; 4], [4.0, 0.0, 0.0, 0.0], [0.0; 4]].concat();
    let alphabet = "XYZ".parse()?;
    let plain = Background::from_word_counts(&alphabet, 1, &counts, 0.0)?;
    assert_eq!((plain.order(), plain.frequencies()), (1, &[0.625, 0.25, 0.125][..]));
    assert_eq!(plain.conditional(&[2, 0]), [0.25, 0.5, 0.25]);
    assert_eq!(plain.conditional(&[1]), plain.frequencies());
    let smoothed = Background::from_word_counts(&alphabet, 1, &counts, 2.0)?;
    assert_eq!(smoothed.conditional(&[2]), [0.6, 0.2, 0.2]);
    for (order, counts, pseudocount) in
        [(0, &counts[..], 1.0), (1, &[0.0; 16], 0.0), (1, &counts, -1.0), (0, &[f64::NAN; 4], 1.0)]
    {
        let refused = Background::from_word_counts(&alphabet, order, counts, pseudocount);
        assert!(matches!(refused, Err(Error::Argument { .. })));
    }
    let too_high = Background::from_word_counts(&alphabet, usize::MAX, &counts, 1.0);
    assert!(matches!(too_high, Err(Error::Limit { limit: 9, .. })));
    Ok(())
}

#[test]
fn a_sample_follows_the_chain_that_was_read() -> Result<()> {
    let text = "# order 0\nA 0.6\nB 0.4\n# order 1\nAA 0.54\nAB 0.06\nBA 0.06\nBB 0.34\n";
    let alphabet = "AB".parse()?;
    let background = read(text, &alphabet, 1)?;
    assert_close(background.conditional(&[1]), &[0.15, 0.85], 1e-12);
    let message = read(text, &alphabet, 2).unwrap_err().to_string();
    assert!(message.contains("no frequency is given for AAA"), "{message}");

    let sample = background.sample(&[20; 20_000], 1)?;
    let texts: Vec<_> = sample.iter().map(|codes| alphabet.decode(codes)).collect();
    let pairs = ["AA", "AB", "BA", "BB"].map(|pair| occurrences(&texts, pair) / (19.0 * 20_000.0));
    assert_close(&pairs, &[0.54, 0.06, 0.06, 0.34], 0.01);
    assert_eq!(background.sample(&[20; 20_000], 1)?, sample);
    assert_ne!(background.sample(&[20; 20_000], 2)?, sample);
    Ok(())
}
