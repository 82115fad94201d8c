// Calls the functions of one .ael file.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const unit = JSON.parse(readFileSync(new URL("unit.json", import.meta.url), "utf8"));
globalThis.require = createRequire(import.meta.url);

/** @param {any} value @param {{kind: string, elem?: any, name?: string}} type @returns {unknown} */
function received(value, type) {
  if (value === undefined || value === null) return null;
  const entries = (pairs) => Object.fromEntries(pairs.map(([key, inner]) => [key, received(Object.hasOwn(value, key) ? value[key] : null, inner)]));
  switch (type.kind) {
    case "float":
      return Number(value);
    case "bytes":
      return Buffer.from(value, "base64");
    case "list":
      return value.map((item) => received(item, type.elem));
    case "map":
      return entries(Object.keys(value).map((key) => [key, type.elem]));
    case "record":
      return { ...value, ...entries(unit.records.find(({ name }) => name === type.name).fields.map((field) => [field.name, field.type])) };
  }
  return value;
}

/** @param {{function: string, args: Record<string, unknown>}} request @returns {Promise<object>} */
export async function call(request) {
  const { params } = unit.functions.find(({ name }) => name === request.function);
  try {
    const functions = await import("./ael_functions.mjs");
    return { result: (await functions[request.function](...params.map(({ name, type }) => received(request.args[name], type)))) ?? null };
  } catch (error) {
    const frames = String(error?.stack ?? "").split("\n").filter((line) => /^ +at /.test(line) && !/ael_main\.mjs|\[eval\]|\(node:internal/.test(line));
    return { error: { type: String(error?.name ?? "Error"), message: String(error?.message ?? error), trace: frames.map((line) => line.trim()).join("\n") } };
  }
}
