//! One message a line. The SDK's own transport drops some bad lines in silence, which leaves the
//! client waiting; this one answers each of them.

use std::io::{self, BufRead, Read, Write};

use cleo_model::limits::REQUEST_BYTES;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use tokio::sync::mpsc;

/// Some clients write the id last, so a line is kept well past the limit to find whom to refuse.
const MOST_BYTES_KEPT: u64 = 4 * REQUEST_BYTES;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Stdio {
    incoming: mpsc::UnboundedReceiver<ClientJsonRpcMessage>,
    has_sent_a_request: bool,
}

impl Stdio {
    pub fn open() -> Self {
        let (to_server, incoming) = mpsc::unbounded_channel();
        std::thread::spawn(move || {
            if let Err(cause) = relay(&mut io::stdin().lock(), &to_server) {
                let _ = writeln!(io::stderr(), "error: the connection broke: {cause}");
            }
        });
        Self {
            incoming,
            has_sent_a_request: false,
        }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.has_sent_a_request |= matches!(message, JsonRpcMessage::Request(_));
        std::future::ready(write(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            match self.incoming.recv().await? {
                // The SDK would end the connection over a stray response before the handshake.
                JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_)
                    if !self.has_sent_a_request => {}
                message => return Some(message),
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

fn write(message: &ServerJsonRpcMessage) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    io::stdout().lock().write_all(&line)
}

fn relay(
    input: &mut impl BufRead,
    to_server: &mpsc::UnboundedSender<ClientJsonRpcMessage>,
) -> io::Result<()> {
    while let Some(line) = next_line(input)? {
        let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&line);
        let line = line.trim_ascii();
        if line.is_empty() {
            continue;
        }

        let message = match parse(line) {
            Ok(message) => message,
            Err(error) => match Outline::of(line) {
                // A bad response ends the request that waits for it.
                outline if outline.is_response() => JsonRpcMessage::error(error, outline.id),
                outline => {
                    write(&JsonRpcMessage::error(error, outline.id))?;
                    continue;
                }
            },
        };
        if to_server.send(message).is_err() {
            break;
        }
    }
    Ok(())
}

fn next_line(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    let length = input.take(MOST_BYTES_KEPT).read_until(b'\n', &mut line)?;
    if length as u64 == MOST_BYTES_KEPT && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
    }
    Ok((length > 0).then_some(line))
}

fn parse(line: &[u8]) -> Result<ClientJsonRpcMessage, ErrorData> {
    if line.len() as u64 > REQUEST_BYTES {
        let cause = format!(
            "the message is larger than {} MiB; keep long material in a file, and name the file",
            REQUEST_BYTES >> 20
        );
        return Err(ErrorData::invalid_request(cause, None));
    }

    let json: Value = serde_json::from_slice(line).map_err(|cause| {
        let cause = format!("this is not valid JSON: {cause}; send one message a line, in UTF-8");
        ErrorData::parse_error(cause, None)
    })?;
    let has_id = json.get("id").is_some();
    let is_object = json.is_object();
    match serde_json::from_value(json) {
        Ok(JsonRpcMessage::Notification(_)) if has_id => Err(not_json_rpc()),
        Ok(message) if is_object => Ok(message),
        _ => Err(not_json_rpc()),
    }
}

fn not_json_rpc() -> ErrorData {
    ErrorData::invalid_request(
        r#"this is not a JSON-RPC message; send one object like {"jsonrpc":"2.0","id":1,"method":"tools/list","params":{}}"#,
        None,
    )
}

/// What can still be read of a refused message.
#[derive(Default, Deserialize)]
struct Outline {
    id: Option<RequestId>,
    method: Option<IgnoredAny>,
    result: Option<IgnoredAny>,
    error: Option<IgnoredAny>,
}

impl Outline {
    fn of(line: &[u8]) -> Self {
        let object = Some(line).filter(|line| line.starts_with(b"{"));
        object
            .and_then(|line| serde_json::from_slice(line).ok())
            .unwrap_or_default()
    }

    fn is_response(&self) -> bool {
        self.method.is_none() && (self.result.is_some() || self.error.is_some())
    }
}
