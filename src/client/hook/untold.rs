//! The asks whose link no model has been given. If their hook is stopped, nothing will come back
//! for the answer, so they are closed.
//!
//! Each conversation that waits for an ask has an empty file, `ASK.CONVERSATION`. An ask whose link
//! was given has `ASK.told`. If the disk fails there is no file, and the ask stays open.

use std::fs;
use std::path::PathBuf;

use super::event::Event;
use crate::client::Client;
use crate::client::paths::{data_directory, remove_older_than};
use crate::domain::base::id::AskId;
use crate::domain::base::keys::digest;
use crate::domain::base::time::DAY;

const TOLD: &str = "told";

pub struct Untold<'a> {
    client: &'a Client,
    directory: Option<PathBuf>,
    conversation: String,
}

impl<'a> Untold<'a> {
    pub fn of(client: &'a Client, event: &Event) -> Self {
        Self {
            client,
            directory: data_directory("waiting"),
            conversation: digest(&format!("{:?}", (client.identity(), event.session()))),
        }
    }

    pub fn add(&self, ask: AskId) {
        if let Some(directory) = &self.directory {
            remove_older_than(7 * DAY, directory);
            let _ = fs::create_dir_all(directory);
        }
        self.mark(ask, &self.conversation);
    }

    pub fn note_told(&self, ask: AskId) {
        self.mark(ask, TOLD);
        self.forget(ask);
    }

    /// Gives whether this conversation was waiting for it.
    pub fn forget(&self, ask: AskId) -> bool {
        let file = self.file(ask, &self.conversation);
        file.is_some_and(|it| fs::remove_file(it).is_ok())
    }

    /// Stops waiting for `asks`, and closes those that no other conversation or retry may want.
    pub async fn close(&self, asks: Vec<AskId>) {
        for ask in asks {
            if self.forget(ask) && self.marks().iter().all(|(marked, _)| *marked != ask) {
                let _ = self.client.cancel(ask).await;
            }
        }
    }

    pub async fn close_all(&self) {
        let marks = self.marks().into_iter();
        let own = marks.filter_map(|(ask, by)| (by == self.conversation).then_some(ask));
        self.close(own.collect()).await;
    }

    fn file(&self, ask: AskId, by: &str) -> Option<PathBuf> {
        Some(self.directory.as_ref()?.join(format!("{ask}.{by}")))
    }

    fn mark(&self, ask: AskId, by: &str) {
        let _ = self.file(ask, by).map(fs::File::create);
    }

    fn marks(&self) -> Vec<(AskId, String)> {
        let files = self.directory.iter().flat_map(fs::read_dir).flatten();
        let read = |file: fs::DirEntry| {
            let name = file.file_name();
            let (ask, by) = name.to_str()?.split_once('.')?;
            Some((ask.parse().ok()?, by.to_owned()))
        };
        files.flatten().filter_map(read).collect()
    }
}
