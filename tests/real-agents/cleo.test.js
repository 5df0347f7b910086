// cleo inside each real agent. Starting one is what takes time, so each session shows several things.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { AGENTS } from "./agents.js";
import { World } from "./world.js";

const POOL = "fn pool() {}\n";

const decision = (title, header, summary) => `---
${header}
---
# ${title}

## Decision

${summary}
`;

/** ADR-001 forbids `postgres` under src/db. ADR-002, which is superseded, pauses src/cache. */
function project(t, agents) {
  const world = new World();
  t.after(() => world.remove());
  world.write("src/db/pool.rs", POOL);
  for (const [file, ...parts] of [
    [
      "0001-store",
      "Keep one file",
      "status: accepted\ngoverns: [src/db/**]\nforbid: [postgres]",
      "We keep one SQLite file.",
    ],
    [
      "0002-cache",
      "Cache by hand",
      "status: accepted\ngoverns: [src/cache/**]",
      "We write our own cache.",
    ],
    [
      "0003-library",
      "Use a library",
      "status: accepted",
      "We cache with a library.",
    ],
  ]) {
    world.write(`docs/adr/${file}.md`, decision(...parts));
  }
  world.sh(`ssh-keygen -q -t ed25519 -N '' -f ../key
    cleo init --approver tester=../key.pub
    for id in ADR-001 ADR-002 ADR-003; do cleo adr ratify $id --key ../key; done
    cleo adr supersede ADR-002 --by ADR-003 --key ../key
    cleo setup ${agents}
    git add --all
    git commit --quiet --message Begin`);
  return world;
}

const count = (text, part) => text.split(part).length - 1;

const mutation = (operation, params) => ({
  mcp: "cleo_mutate",
  args: { domain: "tasks", operation, params },
});

async function isInformedAndRefused(t, agent) {
  // Copilot runs Claude Code's hooks too.
  const world = project(
    t,
    agent.name === "copilot" ? "copilot claude" : agent.name,
  );
  const pool = world.path("src/db/pool.rs");
  const script = [
    { read: pool },
    { write: world.path("src/cache/lru.rs"), content: "fn get() {}\n" },
    { edit: pool, from: "fn pool() {}", to: "use postgres;" },
    { write: world.path("src/db/fine.rs"), content: "fn fine() {}\n" },
    mutation("add", { title: "Added through MCP" }),
    {
      shell:
        "echo 'use postgres;' >src/db/shell.rs; cleo briefing >briefing.txt 2>&1",
    },
  ];
  world.sh("mkdir src/cache");
  const prompt = "Speed up src/db/pool.rs";
  const { code, output, requests } = await world.play(agent, script, {
    prompt,
  });
  assert.equal(code, 0, output);

  assert.equal(
    requests.length,
    script.length + 2,
    `one stop is refused\n${output}`,
  );
  for (const said of [
    "Briefing from cleo",
    "(src/db/**): We keep one SQLite file",
  ]) {
    assert.equal(count(requests[0], said), 1, `${said}, before the first edit`);
    assert.equal(count(requests.at(-1), said), 1, `${said}, only once`);
  }
  assert.match(requests[2], /src\/cache\/lru.rs is paused/);
  assert.match(requests[3], /src\/db\/pool.rs:1: ADR-001/);
  assert.match(requests.at(-1), /src\/db\/shell.rs:1: ADR-001/);

  assert.equal(world.read("src/cache/lru.rs"), undefined);
  assert.equal(world.read("src/db/pool.rs"), POOL);
  assert.equal(world.read("src/db/fine.rs"), "fn fine() {}\n");
  assert.match(world.sh("cleo list"), /Added through MCP/);
  assert.doesNotMatch(
    world.read("briefing.txt"),
    /hooks have not run|not found/,
  );
}

async function finishesATask(t, agent) {
  const world = project(t, agent.name);
  world.sh(`cleo add Epic --type epic
    cleo add Work --parent T001 --check 'there=test -f work.txt'
    cleo agent add worker --preset ${agent.name}`);
  const script = [
    { write: "src/db/new.rs", content: "use postgres;\n" },
    { write: "work.txt", content: "done\n" },
    mutation("update", { taskId: "T002", note: "Noted through MCP" }),
    {
      shell: `${agent.name === "copilot" ? "git rm" : "rm"} src/db/pool.rs`,
    },
    { shell: "git status --short" },
    {
      shell: `cleo done ${agent.name === "claude" ? "$CLEO_TASK" : "T002 2>&1"}`,
    },
  ];
  const line = "cleo run T001 --agent worker";
  const { code, output, requests } = await world.play(agent, script, { line });
  assert.equal(code, 0, output);

  assert.match(requests[1], /cleo refused this edit/);
  assert.match(requests[5], /D +src\/db\/pool.rs/);
  assert.match(requests[6], /T002 is handed in/);
  assert.equal(world.sh("git show cleo/T001/integration:work.txt"), "done\n");
  const { notes } = JSON.parse(world.sh("cleo show T002 --json")).result;
  const noted = notes.find(({ text }) => text === "Noted through MCP");
  assert.equal(noted?.author, "worker", JSON.stringify(notes));
}

describe("cleo in the real agents", { concurrency: 2 }, () => {
  for (const agent of AGENTS) {
    test(`${agent.name} is informed, refused and stopped`, (t) =>
      isInformedAndRefused(t, agent));
    test(`${agent.name} finishes a task of a run`, (t) =>
      finishesATask(t, agent));
  }

  test("a run gives Gemini CLI no trust that its user has not given", async (t) => {
    const world = project(t, "gemini");
    world.sh("cleo add Epic --type epic; cleo add Work --parent T001");
    const gemini = AGENTS.find(({ name }) => name === "gemini");
    const line = "cleo run T001 --agent gemini";
    const { code, output, requests } = await world.play(gemini, [], {
      line,
      trusts: false,
    });
    assert.match(output, /trust the folder; nothing was claimed/);
    assert.deepEqual([code, requests], [5, []]);
  });
});
