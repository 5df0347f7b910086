// A scratch repository and home folder, and an environment that holds nothing of the machine's.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { startModel } from "./model.js";

const HERE = dirname(fileURLToPath(import.meta.url));
const LONGEST_SESSION_MS = 300_000;

assert.deepEqual(
  Object.keys(networkInterfaces()),
  ["lo"],
  "The agents must have no network: run these tests with scripts/test-real-agents",
);

export class World {
  constructor() {
    this.scratch = fs.realpathSync(
      fs.mkdtempSync(join(tmpdir(), "cleo-agents-")),
    );
    this.root = join(this.scratch, "repo");
    const [home, bin] = ["home", "bin"].map((name) => join(this.scratch, name));
    for (const folder of [this.root, home, bin]) fs.mkdirSync(folder);

    // Claude Code's own launcher is put in place by an install script, and none is run.
    const claude = `node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`;
    fs.symlinkSync(join(HERE, claude), join(bin, "claude"));
    fs.symlinkSync(process.execPath, join(bin, "node"));
    fs.symlinkSync(process.env.CLEO, join(bin, "cleo"));
    const git = spawnSync("sh", ["-c", "command -v git"], { encoding: "utf8" });
    fs.symlinkSync(git.stdout.trim(), join(bin, "git"));

    const PATH = [
      bin,
      join(HERE, "node_modules/.bin"),
      "/usr/bin",
      "/bin",
    ].join(":");
    this.env = { PATH, HOME: home, USER: "person", SHELL: "/bin/bash" };
    this.write(
      "../home/.gitconfig",
      "[user]\nname = tester\nemail = tester@example.com\n",
    );
    this.sh("git init --quiet --initial-branch main");
  }

  remove() {
    fs.rmSync(this.scratch, { recursive: true, force: true, maxRetries: 5 });
  }

  path(file) {
    return join(this.root, file);
  }

  write(file, content) {
    fs.mkdirSync(dirname(this.path(file)), { recursive: true });
    fs.writeFileSync(this.path(file), content);
  }

  /** Undefined for a file that is not there. */
  read(file) {
    return fs.existsSync(this.path(file))
      ? fs.readFileSync(this.path(file), "utf8")
      : undefined;
  }

  /** The output of a shell line that must succeed. */
  sh(line) {
    const ran = spawnSync("sh", ["-ec", line], {
      cwd: this.root,
      env: this.env,
      encoding: "utf8",
    });
    assert.equal(ran.status, 0, `${line}\n${ran.stdout}${ran.stderr}`);
    return ran.stdout;
  }

  /** Runs a shell line, by default the agent itself, while the model follows the script. */
  async play(
    agent,
    script,
    { line = agent.headless, prompt = "Go on.", trusts = true } = {},
  ) {
    const model = await startModel(script, agent.toolCall);
    try {
      const env = {
        ...this.env,
        ...(await agent.prepare(this, model.url, { trusts })),
      };
      const child = spawn("sh", ["-c", line], {
        cwd: this.root,
        env,
        timeout: LONGEST_SESSION_MS,
      });
      let output = "";
      for (const stream of [child.stdout, child.stderr]) {
        stream.on("data", (text) => {
          output += text;
        });
      }
      child.stdin.on("error", () => {}).end(prompt);
      const drained = new Promise((closed) => child.on("close", closed));
      const code = await new Promise((ended) => child.on("exit", ended));
      // Output may arrive after the exit, but a leftover process may also keep the pipes open.
      await Promise.race([drained, setTimeout(2000)]);
      return { code, output, requests: model.requests };
    } finally {
      model.close();
    }
  }
}
