//! A job's OpenCL C: its files, the headers they may include, and the text that a driver builds.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use regex_lite::Regex;
use xxhash_rust::xxh3::Xxh3;

use clpace_base::error::{Place, Result};
use clpace_base::files;
use clpace_base::limits;

/// The folder is the first group where it is quoted, and else the second.
pub const INCLUDE_OPTION: &str = r#"(?:^|\s)-I\s*(?:"([^"]*)"|(\S+))"#;

/// Other ways in which options can bring in a header.
const HEADER_OPTIONS: [&str; 6] =
    ["-include", "-isystem", "-iquote", "-idirafter", "-imacros", "__has_include"];

/// A source or a header, as it was when it was read.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// Where it lies, or a name for text that has no file.
    pub path: PathBuf,
    /// Its contents.
    pub text: String,
}

impl SourceFile {
    /// Refuses a file that is past the limit on sources.
    pub fn read(path: PathBuf) -> Result<Self> {
        let text = files::read_text(&path, limits::SOURCE_FILE_BYTES)?;
        Ok(Self { text: crate::raw_string::unwrapped(text, &Place::new(path.display()))?, path })
    }
}

/// All the text that decides what a driver builds.
#[derive(Clone, Debug)]
pub struct Source {
    /// The files that are joined into the program, in order.
    pub files: Vec<SourceFile>,
    /// Every header that an `#include` could mean, whatever conditions surround it.
    headers: Vec<SourceFile>,
    /// Every path at which a driver may look for one of them, whether or not a file is there.
    pub header_paths: BTreeSet<PathBuf>,
    /// Where headers are looked for, in order.
    pub(crate) search_folders: Vec<PathBuf>,
    words: HashSet<String>,
    /// A macro or an option names a header, so `headers` may lack some.
    pub has_unknown_headers: bool,
    /// The job's build options.
    pub options: String,
    /// An `-I` for each source's folder.
    include_options: String,
    /// Covers the text of the files and headers, and the job's options.
    pub digest: u128,
}

impl Source {
    /// `folder` is where the driver runs, so relative `-I` options start there.
    pub fn new(files: Vec<SourceFile>, options: &str, folder: &Path) -> Result<Self> {
        let own_folders: Vec<PathBuf> =
            files.iter().map(|file| files::folder_of(&file.path).to_owned()).collect();
        let named_folders = captures(INCLUDE_OPTION, options);
        let search: Vec<PathBuf> =
            own_folders.iter().cloned().chain(named_folders.iter().map(|name| folder.join(name))).collect();
        let Found { headers, paths: header_paths, is_incomplete } = find_headers(&files, &search)?;
        let has_unknown_headers = is_incomplete || HEADER_OPTIONS.iter().any(|it| options.contains(it));

        let texts = || files.iter().chain(&headers).map(|file| file.text.as_str()).chain([options]);
        let words = texts().flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let words = words.collect::<HashSet<_>>().into_iter().map(str::to_owned).collect();
        let mut digest = Xxh3::new();
        for text in texts() {
            digest.update(text.as_bytes());
            digest.update(b"\0");
        }

        let mut includes: Vec<String> =
            own_folders.iter().filter_map(|own| include_option(own, folder)).collect();
        includes.dedup();
        let options = options.to_owned();
        let include_options = includes.join(" ");
        Ok(Self {
            files,
            headers,
            header_paths,
            search_folders: search,
            words,
            has_unknown_headers,
            options,
            include_options,
            digest: digest.digest128(),
        })
    }

    /// The job's options, after an `-I` for each source's folder.
    pub fn driver_options(&self) -> String {
        format!("{} {}", self.include_options, self.options)
    }

    /// The sources, and then the headers.
    pub fn all_files(&self) -> impl Iterator<Item = &SourceFile> {
        self.files.iter().chain(&self.headers)
    }

    /// Whether the files, the headers or the options have this whole word.
    pub fn mentions(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    /// False only where defining the macro `name` cannot change the program.
    pub fn may_use(&self, name: &str) -> bool {
        let may_be_pasted = || self.all_files().any(|file| file.text.contains("##"));
        self.mentions(name) || self.options.contains(name) || self.has_unknown_headers || may_be_pasted()
    }

    /// The first line that holds `word`, from the kernel's own start where that can be found.
    pub fn place_in(&self, kernel: &str, word: &str) -> Option<Place> {
        let mut starts = self.start_of(kernel).into_iter().chain(self.all_files().map(|file| (file, 0)));
        starts.find_map(|(file, start)| {
            let line = file.text[start..].lines().position(|line| has_word(line, word))?;
            Some(Place::new(file.path.display()).at_line(file.text[..start].matches('\n').count() + line + 1))
        })
    }

    /// As `find`, but within one kernel if that has a match.
    pub fn find_in(&self, kernel: &str, pattern: &str) -> Vec<String> {
        if let Some((file, start)) = self.start_of(kernel) {
            let next_kernel = Regex::new(r"\b(__)?kernel\s").expect("the pattern is a valid constant");
            let rest = &file.text[start..];
            let end = next_kernel.find(rest).map_or(rest.len(), |next| next.start());
            let found = captures(pattern, &rest[..end]);
            if !found.is_empty() {
                return found;
            }
        }
        self.find(pattern)
    }

    /// The file that has a kernel, and the offset of its `void` there.
    pub fn start_of(&self, kernel: &str) -> Option<(&SourceFile, usize)> {
        let head = Regex::new(&format!(r"\bvoid\s+{}\s*\(", regex_lite::escape(kernel))).ok()?;
        self.all_files().find_map(|file| Some((file, head.find(&file.text)?.start())))
    }

    /// The first group of each match of `pattern` in the files and headers.
    pub fn find(&self, pattern: &str) -> Vec<String> {
        self.all_files().flat_map(|file| captures(pattern, &file.text)).collect()
    }

    /// The driver reads headers from disk at each build, so an edit would mix two programs in one result.
    pub fn check_headers_unchanged(&self) -> Result<()> {
        for header in &self.headers {
            if SourceFile::read(header.path.clone())?.text != header.text {
                let error = Place::new(header.path.display()).error("the header changed while it was in use");
                return Err(error.fix("run the command again"));
            }
        }
        Ok(())
    }

    /// The files between two pieces of our own, numbered so that the compiler's log has the user's lines.
    pub fn between(&self, before: &str, after: &str) -> String {
        // NVIDIA's cache is keyed on this text alone, and would miss an edited header.
        let mut text = format!("// {:x}\n{before}", self.digest);
        for file in &self.files {
            let name = file.path.display().to_string().replace(['\\', '"', '\n'], "/");
            let _ = write!(text, "\n#line 1 \"{name}\"\n{}\n", with_anchored_includes(file));
        }
        text + "\n#line 1 \"<clpace>\"\n" + after
    }
}

/// Gives a compiler's log the lines that the `#line` directives of `text` ask for. NVIDIA's ignores them.
pub fn relocate_log(text: &str, log: &str) -> String {
    let numbered = (1..).zip(text.lines());
    let starts: Vec<(usize, &str)> = numbered
        .filter_map(|(at, line)| Some((at, line.strip_prefix("#line 1 \"")?.strip_suffix('"')?)))
        .collect();
    let relocate = |line: &str| {
        let (number, rest) = line.strip_prefix("<kernel>:")?.split_once(':')?;
        let number: usize = number.parse().ok()?;
        let (directive, file) = starts.iter().rfind(|(at, _)| *at < number)?;
        Some(format!("{file}:{}:{rest}", number - directive))
    };
    log.lines().map(|line| relocate(line).unwrap_or_else(|| line.to_owned())).collect::<Vec<_>>().join("\n")
}

/// Whether `word` occurs in `text`, other than as part of a longer name.
pub fn has_word(text: &str, word: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|found| found == word)
}

/// For each match, the first group that took part in it.
pub fn captures(pattern: &str, text: &str) -> Vec<String> {
    let Ok(pattern) = Regex::new(pattern) else { return Vec::new() };
    let first_group =
        |groups: regex_lite::Captures| Some(groups.iter().skip(1).flatten().next()?.as_str().into());
    pattern.captures_iter(text).filter_map(first_group).collect()
}

/// Relative where it can be.
fn include_option(own: &Path, folder: &Path) -> Option<String> {
    option_for_folder(&own.strip_prefix(folder).map_or(own.to_owned(), |below| Path::new(".").join(below)))
}

/// The `-I` option for a folder. `None` where its path has a quotation mark, which no option can hold.
pub fn option_for_folder(folder: &Path) -> Option<String> {
    match folder.display().to_string() {
        path if path.contains('"') => None,
        path if path.contains(char::is_whitespace) => Some(format!("-I \"{path}\"")),
        path => Some(format!("-I {path}")),
    }
}

/// The file's text, with the whole path for each header that lies beside it. A driver is given text, so
/// it cannot look there as a C compiler would.
fn with_anchored_includes(file: &SourceFile) -> String {
    let mut text = file.text.clone();
    for name in captures(r#"#[ \t]*include[ \t]*"([^"\n]+)""#, &file.text) {
        let beside = std::path::absolute(files::folder_of(&file.path).join(&name));
        if let Ok(path) = beside
            && path.is_file()
        {
            text = text.replace(&format!("include \"{name}\""), &format!("include \"{}\"", path.display()));
        }
    }
    text
}

#[derive(Default)]
struct Found {
    headers: Vec<SourceFile>,
    paths: BTreeSet<PathBuf>,
    is_incomplete: bool,
}

fn find_headers(files: &[SourceFile], search: &[PathBuf]) -> Result<Found> {
    let mut pending = files.to_vec();
    let mut seen = HashSet::new();
    let mut found = Found::default();
    while let Some(file) = pending.pop() {
        found.is_incomplete |= file.text.contains("__has_include");
        for operand in
            captures(r#"(?m)(?:^|\*/)[ \t]*#[ \t]*include\b[ \t]*("[^"\n]*"|<[^>\n]*>|\S+)"#, &file.text)
        {
            let name = operand.trim_matches(['"', '<', '>']);
            found.is_incomplete |= name == operand;
            let folders = search.iter().map(PathBuf::as_path).chain([files::folder_of(&file.path)]);
            for path in folders.map(|folder| folder.join(name)) {
                found.paths.insert(path.clone());
                if !path.is_file() || !seen.insert(path.canonicalize().map_err(files::unreadable(&path))?) {
                    continue;
                }
                if seen.len() > limits::HEADERS {
                    let message = format!("more headers than the limit of {}", limits::HEADERS);
                    return Err(Place::new(file.path.display()).error(message));
                }
                let header = SourceFile::read(path)?;
                pending.push(header.clone());
                found.headers.push(header);
            }
        }
    }
    Ok(found)
}
