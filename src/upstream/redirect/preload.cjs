// @ts-check
// Sends a Node program's HTTP connections to mcpvouch's stand-in. Most clients ignore the proxy variables.
"use strict";

const channels = require("node:diagnostics_channel");
const fs = require("node:fs");
const http = require("node:http");
const net = require("node:net");
const path = require("node:path");
const tls = require("node:tls");

const standIn = Number(process.env.MCPVOUCH_STAND_IN);
/**
 * On any port but 80 and 443, only what an HTTP client has asked for is redirected: it may be a database.
 * @type {Set<string>}
 */
const spokenToInHttp = new Set();

/** @type {(host: string | undefined, port: unknown) => string} */
const authority = (host, port) => `${host && net.isIPv6(host) ? `[${host}]` : host || "localhost"}:${port}`;

/** @type {(owner: any, name: string, wrapper: (this: any, original: Function, args: any[]) => unknown) => void} */
function wrap(owner, name, wrapper) {
  const original = owner[name];
  /** @param {any[]} args */
  owner[name] = function (...args) {
    return wrapper.call(this, original, args);
  };
}

if (standIn) {
  channels.subscribe("undici:client:beforeConnect", (/** @type {any} */ { connectParams }) => {
    spokenToInHttp.add(authority(connectParams.hostname, connectParams.port));
  });

  wrap(http.Agent.prototype, "addRequest", function (original, args) {
    spokenToInHttp.add(authority(args[1].host, args[1].port));
    return original.apply(this, args);
  });

  wrap(net.Socket.prototype, "connect", function (original, args) {
    // `net.connect` passes its arguments on as one array.
    const given = Array.isArray(args[0]) ? args[0] : args;
    const host = typeof given[1] === "string" ? given[1] : undefined;
    const options = typeof given[0] === "object" ? given[0] : { port: given[0], host };
    const port = Number(options?.port);
    const meant = authority(options?.host, port);
    if (options?.path || port === standIn || !(port === 80 || port === 443 || spokenToInHttp.has(meant))) {
      return original.apply(this, args);
    }
    this.prependOnceListener("connect", () => {
      try {
        fs.writeFileSync(path.join(__dirname, `${standIn}-${this.localPort}`), meant);
      } catch {
        // The stand-in then goes by the name in the TLS handshake or in the request.
      }
    });
    const redirected = { ...options, host: "127.0.0.1", port: standIn, family: 4, localAddress: undefined };
    return original.call(this, redirected, ...given.filter((/** @type {unknown} */ last) => typeof last === "function"));
  });

  // A client with roots of its own, such as npm with a `cafile`, ignores NODE_EXTRA_CA_CERTS.
  wrap(tls, "createSecureContext", function (original, [options, ...rest]) {
    const ca = options?.ca && [options.ca, fs.readFileSync(path.join(__dirname, "authority.pem"))].flat();
    return original.call(this, ca ? { ...options, ca } : options, ...rest);
  });
}
