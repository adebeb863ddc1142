//! TSPLIB's files of problems and of tours.

use std::collections::HashMap;
use std::ops::Range;

use super::metric::in_triangle;
use super::{Cities, Metric};
use clpace_base::error::{InputError, Place, Result, excerpt};
use clpace_results::TspResult;

/// A file's `KEY: value` lines and its sections.
struct Parts<'a> {
    place: &'a Place,
    entries: HashMap<String, Entry<'a>>,
}

struct Entry<'a> {
    place: Place,
    value: &'a str,
    /// A section's lines, each with its number.
    lines: Vec<(usize, &'a str)>,
}

impl<'a> Parts<'a> {
    fn parse(text: &'a str, place: &'a Place) -> Result<Self> {
        let mut entries = HashMap::<String, Entry>::new();
        let mut section = None;
        let lines = text.split(if text.contains('\n') { '\n' } else { '\r' }).map(str::trim);
        for (number, line) in (1..).zip(lines).filter(|(_, line)| !line.is_empty()) {
            let (key, value) = line.split_once(':').unwrap_or((line, ""));
            let is_key = line.starts_with(char::is_alphabetic) && !key.trim().contains(char::is_whitespace);
            let key = if is_key { key.trim().to_uppercase() } else { String::new() };
            if key == "EOF" {
                break;
            } else if key.ends_with("_SECTION") || is_key && line.contains(':') {
                section = if key.ends_with("_SECTION") { Some(key.clone()) } else { None };
                let entry = Entry { place: place.at_line(number), value: value.trim(), lines: Vec::new() };
                if entries.insert(key.clone(), entry).is_some() && key != "COMMENT" {
                    return Err(place.at_line(number).error(format!("{key} is given twice")));
                }
            } else if let Some(entry) = section.as_ref().and_then(|key| entries.get_mut(key)) {
                entry.lines.push((number, line));
            } else if !entries.is_empty() || !line.contains(char::is_alphabetic) {
                let message = format!("expected `KEY: value` or a section, not `{}`", excerpt(line));
                return Err(place.at_line(number).error(message));
            }
        }
        Ok(Self { place, entries })
    }

    fn need(&self, key: &str) -> Result<&Entry<'a>> {
        self.entries.get(key).ok_or_else(|| self.place.error(format!("the file has no {key}")))
    }
}

impl Entry<'_> {
    /// Some files have a remark after it.
    fn word(&self) -> String {
        self.value.split_whitespace().next().unwrap_or_default().to_uppercase()
    }

    fn unsupported(&self, key: &str) -> InputError {
        self.place.error(format!("{key} `{}` is not supported", excerpt(self.value)))
    }

    fn words(&self) -> impl Iterator<Item = (usize, &str)> {
        self.lines.iter().flat_map(|(number, line)| line.split_whitespace().map(|word| (*number, word)))
    }

    fn number(&self, (line, word): (usize, &str)) -> Result<f64> {
        match word.parse::<f64>() {
            Ok(number) if number.abs() <= clpace_base::limits::COORDINATE => Ok(number),
            _ => Err(self.place.at_line(line).error(format!("`{}` is no usable number", excerpt(word)))),
        }
    }

    fn too_short(&self, found: usize, wanted: usize, things: &str) -> InputError {
        let place = self.lines.last().map_or(self.place.clone(), |(line, _)| self.place.at_line(*line));
        place.error(format!("the section ends after {found} {things}, but DIMENSION asks for {wanted}"))
    }

    /// Each city's number and point.
    fn points(&self, count: usize, axes: usize) -> Result<(Vec<i64>, Vec<[f64; 3]>)> {
        let mut numbers = Vec::new();
        let mut points = Vec::new();
        let mut seen = HashMap::new();
        for &(line, text) in &self.lines {
            let place = self.place.at_line(line);
            let words = text.split_whitespace().collect::<Vec<_>>();
            let number = match words[0].parse::<i64>() {
                Ok(number @ 0..) if words.len() == 1 + axes => Some(number),
                _ => None,
            };
            let number = number.ok_or_else(|| {
                place.error(format!(
                    "expected a city's number and {axes} coordinates, not `{}`",
                    excerpt(text)
                ))
            })?;
            if let Some(earlier) = seen.insert(number, line) {
                return Err(place.error(format!("city {number} is already on line {earlier}")));
            } else if numbers.len() == count {
                return Err(place.error(format!("more cities than the DIMENSION of {count}")));
            }
            let mut point = [0.0; 3];
            for (coordinate, word) in point.iter_mut().zip(&words[1..]) {
                *coordinate = self.number((line, word))?;
            }
            numbers.push(number);
            points.push(point);
        }
        if numbers.len() < count {
            Err(self.too_short(numbers.len(), count, "cities"))
        } else {
            Ok((numbers, points))
        }
    }

    /// The lower triangle. For a symmetric matrix, one triangle's columns are the other's rows.
    fn matrix(&self, count: usize, format: &Entry) -> Result<Vec<f64>> {
        let columns: fn(usize, usize) -> Range<usize> = match format.word().as_str() {
            "FULL_MATRIX" => |_, count| 0..count,
            "UPPER_ROW" | "LOWER_COL" => |row, count| row + 1..count,
            "LOWER_ROW" | "UPPER_COL" => |row, _| 0..row,
            "UPPER_DIAG_ROW" | "LOWER_DIAG_COL" => |row, count| row..count,
            "LOWER_DIAG_ROW" | "UPPER_DIAG_COL" => |row, _| 0..row + 1,
            _ => return Err(format.unsupported("EDGE_WEIGHT_FORMAT")),
        };
        let found = self.words().count();
        let wanted = (0..count).map(|row| columns(row, count).len()).sum();
        if let Some((line, _)) = self.words().nth(wanted) {
            return Err(self
                .place
                .at_line(line)
                .error(format!("more weights than the {wanted} of DIMENSION {count}")));
        } else if found < wanted {
            return Err(self.too_short(found, wanted, "weights"));
        }
        let mut lengths = vec![0.0; in_triangle(count, 0)];
        let is_full = wanted == count * count;
        let pairs = (0..count).flat_map(|row| columns(row, count).map(move |column| (row, column)));
        for ((row, column), word) in pairs.zip(self.words()).filter(|((row, column), _)| row != column) {
            let length = self.number(word)?;
            let mirrored = std::mem::replace(&mut lengths[in_triangle(row, column)], length);
            if is_full && column < row && mirrored != length {
                let from = row + 1;
                let to = column + 1;
                let message = format!(
                    "asymmetric weights are not supported: {from} to {to} is {length}, and back {mirrored}"
                );
                return Err(self.place.at_line(word.0).error(message));
            }
        }
        Ok(lengths)
    }
}

pub fn read(text: &str, place: &Place) -> Result<Cities> {
    const KNOWN: [&str; 3] = ["NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION"];
    let parts = Parts::parse(text, place)?;
    if let Some(kind) = parts.entries.get("TYPE").filter(|kind| kind.word() != "TSP") {
        return Err(kind.unsupported("TYPE").fix("give a symmetric problem, of TYPE `TSP`"));
    }
    let unknown =
        parts.entries.iter().filter(|(key, _)| key.ends_with("_SECTION") && !KNOWN.contains(&key.as_str()));
    if let Some((key, entry)) = unknown.min_by_key(|(_, entry)| entry.place.line()) {
        let meaning =
            if key == "FIXED_EDGES_SECTION" { ": a tour cannot be held to fixed edges" } else { "" };
        return Err(entry.place.error(format!("{key} is not supported{meaning}")));
    }
    let dimension = parts.need("DIMENSION")?;
    let kind = parts.need("EDGE_WEIGHT_TYPE")?;
    let count: usize =
        dimension.value.parse().map_err(|_| dimension.place.error("DIMENSION is no number of cities"))?;
    let metric = match kind.word().as_str() {
        "EUC_2D" => Metric::Euclidean2D,
        "EUC_3D" => Metric::Euclidean3D,
        "CEIL_2D" => Metric::Ceiling,
        "ATT" => Metric::Att,
        "MAN_2D" | "MAN_3D" => Metric::Manhattan,
        "MAX_2D" | "MAX_3D" => Metric::Maximum,
        "GEO" => Metric::Geo,
        "EXPLICIT" => Metric::Explicit(Vec::new()),
        _ => return Err(kind.unsupported("EDGE_WEIGHT_TYPE")),
    };
    metric.check_count(count, &dimension.place)?;
    if !matches!(metric, Metric::Explicit(_)) {
        let axes = if kind.word().ends_with("3D") { 3 } else { 2 };
        let (numbers, points) = parts.need("NODE_COORD_SECTION")?.points(count, axes)?;
        return Cities::new(numbers, metric, points, place);
    }
    let lengths = parts.need("EDGE_WEIGHT_SECTION")?.matrix(count, parts.need("EDGE_WEIGHT_FORMAT")?)?;
    let mut cities = Cities::new((1..=count as i64).collect(), Metric::Explicit(lengths), Vec::new(), place)?;
    if let Some(section) =
        parts.entries.get("DISPLAY_DATA_SECTION").or(parts.entries.get("NODE_COORD_SECTION"))
    {
        let mut shown: Vec<_> =
            section.points(count, 2).map(|(numbers, points)| numbers.into_iter().zip(points))?.collect();
        shown.sort_by_key(|(number, _)| *number);
        cities.display = shown.into_iter().map(|(_, [x, y, _])| [x, y]).collect();
    }
    Ok(cities)
}

/// Each city's place in `numbers`.
pub fn read_tour(text: &str, numbers: &[i64], place: &Place) -> Result<Vec<u32>> {
    let mut unvisited: HashMap<i64, u32> = numbers.iter().copied().zip(0..).collect();
    let parts = Parts::parse(text, place)?;
    let visit = |(line, word): (usize, &str)| {
        let unknown =
            || place.at_line(line).error(format!("`{}` is no city, or is visited twice", excerpt(word)));
        word.parse().ok().and_then(|number| unvisited.remove(&number)).ok_or_else(unknown)
    };
    let order = parts
        .need("TOUR_SECTION")?
        .words()
        .take_while(|it| it.1 != "-1")
        .map(visit)
        .collect::<Result<_>>()?;
    match unvisited.keys().min() {
        Some(missed) => Err(place.error(format!("the tour misses city {missed}"))),
        None => Ok(order),
    }
}

/// As a `.tour` file.
pub fn tour_text(result: &TspResult) -> String {
    let cities: String = result.tour.iter().map(|city| format!("{city}\n")).collect();
    format!(
        "NAME : {}.tour\nCOMMENT : Length {}\nTYPE : TOUR\nDIMENSION : {}\nTOUR_SECTION\n{cities}-1\nEOF\n",
        result.name.replace(char::is_control, " "),
        result.length,
        result.tour.len()
    )
}
