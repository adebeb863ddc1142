//! A caller's changes to arguments, which take the place of the job's own keys that exclude them.

use clpace_base::error::{Place, Result};

use super::JobDraft;
use crate::data::HeldArray;
use crate::description::{Argument, ArgumentTable, Form, Setting};

/// Keys of an argument that hold a path.
const PATH_KEYS: &[&str] = &["file", "expect", "save"];

impl JobDraft {
    /// `NAME=VALUE` or `NAME.KEY=VALUE`, as under `[args]`.
    pub fn arg(mut self, assignment: &str) -> Result<Self> {
        let (path, text, place) = self.split_assignment("arg", assignment)?;
        let mut keys = path.split('.');
        let name = keys.next().expect("a split has a first part");
        let mut change = Setting::empty_table(&place);
        change.put(&keys.collect::<Vec<_>>(), Setting::from_flag(text, &place)?);
        if !self.folder.as_os_str().is_empty() {
            anchor_paths(&mut change, |name| crate::matrix::is_part(&self.description, name));
        }
        if let Argument::Table(table) = Argument::from(change.clone()) {
            self.make_room(name, &table);
        }
        self.description.args.entry(name.into()).or_insert(ArgumentTable::at(&place).into()).merge(change);
        Ok(self)
    }

    /// Gives a buffer its starting contents from memory.
    #[must_use]
    pub fn input(mut self, buffer: &str, array: impl Into<HeldArray>) -> Self {
        let (table, name) = self.hold(buffer, format!("the data of `{buffer}`"), array.into());
        (table.file, table.fill, table.range) = (Some(name), None, None);
        self
    }

    /// Gives a buffer's right answer from memory.
    #[must_use]
    pub fn expect(mut self, buffer: &str, array: impl Into<HeldArray>) -> Self {
        let (table, name) = self.hold(buffer, format!("the expected `{buffer}`"), array.into());
        table.expect = Some(name);
        self
    }

    /// Keeps the array, and gives the buffer's keys and the setting that stands for the array.
    fn hold(&mut self, buffer: &str, name: String, array: HeldArray) -> (&mut ArgumentTable, Setting) {
        // The array's name says where it came from.
        let setting = Setting::scalar(&*name, &Place::default());
        self.held.insert(name, array);
        let empty = ArgumentTable::at(&self.description.place);
        let argument = self.description.args.entry(buffer.into()).or_insert(empty.clone().into());
        if argument.as_table().is_none() {
            *argument = empty.into();
        }
        let Argument::Table(table) = argument else { unreachable!("it was just made a table") };
        (table, setting)
    }

    fn make_room(&mut self, buffer: &str, change: &ArgumentTable) {
        let keys = change.entries().into_iter().map(|(key, _)| (buffer.to_owned(), key.to_owned()));
        self.changed_keys.extend(keys);
        let Some(argument) = self.description.args.get_mut(buffer) else { return };
        // A further key must not drop the data of `x = "random"` or `x = "in.npy"`.
        if let Argument::Value(short) = argument
            && let Some(table) = ArgumentTable::from_short_form(short, &self.folder)
        {
            *argument = table.into();
        }
        let Argument::Table(own) = argument else { return };
        // Two changes that contradict each other are reported later, except that a file always wins.
        let drop_own = |key: &str, setting: &mut Option<Setting>| {
            if !self.changed_keys.contains(&(buffer.into(), key.into())) {
                *setting = None;
            }
        };
        let is_random = |fill: &Option<Setting>| fill.as_ref().is_some_and(|it| it.mentions("random"));
        if change.file.is_some() {
            (own.fill, own.range) = (None, None);
        }
        if change.fill.is_some() || change.range.is_some() {
            drop_own("file", &mut own.file);
        }
        if change.fill.is_some() && !is_random(&change.fill) {
            drop_own("range", &mut own.range);
        }
        if change.range.is_some() && !is_random(&own.fill) {
            drop_own("fill", &mut own.fill);
        }
        if change.len.is_some() {
            drop_own("shape", &mut own.shape);
        }
        if change.shape.is_some() {
            drop_own("len", &mut own.len);
        }
    }
}

/// A path on the command line is relative to the working directory, not to the job file.
fn anchor_paths(change: &mut Setting, is_of_matrix: impl Fn(&str) -> bool) {
    let Form::Table(table) = &mut change.form else { return };
    for (key, entry) in table {
        if PATH_KEYS.contains(&key.as_str())
            && let Some(path) = entry.as_text()
            && !is_of_matrix(path)
            && let Ok(path) = std::path::absolute(path)
        {
            *entry = Setting::scalar(&*path.to_string_lossy(), &entry.place);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_replaces_only_the_keys_that_exclude_it() {
        for (own, flags, expected) in [
            ("{ len = 4, range = [0, 9] }", &["x.fill=i"][..], r#"{"len":4,"fill":"i"}"#),
            ("{ range = [0, 9] }", &["x.fill=random"], r#"{"range":[0,9],"fill":"random"}"#),
            ("{ fill = 'i' }", &["x.range=[0,9]"], r#"{"range":[0,9]}"#),
            ("{ fill = [1, 'random'] }", &["x.range=[0,9]"], r#"{"fill":[1,"random"],"range":[0,9]}"#),
            ("{ file = 'a.npy' }", &["x={fill=1}"], r#"{"fill":1}"#),
            ("{ file = 'a.npy' }", &["x.range=[0,9]"], r#"{"range":[0,9]}"#),
            ("{ fill = 'random', range = [0, 9] }", &["x.file=a.npy"], r#"{"file":"a.npy"}"#),
            ("{ len = 4 }", &["x.shape=[3,3]"], r#"{"shape":[3,3]}"#),
            ("{ shape = [3, 3] }", &["x.len=4"], r#"{"len":4}"#),
            ("'random'", &["x.len=4"], r#"{"fill":"random","len":4}"#),
            ("{}", &["x.shape=[2,2]", "x.len=4"], r#"{"shape":[2,2],"len":4}"#),
        ] {
            let draft = JobDraft::from_toml(&format!("args.x = {own}")).unwrap();
            let draft = flags.iter().fold(draft, |draft, flag| draft.arg(flag).unwrap());
            assert_eq!(draft.description.args["x"].to_setting().to_json().to_string(), expected, "{own}");
        }
    }
}
