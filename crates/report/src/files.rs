//! Writing a report's page, charts and tables.

use std::path::{Path, PathBuf};

use clpace_base::error::{Place, Result};
use clpace_base::files::{check_writable, write_atomically};
use clpace_base::overwrites::{FileUse, Output};
use clpace_results::{Document, Outcome};

use crate::document::Section;
use crate::render::{draw, html, table};
use crate::{FigureSize, commands};

/// A report that is drawn, and not yet written. None of its files would replace a result or another of them.
pub struct Report {
    findings: Vec<String>,
    folders: Vec<PathBuf>,
    files: Vec<(Output, Vec<u8>)>,
}

impl Report {
    /// Reads the results, and draws the page and what goes into the folders for `charts` and `tables`.
    pub fn new(
        results: &[impl AsRef<Path>],
        page: &Path,
        charts: Option<&Path>,
        tables: Option<&Path>,
    ) -> Result<Self> {
        Self::with_figure_size(results, page, charts, tables, None)
    }

    /// Like `new`, with the size of each chart's PDF.
    pub fn with_figure_size(
        results: &[impl AsRef<Path>],
        page: &Path,
        charts: Option<&Path>,
        tables: Option<&Path>,
        size: Option<FigureSize>,
    ) -> Result<Self> {
        if page.extension().is_some_and(|it| it == "json") {
            return Err(Place::new(page.display())
                .error("the page would take a result's place")
                .fix("give `--out` a name that ends in .html"));
        }
        let documents = results
            .iter()
            .map(|path| crate::saved::read_result(path.as_ref()))
            .collect::<Result<Vec<_>>>()?;
        let mut sections: Vec<Section> = documents.iter().flat_map(commands::page_sections).collect();
        sections.extend(commands::sections_of_several(&documents));
        let failed = |cause: String| Place::new(page.display()).error(cause);
        let mut files =
            vec![(Output::new("--out", page), html::html(&sections).map_err(failed)?.into_bytes())];
        for (number, section) in (1..).zip(&sections) {
            // Titles are ours, never a user's, so they are safe in a path.
            let name = |title: &str, extension: &str| {
                format!("{number}-{}.{extension}", title.to_lowercase().replace(", ", "-").replace(' ', "-"))
            };
            if let Some(folder) = charts {
                for chart in section.charts() {
                    let output =
                        |extension| Output::new("--charts", folder.join(name(&chart.name, extension)));
                    files.push((output("svg"), draw::svg(chart).into_bytes()));
                    files.push((output("png"), draw::png(chart).map_err(failed)?));
                    files.push((output("pdf"), draw::pdf(chart, size).map_err(failed)?));
                }
            }
            if let Some(folder) = tables {
                for table in section.tables() {
                    let output =
                        |extension| Output::new("--tables", folder.join(name(&table.title, extension)));
                    files.push((output("csv"), table::csv(table)));
                    files.push((output("md"), table::markdown(table).into_bytes()));
                }
            }
        }
        let outputs = files.iter().map(|(output, _)| output.clone()).collect();
        FileUse { outputs, ..FileUse::reading(results) }.check()?;
        Ok(Self {
            findings: sections.into_iter().map(|section| section.finding).collect(),
            folders: charts.into_iter().chain(tables).map(Into::into).collect(),
            files,
        })
    }

    /// Writes every file that it can. The outcome lists those, and the error is the first failure.
    pub fn write(self) -> (Outcome, Result<()>) {
        let (mut files, mut saved) = (Vec::new(), Ok(()));
        for folder in &self.folders {
            let unmade =
                |cause| Place::new(folder.display()).error(format!("cannot make the folder: {cause}"));
            saved = saved.and(std::fs::create_dir_all(folder).map_err(unmade));
        }
        for (Output { path, .. }, bytes) in &self.files {
            saved = saved.and(write_atomically(path, bytes).map(|()| files.push(path.display().to_string())));
        }
        (Outcome::Report { findings: self.findings, files }, saved)
    }
}

/// Draws a `Report` and writes it.
pub fn write_report(
    results: &[impl AsRef<Path>],
    page: &Path,
    charts: Option<&Path>,
    tables: Option<&Path>,
) -> Result<Outcome> {
    let (outcome, saved) = Report::new(results, page, charts, tables)?.write();
    saved.map(|()| outcome)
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
    let (place, sections) = (Place::new(path.display()), commands::sections(outcome));
    let chart = sections.iter().flat_map(Section::charts).next();
    let chart = chart.ok_or_else(|| place.error("the result has nothing to draw"))?;
    write_atomically(
        path,
        &if is_png(path)? {
            draw::png(chart).map_err(|cause| place.error(cause))?
        } else {
            draw::svg(chart).into()
        },
    )
}

/// The page that a report of this one result would be.
pub fn page_of(document: &Document) -> std::result::Result<String, String> {
    html::html(&commands::page_sections(document))
}
