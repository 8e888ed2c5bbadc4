//! Where a page is served, for a game or a replay.

use std::net::IpAddr;

use web::{Doors, Server};

use super::browser::Launcher;
use crate::output::tell;

#[derive(clap::Args)]
#[group(id = "serving")]
pub struct Args {
    /// Serve the page on this port [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Let other devices watch and stop, at this address of this machine [default: its private IPv4 address]
    #[arg(long, value_name = "ADDRESS", require_equals = true, value_parser = one_address)]
    guests: Option<Option<IpAddr>>,
    /// Open the page in a browser
    #[arg(long)]
    pub open: bool,
}

fn one_address(text: &str) -> Result<IpAddr, &'static str> {
    let address = text.parse().ok().filter(|address: &IpAddr| !address.is_unspecified());
    address.ok_or("give the address by which other devices reach this one, as in --guests=192.168.1.20")
}

impl Args {
    pub fn doors(&self) -> Doors {
        let guests = self.guests.and_then(|given| given.or_else(web::lan_address));
        if self.guests.is_some() && guests.is_none() {
            tracing::warn!("this machine is on no private network, so no guests are let in. Try --guests=ADDRESS.");
        }
        Doors { port: self.port.unwrap_or(0), guests }
    }
}

/// The addresses hold the tokens, so they are printed and never traced: tracing goes into the log.
/// What it returns is to be kept for as long as the page is served.
#[must_use]
pub fn announce(server: &Server, open: bool, json: bool) -> Option<Launcher> {
    tell(format!("The page: {}", server.address()), json);
    if let Some(address) = server.guest_address() {
        tell(format!("For guests, who can watch and stop: {address}"), json);
    }
    let warn = |cause| {
        tracing::warn!("no browser could be opened: {cause}. Open the address yourself, or name a browser in BROWSER.");
    };
    open.then(|| Launcher::open(server.address()))?.map_err(warn).ok()
}
