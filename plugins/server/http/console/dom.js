// @ts-check

/**
 * Makes an element. Children that are strings stay text, so nothing a program
 * prints can become markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {string} id @returns {any} */
export const byId = (id) => document.getElementById(id);

/** @param {string} outcome */
export function outcomeChip(outcome) {
  const tone = { ok: "good", running: "", cancelled: "wary" }[outcome] ?? "bad";
  return element("span", { className: `chip ${tone}` }, outcome);
}

/** @param {number | {rawJSON: string}} elapsed in milliseconds */
export function duration(elapsed) {
  const milliseconds = Number(JSON.stringify(elapsed));
  return milliseconds < 1000 ? `${milliseconds.toFixed(1)} ms` : `${(milliseconds / 1000).toFixed(2)} s`;
}
