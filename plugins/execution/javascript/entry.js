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
  if (typeof value === "function") return value.bind(owner);
  const known = Object.keys({ ...(names.length === 1 && exported), ...Object(owner) }).filter((name) => typeof (owner?.[name] ?? exported[name]) === "function");
  throw fault("TypeError", `${moduleName || require("node:path").basename(program)} exports no function ${entry}: ${suggest(names.at(-1), known)}`);
}

/** An error with no trace, since none of the program's code is in it. @param {string} name @param {string} message */
function fault(name, message) {
  return { name, message };
}

/** Names are near if they share half of their pairs of letters. @param {string} wanted @param {string[]} known */
function suggest(wanted, known) {
  const pairs = (name) => [...`${name} `].map((_, i) => ` ${name} `.toLowerCase().slice(i, i + 2));
  const likeness = (name) => (2 * pairs(name).filter((pair) => pairs(wanted).includes(pair)).length) / (name.length + wanted.length + 2);
  const [nearest] = known.filter((name) => likeness(name) >= 0.5).sort((a, b) => likeness(b) - likeness(a));
  return nearest ? `did you mean "${nearest}"?` : `it has ${known.slice(0, 20).join(", ") || "none"}`;
}

/** Makes a BigInt of each integer that a Number would round. @param {string} line */
function parse(line) {
  if (!/\d{16}/.test(line)) return JSON.parse(line);
  const marked = line.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[-\d][-+.\deE]*/g, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${DIGITS}${token}"` : token,
  );
  return JSON.parse(marked, (_, value) => (value?.startsWith?.(DIGITS) ? BigInt(value.slice(DIGITS.length)) : value));
}

/** Turns what JSON lacks into what it has, or throws why it cannot. @param {any} value @param {any} original is before its toJSON. */
function plain(value, original) {
  if (typeof value === "bigint") return DIGITS + value;
  if (typeof value === "number" && !Number.isFinite(value)) throw `is ${value}, which has no form in JSON: return null for a missing number`;
  if (value === null && original instanceof Date) throw "is an invalid Date: return null for a missing one";
  if (value === null || Array.isArray(value) || !["object", "function", "symbol"].includes(typeof value)) return value;
  if (original instanceof Uint8Array) return Buffer.from(original).toString("base64");
  if (value instanceof Map) return objectOf(value);
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  if (["String", "Number", "Boolean"].includes(kind)) return plain(value.valueOf());
  if (value[Symbol.iterator]) return [...value];
  if (kind === "Object" || (typeof value === "object" && kind !== "Error" && Object.keys(value).length > 0)) return value;
  throw `is of the type ${kind}, which has no form in JSON: ${kind === "Promise" ? "await it" : "make it text, a number, an array or a plain object"}`;
}

/** @param {Map<unknown, unknown>} map */
function objectOf(map) {
  const object = Object.create(null);
  for (const [key, item] of map) {
    if (!["string", "number", "bigint", "boolean"].includes(typeof key)) throw "is a Map with a key that is not text or a number: return [...map] for a list of pairs";
    if (key in object) throw `has the key "${key}" twice, and would lose one: return [...map] for a list of pairs`;
    object[key] = item ?? null;
  }
  return object;
}

/** @param {unknown} result @returns {string} */
function encode(result) {
  const holders = [];
  const steps = [];
  const reply = JSON.stringify({ result }, function (key, value) {
    if (typeof value === "string" || Number.isFinite(value)) return value;
    while (holders.length > 0 && holders.at(-1) !== this) holders.pop(), steps.pop();
    steps.push(key);
    try {
      holders.push(plain(value, this[key]));
    } catch (cause) {
      const step = (name, i) => (Array.isArray(holders[i + 1]) ? `[${name}]` : /^[a-z_]\w*$/i.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`);
      throw typeof cause === "string" ? fault("UnfitResult", `result${steps.slice(2).map(step).join("")} ${cause}`) : cause;
    }
    return holders.at(-1);
  });
  return reply.includes(DIGITS) ? reply.replace(new RegExp(`"${DIGITS}(-?\\d+)"`, "g"), "$1") : reply;
}

/** @param {Promise<Function>} loading @param {string} line @returns {Promise<string>} */
async function answer(loading, line) {
  try {
    const { args = [], keywords = {} } = parse(line);
    const result = await (await loading)(...args, ...(byKeywords === "true" ? [keywords] : []));
    return encode(result ?? null);
  } catch (error) {
    const type = error?.name && error.name !== "Error" ? error.name : (error?.constructor?.name ?? "Error");
    const message = error?.message ?? (typeof error === "string" ? error : require("node:util").inspect(error));
    const trace = String(error?.stack ?? "").replace(/\n +at .*\[eval\].*/g, "");
    const text = (value) => Buffer.from(String(value)).toString();
    return JSON.stringify({ error: { type: text(type), message: text(message), trace: text(trace) } });
  }
}

/** Lets the file operations that a call left under way end, and a rejection that it left unhandled fail it and not the next. */
async function settle() {
  await new Promise((resolve) => setImmediate(resolve));
  while (process.getActiveResourcesInfo().some((kind) => /^FSReq|CloseReq$/.test(kind))) await new Promise((resolve) => setTimeout(resolve));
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
      const reply = await answer(loading, line);
      await settle();
      fs.writeFileSync(3, reply + "\n");
    }
    parts.push(Buffer.from(rest));
  }
  process.exit(0); // An open connection or a timer must not keep the call waiting.
})();
