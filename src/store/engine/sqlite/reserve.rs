//! Room on the disk that is kept for people. When the disk is full it is given up, and only people
//! may write until it has been won back. So an admin can still sign in and stop whatever filled it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::domain::base::keys::random;

const BYTES: usize = 2 << 20;
/// It is won back only where there is this many times as much, and not from the room that it left.
const HEADROOM: usize = 4;
const TRY_EVERY: Duration = Duration::from_secs(1);

pub(super) struct Reserve {
    file: PathBuf,
    is_spent: AtomicBool,
    last_try: Mutex<Option<Instant>>,
}

impl Reserve {
    /// Makes the file beside `database`, unless it is there or the disk is already full.
    pub(crate) fn beside(database: &Path) -> Self {
        let mut file = database.as_os_str().to_owned();
        file.push("-reserve");
        let reserve = Self {
            file: file.into(),
            is_spent: AtomicBool::new(false),
            last_try: Mutex::default(),
        };
        let is_whole = fs::metadata(&reserve.file).is_ok_and(|it| it.len() == BYTES as u64);
        if !is_whole && reserve.fill(1).is_err() {
            reserve.spend();
        }
        reserve
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.is_spent.load(Ordering::Relaxed)
    }

    pub(crate) fn spend(&self) {
        self.is_spent.store(true, Ordering::Relaxed);
        let _ = fs::remove_file(&self.file);
    }

    /// Says whether it is there again. While this tries, it takes all the room that there is.
    pub(crate) fn win_back(&self) -> bool {
        let mut last_try = self.last_try.lock();
        if self.is_spent() && last_try.is_none_or(|it| it.elapsed() >= TRY_EVERY) {
            *last_try = Some(Instant::now());
            match self.fill(HEADROOM) {
                Ok(()) => self.is_spent.store(false, Ordering::Relaxed),
                Err(_) => self.spend(),
            }
        }
        !self.is_spent()
    }

    fn fill(&self, times: usize) -> io::Result<()> {
        // A file system may store zeros in no room at all.
        let (mut file, block) = (File::create(&self.file)?, random::<65536>());
        (0..times * BYTES / block.len()).try_for_each(|_| file.write_all(&block))?;
        file.set_len(BYTES as u64)
    }
}
