use crate::failure::Failure;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, _: bool) -> Result<(), Failure> {
    Err(Failure::not_done("this command is not built yet"))
}
