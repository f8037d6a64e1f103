//! A search's queries and database, split at a form feed: every hit lies within both of its sequences.
#![no_main]

use parsimotif::Silent;
use parsimotif::io::search::{read_database, read_queries, write_hits};
use parsimotif::search::{Options, search};
use parsimotif_fuzz::read;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.split(|&byte| byte == b'\x0c');
    let first = parts.next().unwrap();
    let queries = read(first, read_queries).unwrap_or_default();
    let Some(database) = read(parts.next().unwrap_or(first), read_database) else { return };
    let targets: Vec<_> = database.sequences().collect();
    for query in queries.iter().flatten().take(2) {
        let options = Options { iterations: 2, inclusion: 1.0, ..Options::default() };
        let found = search(query, &database, &options, &Silent).unwrap();
        write_hits(std::io::sink(), query.name(), &found).unwrap();
        for hit in &found.hits {
            assert!(
                hit.bits.is_finite() && hit.evalue <= 10.0 && hit.query_range.end <= query.length()
            );
            let residues = hit.row.replace('-', "").len();
            assert_eq!(targets[hit.target][hit.target_range.clone()].len(), residues);
        }
    }
});
