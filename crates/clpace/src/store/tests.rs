use clpace_results::{Configuration, Status, Trial};

use super::*;

fn options(home: &tempfile::TempDir) -> Options {
    Options { home: Some(home.path().into()), ..Options::default() }
}

fn key() -> TuningKey {
    TuningKey { key: 0.into(), fingerprint: Default::default(), kernels: "k".into(), device: "card".into() }
}

#[test]
fn writers_that_start_together_lose_nothing() {
    let home = tempfile::tempdir().unwrap();
    let write = |writer: usize| {
        let store = Store::open(&options(&home)).unwrap();
        let tuning = store.tuning(&key()).unwrap();
        for nth in 0..50 {
            let trial = Trial::new(Configuration::default(), Status::Wrong);
            store
                .save_trial(
                    tuning,
                    &StoredTrial {
                        launch: format!("{writer} {nth}"),
                        number: nth,
                        limits: String::new(),
                        trial,
                    },
                )
                .unwrap();
        }
    };
    std::thread::scope(|scope| (0..8).for_each(|writer| drop(scope.spawn(move || write(writer)))));
    assert_eq!(list(&options(&home)).unwrap().tunings.iter().map(|it| it.trials).collect::<Vec<_>>(), [400]);
}

#[test]
fn a_read_only_store_is_named() {
    let home = tempfile::tempdir().unwrap();
    let store = Store::open(&options(&home)).unwrap();
    // Permissions do not bind root, who runs CI.
    store.connection.pragma_update(None, "query_only", true).unwrap();
    assert!(store.tuning(&key()).err().unwrap().to_string().contains("store.sqlite: the store is read-only"));
}

#[test]
fn a_newer_store_is_named_and_left_alone() {
    let home = tempfile::tempdir().unwrap();
    Store::open(&options(&home)).unwrap().connection.pragma_update(None, "user_version", 99).unwrap();
    assert!(clear(&options(&home), None).unwrap_err().to_string().contains("has version 99"));
    assert!(home.path().join(STORE_FILE).exists());
}
