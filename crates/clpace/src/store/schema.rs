//! Opening the store, and bringing its schema up to date.

use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use super::{Result, explain, trouble};

/// How long to wait for another process.
const PATIENCE: Duration = Duration::from_secs(30);

/// The nth takes a store from version n to n + 1. A released one is never edited.
const MIGRATIONS: &[&str] = &[include_str!("version1.sql"), include_str!("version2.sql")];

pub fn connect(path: &Path) -> Result<Connection> {
    let started = Instant::now();
    loop {
        match open_and_migrate(path) {
            Ok((connection, version)) if version <= MIGRATIONS.len() => return Ok(connection),
            Ok((_, version)) => {
                let what =
                    format!("has version {version}, and this clpace knows only up to {}", MIGRATIONS.len());
                return Err(trouble(path, what, "upgrade clpace, or point CLPACE_HOME elsewhere"));
            }
            // SQLite does not wait by itself while another process changes the journal's mode.
            Err(cause)
                if cause.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && started.elapsed() < PATIENCE =>
            {
                std::thread::sleep(Duration::from_millis(5));
            }
            Err(cause) => return Err(explain(path, &cause)),
        }
    }
}

/// Also gives the version that the store had.
fn open_and_migrate(path: &Path) -> rusqlite::Result<(Connection, usize)> {
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(PATIENCE)?;
    let version = |connection: &Connection| {
        connection.pragma_query_value(None, "user_version", |row| row.get::<_, usize>(0))
    };
    let found = version(&connection)?;
    // WAL needs shared memory, which the nodes that share a home folder lack. An older store has it, and keeps
    // it only while it is read-only or open elsewhere.
    let _ = connection.pragma_update(None, "journal_mode", "TRUNCATE");
    connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")?;
    if found < MIGRATIONS.len() {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for (from, migration) in MIGRATIONS.iter().enumerate().skip(version(&transaction)?) {
            transaction.execute_batch(migration)?;
            transaction.pragma_update(None, "user_version", from + 1)?;
        }
        transaction.commit()?;
    }
    Ok((connection, found))
}
