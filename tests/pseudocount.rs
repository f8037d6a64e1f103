//! Properties of the pseudocount optimiser on arbitrary tables and columns.

use std::sync::atomic::AtomicBool;

use parsimotif::mdl::{self, Method};
use parsimotif::ndarray::{Array1, Array2, aview1};
use parsimotif::pseudocount::PseudocountModel;
use parsimotif::{Error, Silent};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// Probabilities with zeros and very small values among them.
fn probabilities(count: usize) -> impl Strategy<Value = Vec<f64>> {
    let weight = prop_oneof![2 => 0.0..1.0, 1 => Just(0.0), 1 => (-40.0..0.0).prop_map(f64::exp)];
    vec(weight, count).prop_filter_map("all zero", |weights| {
        let sum: f64 = weights.iter().sum();
        (sum > 0.0).then(|| weights.iter().map(|weight| weight / sum).collect())
    })
}

fn depth() -> impl Strategy<Value = f64> {
    prop_oneof![1 => Just(0.0), 9 => (-5.0..21.0).prop_map(f64::exp), 9 => 0.0..300.0]
}

fn table_and_columns() -> impl Strategy<Value = (Array2<f64>, Vec<(Vec<f64>, f64)>)> {
    (2..6_usize).prop_flat_map(|size| {
        let square = move |values| Array2::from_shape_vec((size, size), values).unwrap();
        (probabilities(size * size).prop_map(square), vec((probabilities(size), depth()), 20))
    })
}

fn net_bits(model: &PseudocountModel, f: &[f64], n: f64, alpha: f64) -> f64 {
    let cap = mdl::model_length(n, f.len(), Method::Exact).unwrap();
    let divergence = mdl::relative_entropy(f, &model.smooth(f, alpha).unwrap()).unwrap();
    model.saving(alpha).unwrap().min(cap) - if n > 0.0 { n * divergence } else { 0.0 }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn no_alpha_beats_the_optimum_of_any_table((joint, columns) in table_and_columns()) {
        let Ok(model) = PseudocountModel::new(joint.view()) else { return Ok(()) };
        for (f, n) in columns {
            let best = model.optimize(&f, n, 0.0).unwrap();
            prop_assert!((net_bits(&model, &f, n, best.alpha) - best.bits_saved).abs() < 1e-3);
            for alpha in (0..=200).map(|step| (f64::from(step) / 200.0).powi(2)) {
                let bits = net_bits(&model, &f, n, alpha);
                prop_assert!(bits < best.bits_saved + 0.01, "{f:?}, {n}: {bits} at {alpha}, {best:?}");
            }
        }
    }

    #[test]
    fn a_batch_equals_its_single_columns(
        columns in vec((probabilities(20), depth()), 0..40),
        initial in prop_oneof![Just(0.0), 0.0..10.0],
    ) {
        let model = PseudocountModel::blosum62();
        let f = Array2::from_shape_fn((columns.len(), 20), |(row, letter)| columns[row].0[letter]);
        let n: Array1<f64> = columns.iter().map(|column| column.1).collect();
        let batch = model.optimize_many(f.view(), n.view(), initial, &Silent).unwrap();
        for (row, (f, n)) in columns.iter().enumerate() {
            let single = model.optimize(f, *n, initial).unwrap();
            prop_assert_eq!(single.alpha, batch.alpha[row]);
            prop_assert_eq!(single.pseudocounts, batch.pseudocounts[row]);
            prop_assert_eq!(single.bits_saved, batch.bits_saved[row]);
            prop_assert_eq!(&single.frequencies[..], &batch.frequencies[20 * row..][..20]);
        }
    }

    #[test]
    fn arbitrary_numbers_give_an_error_or_a_finite_result(
        values in prop_oneof![vec(prop::num::f64::ANY, 0..25), probabilities(20)],
        x in prop::num::f64::ANY,
        y in prop::num::f64::ANY,
    ) {
        let model = PseudocountModel::blosum62();
        let finite = |values: &[f64]| values.iter().all(|value| value.is_finite());
        prop_assert!(model.optimize(&values, x, y).map_or(true, |best| finite(&best.frequencies)));
        prop_assert!(model.smooth(&values, x).map_or(true, |smoothed| finite(&smoothed)));
        prop_assert!(model.saving(x).map_or(true, f64::is_finite));
        let other = PseudocountModel::from_background(&values);
        prop_assert!(other.map_or(true, |model| finite(model.background())));
    }
}

#[test]
fn a_batch_can_be_cancelled_and_checks_its_lengths() {
    let model = PseudocountModel::blosum62();
    let (f, n) = (Array2::from_elem((5000, 20), 0.05), Array1::from_elem(5000, 50.0));
    let cancelled = model.optimize_many(f.view(), n.view(), 0.0, &AtomicBool::new(true));
    assert!(matches!(cancelled, Err(Error::Cancelled)));
    let short = model.optimize_many(f.view(), aview1(&[1.0]), 0.0, &Silent);
    assert!(matches!(short, Err(Error::Argument { name: "n", .. })));
}
