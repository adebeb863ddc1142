//! How much real OpenCL C the front end takes: `front_end_coverage FOLDER [PRINTED]`.
//!
//! It counts the kernels of each `.cl` file under `FOLDER` that the first device builds. A kernel passes if its
//! file is parsed, every expression in it and in the functions that it calls has a type, and the printed file
//! builds into the same kernels. The printed files are kept under `PRINTED`, if that is given.

use std::collections::BTreeSet;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clpace_device::{Cancel, Device, Limits, Worker};
use clpace_source::syntax::{self, ExprKind, Printer, Stmt, TypeKind, Unit};
use clpace_source::text::{Source, SourceFile};

type Fallible<T> = Result<T, Box<dyn Error>>;

const BUILD_LIMIT: Duration = Duration::from_secs(60);

/// Kernels, by how far they got.
#[derive(Default)]
struct Counts {
    built: usize,
    parsed: usize,
    typed: usize,
    passed: usize,
}

struct Compiler {
    device: Device,
    worker: Worker,
}

impl Compiler {
    fn open() -> Fallible<Self> {
        let cancel = Cancel::default();
        let device = clpace_device::discover(&cancel).devices.into_iter().next().ok_or("no OpenCL device")?;
        let worker =
            device.open(Path::new("."), Limits { build: BUILD_LIMIT, launch: BUILD_LIMIT, cancel })?;
        Ok(Self { device, worker })
    }

    /// The names of the kernels that a program turns out to have.
    fn kernels(&mut self, text: String, options: &str) -> Fallible<Vec<String>> {
        if !self.worker.is_alive() {
            self.worker = self.device.open(Path::new("."), self.worker.limits.clone())?;
        }
        let built = self.worker.build(text, &format!("{options} -w"))?;
        self.worker.release(built.program)?;
        Ok(built.kernels.into_iter().map(|kernel| kernel.name).collect())
    }

    fn macros_for(&mut self, source: &Source) -> Fallible<Vec<(String, String)>> {
        let names = syntax::driver_macros_used(source, &[]);
        if names.is_empty() {
            return Ok(Vec::new());
        }
        Ok(syntax::read_macro_probe(&names, &self.kernels(syntax::macro_probe(&names), "")?))
    }
}

fn sources_under(folder: &Path) -> Fallible<BTreeSet<PathBuf>> {
    let mut found = BTreeSet::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(sources_under(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "cl") {
            found.insert(path);
        }
    }
    Ok(found)
}

fn check_types(unit: &Unit, kernel: &str) -> Fallible<()> {
    unit.function(kernel).ok_or("the tree has no such kernel")?;
    let (mut pending, mut seen) = (vec![kernel], BTreeSet::from([kernel]));
    while let Some(name) = pending.pop() {
        let bodies = unit.functions().filter(|it| &*it.name == name).filter_map(|it| it.body.as_deref());
        for expr in bodies.flat_map(Stmt::all_expressions) {
            if expr.ty.kind == TypeKind::Unknown {
                let text = Printer { variables: &unit.variables, records: &unit.records }.expr(expr);
                return Err(unit.place(expr.at).error(format!("`{text}` has no type")).into());
            }
            if let ExprKind::Call(called, _) = &expr.kind
                && seen.insert(called)
            {
                pending.push(called);
            }
        }
    }
    Ok(())
}

fn count(path: &Path, keep: Option<PathBuf>, compiler: &mut Compiler, counts: &mut Counts) -> Fallible<()> {
    let source = Source::new(vec![SourceFile::read(path.to_owned())?], "", Path::new("."))?;
    let Ok(kernels) = compiler.kernels(source.between("", ""), &source.driver_options()) else {
        return Err("not counted, since the driver does not build it".into());
    };
    counts.built += kernels.len();

    let unit = syntax::parse(&source, &compiler.macros_for(&source)?)?;
    counts.parsed += kernels.len();

    let mut typed = 0;
    for kernel in &kernels {
        match check_types(&unit, kernel) {
            Ok(()) => typed += 1,
            Err(cause) => println!("{kernel}: {cause}"),
        }
    }
    counts.typed += typed;

    let printed = syntax::print(&unit);
    if let Some(copy) = keep {
        std::fs::create_dir_all(clpace_base::files::folder_of(&copy))?;
        std::fs::write(copy, &printed)?;
    }
    if compiler.kernels(printed, "")? != kernels {
        return Err("the printed file has other kernels".into());
    }
    counts.passed += typed;
    Ok(())
}

fn main() -> Fallible<()> {
    let mut arguments = std::env::args_os().skip(1).map(PathBuf::from);
    let (folder, printed) = (arguments.next().ok_or("expected FOLDER [PRINTED]")?, arguments.next());
    let (mut compiler, mut counts) = (Compiler::open()?, Counts::default());
    for path in sources_under(&folder)? {
        let name = path.strip_prefix(&folder)?;
        if let Err(cause) = count(&path, printed.as_ref().map(|it| it.join(name)), &mut compiler, &mut counts)
        {
            println!("{}: {cause}", name.display());
        }
    }
    let Counts { built, parsed, typed, passed } = counts;
    if built == 0 {
        return Err("the driver builds no kernel in the folder".into());
    }
    let share = 100.0 * passed as f64 / built as f64;
    println!(
        "Of {built} kernels, {parsed} are parsed, {typed} are typed, and {passed} also build again: {share:.1}%"
    );
    Ok(())
}
