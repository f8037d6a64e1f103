//! Times one feature through Rust, on one thread: `cargo bench --bench features -- FEATURE FOLDER`.
//!
//! `features.py` simulates the folder's files, and calls this for the Rust column of its table.

use std::error::Error;
use std::hint::black_box;
use std::path::Path;

use cpu_time::ProcessTime;
use parsimotif::em::{Contexts, Model, Occurrence, e_step, m_step};
use parsimotif::io::alignment::read_alignment;
use parsimotif::io::motifs::read_motifs;
use parsimotif::io::search::read_database;
use parsimotif::io::variants::{VariantScorer, Variants};
use parsimotif::io::{Source, read_sequences};
use parsimotif::ndarray::{Array1, Array2};
use parsimotif::pseudocount::PseudocountModel;
use parsimotif::scan::Scanner;
use parsimotif::search::{Query, search};
use parsimotif::{Background, Result, Silent, discover, enrich, profile};

type Outcome<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// A call is repeated until this many CPU seconds are spent, and at least twice.
const SECONDS: f64 = 0.3;

/// The least CPU seconds of a call.
fn time<T>(call: impl Fn() -> Result<T>) -> Result<f64> {
    let (mut least, mut spent, mut calls) = (f64::INFINITY, 0.0, 0);
    while spent < SECONDS || calls < 2 {
        let started = ProcessTime::now();
        black_box(call()?);
        let seconds = started.elapsed().as_secs_f64();
        (least, spent, calls) = (least.min(seconds), spent + seconds, calls + 1);
    }
    Ok(least)
}

fn time_feature(feature: &str, folder: &Path) -> Outcome<f64> {
    let open = |name: &str| Source::open(folder.join(name), &Silent);
    let sequences = |name: &str| read_sequences(open(name)?, None);
    let motifs = || read_motifs(open("motifs.meme")?);
    Ok(match feature {
        "discover" => {
            time(|| discover::discover(&sequences("peaks.fa")?, &Default::default(), &Silent))
        }
        "enrich" => time(|| {
            enrich::enrich(&motifs()?, &sequences("peaks.fa")?, &Default::default(), &Silent)
        }),
        "scan" => time(|| {
            let genome = sequences("genome.fa")?;
            Scanner::new(&motifs()?, genome.alphabet(), &Default::default())?.scan(&genome, &Silent)
        }),
        "score_variants" => time(|| {
            let scorer = VariantScorer::new(&motifs()?, &Default::default())?;
            scorer.score(Variants::Vcf(open("calls.vcf")?), folder.join("genome.fa"), &Silent)
        }),
        "build_profile" => time(|| {
            let alignment = read_alignment(open("family.afa")?, None)?;
            profile::build_profile(&alignment, &Default::default(), &Silent)
        }),
        "search" => time(|| {
            let query = sequences("query.fa")?;
            let query = Query::from_sequence("query", &query.alphabet().decode(query.codes(0)))?;
            let database = read_database(open("proteins.fa")?)?;
            search(&query, &database, &Default::default(), &Silent)
        }),
        "optimize" => {
            let bytes = std::fs::read(folder.join("columns.f64"))?;
            let values: Vec<_> =
                bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect();
            let f = Array2::from_shape_vec((values.len() / 20, 20), values)?;
            let (model, n) = (PseudocountModel::blosum62(), Array1::from_elem(f.nrows(), 500.0));
            time(|| model.optimize_many(f.view(), n.view(), 0.0, &Silent))
        }
        "em_step" => {
            let peaks = sequences("peaks.fa")?;
            let model = Model {
                motif: motifs()?.swap_remove(0),
                contexts: Contexts::Shared(Background::standard(peaks.alphabet())),
                occurrence: Occurrence::Shared(0.5),
                position: None,
                both_strands: true,
            };
            time(|| m_step(&model, &e_step(&peaks, &model, false, &Silent)?, 0.0))
        }
        _ => return Err(format!("there is no feature {feature:?}").into()),
    }?)
}

fn main() -> Outcome<()> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let [feature, folder] = &arguments[..] else {
        eprintln!(
            "Run `python benchmarks/features.py`, which simulates the inputs of this program."
        );
        return Ok(());
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    println!("{}", pool.install(|| time_feature(feature, Path::new(folder)))?);
    Ok(())
}
