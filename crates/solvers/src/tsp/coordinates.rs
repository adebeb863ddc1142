//! Cities from a table.

use std::collections::HashSet;

use super::{Cities, Metric};
use crate::sheet::Sheet;
use clpace_base::error::{Place, Result};

const LATITUDE: [&str; 4] = ["latitude", "lat", "latitud", "breitengrad"];
const LONGITUDE: [&str; 6] = ["longitude", "lon", "lng", "long", "longitud", "längengrad"];

pub fn read(sheet: &Sheet, place: &Place) -> Result<Cities> {
    let named = |names: &[&str]| names.iter().find_map(|name| sheet.find(name));
    let in_plane = named(&["x"]).zip(named(&["y"]));
    let mut numeric: Vec<usize> = (0..sheet.width).filter(|&column| sheet.is_numeric(column)).collect();
    let on_earth = angle(sheet, &LATITUDE, &numeric).zip(angle(sheet, &LONGITUDE, &numeric));
    // A title may have one of these words above a coordinate.
    let is_no_angle = |column: &usize| on_earth.is_none_or(|(lat, lon)| ![lat, lon].contains(column));
    let id = named(&["id", "city", "node", "number"]).filter(is_no_angle);
    numeric.retain(|&column| Some(column) != id);
    let (metric, (x, y)) = match (in_plane, on_earth, &numeric[..]) {
        _ if named(&["z"]).is_some() => {
            return Err(place.error("a table with `z` is not supported; TSPLIB's EUC_3D is"));
        }
        (Some(columns), ..) => (Metric::Exact, columns),
        (_, Some((lat, lon)), _) if lat != lon => (Metric::GreatCircle, (lat, lon)),
        _ if hints_at_earth(sheet, &numeric) => {
            let error = place.error(
                "the header speaks of latitude or longitude, but it is unclear which columns hold them",
            );
            return Err(
                error.fix("name two columns of degrees `lat` and `lon`, or two in a plane `x` and `y`")
            );
        }
        (.., &[x, y]) => (Metric::Exact, (x, y)),
        (.., &[first, x, y]) if counts_rows(sheet, first) => (Metric::Exact, (x, y)),
        _ => {
            let error = place.error(format!(
                "of {} columns of numbers, it is unclear which are the coordinates",
                numeric.len()
            ));
            return Err(error.fix("name them `x` and `y`, or `lat` and `lon`, in a header"));
        }
    };
    let xs = sheet.numbers(x)?;
    let ys = sheet.numbers(y)?;
    let off_earth =
        sheet.cells(x).zip(&xs).find(|(_, it)| matches!(metric, Metric::GreatCircle) && it.abs() > 90.0);
    if let Some(((place, cell), _)) = off_earth {
        return Err(place.error(format!("the latitude {cell} is not within ±90")));
    }
    let mut seen = HashSet::new();
    let mut numbered =
        id.into_iter().flat_map(|id| sheet.cells(id)).filter(|(_, cell)| cell.parse::<i64>().is_ok());
    if let Some((place, cell)) = numbered.find(|(_, cell)| !seen.insert(*cell)) {
        return Err(place.error(format!("city {cell} is given twice")));
    }
    let ids = match id {
        None if counts_rows(sheet, 0) => Some(0),
        id => id,
    };
    let numbers = match ids {
        Some(column) if column != x && column != y => whole_and_distinct(sheet, column),
        _ => None,
    };
    let numbers = numbers.unwrap_or_else(|| (1..=xs.len() as i64).collect());
    Cities::new(numbers, metric, xs.iter().zip(ys).map(|(&x, y)| [x, y, 0.0]).collect(), place)
}

/// The column that has one of `names`, or else the only one of numbers with such a word, as `stop_lat` has.
fn angle(sheet: &Sheet, names: &[&str], numeric: &[usize]) -> Option<usize> {
    if let Some(column) = names.iter().find_map(|name| sheet.find(name)) {
        return Some(column);
    }
    let is_in_degrees = |column: &usize| {
        let own: Vec<String> = sheet.names(*column).flat_map(words).collect();
        let has = |wanted: &[&str]| own.iter().any(|word| wanted.contains(&word.as_str()));
        has(names) && !has(&["rad", "radians"])
    };
    match numeric.iter().copied().filter(is_in_degrees).collect::<Vec<_>>()[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// Whether one column of numbers is named as an angle, or the text above has both in any form, as in `INTPTLAT`.
fn hints_at_earth(sheet: &Sheet, numeric: &[usize]) -> bool {
    let mut own = numeric.iter().flat_map(|&column| sheet.names(column)).flat_map(words);
    let above = words(&sheet.preamble);
    let has = |names: &[&str]| {
        above.iter().any(|word| names.iter().any(|name| word.starts_with(name) || word.ends_with(name)))
    };
    own.any(|word| LATITUDE.contains(&&*word) || LONGITUDE.contains(&&*word))
        || has(&LATITUDE) && has(&LONGITUDE)
}

/// In lower case. `decimalLatitude` has two.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in text.chars() {
        if after_lower && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphabetic() { c } else { ' ' });
        after_lower = c.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

fn whole_and_distinct(sheet: &Sheet, column: usize) -> Option<Vec<i64>> {
    let numbers: Vec<i64> = sheet.cells(column).map(|(_, cell)| cell.parse().ok()).collect::<Option<_>>()?;
    let distinct = numbers.iter().collect::<HashSet<_>>().len() == numbers.len();
    // A tour file ends at -1.
    if distinct && numbers.iter().all(|it| *it >= 0) { Some(numbers) } else { None }
}

/// Whether the column numbers the rows, from 0 or 1, in any order.
fn counts_rows(sheet: &Sheet, column: usize) -> bool {
    whole_and_distinct(sheet, column)
        .is_some_and(|numbers| numbers.iter().all(|it| *it <= numbers.len() as i64))
}
