// The official MCP client, steered by the Rust tests through lines of JSON.
//
//   node bridge.js PROTOCOL dialogs|no-dialogs COMMAND [ARGUMENT...]
//
// In:  {"method", "params"} calls a method of the client; {"answer"} closes the open dialog.
// Out: {"protocol"} once connected; then {"result"}, {"error"} or {"dialog"}.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

// Debian 12 ships Node 18, which lacks this one method that the SDK calls.
Array.prototype.toReversed ??= function () {
  return [...this].reverse();
};

const [protocol, dialogs, command, ...args] = process.argv.slice(2);
const hasDialogs = dialogs === "dialogs";
const tell = (event) => console.log(JSON.stringify(event));

const client = new Client(
  { name: "sdk-client", version: "1.0.0" },
  {
    capabilities: hasDialogs ? { elicitation: { form: {} } } : {},
    versionNegotiation: {
      mode: protocol === "2025-11-25" ? "legacy" : { pin: protocol },
    },
  },
);
client.onerror = (error) => tell({ error: { message: error.message } });

const openDialogs = [];
if (hasDialogs) {
  client.setRequestHandler("elicitation/create", ({ params }) => {
    tell({ dialog: params });
    return new Promise((answer) => openDialogs.push(answer));
  });
}

await client.connect(
  new StdioClientTransport({ command, args, env: process.env }),
);
tell({ protocol: client.getNegotiatedProtocolVersion() });

for await (const line of createInterface({ input: process.stdin })) {
  const { method, params, answer } = JSON.parse(line);
  if (answer) {
    openDialogs.shift()(answer);
  } else {
    client[method](params).then(
      (result) => tell({ result }),
      ({ code, message }) => tell({ error: { code, message } }),
    );
  }
}
await client.close();
