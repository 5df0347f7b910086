//! Asking the person at the terminal.

use std::io::{BufRead, IsTerminal, Read, Write};
use std::path::PathBuf;

use cleo_model::approval::Channel;

use cleo_core::approval::{Answer, Person, Question};

use super::lines::Lines;

pub struct Terminal {
    pub key: Option<PathBuf>,
}

impl Person for Terminal {
    fn answer(&self, question: &Question) -> Answer {
        if let Some(key) = &self.key {
            show(question, "");
            return Answer::SignWith(key.clone());
        }
        let no_terminal = || {
            (!std::io::stdin().is_terminal()).then(|| "there is no terminal to ask at".to_owned())
        };
        if let Some(objection) = question
            .objection_to(Channel::Terminal)
            .or_else(no_terminal)
        {
            return Answer::No(objection);
        }

        let wanted = &question.act.typed;
        show(question, &format!("Type {wanted} to confirm: "));
        let mut typed = String::new();
        match std::io::stdin().lock().take(4_096).read_line(&mut typed) {
            Ok(_) if question.act.is_confirmed_by(&typed) => Answer::Confirmed(Channel::Terminal),
            _ => Answer::No(format!("the answer was not {wanted}")),
        }
    }
}

/// The headline comes again at the end, where a long text cannot have scrolled it away.
fn show(question: &Question, prompt: &str) {
    let act = &question.act;
    let mut lines = Lines::one(&act.headline);
    act.preview.iter().for_each(|line| lines.add(line));
    lines.blank();
    lines.add_if((act.preview.len() > 15).then_some(&act.headline));

    let prompt = if prompt.is_empty() {
        String::new()
    } else {
        format!("{} ", Lines::one(prompt).text().trim_end())
    };
    let _ = write!(std::io::stderr(), "{}{prompt}", lines.text());
}
