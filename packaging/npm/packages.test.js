// Packs a shell script in cleo's place, and installs it as npm and the GitHub action do.
const assert = require("node:assert/strict");
const { execSync, spawn, spawnSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { after, before, test } = require("node:test");

const scratch = fs.mkdtempSync(join(tmpdir(), "cleo-packages-"));
const at = (path) => join(scratch, path);
const sh = (line) => execSync(line, { cwd: scratch, encoding: "utf8" });
const release = "site/releases/download/v1.2.3";
const archive = "cleo-x86_64-unknown-linux-musl.tar.gz";
const platform = `${process.platform}-${process.arch}`;
const npmInstall = "npm install --offline --no-audit --no-fund --prefix";
const launcher = at("whole/node_modules/.bin/cleo");
const STAND_IN = `#!/bin/sh
case $1 in
man) ;;
wait) trap 'exit 7' INT TERM; echo ready; for _ in $(seq 100); do sleep 0.1; done ;;
*) printf '%s|' "$@"; cat; exit 65 ;;
esac`;

before(() => {
  const filter = (path) => path !== join(__dirname, "node_modules");
  for (const name of ["packaging", "README.md", "LICENSE-MIT"]) {
    fs.cpSync(join(__dirname, "../..", name), at(`project/${name}`), { recursive: true, filter });
  }
  fs.writeFileSync(
    at("project/Cargo.toml"),
    `description = "A"\nlicense = "MIT"\nversion = "1.2.3"\nrepository = "file://${at("site")}"\n`,
  );
  fs.writeFileSync(at("cleo"), STAND_IN, { mode: 0o755 });
  sh(`project/packaging/pack ./cleo x86_64-unknown-linux-musl ${release} ${platform}`);
  sh(`${npmInstall} whole ./${release}/*.tgz`);
});
after(() => fs.rmSync(scratch, { recursive: true }));

test("the launcher passes on arguments, input and the exit code", () => {
  const ran = spawnSync(launcher, ["a b", "", "$c"], { input: "in", encoding: "utf8" });
  assert.deepEqual([ran.stdout, ran.stderr, ran.status], ["a b||$c|in", "", 65]);
});

for (const signal of ["SIGINT", "SIGTERM"]) {
  test(`${signal} reaches the binary`, async () => {
    const child = spawn(launcher, ["wait"]);
    await once(child.stdout, "data");
    child.kill(signal);
    assert.deepEqual(await once(child, "exit"), [7, null]);
  });
}

test("the launcher names the package that it lacks", () => {
  sh(`${npmInstall} bare --omit=optional ./${release}/cleo-adr-1.2.3.tgz`);
  const ran = spawnSync(at("bare/node_modules/.bin/cleo"), { encoding: "utf8" });
  assert.equal(ran.status, 1);
  assert.match(ran.stderr, new RegExp(`cleo-adr-${platform}, which is not installed`));
});

test("the launcher depends only on the packages that were made", () => {
  const { optionalDependencies } = require(at("whole/node_modules/cleo-adr/package.json"));
  assert.deepEqual(optionalDependencies, { [`cleo-adr-${platform}`]: "1.2.3" });
});

function action(arch, summed) {
  sh(`cd ${release} && echo "$(sha256sum <${summed} | cut -c-64)  ${archive}" >SHA256SUMS`);
  const temp = fs.mkdtempSync(at("runner-"));
  const runner = { RUNNER_OS: "Linux", RUNNER_ARCH: arch, RUNNER_TEMP: temp };
  const env = { ...process.env, ...runner, GITHUB_PATH: join(temp, "path") };
  fs.writeFileSync(env.GITHUB_PATH, "");
  const ran = spawnSync(at("project/packaging/install-on-runner"), { env, encoding: "utf8" });
  return { ...ran, added: fs.readFileSync(env.GITHUB_PATH, "utf8").trim() };
}

test("the action puts the release's binary on the PATH", () => {
  const ran = action("X64", archive);
  assert.equal(ran.status, 0);
  assert.equal(fs.readFileSync(join(ran.added, "cleo"), "utf8"), STAND_IN);
});

test("the action installs nothing from a damaged or missing archive", () => {
  for (const [ran, cause] of [
    [action("X64", "/dev/null"), /does not match/],
    [action("ARM64", archive), /cannot download/],
    [action("X86", archive), /no build of cleo/],
  ]) {
    assert.deepEqual([ran.status, ran.added], [1, ""]);
    assert.match(ran.stdout, cause);
  }
});
