//! Two clients of `cleo mcp`: the official TypeScript SDK, and bare lines for what it would never send.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Once, mpsc};
use std::time::Duration;

use serde_json::{Value, json};

use crate::world::World;

/// With a handshake; the server sends the dialog as a request of its own.
pub const SESSION: &str = "2025-11-25";
/// Without one; the client repeats the call with the dialog's answer.
pub const STATELESS: &str = "2026-07-28";
pub const PROTOCOLS: [&str; 2] = [SESSION, STATELESS];

pub const CLEO: &str = env!("CARGO_BIN_EXE_cleo");
const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// So that a reply that never comes fails the test, and does not hang it.
const PATIENCE: Duration = Duration::from_secs(120);

/// The parameters of `tools/call`, with the tool that is right for the operation.
pub fn tool_call(operation: &str, params: Value) -> Value {
    crate::extensions::install();
    let kind = cleo_core::calling::operation(operation)
        .unwrap()
        .declaration()
        .kind;
    let (domain, rest) = operation.split_once('.').unwrap();
    json!({"name": format!("cleo_{kind}"), "arguments": {"domain": domain, "operation": rest, "params": params}})
}

/// The envelope in a tool's result, which must be the same as text and as structure.
#[track_caller]
pub fn envelope(response: &Value) -> Value {
    let result = &response["result"];
    let text = result["content"][0]["text"]
        .as_str()
        .unwrap_or_else(|| panic!("no envelope in {response}"));
    let envelope: Value = serde_json::from_str(text).unwrap();
    // JavaScript rewrites 1.0 as 1.
    let spelled = |envelope: &Value| envelope.to_string().replace(".0", "");
    assert_eq!(spelled(&envelope), spelled(&result["structuredContent"]));
    let is_error = envelope["success"] == false && envelope["handoff"].is_null();
    assert_eq!(result["isError"], is_error, "{response}");
    envelope
}

#[track_caller]
pub fn result_of(mut envelope: Value) -> Value {
    assert_eq!(envelope["success"], true, "{envelope}");
    envelope["result"].take()
}

#[track_caller]
pub fn assert_has(text: &Value, part: &str) {
    assert!(
        text.as_str().is_some_and(|text| text.contains(part)),
        "lacks {part:?}: {text}"
    );
}

pub fn typing(text: &str) -> Value {
    json!({"action": "accept", "content": {"confirm": text}})
}

/// A child that speaks lines of JSON. It is killed when dropped.
pub struct Pipe {
    child: Child,
    lines: mpsc::Receiver<String>,
}

impl Pipe {
    fn to(command: &mut Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            output
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Self { child, lines }
    }

    pub fn write_line(&mut self, line: impl AsRef<[u8]>) {
        let input = self.child.stdin.as_mut().unwrap();
        input.write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    #[track_caller]
    pub fn read(&mut self) -> Value {
        let line = self.lines.recv_timeout(PATIENCE).unwrap();
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("not JSON: {line}"))
    }

    /// Closes the input, and gives what the child still wrote before it ended well.
    pub fn finish(&mut self) -> Vec<String> {
        drop(self.child.stdin.take());
        let rest = std::iter::from_fn(|| self.lines.recv_timeout(PATIENCE).ok()).collect();
        assert!(self.child.wait().unwrap().success());
        rest
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Sdk(Pipe);

impl Sdk {
    pub fn with_dialogs(world: &World, protocol: &str) -> Self {
        Self::connect(world, protocol, "dialogs")
    }

    pub fn without_dialogs(world: &World, protocol: &str) -> Self {
        Self::connect(world, protocol, "no-dialogs")
    }

    fn connect(world: &World, protocol: &str, dialogs: &str) -> Self {
        static INSTALLED: Once = Once::new();
        INSTALLED.call_once(|| {
            let status = Command::new(format!("{REPOSITORY}/scripts/mcp-client")).status();
            assert!(
                status.unwrap().success(),
                "scripts/mcp-client could not install the client"
            );
        });

        let bridge = format!("{REPOSITORY}/tests/mcp-client/bridge.js");
        let mut pipe = Pipe::to(
            world
                .command("node")
                .args([&bridge, protocol, dialogs, CLEO, "mcp"]),
        );
        assert_eq!(pipe.read(), json!({"protocol": protocol}));
        Self(pipe)
    }

    /// Calls a method of the SDK's client. Gives `result`, `error` or `dialog`, whichever comes first.
    pub fn invoke(&mut self, method: &str, params: Value) -> Value {
        self.0
            .write_line(json!({"method": method, "params": params}).to_string());
        self.0.read()
    }

    /// The envelope of a call that opens no dialog.
    #[track_caller]
    pub fn call(&mut self, operation: &str, params: Value) -> Value {
        envelope(&self.invoke("callTool", tool_call(operation, params)))
    }

    #[track_caller]
    pub fn ok(&mut self, operation: &str, params: Value) -> Value {
        result_of(self.call(operation, params))
    }

    /// The dialog that a call opens.
    #[track_caller]
    pub fn dialog(&mut self, operation: &str, params: Value) -> Value {
        let mut event = self.invoke("callTool", tool_call(operation, params));
        assert!(event["dialog"].is_object(), "no dialog: {event}");
        event["dialog"].take()
    }

    /// The envelope of the call whose dialog this answers.
    #[track_caller]
    pub fn answer(&mut self, answer: Value) -> Value {
        self.0.write_line(json!({"answer": answer}).to_string());
        envelope(&self.0.read())
    }

    #[track_caller]
    pub fn confirmed(&mut self, operation: &str, params: Value, typed: &str) -> Value {
        self.dialog(operation, params);
        result_of(self.answer(typing(typed)))
    }
}

/// It says that it can show dialogs.
pub struct Bare {
    pub pipe: Pipe,
    protocol: &'static str,
    last_id: u64,
}

impl Bare {
    pub fn connect(world: &World, protocol: &'static str) -> Self {
        Self::to(world.command(CLEO).arg("mcp"), protocol)
    }

    pub fn to(server: &mut Command, protocol: &'static str) -> Self {
        let mut client = Self::before_handshake(server, protocol);
        client.shake_hands();
        client
    }

    pub fn before_handshake(server: &mut Command, protocol: &'static str) -> Self {
        Self {
            pipe: Pipe::to(server),
            protocol,
            last_id: 0,
        }
    }

    pub fn shake_hands(&mut self) {
        if self.protocol == SESSION {
            let hello = json!({"protocolVersion": SESSION, "capabilities": {"elicitation": {}}, "clientInfo": {"name": "bare", "version": "1"}});
            assert_eq!(
                self.request("initialize", hello)["result"]["protocolVersion"],
                SESSION
            );
            self.write(json!({"method": "notifications/initialized"}));
        }
    }

    pub fn write(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.pipe.write_line(message.to_string());
    }

    /// Does not wait. Gives the request's id.
    pub fn send(&mut self, method: &str, mut params: Value) -> u64 {
        if self.protocol == STATELESS {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": STATELESS,
                "io.modelcontextprotocol/clientInfo": {"name": "bare", "version": "1"},
                "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
            });
        }
        self.last_id += 1;
        self.write(json!({"method": method, "params": params, "id": self.last_id}));
        self.last_id
    }

    #[track_caller]
    pub fn read(&mut self) -> Value {
        let message = self.pipe.read();
        assert_eq!(message["jsonrpc"], "2.0", "{message}");
        message
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        self.read()
    }

    #[track_caller]
    pub fn call(&mut self, operation: &str, params: Value) -> Value {
        envelope(&self.request("tools/call", tool_call(operation, params)))
    }

    #[track_caller]
    pub fn ok(&mut self, operation: &str, params: Value) -> Value {
        result_of(self.call(operation, params))
    }
}
