-- One job on one device, with one set of data.
CREATE TABLE tunings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE, -- a digest of all that the trials' times depend on
    program TEXT NOT NULL,    -- a digest of the source and the kernels alone
    inputs TEXT NOT NULL,     -- a digest of the data and the checks
    kernels TEXT NOT NULL,
    device TEXT NOT NULL,
    sizes TEXT NOT NULL,      -- JSON
    winner TEXT,              -- JSON; null until a run has ended
    updated TEXT NOT NULL
);
CREATE INDEX tunings_by_program ON tunings (program);
CREATE INDEX tunings_by_kernels ON tunings (kernels);

CREATE TABLE trials (
    tuning INTEGER NOT NULL REFERENCES tunings ON DELETE CASCADE,
    launch TEXT NOT NULL,     -- a digest of the parameters, macros, sizes and scalar arguments
    number INTEGER NOT NULL,  -- its place in the search
    limits TEXT NOT NULL,     -- the timeouts that were in force
    median_ns REAL,
    trial TEXT NOT NULL,      -- JSON
    UNIQUE (tuning, launch)
);

CREATE TABLE facts (
    kind TEXT NOT NULL,       -- probe, pick or pin
    key TEXT NOT NULL,
    value TEXT NOT NULL,      -- JSON
    PRIMARY KEY (kind, key)
);
