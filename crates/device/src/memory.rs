//! A kernel's buffer or image, between guards, with the means to put it back as it started.

use clpace_base::bulk;
use clpace_results::Role;
use clpace_source::types::Pattern;

use crate::driver::Driver;
use crate::protocol::{Fingerprint, MemorySetup, Result, Start};

pub struct Memory<D: Driver> {
    pub setup: MemorySetup,
    pub view: D::View,
    whole: D::Buffer,
    /// The starting contents of a memory that is restored before every launch.
    pristine: Option<D::Buffer>,
    /// Of the starting contents and the guards; `None` until they are in place.
    digests: Option<[u64; 3]>,
    contents_changed: bool,
    guards_changed: bool,
    /// Empty until transfers are timed.
    host_input: Vec<u8>,
    host_output: Vec<u8>,
}

impl<D: Driver> Memory<D> {
    /// Reuses `old` where it has the right size.
    pub fn new(driver: &D, setup: MemorySetup, old: Option<Self>) -> Result<Self> {
        let fits = |it: &MemorySetup| {
            (it.bytes, it.guard_bytes, &it.image) == (setup.bytes, setup.guard_bytes, &setup.image)
        };
        let (whole, view) = match old.filter(|old| fits(&old.setup)) {
            Some(old) if (old.setup.guard, &old.setup.start) == (setup.guard, &setup.start) => {
                return Ok(Self { setup, ..old });
            }
            Some(old) => (old.whole, old.view),
            None => {
                let whole = driver.buffer(whole_bytes(&setup))?;
                let view = driver.view(&whole, &setup)?;
                (whole, view)
            }
        };
        Ok(Self {
            setup,
            view,
            whole,
            pristine: None,
            digests: None,
            contents_changed: true,
            guards_changed: true,
            host_input: Vec::new(),
            host_output: Vec::new(),
        })
    }

    /// Puts back whatever a launch changed.
    pub fn reset(&mut self, driver: &D) -> Result<()> {
        if !self.contents_changed && !self.guards_changed {
            return Ok(());
        }
        let MemorySetup { bytes, guard_bytes, guard, .. } = self.setup;
        if self.guards_changed {
            driver.fill(&self.whole, 0..whole_bytes(&self.setup), guard)?;
        }
        match (&self.setup.start, &self.pristine) {
            (Start::Pattern(pattern), _) => self.fill(driver, *pattern)?,
            (Start::Data(_), Some(pristine)) => {
                driver.copy((pristine, 0), (&self.whole, guard_bytes), bytes)?
            }
            (Start::Data(blob), None) => {
                driver.write(&self.whole, guard_bytes, &blob.open()?[..bytes])?;
                // Without room for a copy, restoring from the host is only slower.
                let keep = |copy: D::Buffer| {
                    driver.copy((&self.whole, guard_bytes), (&copy, 0), bytes).map(|()| copy)
                };
                self.pristine = match self.setup.role {
                    Role::InPlace => driver.buffer(bytes).and_then(keep).ok(),
                    _ => None,
                };
            }
        }
        self.synchronise(driver, true)?;
        if self.digests.is_none() {
            self.digests = Some(self.digest(driver)?);
        }
        self.contents_changed = false;
        self.guards_changed = false;
        Ok(())
    }

    pub fn fill(&self, driver: &D, pattern: Pattern) -> Result<()> {
        let MemorySetup { bytes, guard_bytes, .. } = self.setup;
        let words_end = guard_bytes + bytes / 4 * 4;
        if bytes >= 4 {
            driver.fill(&self.whole, guard_bytes..words_end, pattern)?;
        }
        match bytes % 4 {
            0 => Ok(()),
            rest => driver.write(&self.whole, words_end, &pattern.0.to_le_bytes()[..rest]),
        }
    }

    /// Swaps contents with a buffer of its size.
    pub fn exchange(&self, driver: &D, other: &Self) -> Result<()> {
        let (bytes, spare) = (self.setup.bytes, driver.buffer(self.setup.bytes)?);
        let [own, others] = [self, other].map(|it| (&it.whole, it.setup.guard_bytes));
        [(own, (&spare, 0)), (others, own), ((&spare, 0), others)]
            .into_iter()
            .try_for_each(|(from, to)| driver.copy(from, to, bytes))?;
        driver.finish()
    }

    /// After a launch that was not examined.
    pub fn assume_used(&mut self) {
        self.contents_changed |= self.setup.role != Role::Input;
    }

    /// What a timed launch needs of `reset`: an output may hold anything.
    pub fn restore(&mut self, driver: &D) -> Result<()> {
        if self.setup.role == Role::Output && !self.guards_changed { Ok(()) } else { self.reset(driver) }
    }

    pub fn fingerprint(&mut self, driver: &D) -> Result<Fingerprint> {
        let now = self.digest(driver)?;
        let differs = |part: usize| self.digests.is_none_or(|start| start[part] != now[part]);
        let found = Fingerprint {
            digest: now[1],
            wrote_before: differs(0),
            changed: differs(1),
            wrote_after: differs(2),
        };
        self.contents_changed = found.changed;
        self.guards_changed = found.overran();
        Ok(found)
    }

    fn digest(&self, driver: &D) -> Result<[u64; 3]> {
        let start = self.setup.guard_bytes;
        let end = self.setup.guard_bytes + self.setup.bytes;
        self.synchronise(driver, false)?;
        driver.digests(&self.whole, [0..start, start..end, end..whole_bytes(&self.setup)])
    }

    /// Fills `into` with the contents from `offset` on.
    pub fn download(&self, driver: &D, offset: usize, into: &mut [u8]) -> Result<()> {
        self.synchronise(driver, false)?;
        driver.read_quickly(&self.whole, self.setup.guard_bytes + offset, into)
    }

    pub fn upload(&mut self, driver: &D, offset: usize, from: &[u8]) -> Result<()> {
        self.contents_changed = true;
        driver.write_quickly(&self.whole, self.setup.guard_bytes + offset, from)?;
        self.synchronise(driver, true)
    }

    /// Uploads the starting data from ordinary host memory, as a program would.
    pub fn send_input(&mut self, driver: &D) -> Result<()> {
        let (Start::Data(blob), false) = (&self.setup.start, D::IS_HOST) else { return Ok(()) };
        if self.host_input.is_empty() {
            self.host_input = vec![0; self.setup.bytes];
            bulk::copy(&blob.open()?, &mut self.host_input);
        }
        driver.write(&self.whole, self.setup.guard_bytes, &self.host_input)?;
        self.synchronise(driver, true)
    }

    pub fn fetch_output(&mut self, driver: &D) -> Result<()> {
        if self.setup.role == Role::Input || D::IS_HOST {
            return Ok(());
        }
        if self.host_output.is_empty() {
            self.host_output = vec![0; self.setup.bytes];
            bulk::allocate_pages(&mut self.host_output);
        }
        self.synchronise(driver, false)?;
        driver.read(&self.whole, self.setup.guard_bytes, &mut self.host_output)
    }

    fn synchronise(&self, driver: &D, to_view: bool) -> Result<()> {
        driver.synchronise(&self.whole, &self.view, &self.setup, to_view)
    }
}

fn whole_bytes(setup: &MemorySetup) -> usize {
    (setup.bytes + 2 * setup.guard_bytes).next_multiple_of(64)
}
