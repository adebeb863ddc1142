//! A sweep, as `--over` gives it.

use super::JobDraft;
use crate::error::{Place, Result, excerpt};
use crate::expr::{Expr, Scope, Value};

/// The most jobs that one sweep may make.
pub const MOST_POINTS: usize = 1024;

/// `NAME=V1,V2`, or `NAME,NAME=...` for names that move together.
#[derive(Clone, Debug)]
pub struct Over {
    pub names: Vec<String>,
    pub values: Vec<String>,
}

impl Over {
    pub fn parse(text: &str) -> Result<Self> {
        let place = Place::new(format!("--over {}", excerpt(text)));
        let (names, values) = text.split_once('=').ok_or_else(|| place.error("expected NAME=V1,V2,..."))?;
        let split = |text: &str| {
            text.split(',').map(|item| item.trim().to_owned()).filter(|it| !it.is_empty()).collect::<Vec<_>>()
        };
        let values = match values
            .contains(['[', '('])
            .then(|| Expr::parse(values, &Scope::default(), &place)?.eval(&[]))
            .transpose()?
        {
            Some(Value::List(items)) => items.iter().map(Value::to_string).collect(),
            Some(only) => vec![only.to_string()],
            None => split(values),
        };
        let over = Self { names: split(names), values };
        if over.names.is_empty() || over.values.is_empty() {
            Err(place.error("expected NAME=V1,V2,..."))
        } else {
            Ok(over)
        }
    }

    pub fn label(&self) -> String {
        self.names.join(",")
    }

    /// Every combination of the sweeps' values, with its draft. The last sweep changes fastest.
    pub fn drafts(sweeps: &[Self], draft: &JobDraft) -> Result<Vec<(Vec<String>, JobDraft)>> {
        if sweeps.iter().fold(1, |all: usize, it| all.saturating_mul(it.values.len())) > MOST_POINTS {
            return Err(Place::new("--over").error(format!("more points than the limit of {MOST_POINTS}")));
        }
        let mut points = vec![(Vec::new(), draft.clone())];
        for sweep in sweeps {
            let extended = points.iter().flat_map(|(values, draft)| {
                sweep.values.iter().map(move |value| {
                    let set = |draft: JobDraft, name: &String| draft.vary(name, value);
                    Ok((
                        [&values[..], std::slice::from_ref(value)].concat(),
                        sweep.names.iter().try_fold(draft.clone(), set)?,
                    ))
                })
            });
            points = extended.collect::<Result<_>>()?;
        }
        Ok(points)
    }
}
