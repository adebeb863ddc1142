//! From settings as they were written to the typed description. A new key of a job is read here.

use clpace_base::error::{Place, Result};
use clpace_space::expr::Value;
use indexmap::IndexMap;

use super::{
    Argument, BackendVersion, Form, JobDescription, LaunchDescription, List, ReferenceDescription,
    RepetitionDescription, Setting, StepDescription, Term, Text, Values,
};

impl JobDescription {
    /// Reads a table with the keys of a job file.
    pub fn from_setting(table: &Setting) -> Result<Self> {
        read_table(table, |keys| {
            Ok(Self {
                place: table.place.clone(),
                source: keys.optional("source")?,
                options: keys.optional("options")?,
                launch: read_launch(keys)?,
                constraints: keys.optional("constraints")?,
                flops: keys.optional("flops")?,
                bytes: keys.optional("bytes")?,
                budget: keys.optional("budget")?,
                objective: keys.optional("objective")?,
                allow_faults: keys.optional("allow_faults")?,
                split_axis: keys.optional("split_axis")?,
                guessed: keys.optional("guessed")?,
                matrices: keys.or_empty("matrices")?,
                sizes: keys.or_empty("sizes")?,
                params: keys.or_empty("params")?,
                defines: keys.or_empty("defines")?,
                steps: keys.or_empty("steps")?,
                args: keys.or_empty("args")?,
                reference: keys.optional("reference")?,
                openmp: keys.optional("openmp")?,
                cuda: keys.optional("cuda")?,
            })
        })
    }

    /// Reads the text of a job file. Errors name `file` and their line.
    pub fn from_toml(text: &str, file: &Place) -> Result<Self> {
        Self::from_setting(&Setting::from_toml(text, file)?)
    }
}

/// A table that notes the keys that it is asked for, so that any other can be refused.
struct Keys<'a> {
    table: &'a Setting,
    known: Vec<&'static str>,
}

impl Keys<'_> {
    fn optional<T: FromSetting>(&mut self, key: &'static str) -> Result<Option<T>> {
        self.known.push(key);
        self.table.table()?.get(key).map(T::read).transpose()
    }

    fn or_empty<T: FromSetting + Default>(&mut self, key: &'static str) -> Result<T> {
        Ok(self.optional(key)?.unwrap_or_default())
    }
}

fn read_table<T>(table: &Setting, read: impl FnOnce(&mut Keys) -> Result<T>) -> Result<T> {
    let mut keys = Keys { table, known: Vec::new() };
    let value = read(&mut keys)?;
    table.allow_keys(&keys.known)?;
    Ok(value)
}

fn read_launch(keys: &mut Keys) -> Result<LaunchDescription> {
    Ok(LaunchDescription {
        kernel: keys.optional("kernel")?,
        global: keys.optional("global")?,
        local: keys.optional("local")?,
        default_local: keys.optional("default_local")?,
        pad: keys.optional("pad")?,
    })
}

fn read_step(keys: &mut Keys) -> Result<StepDescription> {
    let place = keys.table.place.clone();
    let repetition = RepetitionDescription {
        when: keys.optional("when")?,
        repeat: keys.optional("repeat")?,
        swap: keys.optional("swap")?,
        clear: keys.optional("clear")?,
        until: keys.optional("until")?,
        go_on_while: keys.optional("while")?,
    };
    Ok(StepDescription {
        place,
        launch: read_launch(keys)?,
        repetition,
        steps: keys.or_empty("steps")?,
        args: keys.or_empty("args")?,
    })
}

trait FromSetting: Sized {
    fn read(setting: &Setting) -> Result<Self>;
}

impl FromSetting for StepDescription {
    fn read(setting: &Setting) -> Result<Self> {
        read_table(setting, read_step)
    }
}

impl FromSetting for ReferenceDescription {
    fn read(setting: &Setting) -> Result<Self> {
        read_table(setting, |keys| {
            Ok(Self {
                source: keys.optional("source")?,
                options: keys.optional("options")?,
                step: read_step(keys)?,
            })
        })
    }
}

impl FromSetting for BackendVersion {
    fn read(setting: &Setting) -> Result<Self> {
        read_table(setting, |keys| {
            Ok(Self {
                place: setting.place.clone(),
                source: keys.optional("source")?,
                kernel: keys.optional("kernel")?,
                options: keys.optional("options")?,
                constraints: keys.optional("constraints")?,
                params: keys.or_empty("params")?,
            })
        })
    }
}

impl FromSetting for Setting {
    fn read(setting: &Setting) -> Result<Self> {
        Ok(setting.clone())
    }
}

impl FromSetting for bool {
    fn read(setting: &Setting) -> Result<Self> {
        setting.flag()
    }
}

impl FromSetting for Text {
    fn read(setting: &Setting) -> Result<Self> {
        Ok(Self::new(setting.text()?, &setting.place))
    }
}

impl Term {
    /// A list is refused only where the term is used: it may be a key that has strayed into `[defines]`,
    /// for which there is better advice.
    pub(crate) fn from_setting(setting: &Setting) -> Result<Self> {
        let value = match &setting.form {
            Form::Scalar(value) => value.clone(),
            Form::List(items) => {
                Value::List(items.iter().map(|it| Ok(Self::from_setting(it)?.value)).collect::<Result<_>>()?)
            }
            Form::Table(_) => return Err(setting.mismatch("a number or an expression")),
        };
        Ok(Self::new(value, &setting.place))
    }
}

impl FromSetting for Term {
    fn read(setting: &Setting) -> Result<Self> {
        Self::from_setting(setting)
    }
}

impl FromSetting for Values {
    fn read(setting: &Setting) -> Result<Self> {
        match setting.form {
            Form::List(_) => List::read(setting).map(Self::Listed),
            _ => Term::read(setting).map(Self::Computed),
        }
    }
}

impl FromSetting for Argument {
    fn read(setting: &Setting) -> Result<Self> {
        Ok(setting.clone().into())
    }
}

impl<T: FromSetting> FromSetting for Vec<T> {
    fn read(setting: &Setting) -> Result<Self> {
        setting.items().iter().map(T::read).collect()
    }
}

impl<T: FromSetting> FromSetting for List<T> {
    fn read(setting: &Setting) -> Result<Self> {
        Ok(Self { items: Vec::read(setting)?, place: setting.place.clone() })
    }
}

impl<T: FromSetting> FromSetting for IndexMap<String, T> {
    fn read(setting: &Setting) -> Result<Self> {
        setting.table()?.iter().map(|(name, entry)| Ok((name.clone(), T::read(entry)?))).collect()
    }
}
