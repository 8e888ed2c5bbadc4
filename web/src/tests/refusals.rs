use std::net::TcpListener;

use controller::event::Command;
use serde_json::json;

use super::*;

const ROUTES: [(&str, &str); 4] =
    [("POST /api/advice", ""), ("GET /api/view", ""), ("POST /api/stop", ""), ("POST /api/order", "\"resume\"")];

#[test]
fn by_default_it_listens_on_loopback_alone_with_a_new_token_each_run() {
    let servers = [(); 2].map(|()| Live::serve(setting(), None, Doors::default()).unwrap().1);
    let [first, second] = servers.each_ref().map(|server| Browser::at(server.address()));
    assert!(first.host.starts_with("127.0.0.1:") && servers[0].guest_address().is_none());
    assert!(first.token != second.token && first.token.len() == 32);
}

#[test]
fn nothing_of_the_game_is_served_without_the_token() {
    let (live, server) = serve();
    let (own, guest) = (Browser::at(server.address()), Browser::at(server.guest_address().unwrap()));
    for (request, body) in ROUTES {
        assert_eq!(own.send(request, &format!("Host: {}\r\n", own.host), body).status, 401);
        for token in ["", &own.token[1..], &format!("{}0", own.token), &guest.token] {
            assert_eq!(own.send(request, &Browser { token: token.into(), ..own.clone() }.headers(), body).status, 401);
        }
        let at_the_guests_door = Browser { token: own.token.clone(), ..guest.clone() };
        assert_eq!(guest.send(request, &at_the_guests_door.headers(), body).status, 401);
    }
    assert!(live.commands().is_empty() && !live.is_watched());
    let page = own.send("GET /", &format!("Host: {}\r\n", own.host), "");
    assert!(page.status == 200 && page.head.contains("content-security-policy: default-src 'none'; script-src 'self'"));
    assert!(!page.body.contains(&own.token) && !page.head.contains("access-control"));
    assert_eq!(own.send("GET /../Cargo.toml", &own.headers(), "").status, 404);
}

#[test]
fn other_sites_are_refused_even_with_the_token() {
    let (live, server) = serve();
    let own = Browser::at(server.address());
    let (host, bearer) = (&own.host, format!("Authorization: Bearer {}\r\n", own.token));
    let foreign = [
        String::new(),
        "Host: other.example\r\n".into(),
        "Host: localhost.other.example\r\n".into(),
        format!("Host: other.example@{host}\r\n"),
        format!("Host: {host}\r\nHost: other.example\r\n"),
        format!("Host: {host}\r\nOrigin: http://other.example\r\n"),
        format!("Host: {host}\r\nOrigin: http://127.0.0.1:1\r\n"),
        format!("Host: {host}\r\nOrigin: null\r\n"),
    ];
    for headers in foreign {
        for (request, body) in ROUTES.into_iter().chain([("GET /", "")]) {
            assert_eq!(own.send(request, &(headers.clone() + &bearer), body).status, 403, "{request} {headers}");
        }
    }
    assert_eq!(own.send("GET /api/stop", &own.headers(), "").status, 405);
    assert_eq!(live.commands(), []);
    let tunnelled = format!("Host: localhost:9\r\nOrigin: http://localhost:9\r\n{bearer}");
    assert_eq!(own.send("GET /api/view", &tunnelled, "").status, 200);
}

#[test]
fn a_guest_may_watch_and_stop_and_nothing_else() {
    let (live, server) = serve();
    let (own, guest) = (Browser::at(server.address()), Browser::at(server.guest_address().unwrap()));
    let view = guest.view("");
    assert!(view["role"] == "guest" && !view.to_string().contains(&own.token));
    assert!(live.is_watched() && !live.is_attended());
    for order in [json!("resume"), json!("end_game"), json!("turn_table"), json!({ "wish": { "tap": 0 } })] {
        assert_eq!(guest.order(order), 403);
    }
    assert_eq!((guest.stop(), live.commands()), (204, vec![Command::Hold]));
    assert_eq!(own.view("")["invitation"]["address"], server.guest_address().unwrap());
    assert!(live.is_attended());
}

#[test]
fn what_is_no_photo_is_refused_and_one_that_stalls_keeps_out_others_but_no_stop() {
    let (live, server) = serve();
    let (own, guest) = (Browser::at(server.address()), Browser::at(server.guest_address().unwrap()));
    let reply = guest.send("POST /api/advice", &guest.headers(), &"x".repeat(5000));
    assert!(reply.status == 422 && reply.body.contains("is not a picture"), "{}", reply.body);
    let mut stalled = TcpStream::connect(&guest.host).unwrap();
    write!(stalled, "POST /api/advice HTTP/1.1\r\n{}Content-Length: 9\r\n\r\n", guest.headers()).unwrap();
    assert_eq!((guest.stop(), live.commands()), (204, vec![Command::Hold]));
    assert!((0..100).any(|_| own.send("POST /api/advice", &own.headers(), "x").status == 409));
}

#[test]
fn orders_that_make_no_sense_reach_nobody() {
    let (live, server) = serve();
    let own = Browser::at(server.address());
    let refused = [
        (json!("dance"), 400),
        (json!({ "correct_turn": -1 }), 400),
        (json!({ "correct_turn": 2 }), 409),
        (json!({ "correct_tower": [[false, false, false]] }), 409),
        (json!({ "correct_tower": vec![[true; 3]; 101] }), 409),
        (json!({ "answer": { "question": 1, "option": 0 } }), 409),
        (json!({ "wish": { "take": 0 } }), 409),
        (json!({ "hurry": true }), 409),
        (json!("x".repeat(5000)), 413),
    ];
    for (order, status) in refused {
        assert_eq!(own.order(&order), status, "{order}");
    }
    assert_eq!(own.send("GET /api/view?story=x", &own.headers(), "").status, 400);
    assert!(live.commands().is_empty() && live.wish().is_none());
}

#[test]
fn a_stop_passes_a_full_queue_and_cancels_a_waiting_resume() {
    let (live, server) = serve();
    let own = Browser::at(server.address());
    assert_eq!(own.order(json!("hint")), 204);
    assert!((0..100).any(|_| own.order(json!("resume")) == 409));
    assert_eq!((own.stop(), own.order(json!("end_game"))), (204, 204));
    assert_eq!(live.commands(), [Command::Hold, Command::Stop, Command::Hint]);
    assert_eq!(live.commands(), []);
}

#[test]
fn pages_that_never_finish_asking_keep_out_neither_reports_nor_a_stop() {
    let (live, server) = serve();
    let own = Browser::at(server.address());
    let stall = |_| {
        let mut stream = TcpStream::connect(&own.host).unwrap();
        stream.write_all(b"GET /api/view HTTP/1.1\r\n").unwrap();
        stream
    };
    let mut stalled: Vec<_> = (0..120).map(stall).collect();
    report(&live, Report::Doing("going on".into()));
    assert_eq!((own.stop(), live.commands()), (204, vec![Command::Hold]));
    own.view_once(|story| story["doing"] == "going on");
    stalled[0].set_read_timeout(Some(PATIENCE)).unwrap();
    let oldest = stalled[0].read(&mut [0]).map_err(|error| error.kind());
    assert!(matches!(oldest, Ok(0) | Err(std::io::ErrorKind::ConnectionReset)), "{oldest:?}");
}

#[test]
fn a_port_that_is_taken_gives_way_to_another() {
    let taken = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = taken.local_addr().unwrap().port();
    let (_live, server) = Live::serve(setting(), None, Doors { port, guests: None }).unwrap();
    assert!(!server.address().contains(&format!(":{port}/")));
    assert_eq!(Browser::at(server.address()).view("")["role"], "operator");
}
