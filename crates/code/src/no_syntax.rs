//! In a build without grammars a pattern cannot be checked, so it is refused.

pub enum Syntax {}

impl Syntax {
    pub fn new(_language: &str, _pattern: &str) -> Result<Self, String> {
        Err("this build of cleo lacks the feature `syntax`, which a `pattern` needs".into())
    }

    pub fn reads(&self, _path: &str) -> bool {
        match *self {}
    }

    pub fn find(&self, _: &str, _: &str, _: &mut Trees) -> Option<Vec<(usize, String)>> {
        match *self {}
    }
}

#[derive(Default)]
pub struct Trees {}
