// @ts-check
import { element } from "./dom.js";

/** @param {string} path */
const short = (path) => path.replace(/^\/.+\/.+(\/[^/]+\/[^/]+)$/, "…$1");

/** Says what a call may do, and within which limits. @param {any} call */
export function permissionChips({ permissions, paths, limits, writes, reaches, confirm }) {
  /** @type {[tone: string, text: string, title?: string][]} */
  const chips = [];
  if (permissions.unconfined) {
    chips.push(["bad", "unconfined"]);
  } else {
    const grants = { read: "reads", write: "writes", network: "reaches", sockets: "socket", devices: "device" };
    for (const [name, verb] of Object.entries(grants)) {
      for (const target of permissions[name] ?? []) chips.push([name === "read" ? "" : "wary", `${verb} ${short(target)}`, target]);
    }
    for (const [field, { under, write }] of Object.entries(paths ?? {})) {
      chips.push([write ? "wary" : "", `${write ? "writes" : "reads"} “${field}” in ${short(under)}`, under]);
    }
    if (permissions.any_network) chips.push(["wary", "any network"]);
    if (writes && !permissions.write && !paths) chips.push(["wary", "may write"]);
    if (!writes) chips.push(["good", "read-only"]);
    if (!reaches) chips.push(["good", "no network"]);
    if (permissions.no_spawn) chips.push(["good", "no child processes"]);
  }
  if (confirm) chips.push(["wary", "needs approval: use the command line or MCP"]);
  for (const name of ["deadline", "memory", "cpu", "processes", "concurrency"]) {
    if (limits[name]) chips.push(["", `${name} ${String(limits[name]).replace(/m0s$/, "m").replace(/h0m$/, "h")}`]);
  }
  return chips.map(([tone, text, title = ""]) => element("li", { className: `chip ${tone}`, title }, text));
}
