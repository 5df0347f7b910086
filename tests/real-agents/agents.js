// Each agent: how it runs offline, how a person trusts a project in it, and what its tools are called.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const KEY = "made-up-key";

const claude = {
  name: "claude",
  headless:
    "claude -p --permission-mode acceptEdits --allowedTools Bash mcp__cleo",
  prepare: (_world, url) => ({
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_AUTOUPDATER: "1",
    DISABLE_TELEMETRY: "1",
  }),
  toolCall({ write, content, edit, from, to, read, shell, mcp, args }) {
    if (write) return { tool: "Write", input: { file_path: write, content } };
    if (edit)
      return {
        tool: "Edit",
        input: { file_path: edit, old_string: from, new_string: to },
      };
    if (read) return { tool: "Read", input: { file_path: read } };
    if (shell) return { tool: "Bash", input: { command: shell } };
    return { tool: `mcp__cleo__${mcp}`, input: args };
  },
};

/** The settings that Codex writes when a person approves the project's hooks. */
async function approvedHooks(world) {
  const server = spawn("codex", ["app-server"], {
    cwd: world.root,
    env: world.env,
  });
  const send = (message) => server.stdin.write(`${JSON.stringify(message)}\n`);
  const clientInfo = { name: "tests", version: "1" };
  send({ id: 1, method: "initialize", params: { clientInfo } });
  for await (const line of createInterface({ input: server.stdout })) {
    const { id, result } = JSON.parse(line);
    if (id === 1) {
      send({ method: "initialized" });
      send({ id: 2, method: "hooks/list", params: { cwds: [world.root] } });
    } else if (id === 2) {
      server.stdin.end();
      const state = ({ key, currentHash }) =>
        `[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`;
      return result.data.flatMap((folder) => folder.hooks.map(state)).join("");
    }
  }
  throw new Error("Codex listed no hooks");
}

const codex = {
  name: "codex",
  headless: `codex exec --sandbox workspace-write -c allow_login_shell=false -c 'mcp_servers.cleo.default_tools_approval_mode="approve"' -`,
  async prepare(world, url, { trusts }) {
    const config = `model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
sandbox_workspace_write.exclude_slash_tmp = true
[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
[projects.${JSON.stringify(world.root)}]
trust_level = "trusted"
`;
    world.write("../home/.codex/config.toml", config);
    if (trusts)
      world.write(
        "../home/.codex/config.toml",
        config + (await approvedHooks(world)),
      );
    return { SCRIPTED_KEY: KEY };
  },
  toolCall({ write, content, edit, from, to, read, shell, mcp, args }) {
    const call = (tool, input) => ({
      tool: "exec",
      input: `text(await tools.${tool}(${JSON.stringify(input)}))`,
    });
    const signed = (sign, text) => text.trimEnd().replace(/^/gm, sign);
    const patch = (body) =>
      call("apply_patch", `*** Begin Patch\n${body}\n*** End Patch\n`);
    if (write) return patch(`*** Add File: ${write}\n${signed("+", content)}`);
    if (edit)
      return patch(
        `*** Update File: ${edit}\n@@\n${signed("-", from)}\n${signed("+", to)}`,
      );
    if (mcp) return call(`mcp__cleo__${mcp}`, args);
    return call("exec_command", {
      cmd: shell ?? `cat ${read}`,
      yield_time_ms: 30000,
    });
  },
};

const gemini = {
  name: "gemini",
  headless: "gemini --approval-mode yolo",
  prepare(world, url, { trusts }) {
    const settings = {
      security: { auth: { selectedType: "gemini-api-key" } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      model: { name: "gemini-2.5-pro" },
    };
    world.write("../home/.gemini/settings.json", JSON.stringify(settings));
    const trusted = trusts ? { [world.root]: "TRUST_FOLDER" } : {};
    world.write("../home/.gemini/trustedFolders.json", JSON.stringify(trusted));
    return {
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_API_KEY: KEY,
      GEMINI_CLI_NO_RELAUNCH: "true",
    };
  },
  toolCall({ write, content, edit, from, to, read, shell, mcp, args }) {
    if (write)
      return { tool: "write_file", input: { file_path: write, content } };
    if (edit) {
      const input = {
        file_path: edit,
        instruction: "Edit",
        old_string: from,
        new_string: to,
      };
      return { tool: "replace", input };
    }
    if (read) return { tool: "read_file", input: { file_path: read } };
    if (shell) return { tool: "run_shell_command", input: { command: shell } };
    return { tool: `mcp_cleo_${mcp}`, input: args };
  },
};

const copilot = {
  name: "copilot",
  headless: 'copilot --allow-all-tools -p "$(cat)"',
  prepare(world, url, { trusts }) {
    const trustedFolders = trusts ? [world.root] : [];
    world.write(
      "../home/.copilot/config.json",
      JSON.stringify({ trustedFolders }),
    );
    return {
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_MODEL: "scripted",
    };
  },
  toolCall({ write, content, edit, from, to, read, shell, mcp, args }) {
    if (write)
      return { tool: "create", input: { path: write, file_text: content } };
    if (edit)
      return {
        tool: "edit",
        input: { path: edit, old_str: from, new_str: to },
      };
    if (read) return { tool: "view", input: { path: read } };
    if (shell)
      return { tool: "bash", input: { command: shell, description: "Run" } };
    return { tool: `cleo-${mcp}`, input: args };
  },
};

export const AGENTS = [claude, codex, gemini, copilot];
