//! The seam between the shared SQL and a database engine.
//!
//! Shared SQL numbers its parameters `?1`, `?2`, … and stores only text, integers and reals.
//! It casts the result of `SUM` and `AVG`, and never counts on the order of rows or of NULLs.

mod bm25;
mod index;
pub mod postgres;
pub mod sqlite;
mod sqlite_search;
mod value;

use std::path::Path;

use cleo_model::{Result, Timestamp};
pub use index::{EachStrength, Fields, Peers, Search, SearchIndex};
pub use value::Value;

/// What every transaction reads first.
pub const FIRST_QUERY: &str = "SELECT key, value FROM schema_meta";

pub trait Row {
    fn value(&self, column: usize) -> Result<Value<'_>>;
    fn names(&self) -> Vec<String>;
}

/// Called for each row. It must not use the engine.
pub type EachRow<'a> = &'a mut dyn FnMut(&dyn Row) -> Result<()>;

/// How an engine spells each `{word}` of the migrations.
pub type Dialect = &'static [(&'static str, &'static str)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// One consistent view, which blocks nobody.
    Read,
    /// The same, for a visitor who waits for nobody either.
    Glance,
    /// The project's only writer until the transaction ends; others wait.
    Write,
}

pub trait Engine: SearchIndex + Send {
    /// Where the store is, fit to be printed.
    fn address(&self) -> String;
    fn dialect(&self) -> Dialect;

    /// Starts a transaction, and tells the time by the clock that all its users share.
    fn begin(&self, access: Access) -> Result<Timestamp>;
    fn commit(&self) -> Result<()>;
    fn rollback(&self);

    /// False where the end of the process does as well.
    fn must_be_closed(&self) -> bool {
        true
    }

    fn has_schema(&self) -> Result<bool>;
    fn script(&self, sql: &str) -> Result<()>;
    fn execute(&self, sql: &str, params: &[Value]) -> Result<u64>;
    fn query(&self, sql: &str, params: &[Value], each: EachRow) -> Result<()>;

    /// Like `execute`, but need not wait: a failure may show only in a later call, or the commit.
    fn send(&self, sql: &str, params: &[Value]) -> Result<()> {
        self.execute(sql, params).map(drop)
    }

    /// Runs `rehearse` until every query of it has been fetched, many in each round trip.
    /// Until then such a query finds no rows. Where a query costs no round trip, it is not run at all.
    fn read_ahead(&self, _rehearse: &dyn Fn()) -> Result<()> {
        Ok(())
    }

    fn finds_any(&self, sql: &str, params: &[Value]) -> Result<bool> {
        let mut found = false;
        self.query(sql, params, &mut |_| {
            found = true;
            Ok(())
        })?;
        Ok(found)
    }

    /// The store's own file, if it is one.
    fn file(&self) -> Option<&Path> {
        None
    }

    /// Fails on damage outside the search index. A server looks after its own files.
    fn check_integrity(&self) -> Result<()> {
        Ok(())
    }

    /// Makes the place that the first migration puts its tables in.
    fn make_schema(&self) -> Result<()> {
        Ok(())
    }

    /// A whole store is about to be copied out or in, or upgraded, which may take long.
    fn before_copy(&self) -> Result<()> {
        Ok(())
    }

    /// Rows were copied in with their serial numbers, and new ones must come after them.
    fn after_copy(&self) -> Result<()> {
        Ok(())
    }
}
