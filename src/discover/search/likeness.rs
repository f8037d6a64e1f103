//! Whether one motif is a copy, a shift or a piece of another.

use ndarray::Array2;

use crate::discover::options::Rules;
use crate::motif::Shape;

/// Motifs more alike than this are one motif.
pub(in crate::discover) const SAME_MOTIF: f32 = 0.8;

/// Motifs that others are compared with.
#[derive(Clone)]
pub(super) struct Known {
    shapes: Vec<Shape>,
    background: Vec<f64>,
    strands: usize,
}

impl Known {
    pub fn new(background: &[f64], rules: &Rules) -> Self {
        Self { shapes: Vec::new(), background: background.to_vec(), strands: *rules.strands.end() }
    }

    pub fn is_empty(&self) -> bool {
        self.shapes.is_empty()
    }

    pub fn add(&mut self, matrix: &Array2<f64>) {
        self.shapes.push(Shape::new(matrix, &self.background, self.strands));
    }

    /// Whether a motif is unlike all of these.
    pub fn is_new(&self, matrix: &Array2<f64>) -> bool {
        self.is_below(SAME_MOTIF, matrix)
    }

    /// Adds a motif if it is new. Returns whether it is.
    pub fn add_if_new(&mut self, matrix: &Array2<f64>) -> bool {
        self.add_if_below(SAME_MOTIF, matrix)
    }

    /// Adds a motif if its likeness to all of these is below `most`. Returns whether it is.
    pub fn add_if_below(&mut self, most: f32, matrix: &Array2<f64>) -> bool {
        let is_below = self.is_below(most, matrix);
        if is_below {
            self.add(matrix);
        }
        is_below
    }

    fn is_below(&self, most: f32, matrix: &Array2<f64>) -> bool {
        self.is_empty() || {
            let shape = Shape::new(matrix, &self.background, self.strands);
            self.shapes.iter().all(|known| shape.likeness(known) < most)
        }
    }
}
