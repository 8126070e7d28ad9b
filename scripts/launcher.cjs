#!/usr/bin/env node
// The `mcpvouch` command of the npm package. It runs the executable of this platform's package.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");

const isWindows = process.platform === "win32";
const platform = `@mcpvouch/cli-${process.platform}-${process.arch}`;

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

function executable() {
  try {
    return require.resolve(`${platform}/mcpvouch${isWindows ? ".exe" : ""}`);
  } catch {
    return fail(
      `the package ${platform}, which holds the mcpvouch executable, is not installed\n` +
        "  help: install again without --omit=optional, and do not copy node_modules between systems. " +
        "There are packages for Linux and macOS on x64 and arm64, and for Windows on x64",
    );
  }
}

/** @type {NodeJS.Signals[]} */
const signals = isWindows ? ["SIGINT"] : ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];
for (const signal of signals) {
  process.on(signal, () => {
    // On Windows the console has told the child already, and `kill` would end it before it writes its reports.
    if (!isWindows) child.kill(signal);
  });
}

const child = spawn(executable(), process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(`mcpvouch did not start: ${error.message}`));
child.on("exit", (code, signal) => {
  if (signal === null) process.exit(code);
  // Node survives some signals, such as SIGPIPE. It then exits with the code that a shell would report.
  process.exitCode = 128 + constants.signals[signal];
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
