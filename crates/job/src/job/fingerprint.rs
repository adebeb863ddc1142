//! Taking a job's [`Fingerprint`].

use clpace_results::{Digest, Fingerprint};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use indexmap::IndexMap;
use serde_json::{Value as Json, json};
use xxhash_rust::xxh3::Xxh3;

use super::{Job, Local, Step};
use crate::description::{Argument, ArgumentTable, Form, Setting};
use clpace_base::error::Result;
use clpace_space::expr::Expr;

/// Rises when a part covers something else, or when the same job would get other data or a stricter check.
pub const FINGERPRINT_VERSION: u32 = 1;

const TOLERANCE_KEYS: [&str; 4] = ["check", "rtol", "atol", "count"];
/// Keys of an argument that change neither a launch nor its right answer.
const IDLE_KEYS: [&str; 3] = ["save", "split", "halo"];

impl Job {
    /// Reads the job's data files the first time.
    pub fn fingerprint(&self) -> Result<Fingerprint> {
        let whole =
            || Ok(Fingerprint { data: Some(self.data_digest()?), ..self.fingerprint_without_data()? });
        self.fingerprint.get_or_init(whole).clone()
    }

    /// For a lookup, which should not wait for large files.
    pub fn fingerprint_without_data(&self) -> Result<Fingerprint> {
        let kernels = self.steps.iter().filter_map(|step| step.kernel.as_deref());
        let sizes = self.size_vector()?;
        let is_all_seen =
            self.sources().all(|source| !source.has_unknown_headers) && self.draft.check_functions.is_empty();
        Ok(Fingerprint {
            version: FINGERPRINT_VERSION,
            program: kernels
                .fold(Digest::from(self.source.digest).as_str().to_owned(), |id, kernel| id + " " + kernel),
            launch: if is_all_seen { Some(self.launch_digest(&sizes)?) } else { None },
            sizes,
            data: None,
            tolerances: Some(self.args.iter().map(|(name, arg)| (name.clone(), tolerance_of(arg))).collect()),
        })
    }

    /// A key for the outcome of a whole search, which depends on the space too. `None` where a header cannot be seen.
    pub fn search_key(&self, circumstances: Json) -> Result<Option<Digest>> {
        let fingerprint = self.fingerprint()?;
        let params: Vec<_> = self.params.iter().map(|param| json!([param.name, param.values])).collect();
        let space = json!([params, texts(&self.constraints), texts(&self.filters), self.budget]);
        let counts: Vec<_> = [&self.flops, &self.bytes].map(|it| it.as_ref().map(Expr::text)).into();
        let ports = [&self.draft.description.openmp, &self.draft.description.cuda];
        Ok(fingerprint.launch.as_ref().map(|_| fingerprint.key(json!([space, counts, ports, circumstances]))))
    }

    fn launch_digest(&self, sizes: &IndexMap<String, u64>) -> Result<Digest> {
        let global_is_a_size = sizes.contains_key("global_x");
        let steps: Vec<Json> = self
            .steps
            .iter()
            .enumerate()
            .map(|(index, step)| describe_step(step, index == 0 && global_is_a_size))
            .collect();
        let other_sizes: BTreeMap<&String, Json> = (self.draft.description.sizes.iter())
            .filter(|(name, _)| !sizes.contains_key(*name))
            .map(|(name, size)| (name, size.to_setting().to_json()))
            .collect();
        let args: BTreeMap<&String, Json> = (self.args.iter())
            .filter_map(|(name, arg)| Some((name, self.part_that_varies(arg)?.to_json())))
            .collect();
        let macros: BTreeMap<&str, &str> = self.macros.formulas().collect();
        Ok(Digest::of(&json!([macros, steps, other_sizes, args])))
    }

    /// An argument's value or length, where it follows a parameter or the local size.
    fn part_that_varies(&self, arg: &Argument) -> Option<Setting> {
        let part = match arg.as_table() {
            Some(table) if table.file.is_some() => return None,
            Some(ArgumentTable { len: Some(len), .. }) => len.clone(),
            _ => arg.to_setting(),
        };
        let mut names = (self.params.iter().map(|param| param.name.as_str())).chain([
            "local_x",
            "local_y",
            "local_z",
            "local_size",
        ]);
        if names.any(|name| part.mentions(name)) { Some(part) } else { None }
    }

    fn data_digest(&self) -> Result<Digest> {
        let sizes = self.size_vector()?;
        let mut args: Vec<(&String, Json)> = Vec::new();
        for (name, arg) in &self.args {
            let is_a_size = sizes.contains_key(name) && arg.as_scalar().is_some();
            args.push((name, if is_a_size { Json::Null } else { self.describe_data(&arg.to_setting()) }));
        }
        if !self.positional {
            args.sort_by_key(|(name, _)| *name);
        }
        let reference = self.reference.as_ref().map(|it| {
            json!([
                it.source.as_ref().map(|source| Digest::from(source.digest)),
                describe_step(&it.step, false)
            ])
        });
        let default_locals = self.steps.iter().chain(self.reference.iter().map(|it| &it.step)).map(|step| {
            if let Local::Open { default: Some(sizes), .. } = &step.local { texts(sizes) } else { Vec::new() }
        });
        let default = json!([self.whole_default()?, default_locals.collect::<Vec<_>>()]);
        let mut parts =
            vec![json!(args), json!(self.positional), json!(self.short_form), json!(reference), default];
        // A trial that lost for a fault has another chance once faults are allowed.
        if self.allows_faults {
            parts.push(json!("allow_faults"));
        }
        Ok(Digest::of(&json!(parts)))
    }

    /// An argument's settings, with each file's contents in place of its path.
    fn describe_data(&self, setting: &Setting) -> Json {
        if let Form::Table(table) = &setting.form {
            let counts = |key: &str| !TOLERANCE_KEYS.contains(&key) && !IDLE_KEYS.contains(&key);
            let entries = table.iter().filter(|(key, _)| counts(key));
            return json!(entries.map(|(key, it)| (key, self.describe_data(it))).collect::<BTreeMap<_, _>>());
        }
        let Ok(file) = self.data_file(setting) else { return setting.to_json() };
        match file.held.as_ref().map(|held| held.digest()).or_else(|| hash_file(&file.path).ok()) {
            Some(hash) if file.member.is_some() => json!([Digest::from(hash), "npz", file.member]),
            Some(hash) => json!([Digest::from(hash), file.path.extension().map(|it| it.to_string_lossy())]),
            None => setting.to_json(),
        }
    }
}

fn tolerance_of(arg: &Argument) -> String {
    let Argument::Table(table) = arg else { return String::new() };
    let settings = TOLERANCE_KEYS.iter().zip([&table.check, &table.rtol, &table.atol, &table.count]);
    settings.filter_map(|(key, setting)| Some(format!("{key}={};", setting.as_ref()?.to_json()))).collect()
}

/// With `global_is_a_size`, a plain number of work-items is left to the fingerprint's sizes.
fn describe_step(step: &Step, global_is_a_size: bool) -> Json {
    let is_left_out = |text: &str| global_is_a_size && text.parse::<u64>().is_ok();
    let global: Vec<&str> =
        texts(&step.global).into_iter().map(|text| if is_left_out(text) { "" } else { text }).collect();
    let local = if let Local::Given(sizes) = &step.local { texts(sizes) } else { Vec::new() };
    let args: BTreeMap<_, _> =
        step.renames.iter().map(|(name, setting)| (name, setting.to_setting().to_json())).collect();
    let mut parts = vec![json!(step.kernel), json!(global), json!(local), json!(step.pad), json!(args)];
    parts.extend(step.conditions().map(|it| json!(it.text())));
    if let Some(it) = &step.starts {
        let names: Vec<&str> = it.changed_names().map(|name| name.value.as_str()).collect();
        parts.push(json!([
            it.steps,
            it.swaps.len(),
            names,
            it.flag.as_ref().map(|(name, stops_at_zero)| (&name.value, stops_at_zero))
        ]));
    }
    json!(parts)
}

fn texts(exprs: &[Expr]) -> Vec<&str> {
    exprs.iter().map(Expr::text).collect()
}

fn hash_file(path: &Path) -> std::io::Result<u128> {
    // A pipe or a device could be read only once, or for ever.
    if !path.is_file() {
        return Err(std::io::ErrorKind::NotFound.into());
    }
    let (mut file, mut hasher, mut chunk) = (File::open(path)?, Xxh3::new(), vec![0; 1 << 20]);
    loop {
        match file.read(&mut chunk)? {
            0 => return Ok(hasher.digest128()),
            read => hasher.update(&chunk[..read]),
        }
    }
}
