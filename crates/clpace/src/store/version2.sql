-- The job's fingerprint, as JSON. A tuning of version 1 gets what is known of it.
ALTER TABLE tunings ADD COLUMN fingerprint TEXT;
UPDATE tunings SET fingerprint = json_object('program', program, 'sizes', json(sizes));
ALTER TABLE tunings DROP COLUMN inputs;

-- A JSON list, the best first. A narrower search adds its winner behind a better one.
ALTER TABLE tunings RENAME COLUMN winner TO winners;
-- A fingerprint that has a version but no launch matches no job, so an old winner must run before it is used.
UPDATE tunings SET winners = iif(winners IS NULL, '[]', json_array(json_set(winners, '$.fingerprint_version', 1)));

-- Configurations that ran once for a job, outside any tuning, to see whether they can be shipped.
CREATE TABLE checks (
    key TEXT NOT NULL,           -- a digest of the fingerprint, the device and the seed
    configuration TEXT NOT NULL, -- JSON
    program TEXT NOT NULL,
    kernels TEXT NOT NULL,
    device TEXT NOT NULL,
    fingerprint TEXT NOT NULL,   -- JSON
    fault TEXT,                  -- null where it passed
    PRIMARY KEY (key, configuration)
);
CREATE INDEX checks_by_program ON checks (program);
