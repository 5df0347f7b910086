//! A running `cleo web`, and plain HTTP requests to it.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;

use super::{Ran, Run, World};

pub struct Desk {
    /// As it was printed, with the token.
    pub url: String,
    /// `127.0.0.1` and the port.
    pub host: String,
    /// The folder that it serves under. Requests get it put before their path.
    pub root: String,
    pub cookie: String,
    child: Child,
    _keyboard: Option<File>,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: String,
    pub body: String,
}

impl World {
    /// A desk that a person started at a terminal.
    pub fn desk(&self) -> Desk {
        self.cleo(&["web", "--port", "0"]).serving_at_terminal()
    }
}

impl Run {
    pub fn serving_at_terminal(mut self) -> Desk {
        let (keyboard, child) = self.spawn_at_terminal();
        Desk::of(child, Some(keyboard))
    }
}

impl Desk {
    pub fn of(mut child: Child, keyboard: Option<File>) -> Self {
        let mut line = String::new();
        let mut stdout = BufReader::new(child.stdout.as_mut().unwrap());
        stdout.read_line(&mut line).unwrap();
        let address = line.trim().strip_prefix("http://");
        let Some((host, query)) = address.and_then(|address| address.split_once('/')) else {
            panic!("no address: {line}{:?}", Ran::of(child));
        };

        let (root, query) = query.split_once('/').unwrap();
        let mut desk = Self {
            root: format!("/{root}"),
            url: line.trim().into(),
            host: host.into(),
            cookie: String::new(),
            child,
            _keyboard: keyboard,
        };
        let welcome = desk.send(&format!("GET /head{query}"), &[("Host", host)], "");
        let cookie = welcome.header("set-cookie").split(';').next();
        desk.cookie = cookie.unwrap().into();
        desk
    }

    pub fn get(&self, path: &str) -> Response {
        let headers = [("Host", &*self.host), ("Cookie", &self.cookie)];
        self.send(&format!("GET {path}"), &headers, "")
    }

    /// A page that must be there.
    #[track_caller]
    pub fn page(&self, path: &str) -> Response {
        self.get(path).is(200)
    }

    /// As one of the desk's own forms would, and on to the page that it leads to.
    pub fn post(&self, path: &str, form: &str) -> Response {
        let origin = format!("http://{}", self.host);
        let headers = [
            ("Host", &*self.host),
            ("Cookie", &self.cookie),
            ("Origin", &origin),
        ];
        self.follow(self.send(&format!("POST {path}"), &headers, form))
    }

    pub fn follow(&self, answer: Response) -> Response {
        match answer.status {
            303 => self.get(answer.header("location").strip_prefix(&self.root).unwrap()),
            _ => answer,
        }
    }

    /// With no header but these and the length. The links in the answer are left without the root.
    pub fn send(&self, method_and_path: &str, headers: &[(&str, &str)], body: &str) -> Response {
        let below_root = method_and_path.replacen(' ', &format!(" {}", self.root), 1);
        let mut answer = self.send_exactly(&below_root, headers, body);
        answer.body = answer.body.replace(&self.root, "");
        answer
    }

    pub fn send_exactly(
        &self,
        method_and_path: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Response {
        let mut request = format!("{method_and_path} HTTP/1.0\r\n");
        for (name, value) in headers {
            request += &format!("{name}: {value}\r\n");
        }
        request += &format!("Content-Length: {}\r\n\r\n{body}", body.len());

        // A refusal may come, and the connection end, before all of the request is read.
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let mut answer = Vec::new();
        let _ = stream.write_all(request.as_bytes());
        let _ = stream.read_to_end(&mut answer);

        let answer = String::from_utf8(answer).unwrap();
        let (headers, body) = answer.split_once("\r\n\r\n").unwrap();
        Response {
            status: headers.split(' ').nth(1).unwrap().parse().unwrap(),
            headers: headers.into(),
            body: body.into(),
        }
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Response {
    /// What the form that carries out an act would send.
    #[track_caller]
    pub fn form(&self) -> String {
        self.hidden_fields_for("/act")
    }

    #[track_caller]
    pub fn hidden_fields_for(&self, action: &str) -> String {
        let (_, form) = self
            .body
            .split_once(&format!("action=\"{action}\""))
            .unwrap_or_else(|| panic!("no form: {}", self.body));
        let mut fields = form_urlencoded::Serializer::new(String::new());
        for input in form
            .split("</form>")
            .next()
            .unwrap()
            .split("type=\"hidden\" name=")
            .skip(1)
        {
            let quoted: Vec<_> = input.split('"').collect();
            let value = quoted[3].replace("&quot;", "\"").replace("&amp;", "&");
            fields.append_pair(quoted[1], &value);
        }
        fields.finish()
    }

    #[track_caller]
    pub fn header(&self, name: &str) -> &str {
        let mut lines = self.headers.lines();
        let value = lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        value.unwrap_or_else(|| panic!("no {name}: {self:?}"))
    }

    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.body);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.body.contains(text), "lacks {text:?}:\n{}", self.body);
        self
    }

    /// The page of a form that was refused.
    #[track_caller]
    pub fn objects(self, text: &str) -> Self {
        self.is(200).says("role=\"alert\"").says(text)
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.body.contains(text), "has {text:?}:\n{}", self.body);
        self
    }
}
