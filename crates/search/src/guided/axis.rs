//! The order and roundness of one dimension's values, whatever order they were listed in.

use clpace_space::Dimension;

/// A dimension that has more than one value.
pub struct Axis {
    /// Its place among all the dimensions.
    pub dimension: usize,
    /// Indices of the values, from the smallest number to the largest, then the categories.
    pub ascending: Vec<u32>,
    /// For each value, its place in `ascending`.
    pub places: Vec<usize>,
    /// Each value as a number, unless any is a category.
    pub numbers: Option<Vec<f64>>,
}

impl Axis {
    pub fn all(dimensions: &[Dimension]) -> Vec<Self> {
        let varying = dimensions.iter().enumerate().filter(|(_, dimension)| dimension.values.len() > 1);
        varying.map(|(index, dimension)| Self::new(index, dimension)).collect()
    }

    fn new(index: usize, dimension: &Dimension) -> Self {
        let numbers: Vec<Option<f64>> =
            dimension.values.iter().map(|value| value.as_f64().filter(|number| number.is_finite())).collect();
        let key = |value: u32| numbers[value as usize].unwrap_or(f64::INFINITY);
        let mut ascending: Vec<u32> = (0..numbers.len() as u32).collect();
        ascending.sort_by(|&a, &b| key(a).total_cmp(&key(b)));
        let mut places = vec![0; ascending.len()];
        for (place, &value) in ascending.iter().enumerate() {
            places[value as usize] = place;
        }
        Self { dimension: index, ascending, places, numbers: numbers.into_iter().collect() }
    }

    /// Each value's logarithm, if all are positive.
    pub fn logarithms(&self) -> Option<Vec<f32>> {
        let numbers = self.numbers.as_ref()?;
        if numbers.iter().any(|&number| number <= 0.0) {
            return None;
        }
        Some(numbers.iter().map(|number| number.log2() as f32).collect())
    }

    /// Each value's size, if all are integers and some are not powers of two, so that roundness says
    /// something that size does not. Zero, which usually means "off", counts as one.
    pub fn uneven_integers(&self) -> Option<Vec<u64>> {
        let numbers = self.numbers.as_ref()?;
        if numbers.iter().any(|number| number.fract() != 0.0) {
            return None;
        }
        let integers: Vec<u64> = numbers.iter().map(|number| (number.abs() as u64).max(1)).collect();
        if integers.iter().all(|integer| integer.is_power_of_two()) { None } else { Some(integers) }
    }
}
