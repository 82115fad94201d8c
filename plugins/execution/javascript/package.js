// Runs the command of an installed package, as npx would, and downloads nothing.
const fs = require("node:fs");
const path = require("node:path");
const name = process.argv[1];
const folder = require.resolve
  .paths(`${name}/package.json`)
  .map((modules) => path.join(modules, name))
  .find((candidate) => fs.existsSync(path.join(candidate, "package.json")));
if (!folder) {
  console.error(`The package ${name} cannot be run: it is not in a node_modules at or above ${process.cwd()}. Run: npm install ${name}`);
  process.exit(1);
}
const { bin = "." } = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
const commands = typeof bin === "string" ? [bin] : Object.values(bin);
const command = commands.length === 1 ? commands[0] : bin[path.basename(name)];
if (!command) {
  const programs = commands.map((each) => path.relative(".", path.join(folder, each)));
  console.error(`The package ${name} cannot be run: it has several commands. In place of module, give one as program: ${programs.join(", ")}`);
  process.exit(1);
}
process.argv[1] = path.join(folder, command);
process.execArgv.length = process.execArgv.indexOf("-e");
require("node:module").runMain();
