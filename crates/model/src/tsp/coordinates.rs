//! Cities from a table.

use std::collections::HashSet;

use super::{Cities, Metric};
use crate::error::{Place, Result};
use crate::sheet::Sheet;

pub fn read(sheet: &Sheet, place: &Place) -> Result<Cities> {
    let named = |names: &[&str]| names.iter().find_map(|name| sheet.find(name));
    let starting = |starts: &[&str]| {
        let first_word =
            |name: &str| name.to_lowercase().split(|c: char| !c.is_alphabetic()).next().map(String::from);
        named(starts).or(sheet
            .header
            .iter()
            .position(|name| first_word(name).is_some_and(|it| starts.contains(&&*it))))
    };
    let on_earth = starting(&["latitude", "lat"]).zip(starting(&["longitude", "lon", "lng", "long"]));
    let id = named(&["id", "city", "node", "number"]);
    let numeric: Vec<usize> =
        (0..sheet.width).filter(|&column| sheet.is_numeric(column) && Some(column) != id).collect();
    let (metric, (x, y)) = match (named(&["x"]).zip(named(&["y"])), on_earth, &numeric[..]) {
        _ if named(&["z"]).is_some() => {
            return Err(place.error("a table with `z` is not supported; TSPLIB's EUC_3D is"));
        }
        (Some(columns), ..) => (Metric::Exact, columns),
        (_, Some(columns), _) => (Metric::GreatCircle, columns),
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
    let (xs, ys) = (sheet.numbers(x)?, sheet.numbers(y)?);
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
    let ids = id.or(Some(0).filter(|&first| counts_rows(sheet, first)));
    let numbers =
        ids.filter(|column| ![x, y].contains(column)).and_then(|column| whole_and_distinct(sheet, column));
    let numbers = numbers.unwrap_or_else(|| (1..=xs.len() as i64).collect());
    Cities::new(numbers, metric, xs.iter().zip(ys).map(|(&x, y)| [x, y, 0.0]).collect(), place)
}

fn whole_and_distinct(sheet: &Sheet, column: usize) -> Option<Vec<i64>> {
    let numbers: Vec<i64> = sheet.cells(column).map(|(_, cell)| cell.parse().ok()).collect::<Option<_>>()?;
    let distinct = numbers.iter().collect::<HashSet<_>>().len() == numbers.len();
    // A tour file ends at -1.
    (distinct && numbers.iter().all(|it| *it >= 0)).then_some(numbers)
}

/// Whether the column numbers the rows, from 0 or 1, in any order.
fn counts_rows(sheet: &Sheet, column: usize) -> bool {
    whole_and_distinct(sheet, column)
        .is_some_and(|numbers| numbers.iter().all(|it| *it <= numbers.len() as i64))
}
