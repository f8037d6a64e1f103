//! Motifs: one letter distribution for each column.

use ndarray::{Array2, ArrayView2, s};

use crate::background::{checked_sum, distribution};
use crate::{Alphabet, Error, Result, limits};

/// The number of sites assumed behind a motif that does not state it.
pub const DEFAULT_NSITES: f64 = 20.0;

/// IUPAC codes, indexed by their bases as bits: A is 1, C 2, G 4 and T 8.
const IUPAC: &[u8; 16] = b"NACMGRSVTWYHKDBN";

/// A position probability matrix.
///
/// ```
/// use parsimotif::{Alphabet, Motif, ndarray::array};
///
/// let motif = Motif::new(Alphabet::Dna, array![[0.9, 0.0, 0.1, 0.0], [0.0, 0.5, 0.0, 0.5]], 20.0)?;
/// assert_eq!(motif.consensus(), "AY");
/// assert_eq!(motif.reverse_complement()?.consensus(), "RT");
/// # Ok::<(), parsimotif::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Motif {
    alphabet: Alphabet,
    probabilities: Array2<f64>,
    nsites: f64,
    /// The identifier, such as `MA0139.2`. It may be empty, and need not be unique.
    pub id: String,
    /// The name, such as `CTCF`. It may be empty.
    pub name: String,
}

impl Motif {
    /// Takes `probabilities` of shape (width, letters), estimated from `nsites` sites.
    pub fn new(alphabet: Alphabet, probabilities: Array2<f64>, nsites: f64) -> Result<Self> {
        let probabilities = stochastic_rows("probabilities", probabilities.view(), &alphabet)?;
        if checked_sum("nsites", &[nsites])? == 0.0 {
            return Err(Error::argument("nsites", "must be above 0"));
        }
        Ok(Self { alphabet, probabilities, nsites, id: String::new(), name: String::new() })
    }

    /// The alphabet.
    pub fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    /// The matrix, of shape (width, letters). Each row sums to 1.
    pub fn probabilities(&self) -> ArrayView2<'_, f64> {
        self.probabilities.view()
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.probabilities.nrows()
    }

    /// The number of sites that the matrix was estimated from.
    pub fn nsites(&self) -> f64 {
        self.nsites
    }

    /// One letter a column: the likeliest, or for nucleotides the IUPAC code of the bases that are
    /// at least half as likely as it.
    pub fn consensus(&self) -> String {
        let letter = |row: ndarray::ArrayView1<f64>| {
            let best = (0..row.len()).fold(0, |best, i| if row[i] > row[best] { i } else { best });
            if !self.alphabet.is_nucleotide() {
                return self.alphabet.letter(best as u8);
            }
            match (0..4).filter(|&i| 2.0 * row[i] >= row[best]).map(|i| 1 << i).sum::<usize>() {
                8 => self.alphabet.letter(3),
                bases => IUPAC[bases].into(),
            }
        };
        self.probabilities.rows().into_iter().map(letter).collect()
    }

    /// The motif as the other strand reads it. Only nucleotides have one.
    pub fn reverse_complement(&self) -> Result<Self> {
        if !self.alphabet.is_nucleotide() {
            let message = format!("{} has no reverse complement", self.alphabet);
            return Err(Error::argument("motif", message));
        }
        let flipped = self.probabilities.slice(s![..;-1, ..;-1]);
        Ok(Self { probabilities: flipped.as_standard_layout().into_owned(), ..self.clone() })
    }
}

/// A checked copy of a (width, letters) matrix, in row order, whose rows sum to 1.
pub(crate) fn stochastic_rows(
    name: &'static str,
    matrix: ArrayView2<f64>,
    alphabet: &Alphabet,
) -> Result<Array2<f64>> {
    let (width, letters) = matrix.dim();
    if width == 0 || letters != alphabet.size() {
        let expected = format!("(width, {}) for {alphabet}", alphabet.size());
        let message = format!("must have the shape {expected}, but has ({width}, {letters})");
        return Err(Error::argument(name, message));
    }
    let mut checked = Array2::zeros((limits::MOTIF_WIDTH.check(width)?, letters));
    for (index, (row, mut out)) in matrix.rows().into_iter().zip(checked.rows_mut()).enumerate() {
        let row = distribution(name, &row.to_vec(), letters).map_err(|error| match error {
            Error::Argument { message, .. } => {
                Error::argument(name, format!("row {index} {message}"))
            }
            other => other,
        })?;
        out.assign(&ndarray::aview1(&row));
    }
    Ok(checked)
}
