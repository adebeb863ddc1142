//! Directives: headers, conditions and definitions.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use clpace_base::error::Result;

use super::macros::{Fault, Macros};
use super::tokens::{self, Kind, Token};
use super::{Location, MOST_DEPTH, MOST_TOKENS, builtins, condition, parse};
use crate::text::{Source, SourceFile, captures};

/// A program's tokens, and the files that their locations name.
pub struct Preprocessed {
    pub tokens: Vec<Token>,
    pub files: Vec<PathBuf>,
}

/// Where reading stands within one `#if`.
#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    /// None has been taken yet.
    Waiting,
    Done,
}

struct Preprocessor<'a> {
    source: &'a Source,
    files: Vec<&'a SourceFile>,
    macros: Macros,
    read_once: HashSet<usize>,
    /// By the name and the file that names it, since looking costs system calls.
    found_headers: HashMap<(String, usize), Option<usize>>,
    tokens_read: usize,
    output: Vec<Token>,
}

pub fn preprocess(source: &Source, macros: &[(String, String)]) -> Result<Preprocessed> {
    let files: Vec<&SourceFile> = source.all_files().collect();
    let paths: Vec<PathBuf> = files.iter().map(|file| file.path.clone()).collect();
    let mut reader = Preprocessor {
        source,
        files,
        macros: Macros::default(),
        read_once: HashSet::new(),
        found_headers: HashMap::new(),
        tokens_read: 0,
        output: Vec::new(),
    };
    let options = captures(r#"(?:^|\s)-D\s*((?:"[^"]*"|\S)+)"#, &source.options)
        .into_iter()
        .map(|it| it.replace('"', ""));
    let from_options = options.map(|it| if it.contains('=') { it.replacen('=', " ", 1) } else { it + " 1" });
    for definition in from_options.chain(macros.iter().map(|(name, text)| format!("{name} {text}"))) {
        reader.macros.define(&tokens::lines(&definition, 0).concat());
    }
    for file in 0..source.files.len() {
        reader.read(file, 0).map_err(|(at, message)| at.place(&paths).error(message))?;
    }
    Ok(Preprocessed { tokens: reader.output, files: paths })
}

impl Preprocessor<'_> {
    fn read(&mut self, file: usize, depth: usize) -> std::result::Result<(), Fault> {
        let (mut branches, mut code): (Vec<(Branch, Location)>, _) = (Vec::new(), Vec::new());
        self.tokens_read += tokens::weight(&self.files[file].text);
        for line in tokens::lines(&self.files[file].text, file as u32) {
            let (at, is_taken) = (line[0].at, branches.last().is_none_or(|it| it.0 == Branch::Taken));
            self.tokens_read += line.len();
            self.check_size(at)?;
            if !line[0].is("#") {
                if is_taken {
                    code.extend(line);
                }
                continue;
            }
            let [_, directive, rest @ ..] = &line[..] else { continue };
            let name = &*directive.text;
            match name {
                "if" | "ifdef" | "ifndef" if !is_taken => branches.push((Branch::Done, at)),
                "if" | "ifdef" | "ifndef" => branches.push((self.branch(directive, rest)?, at)),
                "elif" | "else" | "endif" => {
                    let (before, start) =
                        branches.pop().ok_or_else(|| (at, format!("`#{name}` has no `#if`")))?;
                    if name != "endif" {
                        let now = if before == Branch::Waiting {
                            self.branch(directive, rest)?
                        } else {
                            Branch::Done
                        };
                        branches.push((now, start));
                    }
                }
                _ if !is_taken => {}
                // It may stand among a macro's arguments, so the code before it is not expanded yet.
                "pragma" if !rest.first().is_some_and(|it| it.is("once")) => {
                    code.push(self.pragma(rest, at)?);
                }
                _ => {
                    self.emit(std::mem::take(&mut code))?;
                    self.obey(directive, rest, file, depth)?;
                }
            }
        }
        if let Some((_, at)) = branches.pop() {
            return Err((at, "this `#if` has no `#endif`".into()));
        }
        self.emit(code)
    }

    fn check_size(&self, at: Location) -> std::result::Result<(), Fault> {
        if self.tokens_read.max(self.output.len()) > MOST_TOKENS {
            return Err((at, format!("the source has more tokens than the limit of {MOST_TOKENS}")));
        }
        Ok(())
    }

    /// Expands code into the output, where each `_Pragma("…")` becomes a pragma.
    fn emit(&mut self, code: Vec<Token>) -> std::result::Result<(), Fault> {
        for token in self.macros.expand(code)? {
            match &self.output[..] {
                [.., operator, _, text]
                    if token.is(")") && operator.is("_Pragma") && text.kind == Kind::Quoted =>
                {
                    let words =
                        tokens::lines(&text.text[1..text.text.len() - 1].replace("\\\"", "\""), 0).concat();
                    let words: Vec<Token> =
                        words.into_iter().map(|it| Token { at: token.at, ..it }).collect();
                    let pragma = self.pragma(&words, token.at)?;
                    self.output.truncate(self.output.len() - 3);
                    self.output.push(pragma);
                }
                _ => self.output.push(token),
            }
        }
        Ok(())
    }

    /// Compilers expand the macros in a loop's hints, but not in a pragma such as `OPENCL EXTENSION`.
    fn pragma(&mut self, words: &[Token], at: Location) -> std::result::Result<Token, Fault> {
        let text = match words {
            [first, rest @ ..] if first.is("unroll") || first.is("clang") => {
                format!("{} {}", first.text, tokens::spell(&self.macros.expand(rest.to_vec())?))
            }
            _ => tokens::spell(words),
        };
        Ok(Token::new(Kind::Pragma, format!("#pragma {text}").trim_end(), at))
    }

    fn obey(
        &mut self,
        directive: &Token,
        rest: &[Token],
        file: usize,
        depth: usize,
    ) -> std::result::Result<(), Fault> {
        let at = directive.at;
        match (&*directive.text, rest) {
            ("define", _) => self.macros.define(rest).ok_or((at, "the macro's head is malformed".into()))?,
            ("undef", [name, ..]) => self.macros.undefine(&name.text),
            ("pragma", _) => drop(self.read_once.insert(file)),
            ("error", _) => return Err((at, format!("#error {}", tokens::spell(rest)))),
            ("line" | "warning", _) => {}
            _ if directive.kind == Kind::Number => {}
            ("include", [first, ..]) => {
                let words =
                    if first.kind == Kind::Word { self.macros.expand(rest.to_vec())? } else { rest.to_vec() };
                let name = tokens::spell(&words);
                let header = match self.found_headers.get(&(name.clone(), file)) {
                    Some(&known) => known,
                    None => self.find_header(name.trim_matches(['"', '<', '>']), file),
                };
                self.found_headers.insert((name.clone(), file), header);
                let header = header.ok_or_else(|| (at, format!("cannot find the header {name}")))?;
                if depth == MOST_DEPTH {
                    return Err((at, format!("headers nest deeper than the limit of {MOST_DEPTH}")));
                }
                if !self.read_once.contains(&header) {
                    self.read(header, depth + 1)?;
                }
            }
            (name, _) => return Err((at, format!("`#{name}` is no directive that clpace knows"))),
        }
        Ok(())
    }

    /// Beside the file that names it, and else in the first folder of the search path that has it.
    fn find_header(&self, name: &str, from: usize) -> Option<usize> {
        let beside = clpace_base::files::folder_of(&self.files[from].path);
        let folders = [beside].into_iter().chain(self.source.search_folders.iter().map(PathBuf::as_path));
        let path = folders.map(|folder| folder.join(name)).find(|path| path.is_file())?;
        let is_it = |own: &Path| own == path || own.canonicalize().ok() == path.canonicalize().ok();
        self.files.iter().position(|file| is_it(&file.path))
    }

    fn branch(&mut self, directive: &Token, rest: &[Token]) -> std::result::Result<Branch, Fault> {
        let is_defined = rest.first().is_some_and(|name| self.macros.has(&name.text));
        let holds = match &*directive.text {
            "else" => true,
            "ifdef" => is_defined,
            "ifndef" => !is_defined,
            _ => self.evaluate(rest, directive.at)?,
        };
        Ok(if holds { Branch::Taken } else { Branch::Waiting })
    }

    fn evaluate(&mut self, condition: &[Token], at: Location) -> std::result::Result<bool, Fault> {
        let condition = self.macros.expand(self.without_defined(condition))?;
        let number = |token: Token| match token.kind {
            Kind::Word => match builtins::constant_value(&token.text).unwrap_or(0) {
                value if value < 0 => vec![
                    Token::new(Kind::Punctuator, "-", at),
                    Token::new(Kind::Number, &(-value).to_string(), at),
                ],
                value => vec![Token::new(Kind::Number, &value.to_string(), at)],
            },
            _ => vec![token],
        };
        let expr = parse::lone_expression(
            self.without_defined(&condition).into_iter().flat_map(number).collect(),
            at,
        )?;
        Ok(condition::value(&expr).ok_or((at, "the condition is no integer constant".into()))? != 0)
    }

    fn without_defined(&self, mut tokens: &[Token]) -> Vec<Token> {
        let mut output = Vec::new();
        while let [first, rest @ ..] = tokens {
            let (name, after) = match rest {
                [open, name, _, after @ ..] if first.is("defined") && open.is("(") => (Some(name), after),
                [name, after @ ..] if first.is("defined") => (Some(name), after),
                _ => (None, rest),
            };
            output.push(match name {
                Some(name) => {
                    Token::new(Kind::Number, if self.macros.has(&name.text) { "1" } else { "0" }, first.at)
                }
                None => first.clone(),
            });
            tokens = after;
        }
        output
    }
}
