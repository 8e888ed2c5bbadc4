//! The page's files, which hold nothing of the game, and four routes behind the token.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Query, Request, State};
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Serialize;
use serde_json::Value;
use tokio::sync::{Semaphore, oneshot};

use super::files::FILES;
use super::gate::Gate;
use crate::orders::Refusal;
use crate::view::{Role, Source, View, Wanted};

/// The longest order, a corrected tower, is half of this.
const MOST_BODY_BYTES: usize = 4096;
/// Twice a JPEG of 50 megapixels.
const MOST_PHOTO_BYTES: usize = 40_000_000;
const PHOTO_ARRIVES_WITHIN: Duration = Duration::from_secs(60);
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";
const HEADERS: [(HeaderName, &str); 5] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

/// What lies behind one door.
pub(super) struct DoorState {
    pub role: Role,
    pub source: Arc<dyn Source>,
    pub invitation: Value,
    /// One photo at a time, so that photos take neither the memory nor the cores that the robot needs.
    pub photos: Arc<Semaphore>,
}

pub(super) fn router(gate: Gate, door: DoorState) -> Router {
    let gate = Arc::new(gate);
    let guarded = Router::new()
        .route("/api/view", get(view))
        .route("/api/stop", post(stop))
        .route("/api/order", post(order))
        .route("/api/advice", post(advice))
        .route_layer(middleware::from_fn_with_state(gate.clone(), with_token))
        .with_state(Arc::new(door));
    let with_file = |router: Router, &(path, kind, text): &(&'static str, &'static str, &'static str)| {
        router.route(path, get(move || async move { ([(header::CONTENT_TYPE, kind)], text) }))
    };
    let whole = FILES.iter().fold(guarded, with_file);
    whole.layer(DefaultBodyLimit::max(MOST_BODY_BYTES)).layer(middleware::from_fn_with_state(gate, from_this_site))
}

async fn from_this_site(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    let mut response = match gate.check_site(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(refused) => refused.into_response(),
    };
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

async fn with_token(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    match gate.check_token(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(refused) => refused.into_response(),
    }
}

async fn view(State(door): State<Arc<DoorState>>, Query(wanted): Query<Wanted>) -> Response {
    #[derive(Serialize)]
    struct Sent<'a> {
        role: Role,
        /// Only in a page's first view.
        invitation: Option<&'a Value>,
        #[serde(flatten)]
        view: View,
    }
    let invitation = (wanted.story == 0).then_some(&door.invitation);
    match door.source.view(&wanted, door.role) {
        Ok(view) => Json(Sent { role: door.role, invitation, view }).into_response(),
        Err(cause) => (StatusCode::INTERNAL_SERVER_ERROR, format!("Cannot read the game: {cause}.")).into_response(),
    }
}

async fn stop(State(door): State<Arc<DoorState>>) -> Response {
    outcome(door.source.stop())
}

async fn order(State(door): State<Arc<DoorState>>, body: Bytes) -> Response {
    if door.role != Role::Operator {
        return (StatusCode::FORBIDDEN, "Guests may watch, stop and ask for advice, and nothing else.").into_response();
    }
    match serde_json::from_slice(&body) {
        Ok(order) => outcome(door.source.order(order)),
        Err(cause) => (StatusCode::BAD_REQUEST, format!("That is not an order: {cause}.")).into_response(),
    }
}

async fn advice(State(door): State<Arc<DoorState>>, request: Request) -> Response {
    let Ok(turn) = door.photos.clone().try_acquire_owned() else {
        return (StatusCode::CONFLICT, "Another photo is being read. Try again in a moment.").into_response();
    };
    let arriving = axum::body::to_bytes(request.into_body(), MOST_PHOTO_BYTES);
    let Ok(Ok(photo)) = tokio::time::timeout(PHOTO_ARRIVES_WITHIN, arriving).await else {
        return (
            StatusCode::PAYLOAD_TOO_LARGE,
            "The photo is over 40 MB, or took over a minute to arrive. Send a smaller one.",
        )
            .into_response();
    };
    // On a thread of its own, since this one must stay free for a stop.
    let (reply, replied) = oneshot::channel();
    let reading = std::thread::Builder::new().name("page photo".into()).spawn(move || {
        let answer = crate::photo::answer(&photo).map_err(|cause| format!("No advice: {cause}"));
        drop(turn);
        reply.send(answer).is_ok()
    });
    match (reading, replied.await) {
        (Ok(_), Ok(Ok(answer))) => Json(answer).into_response(),
        (Ok(_), Ok(Err(why))) => (StatusCode::UNPROCESSABLE_ENTITY, why).into_response(),
        _ => (StatusCode::INTERNAL_SERVER_ERROR, "The photo could not be read. Try again.").into_response(),
    }
}

fn outcome(done: Result<(), Refusal>) -> Response {
    match done {
        Ok(()) => StatusCode::NO_CONTENT.into_response(),
        Err(refusal) => (StatusCode::CONFLICT, refusal.to_string()).into_response(),
    }
}
