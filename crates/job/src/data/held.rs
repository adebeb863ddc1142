//! Arrays that stay in the caller's memory, and take the place of a data file.

use std::sync::{Arc, OnceLock};

use npyz::{AutoSerialize, WriterBuilder};
use xxhash_rust::xxh3::Xxh3;

/// What an array's owner calls with its bytes.
pub type Borrower<'a> = &'a mut (dyn FnMut(&[u8]) + Send);

/// Numbers with a type and a shape. A `Vec` of numbers converts into one.
#[derive(Clone)]
pub struct HeldArray {
    pub(super) header: Arc<[u8]>,
    lend: Arc<dyn Fn(Borrower) + Send + Sync>,
    digest: Arc<OnceLock<u128>>,
}

impl HeldArray {
    /// `header` is the one that the array would have as a `.npy` file, and `lend` hands over the rest.
    pub fn new(header: &[u8], lend: impl Fn(Borrower) + Send + Sync + 'static) -> Self {
        Self { header: header.into(), lend: Arc::new(lend), digest: Arc::default() }
    }

    pub(super) fn with_bytes<T: Send>(&self, mut work: impl FnMut(&[u8]) -> T + Send) -> Option<T> {
        let mut outcome = None;
        (self.lend)(&mut |bytes| outcome = Some(work(bytes)));
        outcome
    }

    /// A hash of its type, shape and contents.
    pub fn digest(&self) -> u128 {
        *self.digest.get_or_init(|| {
            let mut hasher = Xxh3::new();
            hasher.update(&self.header);
            self.with_bytes(|bytes| hasher.update(bytes));
            hasher.digest128()
        })
    }
}

impl<T: AutoSerialize + bytemuck::Pod + Send + Sync> From<Vec<T>> for HeldArray {
    fn from(numbers: Vec<T>) -> Self {
        let (mut header, shape) = (Vec::new(), [numbers.len() as u64]);
        let writer = npyz::WriteOptions::<T>::new().default_dtype().shape(&shape).writer(&mut header);
        drop(writer.begin_nd().expect("writing to memory cannot fail"));
        Self::new(&header, move |borrower| borrower(bytemuck::cast_slice(&numbers)))
    }
}

impl std::fmt::Debug for HeldArray {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("HeldArray")
    }
}
