//! Taking an export into the store, kind by kind.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use cleo_model::journal::{Audited, Entity, Head};
use cleo_model::origin::{Fields, Source};
use cleo_store::{Keyed, Record};

use super::file::{File, Line};
use super::ids::Ids;
use super::kinds::{
    self, Identity, KINDS, Kind, Reference, Scope, Take, Taken, Taking, fingerprint,
};
use super::merging::{self, Phase};
use super::write;
use crate::admin::verify::rules;
use crate::interchange::report::{Conflicted, Counts, Imported, MOST_REMARKS};
use crate::numbering;
use crate::prelude::*;

/// The lines that the store could not take as they are, each with its number. Written back, they
/// keep one clone's gates from undoing another clone's work.
#[derive(Default)]
pub(crate) struct Carried {
    lines: HashMap<&'static str, HashMap<Identity, (usize, Fields)>>,
    /// How many lines of the file hold something that may not leave a clone.
    pub revealing: usize,
}

impl Carried {
    pub(super) fn of(&self, kind: &Kind) -> HashMap<Identity, (usize, &Fields)> {
        let lines = self.lines.get(kind.name).into_iter().flatten();
        lines
            .map(|(identity, (line, fields))| (*identity, (*line, fields)))
            .collect()
    }
}

/// What the kinds leave for each other.
#[derive(Default)]
pub(super) struct Notes {
    /// The records that the store did not have before.
    pub new: HashSet<Uid>,
    pub new_pipelines: HashSet<TaskId>,
    /// The tasks and specifications that came, changed or got a link.
    pub touched: HashSet<ItemId>,
    pub new_tasks: Vec<TaskId>,
    /// Those that began to hand down being governed. The tasks below may have lines still to come.
    pub governing: Vec<TaskId>,
    /// They wait until every task is there.
    pub edges: Vec<kinds::tasks::Edge>,
    pub heads: HashMap<String, Head>,
    pub broken_chains: HashSet<String>,
}

#[derive(Default)]
struct ArrivalReport {
    kinds: BTreeMap<String, Counts>,
    conflicts: Vec<Conflicted>,
    carried: Carried,
    remarks: usize,
    done: u64,
}

pub(super) struct Arrival<'a> {
    pub cx: &'a Mutation<'a>,
    pub file: &'a File,
    pub ids: Ids,
    pub notes: RefCell<Notes>,
    pub scope: Scope,
    name: String,
    /// By number: the lines that could not be given a short id.
    unnumbered: HashSet<usize>,
    tally: RefCell<ArrivalReport>,
}

pub(crate) fn take_in(cx: &Mutation, path: &Path, scope: Scope) -> Result<(Imported, Carried)> {
    let name = path.strip_prefix(&cx.project.root).unwrap_or(path);
    take_in_as(cx, path, &name.to_string_lossy(), scope)
}

/// `name` is what messages and the journal call the file.
pub(crate) fn take_in_as(
    cx: &Mutation,
    path: &Path,
    name: &str,
    scope: Scope,
) -> Result<(Imported, Carried)> {
    cx.importing(|| take_file(cx, path, name, scope))
}

fn take_file(cx: &Mutation, path: &Path, name: &str, scope: Scope) -> Result<(Imported, Carried)> {
    let file = File::read(cx, path)?;
    let mut arrival = Arrival {
        cx,
        file: &file,
        ids: Ids::of_store(cx.db)?,
        notes: RefCell::default(),
        name: name.to_owned(),
        scope,
        unnumbered: HashSet::new(),
        tally: RefCell::default(),
    };
    arrival.report_on_file()?;

    let kinds = || KINDS.iter().filter(|kind| kind.scope <= scope);
    kinds::decisions::match_by_file(&mut arrival)?;
    let mut moves = Vec::new();
    for kind in kinds() {
        moves.extend(arrival.assign_numbers(kind)?);
    }
    let renumbered = numbering::apply(cx, moves)?;

    arrival.notes.borrow_mut().heads = cx.db.chain_heads()?;
    for kind in kinds() {
        match &kind.taking {
            Taking::Once(take) => arrival.take_rows(kind, *take)?,
            Taking::Merged(merging) => merging::take(&arrival, kind, merging, Phase::New)?,
        }
        (kind.afterwards)(&arrival)?;
    }
    // Last, since the gates that a change must pass depend on all the rest.
    cx.admit()?;
    for kind in kinds() {
        if let Taking::Merged(merging) = &kind.taking {
            merging::take(&arrival, kind, merging, Phase::Known)?;
        }
    }
    kinds::tasks::finish(&arrival)?;
    kinds::cascade::flag_what_came(&arrival)?;

    let (mut imported, carried) = arrival.finish()?;
    imported.renumbered = renumbered;
    Ok((imported, carried))
}

impl Arrival<'_> {
    fn report_on_file(&self) -> Result<()> {
        if !self.file.conflict_markers.is_empty() {
            let lines = joined(&self.file.conflict_markers);
            self.cx.warn(format!(
                "{}: merge conflict markers on lines {lines}; the records of both sides were merged",
                self.name
            ));
        }
        if !self.file.is_whole {
            self.cx.warn(format!(
                "{}: its last line is missing, so it was probably cut off",
                self.name
            ));
        }
        self.file
            .malformed
            .iter()
            .try_for_each(|(number, cause)| self.malformed("lines", *number, cause))
    }

    /// Settles the short ids of a numbered kind, and says which records must change theirs.
    fn assign_numbers(&mut self, kind: &'static Kind) -> Result<Vec<numbering::Move>> {
        let Some(numbering) = kind.numbering else {
            return Ok(Vec::new());
        };
        let mut claims = Vec::new();
        for line in self.file.lines(kind.name) {
            match self.claim_of(kind, numbering, line) {
                Ok(Some(claim)) => claims.push(claim),
                other => {
                    self.unnumbered.insert(line.number);
                    self.or_malformed(kind, line, other)?;
                }
            }
        }
        let assignment = numbering::assign_numbers(self.cx.db, numbering, &claims)?;
        for (uid, number) in assignment.numbers {
            self.ids.add(uid, (numbering.id)(number));
        }
        self.notes.get_mut().new.extend(assignment.new);
        Ok(assignment.moves)
    }

    fn claim_of(
        &self,
        kind: &Kind,
        numbering: &numbering::Numbering,
        line: &Line,
    ) -> Result<Option<numbering::Claim>> {
        let theirs = self.file.fields(line)?;
        let mut fields = theirs.clone();
        if self
            .ids
            .drop_dangling(kind, &mut fields)
            .iter()
            .any(is_required)
        {
            self.dangles(
                kind,
                line,
                theirs,
                1,
                "rests on a record that is not here, so it was left out",
            );
            return Ok(None);
        }
        let mut fields = self.ids.inward(kind, fields);
        fields.extend(theirs.get("id").map(|id| ("id".to_owned(), id.clone())));
        let mut claim = (kind.claim)(&fields)?;
        if let Some(here) = self.ids.id(claim.uid).and_then(|id| self.ids.uid(id)) {
            claim.uid = here;
        }
        claim.check(numbering).map(Some)
    }

    pub fn numbered_lines(&self, kind: &Kind) -> impl Iterator<Item = &Line> {
        let lines = self.file.lines(kind.name).iter();
        lines.filter(|line| !self.unnumbered.contains(&line.number))
    }

    fn take_rows(&self, kind: &Kind, take: Take) -> Result<()> {
        if self.file.lines(kind.name).is_empty() {
            return Ok(());
        }
        let mut known = HashMap::new();
        let terms = kind.terms(self.scope)?;
        let withhold =
            |fields: &mut Fields| terms.is_some_and(|terms| !terms.withhold(fields).is_empty());
        write::each_line(
            self.cx.db,
            kind,
            &self.ids,
            self.scope,
            |identity, mut ours| {
                withhold(&mut ours);
                known.insert(identity, (fingerprint(&ours), (kind.progress)(&ours)));
                Ok(())
            },
        )?;

        for line in self.numbered_lines(kind) {
            self.step(kind);
            let mut theirs = self.ids.canonical(kind, self.file.fields(line)?);
            if withhold(&mut theirs) {
                self.note_revealing();
            }
            let (identity, standing) = (
                kind.identity(&theirs),
                (fingerprint(&theirs), (kind.progress)(&theirs)),
            );
            match known.get(&identity) {
                Some(ours) if ours.0 == standing.0 || ours.1 > standing.1 => {
                    self.count(kind).unchanged += 1
                }
                Some(ours) if ours.1 == standing.1 => {
                    self.count(kind).unchanged += 1;
                    self.carry(kind, line, theirs);
                }
                _ => {
                    let taken = self.take_row(kind, take, line, theirs);
                    if self.or_malformed(kind, line, taken)?.is_some() {
                        known.insert(identity, standing);
                    }
                }
            }
        }
        Ok(())
    }

    fn take_row(&self, kind: &Kind, take: Take, line: &Line, theirs: Fields) -> Result<()> {
        let mut fields = theirs.clone();
        let dangling = self.ids.drop_dangling(kind, &mut fields);
        if !dangling.is_empty() {
            let names = joined(dangling.iter().map(|(name, _)| name));
            let remark = format!("names a record that is not here, in {names}");
            self.dangles(kind, line, theirs.clone(), dangling.len(), &remark);
        }
        // Without a key, the line would be a new one at every import.
        if dangling.iter().any(is_required) || !dangling.is_empty() && kind.key.is_empty() {
            return Ok(());
        }
        match take(self, &self.ids.inward(kind, fields))? {
            Taken::Added => self.count(kind).added += 1,
            Taken::Updated => self.count(kind).updated += 1,
            Taken::Known => {
                self.count(kind).unchanged += 1;
                self.carry(kind, line, theirs);
            }
            Taken::Held(why) => {
                self.count(kind).skipped += 1;
                why.inspect(|why| self.remark(line.number, why));
                self.carry(kind, line, theirs);
            }
        }
        Ok(())
    }

    pub fn create<T: Record + Audited>(&self, record: &T) -> Result<Taken> {
        self.cx.create(record, Event::RecordImported, ())?;
        Ok(Taken::Added)
    }

    pub fn save<T: Keyed + Audited>(&self, record: &T) -> Result<Taken> {
        self.cx.save(record, Event::RecordImported, ())?;
        Ok(Taken::Updated)
    }

    /// The tracked file is. It is often older than the store, and must lose no line.
    pub fn is_written_back(&self) -> bool {
        self.scope == Scope::Tracked
    }

    pub fn is_new(&self, uid: Uid) -> bool {
        self.notes.borrow().new.contains(&uid)
    }

    pub fn step(&self, kind: &Kind) {
        let mut tally = self.tally.borrow_mut();
        tally.done += 1;
        (self.cx.caller.progress)(kind.plural, tally.done, self.file.count() as u64);
    }

    fn counts_of(&self, name: &str) -> std::cell::RefMut<'_, Counts> {
        std::cell::RefMut::map(self.tally.borrow_mut(), |tally| {
            tally.kinds.entry(name.to_owned()).or_default()
        })
    }

    pub fn count(&self, kind: &Kind) -> std::cell::RefMut<'_, Counts> {
        self.counts_of(kind.plural)
    }

    pub fn carry(&self, kind: &Kind, line: &Line, fields: Fields) {
        if self.is_written_back() {
            let mut tally = self.tally.borrow_mut();
            let lines = tally.carried.lines.entry(kind.name).or_default();
            lines.insert(kind.identity(&fields), (line.number, fields));
        }
    }

    pub fn note_revealing(&self) {
        self.tally.borrow_mut().carried.revealing += 1;
    }

    pub fn conflict(&self, conflict: Conflicted) {
        self.tally.borrow_mut().conflicts.push(conflict);
    }

    fn dangles(&self, kind: &Kind, line: &Line, fields: Fields, count: usize, remark: &str) {
        self.count(kind).dangling += count;
        self.remark(line.number, &format!("this {} {remark}", kind.name));
        self.carry(kind, line, fields);
    }

    pub fn remark(&self, line: usize, text: &str) {
        let mut tally = self.tally.borrow_mut();
        tally.remarks += 1;
        if tally.remarks <= MOST_REMARKS {
            self.cx.warn(format!("{}:{line}: {text}", self.name));
        }
    }

    /// A fault of the line is reported, and gives none. Any other ends the import.
    pub fn or_malformed<T>(
        &self,
        kind: &Kind,
        line: &Line,
        outcome: Result<T>,
    ) -> Result<Option<T>> {
        match outcome {
            Err(error) if matches!(error.code, Code::InvalidInput | Code::ValidationError) => self
                .malformed(kind.plural, line.number, &error.message)
                .map(|()| None),
            other => other.map(Some),
        }
    }

    fn malformed(&self, counted_as: &str, line: usize, cause: &str) -> Result<()> {
        if self.is_written_back() {
            return Err(Code::InvalidInput
                .because(format!("{}:{line}: {cause}", self.name))
                .fix("correct or delete that line, or take the file from git again; nothing was changed"));
        }
        self.counts_of(counted_as).skipped += 1;
        self.remark(line, &format!("{cause}; the line was skipped"));
        Ok(())
    }

    fn finish(self) -> Result<(Imported, Carried)> {
        let (cx, tally) = (self.cx, self.tally.into_inner());
        if let Some(more) = tally
            .remarks
            .checked_sub(MOST_REMARKS)
            .filter(|more| *more > 0)
        {
            cx.warn(format!("{}: and {more} more remarks", self.name));
        }
        let mut imported = Imported::of(Source::Cleo, tally.kinds);
        imported.conflicts = tally.conflicts;

        if imported.changes_something() {
            rules::check(cx.db, &cx.db.all_decisions()?).map_err(|error| {
                error
                    .within(format!("{} was not taken in, since it would break the record", self.name))
                    .fix("export again, or take the file from git; `cleo audit verify` tells whether the store was whole before")
            })?;
            let own = cx.db.origin()?;
            let heads = self
                .notes
                .into_inner()
                .heads
                .into_iter()
                .filter(|(origin, _)| *origin != own);
            let heads: BTreeMap<_, _> = heads
                .map(|(origin, head)| (origin, format!("{} {}", head.seq, head.hash)))
                .collect();
            let details = json!({"file": self.name, "kinds": imported.kinds, "conflicts": imported.conflicts, "heads": heads});
            cx.log(
                Entity::Project,
                cx.project.config.project_id,
                Event::DataImported,
                details,
            )?;
        }
        Ok((imported, tally.carried))
    }
}

fn is_required((_, reference): &(&str, Reference)) -> bool {
    *reference == Reference::Required
}
