//! The review desk over plain HTTP: who gets in, and what a request can change.

use crate::world::{Desk, World};

#[test]
fn a_desk_without_a_terminal_is_read_only() {
    let world = World::new();
    let desk = Desk::of(world.cleo(&["web"]).spawn(), None);
    assert!(desk.url.starts_with("http://127.0.0.1:"));
    desk.page("/").says("read-only");
    desk.get("/nothing").is(404).says("no page");
    world.desk().page("/").never_says("read-only");
}
