//! A suite's comparison as JUnit XML, which CI systems show as tests.

use clpace_results::{Change, JobChange, SuiteComparison};
use minijinja::{Environment, Value, context};

use crate::document::Unit;
use crate::plain;

/// One test case for each job.
pub fn junit(suite: &SuiteComparison) -> String {
    let count = |name| suite.jobs.iter().filter(|job| element(job.status) == name).count();
    let values = context! {
        folder => suite.folder,
        commit => suite.against_commit,
        device => suite.device.name,
        failures => count("failure"),
        errors => count("error"),
        skipped => count("skipped"),
        seconds => format!("{:.3}", suite.jobs.iter().map(|job| job.seconds).sum::<f64>()),
        cases => suite.jobs.iter().map(case).collect::<Vec<_>>(),
    };
    // The template's extension makes every value escaped.
    let xml = Environment::new().render_named_str("junit.xml", include_str!("junit.xml"), values);
    // XML cannot hold these characters, even escaped.
    plain(&xml.expect("the template is a valid constant")).replace(['\u{fffe}', '\u{ffff}'], "") + "\n"
}

fn case(job: &JobChange) -> Value {
    let status = job.status.name();
    let summary = match &job.comparison {
        Some(compared) => format!("{status}: it takes {} the old time", Unit::Ratio.within(compared.ratio)),
        None => status.into(),
    };
    let seconds = format!("{:.3}", job.seconds);
    context! { job => job.job, message => job.message, element => element(job.status), status, summary, seconds }
}

/// A job that passes has none.
fn element(status: Change) -> &'static str {
    match status {
        Change::Broken => "error",
        Change::OutputChanged | Change::Slower => "failure",
        Change::New | Change::Removed | Change::NoBaseline => "skipped",
        Change::Faster | Change::Same | Change::Unclear => "",
    }
}
