//! Why a rig could not be served.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error("cannot serve from {}: {cause}. Give --dir a folder that may be written to.", path.display())]
    Folder { path: PathBuf, cause: io::Error },
    #[error("another `jenga sim serve` is using {}. Stop it, or give --dir another folder.", .0.display())]
    Taken(PathBuf),
    #[error("{} was not made by `jenga sim serve`, and would be lost. Move it, or give --dir another folder.", .0.display())]
    InTheWay(PathBuf),
    #[error(transparent)]
    File(#[from] tower::files::FileError),
    #[error("cannot run the simulated {part}: {cause}. Check the limits on open files, ptys and threads.")]
    System { part: &'static str, cause: io::Error },
}
