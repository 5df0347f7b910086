#!/usr/bin/env node
// Starts the binary in the package that npm chose for this platform.
const { spawn } = require("node:child_process");
const { signals } = require("node:os").constants;
const { isatty } = require("node:tty");

const isWindows = process.platform === "win32";
const carrier = `cleo-adr-${process.platform}-${process.arch}`;
const args = process.argv.slice(2);

/** @type {(message: string) => never} */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(1);
}

/** @returns {string} */
function binary() {
  try {
    return require.resolve(`${carrier}/bin/${isWindows ? "cleo.exe" : "cleo"}`);
  } catch {
    fail(
      `cleo's binary is in the package ${carrier}, which is not installed\n` +
        "  fix: install again with --include=optional; where there is no such package, build cleo with cargo",
    );
  }
}

const program = binary();
// From Node.js 22.15 on, cleo takes this process's place.
if (!isWindows) process.execve?.(program, [program, ...args], process.env);

// A terminal sends Ctrl-C to cleo too, and a second one would end `cleo run` at once.
process.on("SIGINT", () => [0, 1, 2].some(isatty) || child.kill("SIGINT"));
process.on("SIGTERM", () => child.kill("SIGTERM"));
// Only now, or a signal could end this process and leave cleo running.
const child = spawn(program, args, { stdio: "inherit" });
child.on("error", (cause) => fail(`cannot start ${program}: ${cause.message}`));
child.on("exit", (code, signal) => process.exit(signal ? 128 + signals[signal] : code));
