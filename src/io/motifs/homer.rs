//! The header of a motif in HOMER's format.

use super::matrix::is_number;
use crate::motif::iupac_bases;

/// The consensus, the name and the threshold, then perhaps statistics such as `T:812.0(40.6%)`.
pub(super) struct Homer<'a> {
    /// Some libraries have an accession in its place.
    pub consensus: &'a str,
    pub label: String,
    pub threshold: f64,
    pub nsites: Option<f64>,
    /// Our own files end the header so, where the consensus has no U.
    pub is_marked_rna: bool,
}

impl<'a> Homer<'a> {
    /// Reads what follows `>`.
    pub fn parse(header: &'a str) -> Option<Self> {
        let has_tabs = header.matches('\t').count() >= 2;
        let cells: Vec<_> = match has_tabs {
            true => header.split('\t').map(str::trim).collect(),
            false => header.split_whitespace().collect(),
        };
        let place = 2 + cells.iter().skip(2).position(|cell| is_number(cell))?;
        let targets = cells[place..].iter().find_map(|cell| cell.strip_prefix("T:"));
        let nsites = targets.and_then(|text| text.split(['(', ',']).next()?.parse::<f64>().ok());
        let label = cells[1..place].join(" ");
        let homer = Self {
            consensus: cells[0],
            label: if label.trim().is_empty() { cells[0].into() } else { label },
            threshold: cells[place].parse().ok().filter(|value: &f64| value.is_finite())?,
            nsites: nsites.filter(|n| n.is_finite() && *n > 0.0),
            is_marked_rna: cells[place..].last() == Some(&"RNA"),
        };
        (homer.has_consensus() || has_tabs && place == 2).then_some(homer)
    }

    pub fn has_consensus(&self) -> bool {
        let is_iupac = |letter: u8| iupac_bases(letter.to_ascii_uppercase()).is_some();
        self.consensus.bytes().all(is_iupac)
    }
}
