//! The little linear algebra that a Gaussian process needs.

/// Independent partial sums, which let the compiler use vector instructions.
const LANES: usize = 8;
/// Keeps the factor finite when rounding leaves a matrix barely positive definite.
const SMALLEST_PIVOT: f32 = 1e-4;

/// The dot product over the length of the shorter slice.
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let length = a.len().min(b.len());
    let (a_chunks, a_rest) = a[..length].as_chunks::<LANES>();
    let (b_chunks, b_rest) = b[..length].as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// Adds `factor` times `source` to `target`, over the length of the shorter slice.
pub fn add_scaled(target: &mut [f32], factor: f32, source: &[f32]) {
    for (target, source) in target.iter_mut().zip(source) {
        *target += factor * source;
    }
}

/// The inverse of a covariance matrix's Cholesky factor, as the rows of a lower triangle.
#[derive(Default)]
pub struct Whitener {
    rows: Vec<Vec<f32>>,
}

impl Whitener {
    /// Adds a variable, given its covariances with the earlier ones and its own variance.
    pub fn push(&mut self, covariances: &[f32], variance: f32) {
        let white = self.whiten(covariances);
        let scale = (variance - dot(&white, &white)).max(SMALLEST_PIVOT).sqrt().recip();
        let mut row = self.transposed_times(&white);
        row.push(-1.0);
        row.iter_mut().for_each(|entry| *entry *= -scale);
        self.rows.push(row);
    }

    /// The vector in coordinates where the covariance is the identity.
    pub fn whiten(&self, vector: &[f32]) -> Vec<f32> {
        self.rows.iter().map(|row| dot(row, vector)).collect()
    }

    /// The inverse covariance matrix times the vector.
    pub fn solve(&self, vector: &[f32]) -> Vec<f32> {
        self.transposed_times(&self.whiten(vector))
    }

    /// One row of the inverse covariance matrix, up to its diagonal.
    pub fn inverse_row(&self, index: usize) -> Vec<f32> {
        let mut sum = vec![0.0; index + 1];
        for row in self.rows.iter().skip(index) {
            add_scaled(&mut sum, row[index], row);
        }
        sum
    }

    fn transposed_times(&self, vector: &[f32]) -> Vec<f32> {
        let mut sum = vec![0.0; self.rows.len()];
        for (row, &factor) in self.rows.iter().zip(vector) {
            add_scaled(&mut sum, factor, row);
        }
        sum
    }
}
