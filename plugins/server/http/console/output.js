// @ts-check
// Shows one run: its streams as they come, then its outcome.
import { byId, duration, element, outcomeChip } from "./dom.js";

// A page that holds more of one stream than this stops responding.
const mostShown = 200_000;

export class Output {
  /** @type {Map<string, HTMLPreElement>} */
  #streams = new Map();
  #node = element("div");

  /** @param {{media_type?: string, name: string}} call */
  constructor(call) {
    this.call = call;
    byId("output").replaceChildren(this.#node);
    byId("status").replaceChildren(outcomeChip("running"));
  }

  static clear() {
    byId("output").replaceChildren(element("p", { className: "quiet" }, "Run the call to see its output here."));
    byId("status").replaceChildren();
  }

  /** @param {"stdout" | "stderr" | "item"} kind @param {any} data */
  event(kind, data) {
    const text = kind === "item" ? JSON.stringify(data) + "\n" : data.text ?? new TextDecoder().decode(fromBase64(data.bytes));
    let pre = this.#streams.get(kind);
    if (!pre) {
      const title = { stdout: "Standard output", stderr: "Standard error", item: "Items" }[kind];
      this.#streams.set(kind, pre = element("pre", { className: kind }, new Text()));
      this.#node.append(section(title, pre));
    }
    const shown = /** @type {Text} */ (pre.firstChild);
    shown.appendData(text);
    if (shown.length > 2 * mostShown) shown.replaceData(0, shown.length - mostShown, "…");
    // Scrolling lays the text out, so it is done once a frame and not once an event.
    cancelAnimationFrame(Number(pre.dataset.frame));
    pre.dataset.frame = String(requestAnimationFrame(() => { pre.scrollTop = pre.scrollHeight; }));
  }

  /** @param {any} envelope */
  outcome(envelope) {
    if (envelope.error) this.problem(envelope.outcome, envelope.error);
    else byId("status").replaceChildren(outcomeChip(envelope.outcome));
    if (envelope.result !== undefined) {
      this.#streams.get("item")?.parentElement.remove();
      if (envelope.stdout?.text === undefined) this.#streams.get("stdout")?.parentElement.remove();
      this.#node.prepend(section("Result", ...this.#result(envelope.result)));
    }
    this.#node.append(element("p", { className: "quiet report" }, report(envelope)));
  }

  /** @param {string} label @param {{message: string, hint?: string, trace?: string}} problem */
  problem(label, { message, hint, trace }) {
    byId("status").replaceChildren(outcomeChip(label));
    this.#node.prepend(element("p", { className: "bad problem" }, message),
      ...(hint ? [element("p", { className: "quiet" }, hint)] : []),
      ...(trace ? [section("Trace", element("pre", {}, trace))] : []));
  }

  /** @param {any} result */
  #result(result) {
    const type = this.call.media_type;
    if (!type) {
      const text = typeof result === "string" ? result : JSON.stringify(result, null, 2);
      const pre = element("pre", { className: "result" }, text.slice(0, mostShown));
      return text.length > mostShown ? [pre, this.#download(text, "Only the start is shown. Download it all")] : [pre];
    }
    const bytes = fromBase64(result);
    const picture = /^image\/(png|jpeg|gif|webp)$/.test(type) ? [element("img", { src: `data:${type};base64,${result}`, alt: "The result" })] : [];
    return [...picture, this.#download(bytes, `Download ${bytes.length} bytes of ${type}`)];
  }

  /** @param {BlobPart} content @param {string} label */
  #download(content, label) {
    // Under its own type, a result that is HTML or SVG could open as a page of this site.
    const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
    return element("a", { href, download: this.call.name }, label);
  }
}

/** @param {string} title @param {...Node} content */
const section = (title, ...content) => element("div", {}, element("h3", {}, title), ...content);

/** @param {string} base64 */
const fromBase64 = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

/** @param {any} envelope */
function report({ report, exit_code, enforced }) {
  const tokens = Object.entries(report?.tokens ?? {});
  const counts = tokens.map(([name, { status, count }]) => (status === "unknown" ? `${name} unknown` : `${name} ${count} (${status})`));
  return [
    report?.elapsed_ms !== undefined && duration(report.elapsed_ms),
    exit_code !== undefined && `exit code ${exit_code}`,
    tokens.length && (tokens.every(([, count]) => count.status === "unknown") ? "tokens unknown" : `tokens: ${counts.join(", ")}`),
    enforced?.length && `enforced: ${enforced.join(", ")}`,
  ].filter(Boolean).join(" · ");
}
