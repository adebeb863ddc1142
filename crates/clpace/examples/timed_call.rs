//! The library's form of each command, for `benchmarks/growth.py`, which makes the files and gives the
//! arguments: `COMMAND SIZE FILE...`. It prints the seconds that the call took, with its data already in memory.

use std::error::Error;
use std::time::Instant;

use clpace::model::minimize::Data;
use clpace::{Compared, JobDraft, Options, Over, SolveOptions, SplitOptions, TuneOptions};

type Fallible<T> = Result<T, Box<dyn Error>>;

fn floats(path: &str) -> Fallible<Vec<f32>> {
    Ok(std::fs::read(path)?.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
}

fn main() -> Fallible<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [command, size, files @ ..] = &arguments[..] else {
        return Err("expected COMMAND SIZE FILE...".into());
    };
    let options = Options { fresh: !["export", "run"].contains(&command.as_str()), ..Options::default() };
    let arrays = files.iter().filter(|it| it.ends_with(".bin")).map(|it| floats(it));
    let mut arrays = arrays.collect::<Fallible<Vec<_>>>()?.into_iter();
    let program = clpace::Wrapped { command: files.iter().map(Into::into).collect(), ..Default::default() };
    let solve = |work| SolveOptions { work: Some(work), ..Default::default() };

    let started = Instant::now();
    match (command.as_str(), files.first(), arrays.next().zip(arrays.next())) {
        ("minimize", Some(source), Some((x, y))) => {
            let data = vec![Data::Held("x".into(), x.into()), Data::Held("y".into(), y.into())];
            let problem = clpace::Problem::new(clpace::Objective::open(source)?, vec![(0.0, 5.0); 3]);
            let settings = clpace::MinimizeOptions { solve: solve(20_000), ..Default::default() };
            clpace::minimize(&clpace::Problem { data, ..problem }, &options, &settings)?;
        }
        (_, Some(job), Some((u, v))) => {
            let draft = JobDraft::open(job)?.set(&format!("h={size}"))?;
            call_on_job(command, &draft.input("u", u).expect("v", v), options)?;
        }
        ("tsp", Some(cities), _) => {
            let settings = clpace::TspOptions { ants: Some(16), solve: solve(160), ..Default::default() };
            clpace::tsp(&clpace::Cities::read(cities)?, &options, &settings)?;
        }
        ("gallery", ..) => {
            let (workload, sets) = (Some("reduction".into()), vec![format!("n={size}")]);
            clpace::gallery(&options, &clpace::GalleryOptions { workload, sets, ..Default::default() })?;
        }
        ("init", Some(source), _) => {
            drop(clpace::init(&JobDraft::open(source)?.global("1").validate()?, source, &options)?)
        }
        ("trace", ..) => {
            drop(clpace::trace(&program, &options, &clpace::TraceOptions { every: true, capture: None })?)
        }
        ("boost", ..) => drop(clpace::boost(&program, &options, &Default::default())?),
        ("run", ..) => drop(clpace::run(&program, &options)?),
        ("devices", ..) => drop(clpace::devices(&options)?),
        ("probe", ..) => drop(clpace::probe(&options)?),
        ("store", ..) => drop(clpace::list_store(&options)?),
        _ => return Err(format!("no call for `{command}`").into()),
    }
    println!("{}", started.elapsed().as_secs_f64());
    Ok(())
}

fn call_on_job(command: &str, draft: &JobDraft, options: Options) -> Fallible<()> {
    let job = draft.validate()?;
    let search = TuneOptions { budget: Some(24), ..Default::default() };
    match command {
        "bench" => drop(clpace::bench(&job, &options, &Default::default())?),
        "tune" => drop(clpace::tune(&job, &options, &search)?),
        "export" => drop(clpace::export(&job, &options)?),
        "pick" => drop(clpace::pick_for(&[job], &options, &Default::default())?),
        "portability" => drop(clpace::portability(&job, &options, &Default::default(), &search)?),
        "compare" => {
            drop(clpace::compare(Compared::Job(job.clone().into()), Compared::Job(job.into()), &options)?)
        }
        "scale" => {
            let settings =
                clpace::ScaleOptions { over: vec![Over::parse("local_x=50,100,200")?], ..Default::default() };
            clpace::scale(draft, &Options { fresh: false, ..options }, &settings)?;
        }
        "split" => {
            let halves = SplitOptions { partition: vec![1, 1], ..Default::default() };
            clpace::split(&job, &Options { device: Some("cpu".into()), ..options }, &halves)?;
        }
        _ => return Err(format!("no call for `{command}`").into()),
    }
    Ok(())
}
