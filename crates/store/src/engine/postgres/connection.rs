//! One connection, used from blocking code. Writes travel together, with the next read or commit.
//!
//! Statements are unnamed and nothing outlives a transaction, so a pooler may stand in between.

use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use cleo_model::{Code, Result};
use futures_util::{FutureExt, TryStreamExt};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use tokio_postgres::{Client, Error as Cause, Row, RowStream, SimpleQueryMessage};

use super::ahead::Query;
use super::values::{typed, with_dollars};
use super::{ServerAddress, connect};
use crate::engine::Value;

const MOST_UNANSWERED: usize = 256;
const FAREWELL_PATIENCE: Duration = Duration::from_millis(100);

pub type Outcome<T> = std::result::Result<T, Failure>;
type Answer<T> = std::result::Result<T, Cause>;
type Reply<T> = Pin<Box<dyn Future<Output = Answer<T>> + Send>>;

pub enum Failure {
    Driver(Cause),
    /// The server is still connected, but has not answered for this long.
    Silence(Duration),
}

pub struct Connection {
    // Dropped in this order: the connection says goodbye once nothing holds its client.
    unanswered: RefCell<Vec<Reply<u64>>>,
    client: Arc<Client>,
    carrier: Carrier,
    /// How long an answer may take.
    pub patience: Cell<Duration>,
    /// Answers come in order, so after one that is overdue nothing more is waited for.
    silence: Cell<Option<Duration>>,
}

/// Moves messages, but only while somebody waits: there is no thread in the background.
struct Carrier {
    runtime: Runtime,
    task: JoinHandle<()>,
}

impl Connection {
    pub fn open(address: &ServerAddress) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|cause| {
            Code::GeneralError.because(format!("cannot prepare a connection: {cause}"))
        })?;
        match runtime.block_on(connect::connect(address)) {
            Ok((client, task)) => Ok(Self {
                unanswered: RefCell::default(),
                client: Arc::new(client),
                carrier: Carrier { runtime, task },
                patience: Cell::new(Duration::MAX),
                silence: Cell::new(None),
            }),
            Err(error) => {
                // Dropping it would wait for a name lookup that we have given up on.
                runtime.shutdown_background();
                Err(error)
            }
        }
    }

    /// Several statements without parameters, in one round trip.
    pub fn script(&self, sql: &str) -> Outcome<Vec<SimpleQueryMessage>> {
        self.wait(self.start_script(sql))
    }

    /// Both in one round trip. The query gives None if it failed.
    pub fn script_and_query(
        &self,
        sql: &str,
        query: &Query,
    ) -> Outcome<(Vec<SimpleQueryMessage>, Option<Vec<Row>>)> {
        let (script, rows) = (self.start_script(sql), self.start_query(query));
        Ok((self.wait(script)?, self.wait(rows).ok()))
    }

    /// The rows of each, in one round trip.
    pub fn queries(&self, queries: &[Query]) -> Outcome<Vec<Vec<Row>>> {
        let replies: Vec<_> = queries.iter().map(|it| self.start_query(it)).collect();
        replies.into_iter().map(|reply| self.wait(reply)).collect()
    }

    pub fn execute(&self, sql: &str, params: &[Value]) -> Outcome<u64> {
        self.wait(self.start(sql, params))
    }

    pub fn send(&self, sql: &str, params: &[Value]) -> Outcome<()> {
        let reply = self.start(sql, params);
        if self.unanswered.borrow().len() >= MOST_UNANSWERED {
            return self.wait(reply).map(drop);
        }
        self.unanswered.borrow_mut().push(reply);
        Ok(())
    }

    /// The rows as they arrive. They are handed over outside the runtime, since whoever takes
    /// them may wait on another connection.
    pub fn rows(&self, sql: &str, params: &[Value]) -> Outcome<impl Iterator<Item = Outcome<Row>>> {
        let mut rows = Box::pin(self.wait(self.ask(sql, params))?);
        Ok(std::iter::from_fn(move || {
            let arrived = rows.try_next().now_or_never();
            let arrived = arrived.map(|row| row.map_err(Failure::Driver));
            arrived
                .unwrap_or_else(|| self.in_time(rows.try_next()))
                .transpose()
        }))
    }

    pub fn has_fallen_silent(&self) -> bool {
        self.silence.get().is_some()
    }

    /// Drops the answers to what was sent; the statements themselves still run.
    pub fn forget_unanswered(&self) {
        self.unanswered.take();
    }

    fn start_script(&self, sql: &str) -> Reply<Vec<SimpleQueryMessage>> {
        let (client, sql) = (Arc::clone(&self.client), sql.to_owned());
        in_line(async move { client.simple_query(&sql).await })
    }

    fn start_query(&self, query: &Query) -> Reply<Vec<Row>> {
        let rows = self.ask(&query.sql, &query.params);
        Box::pin(async { rows.await?.try_collect().await })
    }

    fn ask(&self, sql: &str, params: &[Value]) -> Reply<RowStream> {
        let (client, sql, params) = (Arc::clone(&self.client), with_dollars(sql), typed(params));
        in_line(async move { client.query_typed_raw(&sql, params).await })
    }

    fn start(&self, sql: &str, params: &[Value]) -> Reply<u64> {
        let (client, sql, params) = (Arc::clone(&self.client), with_dollars(sql), typed(params));
        in_line(async move {
            let params = params
                .iter()
                .map(|(value, kind)| (value as _, kind.clone()));
            client
                .execute_typed(&sql, &params.collect::<Vec<_>>())
                .await
        })
    }

    /// An earlier failure comes first: later ones only follow from it.
    fn wait<T>(&self, reply: Reply<T>) -> Outcome<T> {
        self.in_time(async {
            for earlier in self.unanswered.take() {
                earlier.await?;
            }
            reply.await
        })
    }

    fn in_time<T>(&self, answer: impl Future<Output = Answer<T>>) -> Outcome<T> {
        if let Some(silence) = self.silence.get() {
            return Err(Failure::Silence(silence));
        }
        let patience = self.patience.get();
        let limited = async { tokio::time::timeout(patience, answer).await };
        match self.carrier.runtime.block_on(limited) {
            Ok(answer) => answer.map_err(Failure::Driver),
            Err(_) => {
                self.silence.set(Some(patience));
                Err(Failure::Silence(patience))
            }
        }
    }
}

/// The driver gives a request its place in line when it is first polled, so that is done at once.
fn in_line<T: Send + 'static>(
    request: impl Future<Output = Answer<T>> + Send + 'static,
) -> Reply<T> {
    let mut request = Box::pin(request);
    match request.as_mut().now_or_never() {
        Some(outcome) => Box::pin(std::future::ready(outcome)),
        None => request,
    }
}

impl Drop for Carrier {
    fn drop(&mut self) {
        // Without a goodbye the server would log every call as a broken connection.
        let task = &mut self.task;
        let farewell = async { tokio::time::timeout(FAREWELL_PATIENCE, task).await };
        let _ = self.runtime.block_on(farewell);
    }
}
