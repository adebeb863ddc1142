//! Sums of multiples of unknowns, and of their products.

use std::collections::BTreeMap;

/// The least and the greatest value.
pub type Range = (i128, i128);
/// The unknowns that are multiplied, in order. Most often it is only one.
pub type Product = Vec<usize>;

/// The end of a range that stands for no end.
pub const ENDLESS: i128 = 1 << 110;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sum {
    pub constant: i128,
    /// No factor is zero.
    pub terms: BTreeMap<Product, i128>,
}

impl Sum {
    pub fn of(constant: i128) -> Self {
        Self { constant, ..Self::default() }
    }

    pub fn unknown(which: usize) -> Self {
        Self { constant: 0, terms: [(vec![which], 1)].into() }
    }

    pub fn as_constant(&self) -> Option<i128> {
        if self.terms.is_empty() { Some(self.constant) } else { None }
    }

    pub fn unknowns(&self) -> impl Iterator<Item = usize> {
        self.terms.keys().flatten().copied()
    }

    fn add_term(&mut self, mut product: Product, factor: i128) {
        if product.is_empty() {
            self.constant += factor;
            return;
        }
        product.sort_unstable();
        let total = self.terms.remove(&product).unwrap_or(0) + factor;
        if total != 0 {
            self.terms.insert(product, total);
        }
    }

    /// Adds `factor` times `other`.
    pub fn plus(&self, factor: i128, other: &Self) -> Self {
        let mut sum = self.raised(factor * other.constant);
        for (product, own) in &other.terms {
            sum.add_term(product.clone(), factor * own);
        }
        sum
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(-1, other)
    }

    pub fn raised(&self, by: i128) -> Self {
        Self { constant: self.constant + by, terms: self.terms.clone() }
    }

    pub fn scaled(&self, factor: i128) -> Self {
        Self::default().plus(factor, self)
    }

    pub fn times(&self, other: &Self) -> Self {
        let mut sum = other.scaled(self.constant);
        for (product, factor) in &self.terms {
            sum.add_term(product.clone(), factor * other.constant);
            for (other_product, other_factor) in &other.terms {
                sum.add_term([&product[..], other_product].concat(), factor * other_factor);
            }
        }
        sum
    }

    pub fn renamed(&self, rename: impl Fn(usize) -> usize) -> Self {
        let mut sum = Self::of(self.constant);
        for (product, factor) in &self.terms {
            sum.add_term(product.iter().map(|it| rename(*it)).collect(), *factor);
        }
        sum
    }

    /// The sum that this unknown is multiplied by.
    pub fn multiplier_of(&self, which: usize) -> Self {
        let mut sum = Self::default();
        for (product, factor) in &self.terms {
            if let Some(nth) = product.iter().position(|it| *it == which) {
                sum.add_term([&product[..nth], &product[nth + 1..]].concat(), *factor);
            }
        }
        sum
    }

    /// Where each unknown may have any value in its own range.
    pub fn range(&self, range_of: impl Fn(usize) -> Range) -> Range {
        let (mut low, mut high) = (self.constant, self.constant);
        for (product, &factor) in &self.terms {
            let (least, most) = range_of_term(factor, product, &range_of);
            (low, high) = (low + least, high + most);
            if [least, most, low, high].iter().any(|it| it.abs() >= ENDLESS) {
                return (-ENDLESS, ENDLESS);
            }
        }
        (low, high)
    }
}

pub fn range_of_term(factor: i128, product: &[usize], range_of: impl Fn(usize) -> Range) -> Range {
    let (mut low, mut high) = (factor, factor);
    for &which in product {
        let (least, most) = range_of(which);
        let corners =
            [(low, least), (low, most), (high, least), (high, most)].map(|(a, b)| a.saturating_mul(b));
        (low, high) =
            corners.iter().fold((i128::MAX, i128::MIN), |(low, high), it| (low.min(*it), high.max(*it)));
        if low <= -ENDLESS || high >= ENDLESS {
            return (-ENDLESS, ENDLESS);
        }
    }
    (low, high)
}

pub fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}
