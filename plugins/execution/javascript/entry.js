// Calls one function for each line of standard input, and answers on descriptor 3.
const fs = require("node:fs");
// No module finds itself in argv, so none takes itself for the main one.
const [program, moduleName, entry, byKeywords] = process.argv.splice(1, 4, process.execPath);
process.execArgv.length = process.execArgv.indexOf("-e");
const DIGITS = `digits${Math.random()}:`; // Marks text that stands for a large integer.

/** @returns {Promise<Function>} */
async function load() {
  const exported = await import(moduleName || require("node:url").pathToFileURL(program).href);
  const names = entry.split(".");
  let owner;
  let value = names[0] in exported ? exported : exported.default;
  for (const name of names) [owner, value] = [value, value?.[name]];
  if (typeof value !== "function") throw new TypeError(`${moduleName || program} exports no function ${entry}`);
  return value.bind(owner);
}

/** Makes a BigInt of each integer that a Number would round. @param {string} line */
function parse(line) {
  if (!/\d{16}/.test(line)) return JSON.parse(line);
  const marked = line.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[-\d][-+.\deE]*/g, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${DIGITS}${token}"` : token,
  );
  return JSON.parse(marked, (_, value) => (value?.startsWith?.(DIGITS) ? BigInt(value.slice(DIGITS.length)) : value));
}

/** Turns what JSON lacks into what it has. @param {string} key @param {unknown} value */
function plain(key, value) {
  if (typeof value === "bigint") return DIGITS + value;
  if (typeof value === "number" && !Number.isFinite(value)) throw new RangeError(`${key} is ${value}, which has no form in JSON`);
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  if (this[key] instanceof Uint8Array) return Buffer.from(this[key]).toString("base64");
  if (value instanceof Map) return Object.fromEntries(value);
  return Symbol.iterator in value ? [...value] : value;
}

/** @param {Promise<Function>} loading @param {string} line @returns {Promise<string>} */
async function answer(loading, line) {
  try {
    const { args = [], keywords = {} } = parse(line);
    const result = await (await loading)(...args, ...(byKeywords === "true" ? [keywords] : []));
    const reply = JSON.stringify({ result: result ?? null }, plain);
    return reply.includes(DIGITS) ? reply.replace(new RegExp(`"${DIGITS}(-?\\d+)"`, "g"), "$1") : reply;
  } catch (error) {
    const type = error?.name && error.name !== "Error" ? error.name : (error?.constructor?.name ?? "Error");
    const message = error?.message ?? (typeof error === "string" ? error : require("node:util").inspect(error));
    const trace = String(error?.stack ?? "").replace(/\n +at .*\[eval\].*/g, "");
    const text = (value) => Buffer.from(String(value)).toString();
    return JSON.stringify({ error: { type: text(type), message: text(message), trace: text(trace) } });
  }
}

(async () => {
  const loading = load();
  await loading.catch(() => {}); // Each request is answered with that error.
  const chunk = Buffer.allocUnsafe(1 << 16);
  const read = () => new Promise((resolve) => fs.read(0, chunk, 0, chunk.length, null, (_, size) => resolve(size)));
  let parts = [];
  for (let size; (size = await read()); ) {
    let rest = chunk.subarray(0, size);
    for (let end; (end = rest.indexOf(10)) >= 0; rest = rest.subarray(end + 1), parts = []) {
      const line = Buffer.concat([...parts, rest.subarray(0, end)]).toString();
      fs.writeFileSync(3, (await answer(loading, line)) + "\n");
    }
    parts.push(Buffer.from(rest));
  }
  process.exit(0); // An open connection or a timer must not keep the call waiting.
})();
