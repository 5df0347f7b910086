//! The two kinds of transaction. A [`Reader`] has no way to write.

use std::any::Any;
use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use cleo_model::journal::Head;
use cleo_model::{Code, Numbered, Result, Timestamp};

use crate::column::{Column, get, params};
use crate::engine::{Access, Engine, Row, Value};
use crate::filter::{Conditions, Found, Window};
use crate::log::Capture;
use crate::meta::Meta;
use crate::ranks::Unranked;
use crate::record::{Record, select_sql};
use crate::search::Unindexed;

/// One consistent view of the store. It ends when dropped.
pub struct Reader<'a> {
    pub(crate) engine: &'a dyn Engine,
    pub(crate) meta: RefCell<Meta>,
    memos: RefCell<Vec<Rc<dyn Any>>>,
    pub(crate) capture: RefCell<Capture>,
    pub(crate) unindexed: RefCell<Unindexed>,
    pub(crate) unranked: RefCell<Unranked>,
    now: Timestamp,
    head_at_start: Head,
    log_head_at_start: Head,
    is_open: bool,
}

impl<'a> Reader<'a> {
    pub(crate) fn begin(engine: &'a dyn Engine, access: Access) -> Result<Self> {
        let mut reader = Self {
            now: engine.begin(access)?,
            engine,
            meta: RefCell::default(),
            memos: RefCell::default(),
            capture: Capture::for_store(engine.file()).into(),
            unindexed: RefCell::default(),
            unranked: RefCell::default(),
            head_at_start: Head::default(),
            log_head_at_start: Head::default(),
            is_open: true,
        };
        reader.load_meta()?;
        reader.refuse_if_newer()?;
        reader.head_at_start = reader.head()?;
        reader.log_head_at_start = reader.log_head()?;
        Ok(reader)
    }

    /// This transaction's one value of a type, in which a caller keeps what it has worked out.
    pub fn memo<T: Any + Default>(&self) -> Rc<T> {
        let mut memos = self.memos.borrow_mut();
        let known = memos.iter().find_map(|memo| memo.clone().downcast().ok());
        known.unwrap_or_else(|| {
            let new = Rc::<T>::default();
            memos.push(new.clone());
            new
        })
    }

    /// Saves a server's round trips for reads that are about to be made. `reads` may run several
    /// times, and find rows missing, so it must do nothing but read this store.
    pub fn read_ahead(&self, reads: impl Fn() -> Result<()>) -> Result<()> {
        self.engine.read_ahead(&|| {
            // It neither sees the overlay nor leaves anything that it has worked out.
            let memos = self.memos.take();
            let _ = reads();
            self.memos.replace(memos);
        })
    }

    /// When the transaction began.
    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// The last committed entry: unlike later ones, it stands even if this transaction does not.
    pub fn head_at_start(&self) -> &Head {
        &self.head_at_start
    }

    /// The same for the log, whose head covers all that the store holds.
    pub fn log_head_at_start(&self) -> &Head {
        &self.log_head_at_start
    }

    pub fn address(&self) -> String {
        self.engine.address()
    }

    /// Every record of a table, in no set order, without holding them all.
    pub fn each<T: Record>(&self, mut each: impl FnMut(T) -> Result<()>) -> Result<()> {
        self.engine
            .query(&select_sql::<T>(""), &[], &mut |row| each(T::read(row)?))
    }

    /// The same for a table with a serial `id`, in the order in which they were stored.
    pub fn each_in_order<T: Record>(&self, mut each: impl FnMut(T) -> Result<()>) -> Result<()> {
        self.engine
            .query(&select_sql::<T>("ORDER BY id"), &[], &mut |row| {
                each(T::read(row)?)
            })
    }

    pub fn has_any<T: Record>(&self) -> Result<bool> {
        (self.engine).finds_any(&format!("SELECT 1 FROM {} LIMIT 1", T::TABLE), &[])
    }

    /// The record whose `id` column holds this text.
    pub fn get<T: Record>(&self, id: &str) -> Result<T> {
        self.by_id(id.to_owned(), "cleo status")
    }

    /// The next short id for a table of numbered records.
    pub fn next_id<T: Record, Id: Numbered>(&self) -> Result<Id> {
        if self.is_shared() {
            return self.next_shared_number(T::TABLE).map(Id::from_number);
        }
        let sql = format!("SELECT COALESCE(MAX(number), 0) + 1 FROM {}", T::TABLE);
        Ok(Id::from_number(self.value(&sql, &[])?.unwrap_or(1)))
    }

    pub(crate) fn rows<T>(
        &self,
        sql: &str,
        params: &[Value],
        read: impl Fn(&dyn Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        check_text(params)?;
        let mut rows = Vec::new();
        self.engine.query(sql, params, &mut |row| {
            rows.push(read(row)?);
            Ok(())
        })?;
        Ok(rows)
    }

    /// For the seam, and for what is derived. On a server it does not wait for the answer.
    pub(crate) fn send(&self, sql: &str, params: &[Value]) -> Result<()> {
        check_text(params)?;
        self.engine.send(sql, params)
    }

    pub(crate) fn column<T: Column>(&self, sql: &str, params: &[Value]) -> Result<Vec<T>> {
        self.rows(sql, params, |row| get(row, 0))
    }

    pub(crate) fn pairs<A: Column, B: Column>(
        &self,
        sql: &str,
        params: &[Value],
    ) -> Result<Vec<(A, B)>> {
        self.rows(sql, params, |row| Ok((get(row, 0)?, get(row, 1)?)))
    }

    pub(crate) fn value<T: Column>(&self, sql: &str, params: &[Value]) -> Result<Option<T>> {
        Ok(self.column(sql, params)?.pop())
    }

    /// `rest` is what follows `FROM table`.
    pub(crate) fn select<T: Record>(&self, rest: &str, params: &[Value]) -> Result<Vec<T>> {
        self.rows(&select_sql::<T>(rest), params, T::read)
    }

    pub(crate) fn select_one<T: Record>(&self, rest: &str, params: &[Value]) -> Result<Option<T>> {
        Ok(self.select(rest, params)?.pop())
    }

    pub(crate) fn by_id<T: Record>(
        &self,
        id: impl Column + std::fmt::Display,
        list_command: &str,
    ) -> Result<T> {
        self.select_one("WHERE id = ?1", params![id])?
            .ok_or_else(|| {
                Code::NotFound
                    .because(format!("there is no {id}"))
                    .fix(format!("`{list_command}` shows those that exist"))
            })
    }

    pub(crate) fn page<T: Record>(
        &self,
        conditions: &Conditions,
        order: &str,
        window: Window,
    ) -> Result<Found<T>> {
        self.page_of(&T::COLUMNS.join(", "), conditions, order, window)
    }

    /// `columns` stand for the record's own, in their order.
    pub(crate) fn page_of<T: Record>(
        &self,
        columns: &str,
        conditions: &Conditions,
        order: &str,
        window: Window,
    ) -> Result<Found<T>> {
        let (filter, params) = (conditions.sql(), &conditions.params);
        let Window { limit, offset } = window;
        let sql = format!(
            "SELECT {columns} FROM {} {filter} ORDER BY {order} LIMIT {limit} OFFSET {offset}",
            T::TABLE
        );
        let items = self.rows(&sql, params, T::read)?;

        let total = if offset == 0 && items.len() < limit as usize {
            items.len()
        } else {
            let count = conditions.count_in(T::TABLE);
            self.value::<u32>(&count, params)?.unwrap_or(0) as usize
        };
        Ok(Found { items, total })
    }
}

impl Drop for Reader<'_> {
    fn drop(&mut self) {
        if self.is_open {
            self.engine.rollback();
        }
    }
}

/// The project's only writer. Dropped without [`Writer::commit`], it leaves nothing behind.
pub struct Writer<'a>(pub(crate) Reader<'a>);

impl<'a> Deref for Writer<'a> {
    type Target = Reader<'a>;

    fn deref(&self) -> &Reader<'a> {
        &self.0
    }
}

impl Writer<'_> {
    pub fn commit(mut self) -> Result<()> {
        self.catch_up_index()?;
        self.catch_up_ranks()?;
        self.seal()?;
        self.save_meta()?;
        self.engine.commit()?;
        self.0.is_open = false;
        Ok(())
    }
}

/// PostgreSQL cannot hold a NUL in text, and a store must be able to move between the engines.
fn check_text(params: &[Value]) -> Result<()> {
    if params
        .iter()
        .any(|value| matches!(value, Value::Text(text) if text.contains('\0')))
    {
        return Err(Code::InvalidInput
            .because("the text holds a NUL character, which cannot be stored")
            .fix("remove it; a file saved as UTF-16 needs its byte-order mark"));
    }
    Ok(())
}
