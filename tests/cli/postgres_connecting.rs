//! Addresses as hosted servers hand them out, and errors that name their cause.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::world::{Cut, Run, Server, World};

fn list(world: &World, url: &str) -> Run {
    world.cleo(&["list"]).env("CLEO_DATABASE_URL", url)
}

#[test]
fn a_server_that_is_absent_or_silent_is_an_error_and_the_local_store_is_not_used() {
    let world = World::on_sqlite();
    world.cleo(&["add", "Local"]).succeeds();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let (silent, absent) = (silent.local_addr().unwrap(), world.root.display());

    for (place, cause) in [
        (format!("/team?host={absent}"), "No such file"),
        (
            format!("{silent}/team?connect_timeout=1"),
            "no answer within 1 s",
        ),
    ] {
        let ran = list(&world, &format!("postgres://ann:hunter2@{place}")).exits(3);
        ran.says(cause).never_says("hunter2").never_says("Local");
    }
}

#[test]
fn an_address_that_cannot_be_used_is_refused_without_showing_its_password() {
    let world = World::on_sqlite();
    let place = format!("/team?host={}", world.root.display());
    for (url, cause) in [
        (format!("mysql://ann:hunter2@{place}"), "postgres://"),
        (format!("postgres://ann:x/hunter2@{place}"), "%2F"),
        (
            format!("postgres://ann:hunter2@{place}&sslmod=require"),
            "did you mean sslmode?",
        ),
        (
            format!("postgres://ann:hunter2@{place}&sslmode=on"),
            "verify-full",
        ),
        (
            format!("postgres://ann:hunter2@{place}&sslmode=require&sslrootcert=system"),
            "verify-full",
        ),
    ] {
        list(&world, &url)
            .exits(8)
            .says(cause)
            .never_says("hunter2");
    }

    let url = format!("postgres://ann:hunter2@{place}");
    for mistyped in [
        &["store", &url][..],
        &["init", &url],
        &["store", "move", "to", &url],
    ] {
        world.cleo(mistyped).exits(2).never_says("hunter2");
    }
    let config = world.read(".cleo/config.toml");
    world.write(
        ".cleo/config.toml",
        format!("{config}database_url = \"{url}\"\n"),
    );
    let refused = world.cleo(&["list"]).exits(8);
    refused.says("PGPASSWORD").never_says("hunter2");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_password_comes_from_the_address_the_environment_or_the_password_file() {
    let server = Server::shared();
    let (world, port, password) = (server.world(), server.port(), "p@ss:w/örd%");
    server.as_administrator(&format!(
        "CREATE ROLE ann LOGIN IN ROLE cleo PASSWORD '{password}'"
    ));
    let url = |password: &str| format!("postgresql://ann{password}@127.0.0.1:{port}/cleo");

    let status = world.cleo(&["status"]);
    let status = status.env("CLEO_DATABASE_URL", url(":p%40ss%3Aw%2F%C3%B6rd%25"));
    status.succeeds().says(&url("")).never_says("p%40ss");
    list(&world, &url(""))
        .env("PGPASSWORD", password)
        .succeeds();
    list(&world, &url("")).exits(8).says("PGPASSWORD");
    let wrong = list(&world, &url(":hunter2")).env("PGPASSWORD", password);
    wrong
        .exits(8)
        .says("password authentication failed")
        .never_says("hunter2");

    let file = world.outside("home/.pgpass");
    let lines = format!("*:1:*:ann:other\n127.0.0.1:{port}:*:ann:p@ss\\:w/örd%\n");
    world.write(file.to_str().unwrap(), lines);
    for (mode, code) in [(0o644, 8), (0o600, 0)] {
        std::fs::set_permissions(&file, std::fs::Permissions::from_mode(mode)).unwrap();
        list(&world, &url("")).exits(code);
    }
    let absent = world.root.to_str().unwrap().replace('/', "%2F");
    list(
        &world,
        &format!("postgresql://ann@{absent}:1,127.0.0.1:{port}/cleo"),
    )
    .succeeds();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_that_hangs_after_connecting_is_given_up() {
    let server = Server::shared();
    let world = server.world();
    for (marker, told) in [
        ("MAX(number)", "nothing was changed"),
        ("COMMIT\0", "outcome is unknown"),
    ] {
        let add = world
            .cleo(&["add", "Paint"])
            .env("CLEO_DATABASE_TIMEOUT", "3s");
        let add = add.env("CLEO_DATABASE_URL", server.url_cut(Cut::Hang, marker));
        add.exits(3).says("no answer within 3 s").says(told);
    }
    assert_eq!(world.add(json!({"title": "Paint"})), "T001");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn missing_rights_are_named_and_a_refused_first_run_can_be_repeated() {
    let server = Server::shared();
    server.as_administrator("CREATE ROLE guest LOGIN");
    let (world, as_guest) = (server.world(), server.socket_url("guest", "cleo"));
    list(&world, &as_guest)
        .exits(8)
        .says("permission denied for schema");
    let nowhere = server.socket_url("cleo", "nowhere");
    list(&world, &nowhere).exits(8).says("createdb");

    let new = World::before_init();
    let init = new.cleo(&["init"]).env("CLEO_DATABASE_URL", as_guest);
    init.exits(8).says("permission denied for database");
    new.founded().verifies();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn each_sslmode_checks_what_libpq_checks() {
    let server = Server::shared();
    let world = server.world();
    openssl(
        &world,
        "req -x509 -nodes -newkey ed25519 -subj /CN=other -keyout other.key -out other.crt",
    );
    let ours = server.file("ca.crt");

    for (host, mode, roots, refusal) in [
        ("localhost", "verify-full", ours.as_str(), None),
        ("127.0.0.1", "verify-full", &ours, Some("another host name")),
        ("127.0.0.1", "verify-ca", &ours, None),
        (
            "localhost",
            "verify-ca",
            "other.crt",
            Some("trusted authority"),
        ),
        (
            "localhost",
            "verify-full",
            "system",
            Some("trusted authority"),
        ),
        ("localhost", "verify-full", "", Some("trusted authority")),
        ("localhost", "verify-full", "gone.crt", Some("gone.crt")),
        (
            "localhost",
            "verify-ca",
            "",
            Some("needs a root certificate"),
        ),
        ("127.0.0.1", "require", "", None),
        (
            "127.0.0.1",
            "require",
            "other.crt",
            Some("trusted authority"),
        ),
        ("127.0.0.1", "prefer", "other.crt", None),
        ("127.0.0.1", "allow", "", None),
        ("127.0.0.1", "disable", "gone.crt", None),
    ] {
        let run = list(
            &world,
            &server.url(host, &format!("sslmode={mode}&sslrootcert={roots}")),
        );
        match refusal {
            Some(cause) => run.exits(8).says(cause).never_says(&server.password()),
            None => run.succeeds(),
        };
    }
    let bound = server.url("localhost", "sslmode=require&channel_binding=require");
    list(&world, &bound).succeeds();
    let socket = server.socket_url("cleo", "cleo") + "&sslmode=verify-full";
    list(&world, &socket).succeeds();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn home_made_certificates_and_servers_with_or_without_tls_are_treated_as_libpq_treats_them() {
    let server = Server::own(&["fsync=off", "ssl=off"]);
    let world = server.world();
    let connect = |host, parameters: &str| list(&world, &server.url(host, parameters));
    let restart = |settings: &[&str]| {
        server.script("stop", &[]);
        server.script("start", settings);
    };
    connect("localhost", "").succeeds();
    let demanding = connect("localhost", "sslmode=require");
    demanding.exits(8).says("does not support TLS");
    let demanding = connect("localhost", "").env("PGREQUIRESSL", "1");
    demanding.exits(8).says("does not support TLS");
    let demanding = connect("localhost", "requiressl=1").env("PGSSLMODE", "prefer");
    demanding.exits(8).says("does not support TLS");

    let [key, certificate, ca, ca_key] =
        ["server.key", "server.crt", "ca.crt", "ca.key"].map(|name| server.file(name));
    let rules = "local all all trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n";
    std::fs::write(server.file("data/pg_hba.conf"), rules).unwrap();
    openssl(
        &world,
        &format!("req -x509 -key {key} -subj /CN=localhost -out {certificate}"),
    );
    restart(&["ssl=on"]);
    connect("localhost", "sslmode=allow").succeeds();
    connect("localhost", "sslmode=disable")
        .exits(8)
        .says("pg_hba.conf");
    let self_signed = format!("sslmode=verify-full&sslrootcert={certificate}");
    connect("localhost", &self_signed).succeeds();
    connect("127.0.0.1", &self_signed)
        .exits(8)
        .says("another host name");

    // Without extensions, OpenSSL before 3.2 issues version 1.
    let issue = |name: &str, days: i32, out: &str| {
        openssl(
            &world,
            &format!("req -new -key {key} -subj /CN={name} -out request"),
        );
        openssl(
            &world,
            &format!("x509 -req -in request -CA {ca} -CAkey {ca_key} -days {days} -out {out}"),
        );
    };
    let issued = format!("sslmode=verify-full&sslrootcert={ca}");
    issue("localhost", 1, &certificate);
    restart(&["ssl_max_protocol_version=TLSv1.2"]);
    connect("localhost", &issued).succeeds();
    openssl(
        &world,
        "req -x509 -nodes -newkey ed25519 -subj /CN=Throw-away~authority -keyout namesake.key -out namesake.crt",
    );
    let namesake = connect("localhost", "sslmode=verify-ca&sslrootcert=namesake.crt");
    namesake.exits(8).says("trusted authority");

    issue("localhost", -1, &certificate);
    restart(&[]);
    connect("localhost", &issued).exits(8).says("expired");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_client_certificate_is_shown_to_a_server_that_asks_for_one() {
    let server = Server::own(&["fsync=off", "ssl_ca_file=../ca.crt"]);
    let world = server.world();
    let rules = "local all all trust\nhostssl all all 127.0.0.1/32 cert\n";
    std::fs::write(server.file("data/pg_hba.conf"), rules).unwrap();
    server.as_administrator("SELECT pg_reload_conf(), pg_sleep(0.2)");
    let (ca, ca_key) = (server.file("ca.crt"), server.file("ca.key"));
    openssl(
        &world,
        &format!(
            "req -x509 -nodes -newkey ed25519 -subj /CN=cleo -CA {ca} -CAkey {ca_key} -keyout me.key -out me.crt"
        ),
    );

    let url = format!(
        "postgres://cleo@localhost:{}/cleo?sslmode=require",
        server.port()
    );
    list(&world, &format!("{url}&sslcert=me.crt&sslkey=me.key")).succeeds();
    list(&world, &url).exits(8).says("client certificate");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_check_that_prints_its_environment_does_not_put_the_password_on_record() {
    let server = Server::shared();
    let (mut world, password) = (server.world(), server.password());
    let check = json!({"name": "env", "command": "echo url=$CLEO_DATABASE_URL $PGPASSWORD; false"});
    let task = world.add(json!({"title": "Paint", "checks": [check]}));
    world.cleo(&["start", &task]).succeeds();
    world.server = Some(server.url("localhost", ""));

    let done = world.cleo(&["done", &task]).env("PGPASSWORD", &password);
    done.run()
        .says("url=postgres://cleo@")
        .never_says(&password);
    let journal = world.cleo(&["journal", &task]).json();
    journal.succeeds().never_says(&password);
}

/// A `~` stands for a space within an argument.
fn openssl(world: &World, arguments: &str) {
    let arguments = arguments.split(' ').map(|word| word.replace('~', " "));
    let output = world.command("openssl").args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
