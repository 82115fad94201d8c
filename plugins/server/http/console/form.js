// @ts-check
// Makes a form from a JSON Schema. Only the server judges the values.
import { parse } from "./api.js";
import { element } from "./dom.js";

/**
 * @typedef {Record<string, any>} Schema
 * @typedef {object} Editor
 * @property {HTMLElement} node
 * @property {(path: string) => any} read gives undefined while it is empty
 * @property {any} [blank] what an empty one stands for where a value is required
 */

/** @param {Schema} schema @param {any} [value] @returns {Editor} */
export function editor(schema, value) {
  if (schema.enum) return choice(schema, schema.enum, value);
  if ("const" in schema) return choice(schema, [schema.const], schema.const);
  if (schema.type === "boolean") return choice(schema, [true, false], value);
  if (schema.contentEncoding === "base64" && value === undefined) return file();
  if (schema.type === "string") return text(schema, value);
  if (schema.type === "integer" || schema.type === "number") return number(schema, value);
  if (schema.type === "array" && schema.items && !schema.prefixItems) return list(schema, value);
  if (schema.type === "object" && Object.keys(schema.properties ?? {}).length) return record(schema, value);
  return json(value, schema);
}

/** @param {Editor} from @param {string} path */
export function readRequired(from, path) {
  const value = from.read(path);
  return value === undefined ? from.blank : value;
}

/**
 * Notes the path on the control as it is read, so that an error can point at it.
 * @param {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} node
 * @param {(typed: string, path: string) => any} convert
 * @returns {Editor}
 */
function control(node, convert) {
  return {
    node,
    read(path) {
      node.dataset.path = path;
      return node.value === "" ? undefined : convert(node.value, path);
    },
  };
}

/** @param {any} value */
const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value) ?? "");

/** @param {Schema} schema @param {any[]} options @param {any} value */
function choice(schema, options, value) {
  const unset = "default" in schema ? `${shown(schema.default)} (default)` : "";
  const node = element("select", {}, element("option", { value: "" }, unset),
    ...options.map((option) => element("option", { value: JSON.stringify(option) }, shown(option))));
  node.value = JSON.stringify(value) ?? "";
  return control(node, parse);
}

/** @param {Schema} schema @param {any} value */
function text(schema, value) {
  const node = element("textarea", { rows: 1, spellcheck: false, value: shown(value), placeholder: shown(schema.default) });
  return { ...control(node, (typed) => typed), blank: "" };
}

/** @param {Schema} schema @param {any} value */
function number(schema, value) {
  const node = element("input", { className: "mono", value: shown(value), placeholder: shown(schema.default) });
  // What is not a number goes as text, and the server says what it wanted.
  return control(node, (typed) => (/^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i.test(typed.trim()) ? JSON.rawJSON(typed.trim()) : typed));
}

/** @returns {Editor} */
function file() {
  /** @type {string | undefined} */
  let base64;
  const node = element("input", { type: "file" });
  node.onchange = () => {
    base64 = undefined;
    const reader = new FileReader();
    reader.onload = () => { base64 = String(reader.result).split(",").pop(); };
    if (node.files[0]) reader.readAsDataURL(node.files[0]);
  };
  return { node, read: () => base64 };
}

/** @param {any} value @param {Schema} schema */
export function json(value, schema = {}) {
  const placeholder = JSON.stringify(schema.default) ?? "JSON";
  const node = element("textarea", { spellcheck: false, placeholder, value: JSON.stringify(value, null, 2) ?? "" });
  return control(node, (typed, path) => {
    try {
      return parse(typed);
    } catch (error) {
      throw Object.assign(new Error(`${path || "the input"}: ${error.message}`), { path });
    }
  });
}

/** @param {Schema} schema @param {any} values @returns {Editor} */
function list(schema, values) {
  /** @type {Set<Editor>} */
  const items = new Set();
  const add = element("button", { type: "button", className: "plain", onclick: () => addItem(undefined) }, "+ Add item");
  const node = element("div", {}, add);
  /** @param {any} value */
  function addItem(value) {
    const item = editor(schema.items, value);
    const remove = element("button", { type: "button", className: "plain", ariaLabel: "Remove item" }, "✕");
    const row = element("div", { className: "row" }, item.node, remove);
    remove.onclick = () => { items.delete(item); row.remove(); };
    items.add(item);
    add.before(row);
  }
  if (Array.isArray(values)) values.forEach(addItem);
  return { node, blank: [], read: (path) => (items.size ? [...items].map((item, at) => readRequired(item, `${path}[${at}]`)) : undefined) };
}

let labelled = 0;

/** @param {Schema} schema @param {any} value @returns {Editor} */
function record(schema, value) {
  const given = new Map(Object.entries(value?.constructor === Object ? value : {}));
  const fields = Object.entries(schema.properties).map(([name, type]) =>
    ({ name, type, required: schema.required?.includes(name), editor: editor(type, given.get(name)) }));
  // Fields that were typed as JSON and have no place in the form are sent all the same.
  const others = [...given].filter(([name]) => !Object.hasOwn(schema.properties, name));
  const blanks = () => fields.filter((field) => field.required).map((field) => [field.name, field.editor.blank]);
  const node = element("div", { className: "record" }, ...fields.map(({ name, type, required, editor }) => {
    editor.node.id = `field-${++labelled}`;
    const label = element("label", { htmlFor: editor.node.id }, element("b", {}, name), element("small", { className: "quiet" }, summary(type, required)));
    const help = type.description ? [element("p", { className: "quiet" }, type.description)] : [];
    return element("div", { className: "field" }, label, ...help, editor.node);
  }));
  /** @param {string} path */
  function read(path) {
    const entries = fields.map((field) => [field.name, field.editor.read(path ? `${path}.${field.name}` : field.name)]);
    const filled = [...entries.filter(([, each]) => each !== undefined), ...others];
    return filled.length ? Object.fromEntries([...blanks(), ...filled]) : undefined;
  }
  return { node, read, blank: Object.fromEntries(blanks()) };
}

/** @param {Schema} schema @param {boolean} required */
function summary(schema, required) {
  const checks = { minimum: "≥", exclusiveMinimum: ">", maximum: "≤", exclusiveMaximum: "<", pattern: "like" };
  const parts = Object.entries(checks).filter(([key]) => key in schema).map(([key, sign]) => `${sign} ${shown(schema[key])}`);
  const kind = schema.contentEncoding ? "bytes" : { string: "text", array: "list", object: "record" }[schema.type] ?? schema.type;
  return [kind ?? "JSON", ...parts].join(" ") + (required ? "" : ", optional");
}
