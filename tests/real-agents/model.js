// A scripted model on loopback, which speaks the four agents' APIs.
//
// A script is a list of steps, one for each turn of the model: { write, content },
// { edit, from, to }, { read }, { shell }, { mcp, args } or { say }. After the last it says "Done."
import { createServer } from "node:http";

const events = (list) =>
  list
    .map((data) => {
      const name = data.type ? `event: ${data.type}\n` : "";
      return `${name}data: ${JSON.stringify(data)}\n\n`;
    })
    .join("");

function messages({ say, tool, input }, id) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = {
    id,
    type: "message",
    role: "assistant",
    model: "scripted",
    content: [],
    usage,
  };
  const [content_block, delta] = tool
    ? [
        { type: "tool_use", id, name: tool, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(input) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text: say },
      ];
  return events([
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    {
      type: "message_delta",
      delta: { stop_reason: tool ? "tool_use" : "end_turn" },
      usage,
    },
    { type: "message_stop" },
  ]);
}

function responses({ say, tool, input }, id) {
  const item = tool
    ? { type: "custom_tool_call", call_id: id, name: tool, input }
    : {
        type: "message",
        id,
        role: "assistant",
        content: [{ type: "output_text", text: say }],
      };
  return events([
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id } },
  ]);
}

function generateContent({ say, tool, input }) {
  const part = tool
    ? { functionCall: { name: tool, args: input } }
    : { text: say };
  const content = { role: "model", parts: [part] };
  return events([{ candidates: [{ content, finishReason: "STOP" }] }]);
}

function chatCompletions({ say, tool, input }, id) {
  const call = { name: tool, arguments: JSON.stringify(input) };
  const delta = tool
    ? {
        role: "assistant",
        tool_calls: [{ index: 0, id, type: "function", function: call }],
      }
    : { role: "assistant", content: say };
  const chunk = (choice) => ({
    id,
    object: "chat.completion.chunk",
    created: 1,
    model: "scripted",
    choices: [{ index: 0, ...choice }],
  });
  const end = { delta: {}, finish_reason: tool ? "tool_calls" : "stop" };
  return `${events([chunk({ delta }), chunk(end)])}data: [DONE]\n\n`;
}

const APIS = [
  [/\/messages(\?|$)/, messages],
  [/\/responses$/, responses],
  [/:streamGenerateContent/, generateContent],
  [/\/chat\/completions$/, chatCompletions],
];

/** `toolCall` turns a step into the agent's own tool call. `requests` holds what the model was sent. */
export async function startModel(script, toolCall) {
  const requests = [];
  const server = createServer(async (request, response) => {
    let body = "";
    for await (const text of request.setEncoding("utf8")) body += text;
    const [, answer] = APIS.find(([path]) => path.test(request.url)) ?? [];
    if (!answer || request.method !== "POST")
      return response.writeHead(404).end();

    // A request that offers no tools asks for a title or the like, and is no turn.
    const isTurn = /"(additional_)?tools":\[\{/.test(body);
    const step = (isTurn && script[requests.length]) || { say: "Done." };
    if (isTurn) requests.push(body);
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(
      answer(step.say ? step : toolCall(step), `turn_${requests.length}`),
    );
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close };
}
