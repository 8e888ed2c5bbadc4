//! Who gets in.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, StatusCode, header};

pub(super) type Refused = (StatusCode, &'static str);

pub(super) struct Gate {
    ip: IpAddr,
    /// Hashes of this kind are compared in constant time.
    token: blake3::Hash,
}

impl Gate {
    /// Also returns the token, which is new each time.
    pub fn new(ip: IpAddr) -> (Self, String) {
        let token = format!("{:032x}", rand::random::<u128>());
        (Self { ip, token: blake3::hash(token.as_bytes()) }, token)
    }

    /// Refuses a name that another site has pointed at this address, and a request that another site's page makes.
    /// Any port will do, since a tunnel changes it.
    pub fn check_site(&self, headers: &HeaderMap) -> Result<(), Refused> {
        let host = only(headers, header::HOST).filter(|host| self.is_called(host));
        let host = host.ok_or((StatusCode::FORBIDDEN, "Unknown host. Use the address that jenga printed."))?;
        let origin = only(headers, header::ORIGIN).and_then(|origin| origin.strip_prefix("http://"));
        if headers.contains_key(header::ORIGIN) && origin != Some(host) {
            return Err((StatusCode::FORBIDDEN, "Requests from other sites are refused."));
        }
        Ok(())
    }

    pub fn check_token(&self, headers: &HeaderMap) -> Result<(), Refused> {
        let given = only(headers, header::AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer "));
        if given.is_some_and(|given| blake3::hash(given.as_bytes()) == self.token) {
            return Ok(());
        }
        Err((StatusCode::UNAUTHORIZED, "Each run has its own address. Open the whole of the one that jenga printed."))
    }

    fn is_called(&self, host: &str) -> bool {
        let Some(authority) = host.parse::<Authority>().ok().filter(|_| !host.contains('@')) else { return false };
        let name = authority.host();
        name.trim_matches(['[', ']']).parse() == Ok(self.ip) || (self.ip.is_loopback() && name == "localhost")
    }
}

fn only(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    let mut values = headers.get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}
