// Uses the console in Chromium. With $SCREENSHOTS, it saves pictures in that folder.
import assert from "node:assert/strict";
import { createRequire } from "node:module";

const { chromium } = createRequire(process.env.NODE_MODULES)("playwright-core");
const [executablePath, address] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath,
  chromiumSandbox: process.getuid() !== 0,
  args: ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
});
const page = await browser.newPage({ viewport: { width: 1180, height: 800 } });
page.setDefaultTimeout(60_000);
const faults = [];
page.on("pageerror", (error) => faults.push(error.message));
page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
page.on("request", (request) => request.url().startsWith(address) || faults.push(request.url()));

const picture = (name) => process.env.SCREENSHOTS && page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
const press = (name) => page.getByRole("button", { name, exact: true }).click();
const field = (name) => page.getByLabel(new RegExp(`^${name}`));
const shows = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
async function open(name) {
  await page.locator(`a[href="#${name}"]`).click();
  await shows("#name", name);
}
async function signIn(token) {
  await page.getByLabel("Token").fill(token);
  await press("Connect");
}

await page.goto(address);
await signIn("wrong");
await shows("#notice", "does not know that token");
await picture("sign-in");
await signIn(process.env.TOKEN);

await open("echo");
await field("id").fill("9223372036854775807");
await field("note").fill("two\nlines");
await field("flag").selectOption("false");
await field("any").fill("[18446744073709551617, 1.10]");
await field("file").setInputFiles({ name: "a.bin", mimeType: "application/octet-stream", buffer: Buffer.from([0, 255]) });
await press("Edit as JSON");
await press("Use the form");
await press("Run");
await shows("#status", "ok");
assert.equal((await page.locator("pre.result").textContent()).replace(/\s/g, ""),
  '{"id":9223372036854775807,"note":"two\\nlines","flag":false,"any":[18446744073709551617,1.10],"file":"AP8="}');
await picture("echo");

await open("markup");
await press("Run");
await shows("#status", "failed");
await shows("pre.stdout", "<img src=x");
await shows("pre.stderr", "<script>");
await shows("#description", "<b>markup</b>");
assert.equal(await page.evaluate("window.hit ?? document.querySelector('main img, main script, #description b')"), null);
await picture("markup");

await open("watch");
await shows("#permissions", /reaches localhost:1.*reads “log” in rules/);
await press("Run");
await shows("pre.stderr", "watching");
await shows("#status", "running");
await press("Cancel");
await shows("#status", "cancelled");
await shows("#runs tr", /watch.*cancelled/);

await open("score");
await shows("#permissions", "no network");
await field("id").fill("C-1042");
await field("amount").fill("18250.5");
await press("+ Add item");
await field("sku").fill("roof");
await field("qty").fill("0");
await press("Run");
await shows("#status", "bad_input");
assert.equal(await field("qty").getAttribute("aria-invalid"), "true");
await page.emulateMedia({ colorScheme: "dark" });
await picture("dark");
await page.emulateMedia({ colorScheme: "light" });
await field("qty").fill("2");
await page.keyboard.press("Control+Enter");
await shows("pre.result", '"high": true');
await shows(".report", "tokens unknown");
await shows("#runs tr", /score.*ok/);
await page.locator("#name").click();
await picture("console");
await page.setViewportSize({ width: 390, height: 800 });
assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"));
await picture("narrow");

assert.deepEqual(faults, []);
await browser.close();
