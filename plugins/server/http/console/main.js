// @ts-check
import * as api from "./api.js";
import { byId, duration, element, outcomeChip } from "./dom.js";
import { editor, json, readRequired } from "./form.js";
import { Output } from "./output.js";
import { permissionChips } from "./permissions.js";

/** @type {any[]} */
let calls = [];
/** @type {any} */
let call;
/** @type {{editor: import("./form.js").Editor, raw: boolean} | undefined} */
let input;
/** @type {{id?: string, hangUp: AbortController} | undefined} */
let running;

/** @param {string} message */
function notify(message) {
  byId("notice").textContent = message;
  byId("notice").hidden = !message;
}

/** @param {boolean} signedIn */
function showWorkspace(signedIn) {
  byId("workspace").hidden = !signedIn;
  byId("sign-in").hidden = signedIn;
  byId("sign-out").hidden = !signedIn || !sessionStorage.getItem("token");
  if (!signedIn) byId("token").focus();
}

async function connect() {
  try {
    const listing = await api.get("v1/calls");
    calls = listing.calls;
    byId("project").textContent = listing.project;
  } catch (error) {
    if (error.code !== "unauthenticated") notify(`Cannot list the calls: ${error.message}`);
    else if (sessionStorage.getItem("token")) notify("The server does not know that token.");
    sessionStorage.removeItem("token");
    return showWorkspace(false);
  }
  notify("");
  showWorkspace(true);
  showCall();
  await showRuns();
}

function showList() {
  const wanted = byId("filter").value.trim().toLowerCase();
  const matching = calls.filter((each) => `${each.name} ${each.description ?? ""}`.toLowerCase().includes(wanted));
  byId("calls").replaceChildren(...matching.map((each) => element("li", {},
    element("a", { href: `#${each.name}`, ariaCurrent: String(each === call) },
      element("span", { className: "mono" }, each.name), element("small", { className: "quiet" }, each.description ?? "")))));
}

function showCall() {
  call = calls.find((each) => `#${each.name}` === location.hash) ?? calls[0];
  showList();
  byId("call").hidden = !call;
  byId("no-calls").hidden = Boolean(call);
  if (!call) return;
  running?.hangUp.abort();
  byId("name").textContent = call.name;
  byId("description").textContent = call.description ?? "";
  byId("permissions").replaceChildren(...permissionChips(call));
  showInput(false);
  Output.clear();
}

/** @param {boolean} raw @param {any} [value] */
function showInput(raw, value) {
  input = call.input && { raw, editor: raw ? json(value) : editor(call.input, value) };
  byId("switch").hidden = !input;
  byId("switch").textContent = raw ? "Use the form" : "Edit as JSON";
  if (!input) return byId("fields").replaceChildren(element("p", { className: "quiet" }, "This call takes no input."));
  const { node } = input.editor;
  if (!node.matches("div")) node.ariaLabel = "Input";
  byId("fields").replaceChildren(node.matches(".record") ? node : element("div", { className: "field" }, node));
}

/** @param {string | undefined} path */
function pointAt(path) {
  for (const control of byId("fields").querySelectorAll("[data-path]")) control.ariaInvalid = String(control.dataset.path === path);
}

async function run() {
  if (running) return;
  const output = new Output(call);
  const current = running = { id: undefined, hangUp: new AbortController() };
  byId("run").disabled = true;
  byId("cancel").hidden = false;
  try {
    const body = input && JSON.stringify(readRequired(input.editor, ""));
    for await (const [kind, data] of api.run(call.name, body, current.hangUp.signal)) {
      if (kind === "accepted") current.id = data;
      else if (kind !== "outcome") output.event(kind, data);
      else {
        pointAt(data.outcome === "bad_input" ? data.error.path : undefined);
        return output.outcome(data);
      }
    }
    throw new Error("The connection ended before the outcome came.");
  } catch (error) {
    if (output.call !== call) return;
    pointAt(error.path);
    if (error.name === "AbortError") output.problem("cancelled", { message: "The run was cancelled." });
    else output.problem(error.code || "error", error);
  } finally {
    running = undefined;
    byId("run").disabled = false;
    byId("cancel").hidden = true;
    await showRuns();
  }
}

let shownRuns = "";

async function showRuns() {
  if (byId("workspace").hidden || document.hidden) return;
  let runs;
  try {
    ({ runs } = await api.get("v1/runs?count=15"));
  } catch (error) {
    return notify(`Cannot list the runs: ${error.message}`);
  }
  notify("");
  // Drawing the same rows again would drop a selection in them.
  if (shownRuns === (shownRuns = JSON.stringify(runs))) return;
  const none = element("tr", {}, element("td", { colSpan: 7, className: "quiet" }, "Nothing has run yet."));
  byId("runs").replaceChildren(...(runs.length ? runs.map(runRow) : [none]));
}

/** @param {any} record */
function runRow(record) {
  const began = new Date(record.began);
  const today = began.toDateString() === new Date().toDateString();
  return element("tr", {},
    element("td", {}, today ? began.toLocaleTimeString() : began.toLocaleString()),
    element("td", { className: "mono" }, record.call),
    element("td", {}, outcomeChip(record.outcome ?? "running")),
    element("td", {}, record.elapsed_ms === undefined ? "" : duration(record.elapsed_ms)),
    element("td", {}, record.caller),
    element("td", {}, record.channel),
    element("td", { className: "mono quiet id" }, record.id));
}

/** @param {string} id @param {() => unknown} handle */
function onSubmit(id, handle) {
  byId(id).addEventListener("submit", (/** @type {Event} */ event) => { event.preventDefault(); handle(); });
}

function start() {
  onSubmit("request", run);
  onSubmit("sign-in", () => {
    sessionStorage.setItem("token", byId("token").value.trim());
    byId("token").value = "";
    connect();
  });
  byId("sign-out").onclick = () => { sessionStorage.removeItem("token"); location.reload(); };
  byId("filter").oninput = showList;
  // By its id the run still sends its envelope. Until that is known, hanging up cancels it.
  byId("cancel").onclick = () => (running.id ? api.cancel(running.id).catch(() => running?.hangUp.abort()) : running.hangUp.abort());
  byId("switch").onclick = () => {
    try {
      showInput(!input.raw, readRequired(input.editor, ""));
    } catch (error) {
      pointAt(error.path);
    }
  };
  byId("request").onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
  };
  addEventListener("hashchange", showCall);
  setInterval(showRuns, 3000);
  connect();
}

if ("rawJSON" in JSON) start();
else notify("This browser would round large numbers. Use Chrome 123, Firefox 135, Safari 18.4 or later.");
