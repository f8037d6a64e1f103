//! Minimising a smooth function by L-BFGS.

use lbfgs::Lbfgs;

/// Moves `point` downhill until a step gains under a tenth of a nat, and returns the value there.
///
/// `function` gives the value and writes the gradient. `curvatures` are guesses at the diagonal
/// of its Hessian.
pub(super) fn minimise(
    point: &mut [f64],
    curvatures: &[f64],
    mut function: impl FnMut(&[f64], &mut [f64]) -> f64,
) -> f64 {
    let scales: Vec<f64> = curvatures.iter().map(|curvature| curvature.sqrt().recip()).collect();
    let origin = point.to_vec();
    let unscale = |scaled: &[f64], point: &mut [f64]| {
        for (((point, origin), scaled), scale) in
            point.iter_mut().zip(&origin).zip(scaled).zip(&scales)
        {
            *point = origin + scaled * scale;
        }
    };
    let mut evaluate = |scaled: Vec<f64>| {
        let mut gradient = vec![0.0; scaled.len()];
        unscale(&scaled, point);
        let value = function(point, &mut gradient);
        gradient.iter_mut().zip(&scales).for_each(|(slope, scale)| *slope *= scale);
        (scaled, value, gradient)
    };
    let mut memory = Lbfgs::new(origin.len(), 8);
    let (mut here, mut value, mut gradient) = evaluate(vec![0.0; origin.len()]);
    for _ in 0..30 {
        memory.update_hessian(&gradient, &here);
        let mut uphill = gradient.clone();
        memory.apply_hessian(&mut uphill);
        let slope: f64 = uphill.iter().zip(&gradient).map(|(a, b)| a * b).sum();
        // Armijo's rule: shorten the step until it gains a share of what the slope promises.
        let mut steps = (0..8).map(|tries| 0.3f64.powi(tries));
        let Some(next) = steps.find_map(|step| {
            let next = evaluate(here.iter().zip(&uphill).map(|(x, up)| x - step * up).collect());
            (next.1 < value - 1e-4 * step * slope.abs()).then_some(next)
        }) else {
            break;
        };
        let gain = value - next.1;
        (here, value, gradient) = next;
        if gain < 0.1 {
            break;
        }
    }
    unscale(&here, point);
    value
}
