//! Motifs: one letter distribution for each column.

mod chance;
mod compare;
mod family;

pub(crate) use compare::Shape;
pub use compare::{Match, Order, best_matches, closest_matches};
pub use family::{Family, families};
use ndarray::{Array2, ArrayView2, CowArray, Ix2};

use crate::background::{ROBINSON, standard};
use crate::checks::{checked_sum, distribution, probability_sum};
use crate::{Alphabet, Error, Result, Sequences, complement, limits};

/// The number of sites assumed behind a motif that does not state it.
pub const DEFAULT_NSITES: f64 = 20.0;

/// Above this a base is the consensus whatever the others have: a half, but for rounding in a file.
const MAJORITY: f64 = 0.5 + 1e-5;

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
    background: Option<Vec<f64>>,
    /// The identifier, such as `MA0139.2`. It may be empty, and need not be unique.
    pub id: String,
    /// The name, such as `CTCF`. It may be empty.
    pub name: String,
    /// The base-10 logarithm of the E-value. Files hold values such as 4.8e-803, which no `f64` can.
    pub log10_evalue: Option<f64>,
    /// The least score at which HOMER reports a site: natural log odds against equal frequencies.
    pub homer_threshold: Option<f64>,
}

impl Motif {
    /// Takes `probabilities` of shape (width, letters), estimated from `nsites` sites.
    pub fn new(alphabet: Alphabet, probabilities: Array2<f64>, nsites: f64) -> Result<Self> {
        Self::checked(alphabet, probabilities.into(), nsites)
    }

    /// [`new`](Self::new) for a view, which is copied only if its shape is accepted.
    pub fn from_view(
        alphabet: Alphabet,
        probabilities: ArrayView2<f64>,
        nsites: f64,
    ) -> Result<Self> {
        Self::checked(alphabet, probabilities.into(), nsites)
    }

    fn checked(alphabet: Alphabet, probabilities: CowArray<f64, Ix2>, nsites: f64) -> Result<Self> {
        let (probabilities, _) =
            scaled_rows("probabilities", probabilities, &alphabet, probability_sum)?;
        if checked_sum("nsites", &[nsites])? == 0.0 {
            refuse!("nsites", "must be above 0");
        }
        let (background, id, name, log10_evalue, homer_threshold) = Default::default();
        Ok(Self {
            alphabet,
            probabilities,
            nsites,
            background,
            id,
            name,
            log10_evalue,
            homer_threshold,
        })
    }

    /// Takes `counts` of shape (width, letters). The number of sites is their median row sum.
    pub fn from_counts(alphabet: Alphabet, counts: ArrayView2<f64>) -> Result<Self> {
        let (probabilities, mut sums) = scaled_rows("counts", counts.into(), &alphabet, count_sum)?;
        Self::new(alphabet, probabilities, median_sites(&mut sums))
    }

    /// Counts the letters of aligned `sites`. Ambiguous letters and gaps are not counted, and a
    /// column that has nothing else favours no letter.
    ///
    /// ```
    /// use parsimotif::{Motif, Sequences};
    ///
    /// let motif = Motif::from_sites(&Sequences::new(["CACNTG", "CATNTG"], None)?)?;
    /// assert_eq!((motif.consensus().as_str(), motif.nsites()), ("CAYNTG", 2.0));
    /// # Ok::<(), parsimotif::Error>(())
    /// ```
    pub fn from_sites(sites: &Sequences) -> Result<Self> {
        let (alphabet, width) =
            (sites.alphabet(), limits::MOTIF_WIDTH.check(sites.get(0).map_or(0, <[u8]>::len))?);
        let mut counts = Array2::<f64>::zeros((width, alphabet.size()));
        for (index, site) in sites.iter().enumerate() {
            if site.len() != width {
                refuse!("sites", "item {index} has {} letters, but item 0 has {width}", site.len());
            }
            for (column, &code) in site.iter().enumerate() {
                if let Some(count) = counts.get_mut((column, usize::from(code))) {
                    *count += 1.0;
                }
            }
        }
        if width == 0 {
            refuse!("sites", "there are no letters");
        }
        for mut row in counts.rows_mut().into_iter().filter(|row| row.sum() == 0.0) {
            row.assign(&ndarray::aview1(&standard(alphabet)));
        }
        Ok(Self {
            nsites: sites.len() as f64,
            ..Self::from_counts(alphabet.clone(), counts.view())?
        })
    }

    /// Records the letter frequencies that the motif was found against.
    pub fn with_background(self, background: &[f64]) -> Result<Self> {
        let background = distribution("background", background, self.alphabet.size())?;
        Ok(Self { background: Some(background), ..self })
    }

    /// The alphabet.
    pub fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    /// The matrix, of shape (width, letters). Each row sums to 1.
    pub fn probabilities(&self) -> ArrayView2<'_, f64> {
        self.probabilities.view()
    }

    /// What results call the motif of that index: its id, or else its name, or else `motif1`, ...
    pub fn label(&self, index: usize) -> String {
        let own = [&self.id, &self.name].into_iter().find(|text| !text.is_empty());
        own.cloned().unwrap_or_else(|| format!("motif{}", index + 1))
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.probabilities.nrows()
    }

    /// The number of sites that the matrix was estimated from.
    pub fn nsites(&self) -> f64 {
        self.nsites
    }

    /// The letter frequencies that the motif was found against, where its file states them.
    pub fn background(&self) -> Option<&[f64]> {
        self.background.as_deref()
    }

    /// The bits of each column: its relative entropy from `background`, by default the
    /// [`standard`] one.
    pub fn information(&self, background: Option<&[f64]>) -> Result<Vec<f64>> {
        let background = match background {
            Some(given) => distribution("background", given, self.alphabet.size())?,
            None => standard(&self.alphabet),
        };
        if background.contains(&0.0) {
            refuse!("background", "must be above 0 for every letter");
        }
        let bits = |row: ndarray::ArrayView1<f64>| {
            let pairs = row.iter().zip(&background).filter(|&(&p, _)| p > 0.0);
            pairs.map(|(p, q)| p * (p.log2() - q.log2())).sum::<f64>().max(0.0)
        };
        Ok(self.probabilities.rows().into_iter().map(bits).collect())
    }

    /// One letter a column: the likeliest, or for nucleotides the IUPAC code of the bases that are
    /// at least half as likely as it. A base with a majority stands alone. A protein column is `x`
    /// unless its likeliest letter has a majority, or 2.5 times its share of the background.
    pub fn consensus(&self) -> String {
        let background = self.background().unwrap_or(&ROBINSON);
        let letter = |row: ndarray::ArrayView1<f64>| {
            let best = (0..row.len()).fold(0, |best, i| if row[i] > row[best] { i } else { best });
            if self.alphabet == Alphabet::Protein
                && row[best] < MAJORITY.min(2.5 * background[best])
            {
                return 'x';
            }
            if !self.alphabet.is_nucleotide() {
                return self.alphabet.letter(best as u8);
            }
            match (0..4)
                .filter(|&i| i == best || (row[best] <= MAJORITY && 2.0 * row[i] >= row[best]))
                .map(|i| 1 << i)
                .sum::<usize>()
            {
                8 => self.alphabet.letter(3),
                bases => IUPAC[bases].into(),
            }
        };
        self.probabilities.rows().into_iter().map(letter).collect()
    }

    /// The motif as the other strand reads it. Only nucleotides have one.
    pub fn reverse_complement(&self) -> Result<Self> {
        if !self.alphabet.is_nucleotide() {
            refuse!("motif", "{} has no reverse complement", self.alphabet);
        }
        let probabilities = complement::reverse_matrix(self.probabilities());
        let background = self.background().map(|bases| complement::reverse_rows(bases).collect());
        Ok(Self { probabilities, background, ..self.clone() })
    }
}

/// The number of sites behind counts whose positions have these sums. There must be one.
pub(crate) fn median_sites(sums: &mut [f64]) -> f64 {
    let nsites = *sums.select_nth_unstable_by(sums.len() / 2, f64::total_cmp).1;
    // Fractional counts of 7 sites may add up to 7.000000000000001.
    if (nsites - nsites.round()).abs() < 1e-12 * nsites { nsites.round() } else { nsites }
}

/// The bases that an IUPAC code stands for, as bits: A is 1, C 2, G 4 and T 8.
pub(crate) fn iupac_bases(code: u8) -> Option<usize> {
    IUPAC.iter().rposition(|&other| other == if code == b'U' { b'T' } else { code })
}

/// Checks the values of one row, and gives their sum.
type RowSum = fn(&'static str, &[f64]) -> Result<f64>;

/// The sum of one row of counts, which must be above 0.
fn count_sum(name: &'static str, counts: &[f64]) -> Result<f64> {
    match checked_sum(name, counts)? {
        0.0 => Err(Error::argument(name, "must not be all zeros")),
        sum => Ok(sum),
    }
}

/// `matrix` in row order with each row divided by its sum, and those sums.
fn scaled_rows(
    name: &'static str,
    matrix: CowArray<f64, Ix2>,
    alphabet: &Alphabet,
    row_sum: RowSum,
) -> Result<(Array2<f64>, Vec<f64>)> {
    let (width, letters) = matrix.dim();
    if width == 0 || letters != alphabet.size() {
        let expected = format!("(width, {}) for {alphabet}", alphabet.size());
        refuse!(name, "must have the shape {expected}, but has ({width}, {letters})");
    }
    let mut sums = Vec::with_capacity(limits::MOTIF_WIDTH.check(width)?);
    let mut matrix = match matrix.is_standard_layout() {
        true => matrix.into_owned(),
        false => matrix.as_standard_layout().into_owned(),
    };
    let values = matrix.as_slice_mut().unwrap_or_default();
    for (index, row) in values.chunks_exact_mut(letters).enumerate() {
        let sum = row_sum(name, row).map_err(|error| match error {
            Error::Argument { message, .. } => {
                Error::argument(name, format!("row {index} {message}"))
            }
            other => other,
        })?;
        // Leaving a normalised row alone makes a round trip exact.
        if (sum - 1.0).abs() >= 1e-12 {
            row.iter_mut().for_each(|value| *value /= sum);
        }
        sums.push(sum);
    }
    Ok((matrix, sums))
}
