//! The files that a job names. A draft can list them before it is valid, as a sweep's often is not.

use std::path::{Path, PathBuf};

use super::JobDraft;
use crate::description::{Argument, List, Setting};
use clpace_base::overwrites::{FileUse, Output};

use clpace_source::text::{self as source, SourceFile};

impl JobDraft {
    /// Every file that the job reads, for any back end, and those that it saves. Settings that are
    /// malformed are passed over, since `validate` reports them.
    pub fn files(&self) -> FileUse {
        let mut files = FileUse::reading(&self.path);
        files.inputs.extend(self.source_paths());
        for argument in self.description.args.values().chain(self.description.matrices.values()) {
            let (data, save) = match argument {
                Argument::Value(short) => ([Some(short), None], None),
                Argument::Table(table) => ([table.file.as_ref(), table.expect.as_ref()], table.save.as_ref()),
            };
            let paths = data.into_iter().flatten().filter_map(|setting| self.path_in(setting));
            // Text may also be an expression, or the name of an array in memory.
            files.inputs.extend(paths.filter(|path| path.is_file()));
            if let Some(save) = save
                && let Some(path) = self.path_in(save)
            {
                files.outputs.push(Output { place: save.place.clone(), path });
            }
        }
        files
    }

    /// The job without its `save` keys, for a baseline, whose output must not take the place of the job's.
    #[must_use]
    pub fn without_saves(mut self) -> Self {
        for argument in self.description.args.values_mut() {
            if let Argument::Table(table) = argument {
                table.save = None;
            }
        }
        self
    }

    fn path_in(&self, setting: &Setting) -> Option<PathBuf> {
        Some(crate::data::DataFile::new(self.folder.join(setting.as_text()?), setting.place.clone()).path)
    }

    fn source_paths(&self) -> Vec<PathBuf> {
        let job = &self.description;
        let builds: Vec<_> = (job.versions().map(|it| (&it.source, &it.options)))
            .chain(job.reference.iter().map(|it| (&it.source, &it.options)))
            .chain([(&job.source, &job.options)])
            .collect();
        let files = builds.iter().flat_map(|(source, _)| *source).flat_map(|list| &list.items);
        let mut paths: Vec<PathBuf> = files.map(|file| self.folder.join(&file.value)).collect();
        let options: Vec<String> =
            builds.iter().flat_map(|(_, options)| *options).map(List::joined).collect();
        let params = job.versions().flat_map(|it| it.params.values()).chain(job.params.values());
        let macros =
            params.flat_map(|it| it.terms()).chain(job.defines.values()).map(|it| format!("{} ", it.value));
        let readable =
            paths.iter().filter(|it| it.is_file()).filter_map(|it| SourceFile::read(it.clone()).ok());
        let sources = readable.chain(self.inline_source.clone()).collect();
        paths.extend(header_paths(sources, &options.join(" "), &macros.collect::<String>(), &self.folder));
        paths
    }
}

/// The headers that `sources` may include, with the sources themselves. Where a macro or an option names a
/// header, every word that is a file's name counts, in `macros` too.
pub fn header_paths(
    mut sources: Vec<SourceFile>,
    options: &str,
    macros: &str,
    folder: &Path,
) -> Vec<PathBuf> {
    let searched = options.replace("-isystem", "-I").replace("-iquote", "-I");
    let named_folders = source::captures(source::INCLUDE_OPTION, &searched);
    loop {
        let Ok(source) = source::Source::new(sources.clone(), &searched, folder) else { return Vec::new() };
        let known: Vec<PathBuf> = source.all_files().map(|file| file.path.clone()).collect();
        if !source.has_unknown_headers {
            return known;
        }
        let mut folders: Vec<PathBuf> = named_folders.iter().map(|name| folder.join(name)).collect();
        folders.extend(known.iter().map(|path| clpace_base::files::folder_of(path).to_owned()));
        folders.push(folder.to_owned());
        folders.dedup();
        let texts = source.all_files().map(|file| file.text.as_str()).chain([options, macros]);
        let words = texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && !"_-+./".contains(c)));
        let names = words.filter(|word| word.contains('.') && word.ends_with(char::is_alphabetic));
        let named = names.flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
        let mut found: Vec<PathBuf> = named.filter_map(|path| path.canonicalize().ok()).collect();
        found.sort();
        found.dedup();
        found.retain(|path| path.is_file() && !known.contains(path));
        let read: Vec<SourceFile> =
            found.into_iter().filter_map(|path| SourceFile::read(path).ok()).collect();
        if read.is_empty() {
            return known;
        }
        sources.extend(read);
    }
}
