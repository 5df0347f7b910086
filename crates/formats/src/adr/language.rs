//! The words that logs use, in each language that cleo knows, and those that a project adds.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::LazyLock;

use cleo_model::decision::DecisionStatus::{
    self, Accepted, Deprecated, Proposed, Rejected, Superseded,
};
use serde::{Deserialize, Serialize};

use super::name::whole_slug;

/// Each list is in lower case, with commas between its entries. The first is the one that cleo writes.
pub struct Language {
    statuses: [&'static str; 5],
    /// What stands between "superseded" and the successor.
    pub by: &'static str,
    supersedes: &'static str,
    /// In the order of [`HEADINGS`].
    headings: [&'static str; 7],
}

const STATUSES: [DecisionStatus; 5] = [Proposed, Accepted, Rejected, Superseded, Deprecated];
#[rustfmt::skip]
const HEADINGS: [&str; 7] = ["status", "date", "context", "options", "decision", "rationale", "consequences"];

pub static ENGLISH: Language = Language {
    statuses: [
        "proposed,proposal,draft,drafted,pending,review,in review,under review,in discussion,\
         under discussion,under consideration,last call,awaiting,submitted,provisional,open,wip,\
         rfc,work in progress,to be reviewed",
        "accepted,approved,adopted,agreed,decided,ratified,implemented,active,final,done,complete,\
         completed,in effect,in force",
        "rejected,declined,refused,not accepted,withdrawn,abandoned,cancelled,canceled",
        "superseded,superceded,superseeded,superceeded,supersceded,replaced,obsoleted,overridden,\
         overruled,supplanted,subsumed,displaced",
        "deprecated,obsolete,retired,reverted,revoked,reversed,invalidated,rescinded,repealed",
    ],
    by: " by",
    supersedes: "supersedes,supercedes,superseeds,superseding,replaces,obsoletes",
    headings: [""; 7],
};

#[rustfmt::skip]
static OTHERS: [Language; 9] = [
    Language {
        statuses: [
            "proposta,proposto,bozza",
            "accettata,accettato,approvata,approvato,adottata,adottato",
            "rifiutata,rifiutato,respinta,respinto",
            "sostituita,sostituito,superata,superato",
            "deprecata,deprecato",
        ],
        by: " da",
        supersedes: "sostituisce",
        headings: ["stato", "", "contesto", "opzioni", "decisione", "motivazione", "conseguenze"],
    },
    Language {
        statuses: [
            "vorgeschlagen,vorschlag,entwurf,offen,in prüfung,in diskussion,in arbeit",
            "akzeptiert,angenommen,beschlossen,entschieden,genehmigt,freigegeben,umgesetzt,gültig,aktiv",
            "abgelehnt,verworfen,zurückgezogen",
            "ersetzt,abgelöst",
            "veraltet,überholt,obsolet,aufgehoben",
        ],
        by: " durch",
        supersedes: "",
        headings: [
            "zustand", "datum", "kontext,kontext und problemstellung,hintergrund,problemstellung",
            "optionen,alternativen,betrachtete optionen,betrachtete alternativen", "entscheidung,ergebnis der entscheidung",
            "begründung", "konsequenzen,folgen,auswirkungen",
        ],
    },
    Language {
        statuses: [
            "proposé,proposée,brouillon,en discussion,en attente,en revue",
            "accepté,acceptée,adopté,adoptée,approuvé,approuvée,validé,validée,acté,actée,décidé,en vigueur",
            "rejeté,rejetée,refusé,refusée,abandonné,abandonnée",
            "remplacé,remplacée,supplanté,supplantée",
            "déprécié,dépréciée,obsolète,caduc,caduque",
        ],
        by: " par",
        supersedes: "remplace",
        headings: [
            "statut,état", "", "contexte,contexte et définition du problème", "options envisagées,alternatives envisagées,options considérées",
            "décision,résultat de la décision", "", "conséquences",
        ],
    },
    Language {
        statuses: [
            "propuesto,propuesta,borrador,pendiente,en revisión,en discusión",
            "aceptado,aceptada,aprobado,aprobada,adoptado,adoptada,vigente,implementado,implementada,decidido,decidida",
            "rechazado,rechazada,descartado,descartada",
            "reemplazado,reemplazada,sustituido,sustituida,superado,superada,supersedido,supersedida",
            "obsoleto,obsoleta,deprecado,deprecada,derogado,derogada",
        ],
        by: " por",
        supersedes: "reemplaza,sustituye",
        headings: [
            "estado,estatus", "fecha", "contexto", "opciones,opciones consideradas,alternativas,alternativas consideradas",
            "decisión,resultado de la decisión", "justificación", "consecuencias",
        ],
    },
    Language {
        statuses: [
            "proposto,proposta,rascunho,pendente,em revisão,em discussão",
            "aceito,aceita,aceite,aprovado,aprovada,adotado,adotada,em vigor",
            "rejeitado,rejeitada,recusado,recusada",
            "substituído,substituída",
            "descontinuado,descontinuada,depreciado,depreciada,revogado,revogada",
        ],
        by: " por",
        supersedes: "substitui",
        headings: [
            "situação", "", "", "opções,opções consideradas", "decisão,resultado da decisão", "justificativa", "consequências",
        ],
    },
    Language {
        statuses: [
            "предложено,предложен,предложена,черновик,на рассмотрении,на обсуждении",
            "принято,принят,принята,утверждено,утверждён,утвержден,одобрено,согласовано,реализовано,действует",
            "отклонено,отклонён,отклонен,отклонена,отвергнуто,не принято",
            "заменено,заменён,заменен,заменена,замещено",
            "устарело,устарел,устарела,отменено,отменён,отменен",
        ],
        by: "",
        supersedes: "заменяет",
        headings: [
            "статус,состояние", "дата", "контекст", "варианты,альтернативы,рассмотренные варианты",
            "решение", "обоснование", "последствия",
        ],
    },
    Language {
        statuses: [
            "提案中,提案,提案済み,下書き,草案,ドラフト,検討中,レビュー中,承認待ち",
            "採用,採用済み,採用済,承認,承認済み,承認済,採択,採択済み,受理,受理済み,受諾,決定済み,確定,合意,実装済み,有効",
            "却下,却下済み,不採用,棄却,否決,取り下げ",
            "置換済み,置換,置換済,置き換え,置き換え済み,差し替え,差し替え済み,代替済み",
            "廃止,廃止済み,非推奨,撤回,失効",
        ],
        by: ":",
        supersedes: "",
        headings: [
            "ステータス,状態", "日付,決定日", "コンテキスト,背景,文脈", "選択肢,検討した選択肢,代替案",
            "決定,決定事項,決定内容", "理由,根拠", "結果,影響",
        ],
    },
    Language {
        statuses: [
            "提议,提议中,已提议,提議,草稿,待定,讨论中,评审中,待评审,待批准,待审批",
            "已接受,接受,已采纳,采纳,已採納,採納,已采用,采用,已批准,批准,已通过,通过,已通過,已决定,已确认,已实施,已生效,生效",
            "已拒绝,拒绝,已拒絕,已否决,否决,未采纳,已撤回",
            "已取代,已被取代,被取代,取代,已替代,已被替代,被替代,替代",
            "已废弃,废弃,已廢棄,已弃用,弃用,已棄用,已过时,已废止",
        ],
        by: ":",
        supersedes: "",
        headings: [
            "状态,狀態", "日期", "上下文", "备选方案,替代方案,选项", "决策,决定,決策", "", "后果,影响,後果",
        ],
    },
    Language {
        statuses: [
            "제안됨,제안,초안,검토 중,검토중,논의 중,승인 대기,승인대기,승인 대기 중",
            "승인됨,승인,채택됨,채택,수락됨,수락,확정,결정됨,적용됨,승인 완료",
            "거부됨,거부,기각됨,기각,반려,거절됨,철회됨",
            "대체됨,대체",
            "폐기됨,폐기,폐지됨,폐지,사용 중단",
        ],
        by: ":",
        supersedes: "",
        headings: [
            "상태", "날짜,일자", "맥락,배경,컨텍스트", "대안,고려한 대안", "결정,결정 사항", "근거", "결과,영향",
        ],
    },
];

#[derive(Clone, Copy)]
enum Sense {
    Status(DecisionStatus, &'static Language),
    Supersedes,
    Heading(&'static str),
}

static SENSES: LazyLock<HashMap<&str, Sense>> = LazyLock::new(|| {
    let mut senses = HashMap::new();
    for language in OTHERS.iter().chain([&ENGLISH]) {
        let statuses = STATUSES.map(|status| Sense::Status(status, language));
        let lists = (language.statuses.into_iter().zip(statuses))
            .chain(
                language
                    .headings
                    .into_iter()
                    .zip(HEADINGS.map(Sense::Heading)),
            )
            .chain([(language.supersedes, Sense::Supersedes)]);
        for (list, sense) in lists {
            senses.extend(list.split_terminator(',').map(|word| (word, sense)));
        }
    }
    senses
});

/// The status that up to three lower-case words name.
pub fn status(words: &str) -> Option<(DecisionStatus, &'static Language)> {
    match SENSES.get(words)? {
        Sense::Status(status, language) => Some((*status, language)),
        _ => None,
    }
}

pub fn is_supersedes(word: &str) -> bool {
    matches!(SENSES.get(word), Some(Sense::Supersedes))
}

/// A word for "superseded" that is also the language's "supersedes".
pub fn is_also_active(word: &str) -> bool {
    matches!(word, "ersetzt" | "取代" | "替代")
}

pub fn is_by(word: &str) -> bool {
    matches!(
        word,
        "by" | "durch" | "von" | "par" | "por" | "pela" | "pelo" | "da" | "на"
    )
}

/// The English for the name of a heading or a label, also where it is given in both languages.
pub fn heading(name: &str) -> Option<&'static str> {
    let english = |name: &str| match SENSES.get(name)? {
        Sense::Heading(english) => Some(*english),
        _ => None,
    };
    english(name).or_else(|| {
        let (first, second) = name.split_once(' ')?;
        let twice = |own, other| english(own).filter(|english| *english == other);
        twice(first, second).or(twice(second, first))
    })
}

/// Scripts that put no space between a word and a name in Latin letters.
pub fn is_east_asian(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

impl Language {
    pub fn word_for(&self, status: DecisionStatus) -> &'static str {
        let mut lists = STATUSES.iter().zip(self.statuses);
        let list = lists.find(|(listed, _)| **listed == status);
        list.and_then(|(_, list)| list.split(',').next())
            .unwrap_or_default()
    }
}

/// A project's own words for a status: the table `statuses` of its config.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StatusWords(BTreeMap<String, DecisionStatus>);

impl StatusWords {
    /// None if the config is missing or broken, which opening the project reports.
    pub fn of_project(root: &Path) -> Self {
        #[derive(Deserialize)]
        struct Config {
            statuses: StatusWords,
        }
        let text = crate::text::read(&root.join(".cleo/config.toml")).ok();
        let config = text.and_then(|file| toml::from_str::<Config>(&file.text).ok());
        config.map(|config| config.statuses).unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// That of the longest entry that a statement starts with.
    pub(super) fn status_of(&self, statement: &str) -> Option<DecisionStatus> {
        let said = whole_slug(statement) + "-";
        let fits = |(words, _): &(&String, _)| match whole_slug(words) {
            slug if slug.is_empty() => statement.trim_start().starts_with(words.as_str()),
            slug => said.starts_with(&(slug + "-")),
        };
        let longest = self
            .0
            .iter()
            .filter(fits)
            .max_by_key(|(words, _)| words.len());
        longest.map(|(_, status)| *status)
    }
}
