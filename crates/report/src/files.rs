//! Writing a report's page, charts and tables.

use std::path::Path;

use clpace_model::error::{Place, Result};
use clpace_model::files::{check_writable, write_atomically};
use clpace_model::result::{Document, Outcome};

use crate::sections::{self, Section};

/// Reads every result before it writes anything.
pub fn write_report(
    results: &[impl AsRef<Path>],
    page: &Path,
    charts: Option<&Path>,
    tables: Option<&Path>,
) -> Result<Outcome> {
    if page.extension().is_some_and(|it| it == "json")
        || results.iter().any(|it| clpace_model::files::is_same_file(it.as_ref(), page))
    {
        return Err(Place::new(page.display())
            .error("the page would take a result's place")
            .fix("give `--out` a name that ends in .html"));
    }
    let documents = results.iter().map(|path| Document::read(path.as_ref())).collect::<Result<Vec<_>>>()?;
    let sections: Vec<Section> = documents.iter().flat_map(sections::of).collect();
    let mut files = Vec::new();
    let mut write = |path: &Path, bytes: &[u8]| {
        write_atomically(path, bytes).map(|()| files.push(path.display().to_string()))
    };
    let failed = |cause: String| Place::new(page.display()).error(cause);
    write(page, crate::page::html(&sections).map_err(failed)?.as_bytes())?;
    for folder in charts.iter().chain(&tables) {
        std::fs::create_dir_all(folder).map_err(|cause| {
            Place::new(folder.display()).error(format!("cannot make the folder: {cause}"))
        })?;
    }
    for (number, section) in (1..).zip(&sections) {
        // Titles are ours, never a user's, so they are safe in a path.
        let name = |title: &str, extension: &str| {
            format!("{number}-{}.{extension}", title.to_lowercase().replace(", ", "-").replace(' ', "-"))
        };
        for (folder, chart) in
            charts.iter().flat_map(|folder| section.charts.iter().map(move |chart| (folder, chart)))
        {
            write(&folder.join(name(&chart.table.title, "svg")), chart.svg().as_bytes())?;
            write(&folder.join(name(&chart.table.title, "png")), &chart.png().map_err(failed)?)?;
        }
        let all_tables = || section.charts.iter().map(|chart| &chart.table).chain(&section.tables);
        for (folder, table) in tables.iter().flat_map(|folder| all_tables().map(move |table| (folder, table)))
        {
            write(&folder.join(name(&table.title, "csv")), &table.csv())?;
            write(&folder.join(name(&table.title, "md")), table.markdown().as_bytes())?;
        }
    }
    Ok(Outcome::Report { findings: sections.into_iter().map(|section| section.finding).collect(), files })
}

fn is_png(path: &Path) -> Result<bool> {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some(extension @ ("png" | "svg")) => Ok(extension == "png"),
        _ => Err(Place::new(path.display()).error("a chart's name must end in .svg or .png")),
    }
}

/// Fails now if `write_chart` could not work later.
pub fn check_chart_path(path: &Path) -> Result<()> {
    is_png(path).and_then(|_| check_writable(path))
}

/// The first chart that a report would show.
pub fn write_chart(outcome: &Outcome, path: &Path) -> Result<()> {
    let (place, document) = (Place::new(path.display()), Document::new(outcome.clone(), Vec::new()));
    let chart = sections::of(&document).into_iter().flat_map(|section| section.charts).next();
    let chart = chart.ok_or_else(|| place.error("the result has nothing to draw"))?;
    write_atomically(
        path,
        &if is_png(path)? { chart.png().map_err(|cause| place.error(cause))? } else { chart.svg().into() },
    )
}

/// The page that a report of this one result would be.
pub fn page_of(document: &Document) -> std::result::Result<String, String> {
    crate::page::html(&sections::of(document))
}
