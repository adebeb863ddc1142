use super::*;
use crate::{JobDraft, TuneOptions, devices};

#[test]
fn one_pool_serves_one_job_after_another() -> Result<()> {
    let home = tempfile::tempdir().unwrap();
    let device = std::env::var("CLPACE_TEST_DEVICE").unwrap_or("Portable Computing Language".into());
    let options = Options { device: Some(device), home: Some(home.path().into()), ..Options::default() };
    let job = |value: &str| {
        let source = format!("kernel void k(global int *y) {{ y[get_global_id(0)] = {value}; }}");
        JobDraft::from_toml("global = 64\nlocal = 8")?.with_source(&source).param("V=0,1")?.validate()
    };
    let pool = WorkerPool::single(&devices::choose(&options)?.0, ".".as_ref(), &options);

    assert!(DeviceJob::new(&pool, &job("undeclared")?, &options).is_err());
    assert!(pool.take().lead().is_open(), "a job that fails gives its worker back");

    let mut job = DeviceJob::new(&pool, &job("7 + V")?, &options)?;
    assert_eq!(job.check(&[Value::Int(0)])?, None);
    assert!(job.check(&[Value::Int(1)])?.is_some());
    assert_eq!(job.search(&TuneOptions::default())?.best, Some(job.default_values()));
    assert!(job.time(&job.default_values(), TimeMode::Warm, Duration::from_millis(1))?.kernel.samples > 0);
    let program = job.prepared().program(&job.default_values())?.key();
    drop(job);
    assert!(pool.take().lead().holds(program));
    Ok(())
}
