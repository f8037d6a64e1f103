//! Families of known motifs, found by their matrices and named by what their names share.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::compare::Collection;
use super::{Match, Motif};
use crate::{Monitor, Result};

/// The least similarity of a member to its family's best match.
const LEAST_SIMILARITY: f64 = 0.85;
/// Names that start with the same letters, up to this many, are of related factors: FOSB and FOSL1.
const STEM: usize = 3;
/// Stems in a family's name.
const STEMS_NAMED: usize = 3;

/// Known motifs that are too alike for a match to tell them apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Family {
    /// The commonest stems of the members' names, such as `FOS/JUN/BATF`. It is empty if they have
    /// neither names nor ids.
    pub name: String,
    /// Their places in the collection: the best match, and then the others by their similarity to it.
    pub members: Vec<usize>,
}

/// The family of each of the [`closest_matches`](super::closest_matches) of one motif in `known`.
///
/// A match belongs to the first family that has it. Otherwise it starts a family, of all the known
/// motifs with a similarity to it of 0.85 or more.
///
/// ```
/// use parsimotif::motif::{closest_matches, families};
/// use parsimotif::{Motif, Sequences, Silent};
///
/// let mut known = Vec::new();
/// for (name, word) in [("GATA1", "AGATAA"), ("MAX", "CACGTG"), ("GATA2", "AGATAAG")] {
///     known.push(Motif::from_sites(&Sequences::new([word], None)?)?);
///     known.last_mut().unwrap().name = name.into();
/// }
/// let matches = closest_matches(&known[2], &known, 1, &Silent)?;
/// let family = &families(&matches, &known, &Silent)?[0];
/// assert_eq!((&*family.name, &*family.members), ("GATA", &[2, 0][..]));
/// # Ok::<(), parsimotif::Error>(())
/// ```
pub fn families(matches: &[Match], known: &[Motif], monitor: &dyn Monitor) -> Result<Vec<Family>> {
    if let Some(stray) = matches.iter().find(|found| found.index >= known.len()) {
        refuse!("matches", "one has the index {}, of {} motifs", stray.index, known.len());
    }
    let Some(first) = matches.first() else { return Ok(Vec::new()) };
    let collection = Collection::new(known, known[first.index].alphabet());
    let mut families: Vec<Family> = Vec::new();
    for &Match { index, .. } in matches {
        let earlier = families.iter().find(|family| family.members.contains(&index)).cloned();
        let start = || -> Result<Family> {
            let alike = collection.ranked(&collection.direction(&known[index]), monitor)?;
            let alike = alike.iter().take_while(|other| other.similarity >= LEAST_SIMILARITY);
            let others = alike.map(|other| other.index).filter(|&other| other != index);
            let members: Vec<_> = [index].into_iter().chain(others).collect();
            Ok(Family { name: name(members.iter().map(|&member| &known[member])), members })
        };
        families.push(earlier.map_or_else(start, Ok)?);
    }
    Ok(families)
}

/// The commonest stems of the members' factors. A tie goes to the earlier member.
fn name<'a>(members: impl Iterator<Item = &'a Motif>) -> String {
    let mut groups = BTreeMap::<String, (usize, Vec<&str>)>::new();
    for (place, factor) in members.flat_map(factors).enumerate() {
        let letters = factor.chars().take(STEM).take_while(|letter| letter.is_alphabetic());
        let start = letters.collect::<String>().to_uppercase();
        groups.entry(start).or_insert((place, Vec::new())).1.push(factor);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|(place, factors)| (Reverse(factors.len()), *place));
    let stems = groups.iter().take(STEMS_NAMED).map(|(_, factors)| stem(factors));
    stems.collect::<Vec<_>>().join("/")
}

/// The factors in a name such as `FOS::JUN`, `FOSL1_HUMAN.H11MO.0.A` or `Fra1(bZIP)/BT549`.
fn factors(motif: &Motif) -> impl Iterator<Item = &str> {
    let name = if motif.name.is_empty() { &motif.id } else { &motif.name };
    let is_separator = |letter: char| !letter.is_alphanumeric() && letter != '-';
    name.split("::").filter_map(move |part| part.split(is_separator).find(|word| !word.is_empty()))
}

/// What related factors' names all start with: `GATA` for `GATA1` and `Gata3`.
fn stem<'a>(factors: &[&'a str]) -> &'a str {
    // Upper case sorts first.
    let first = *factors.iter().min().unwrap_or(&"");
    if factors.iter().all(|other| other.eq_ignore_ascii_case(first)) {
        return first;
    }
    let shared = |other: &&str| {
        first.bytes().zip(other.bytes()).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count()
    };
    let start = &first[..first.floor_char_boundary(factors.iter().map(shared).min().unwrap_or(0))];
    let unnumbered =
        start.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '-');
    if unnumbered.is_empty() { first } else { unnumbered }
}
