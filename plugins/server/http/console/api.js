// @ts-check

/**
 * Parses JSON. A number that JavaScript would change is kept as its digits,
 * and JSON.stringify writes it back the same.
 * @param {string} text
 */
export function parse(text) {
  return JSON.parse(text, (_, value, context) =>
    typeof value === "number" && String(value) !== context.source ? JSON.rawJSON(context.source) : value);
}

/** A request that the server refused. */
export class Refusal extends Error {
  /** @param {{code: string, message: string, hint?: string}} refusal */
  constructor({ code, message, hint }) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

/** @param {string} path @param {RequestInit} options */
async function request(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { ...options.headers, ...(token ? { Authorization: `Bearer ${token}` } : {}) };
  const response = await fetch(path, { ...options, headers });
  if (response.ok || response.headers.get("Content-Type") === "text/event-stream") return response;
  const body = await response.json().catch(() => ({}));
  throw new Refusal(body.error ?? { code: "", message: `the server answered ${response.status}` });
}

/** @param {string} path */
export const get = async (path) => parse(await (await request(path)).text());

/** @param {string} id */
export const cancel = (id) => request(`v1/runs/${encodeURIComponent(id)}`, { method: "DELETE" });

/**
 * Runs a call, and yields its id, its events and its outcome.
 * @param {string} name
 * @param {string | undefined} input
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<[string, any]>}
 */
export async function* run(name, input, signal) {
  const headers = { Accept: "text/event-stream", "Content-Type": "application/json" };
  const response = await request(`v1/calls/${encodeURIComponent(name)}`, { method: "POST", headers, body: input, signal });
  yield ["accepted", response.headers.get("Ael-Run-Id")];
  let kind = "";
  for await (const line of lines(response)) {
    if (line.startsWith("event: ")) kind = line.slice("event: ".length);
    if (line.startsWith("data: ")) yield [kind, parse(line.slice("data: ".length))];
  }
}

/** @param {Response} response */
async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const parts = read.value.split("\n");
    parts[0] = unfinished + parts[0];
    unfinished = parts.pop();
    yield* parts;
  }
}
