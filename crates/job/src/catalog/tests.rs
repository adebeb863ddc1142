use super::*;
use crate::JobDraft;

fn job_of(toml: &str, source: &str) -> Job {
    JobDraft::from_toml(toml).unwrap().with_source(source).validate().unwrap()
}

fn tiled(n: u64, more: &str) -> Job {
    job_of(&format!("{more}\nglobal = 'n // T'\nsizes.n = {n}\nparams.T = [1, 2, 8]"), "T R")
}

fn winner(job: &Job, tile: u64, local: u64) -> Tuned {
    let chosen = choice(job, &[tile.into()], [Some(vec![local])].into_iter(), Origin::Tuned).unwrap();
    let values = values_of(job, &chosen.configuration).unwrap();
    super::winner(job, &values, chosen.configuration, ("card", ""), 1.0).unwrap()
}

/// Through JSON, as a program gets it.
fn catalog(tuned: Vec<Tuned>) -> Catalog {
    Catalog::from_json(&serde_json::to_string(&Catalog { tuned }).unwrap()).unwrap()
}

#[test]
fn without_a_device_a_winner_serves_only_multiples_of_its_sizes() {
    let catalog = catalog(vec![winner(&tiled(64, ""), 2, 1), winner(&tiled(4096, ""), 8, 16)]);
    let choose = |job: Job, device| {
        let choice = catalog.choose(&job, device).unwrap();
        (choice.origin, choice.build_options, choice.configuration.launch.global[0])
    };
    assert_eq!(choose(tiled(4096, ""), "card"), (Origin::Tuned, "-DT=8".into(), 512));
    assert_eq!(choose(tiled(8192, ""), "card"), (Origin::NearestSize, "-DT=8".into(), 1024));
    assert_eq!(choose(tiled(2048, ""), "card"), (Origin::NearestSize, "-DT=2".into(), 1024));
    assert_eq!(choose(tiled(4104, ""), "card"), (Origin::Default, "-DT=1".into(), 4104));
    assert_eq!(choose(tiled(4097, ""), "card"), (Origin::Default, "-DT=1".into(), 4097));
    assert_eq!(choose(tiled(4096, ""), "other").0, Origin::Default);
    let edited = job_of("global = 'n // T'\nsizes.n = 4096\nparams.T = [1, 2, 8]", "T edited");
    assert_eq!(choose(edited, "card").0, Origin::Default);
}

#[test]
fn an_edit_leaves_as_much_evidence_as_it_does_not_touch() {
    let before = "local = 4\ndefines.R = 1\nargs.x.range = [0, 1]";
    let tuned = winner(&tiled(64, before), 2, 4);
    for (from, to, evidence) in [
        ("", "", Some(Evidence::Checked)),
        ("local = 4", "local = 4\nconstraints = ['T < 8']\nflops = 1", Some(Evidence::Checked)),
        ("[0, 1]", "[-1, 1]", Some(Evidence::Presumed)),
        ("local = 4", "local = 4\nargs.count = 'n // T'", Some(Evidence::Unchecked)),
        ("local = 4", "local = 4\npad = true", Some(Evidence::Unchecked)),
        ("R = 1", "R = 8", None),
        ("local = 4", "local = 8", None),
        ("local = 4", "local = 4\noptions = '-cl-mad-enable'", None),
        ("local = 4", "local = 4\nconstraints = ['T != 2']", None),
        ("local = 4", "local = 4\nargs.x.rtol = 0", None),
    ] {
        let job = tiled(64, &before.replacen(from, to, 1));
        assert_eq!(
            Offer::of(&tuned, &job, &job.fingerprint().unwrap()).map(|it| it.evidence),
            evidence,
            "{to}"
        );
    }
}

#[test]
fn a_winner_is_for_its_own_size_where_more_than_the_global_size_follows_that() {
    for (setting, built_in, conditions) in [
        ("local = 4", false, Some(1)),
        ("local = 4\ndefines.R = '2 * T'", false, Some(1)),
        ("local = 4\nconstraints = ['n % T == 0 and T <= n', 'T < 8']", false, Some(3)),
        ("local = 4\nconstraints = ['log2(n) < 20']", false, None),
        ("local = 'n // T // 8'", true, Some(1)),
        ("local = 4\ndefines.R = 'n'", true, Some(1)),
    ] {
        let tuned = winner(&tiled(64, setting), 2, 4);
        assert_eq!(
            (tuned.size_is_built_in, tuned.conditions.map(|it| it.len())),
            (built_in, conditions),
            "{setting}"
        );
    }
    let through_a_float =
        job_of("global = 'n'\nsizes = { n = 64, h = '1 / n' }\nparams.T = [2]\ndefines.R = 'h'", "R");
    assert!(winner(&through_a_float, 2, 4).size_is_built_in);
}

#[test]
fn a_size_that_only_the_kernel_sees_must_be_a_multiple_of_the_tuned_one() {
    let job = |k: u64| job_of(&format!("global = 64\nsizes.k = {k}\nparams.T = [1, 8]"), "T");
    let catalog = catalog(vec![Tuned { unfinished: true, ..winner(&job(1024), 8, 4) }]);
    let origins = [1024, 2048, 1000, 0].map(|k| catalog.choose(&job(k), "card").unwrap().origin);
    assert_eq!(origins, [Origin::Unfinished, Origin::NearestSize, Origin::Default, Origin::Default]);
}

#[test]
fn a_default_local_size_that_the_constraints_forbid_is_not_chosen() {
    let refusal = Catalog::default().choose(&tiled(64, "constraints = ['local_size >= 32']"), "card");
    assert!(refusal.unwrap_err().to_string().contains("forbid the default local size"));
}
