//! What a scalar's name suggests.

use super::Amount;

const STARTS: &str = "offset off ofs start begin first base origin shift pad padding min lo low lower dummy";
const STEPS: &str = "inc incx incy step do use is has enable flag mode option options dir direction";
const FEW: &str = "radius rad r half halo order level levels iter iters iterations niter degree channel channels ch \
                   kernel filter mask window win taps ksize factor scale binning";
const SIZES: &str = "n m size len length num count width w x nx cols columns dim stride pitch ld lda ldb ldc";
const TOTALS: &str = "total pixels npixels elements";
const HEIGHTS: &str = "height h ht rows nrows y ny";
const DEPTHS: &str = "depth d slices z nz";

/// The words of a name such as `numRows` or `a_start1`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, letter) in " ".chars().chain(name.chars()).zip(name.chars()) {
        if before.is_lowercase() && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphabetic() { letter.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

fn has_any(name: &str, list: &str) -> bool {
    words(name).iter().any(|word| list.split_whitespace().any(|known| known == word))
}

pub fn is_size(name: &str) -> bool {
    [SIZES, TOTALS, HEIGHTS, DEPTHS].iter().any(|list| has_any(name, list))
}

/// `lane` counts a vector's numbers, which often hold one size for each axis.
pub fn integer(name: &str, lane: usize, axes: usize) -> Amount {
    if has_any(name, STARTS) {
        Amount::Fixed(0.0)
    } else if has_any(name, STEPS) {
        Amount::Fixed(1.0)
    } else if has_any(name, FEW) {
        Amount::Fixed(3.0)
    } else if axes == 2 && has_any(name, TOTALS) {
        Amount::Area
    } else if axes > 1 && has_any(name, HEIGHTS) {
        Amount::Size(1)
    } else if axes > 2 && has_any(name, DEPTHS) {
        Amount::Size(2)
    } else {
        Amount::Size(lane.min(axes - 1))
    }
}

/// Random data lies between 0 and 1, so bounds enclose it and other values lie within it.
pub fn float(name: &str) -> Amount {
    if has_any(name, "min lo low lower black") {
        Amount::Fixed(0.0)
    } else if has_any(name, "max hi high upper white") {
        Amount::Fixed(1.0)
    } else if has_any(name, "eps epsilon delta tol tolerance dt") {
        Amount::Fixed(0.01)
    } else {
        Amount::Fixed(0.5)
    }
}
