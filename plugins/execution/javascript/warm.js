// Waits for the call before the program is loaded, and leaves the rest of standard input to it.
/** @param {(name: string) => any} require */
function awaitCall(require) {
  const { readSync } = require("node:fs");
  // Node loads these at their first use, which would be most of a short run.
  for (const name of ["fs/promises", "net", "tty", "util", "os", "url", "readline"]) require(`node:${name}`);
  Object.values(require("node:fs"));
  new console.Console(new (require("node:stream").PassThrough)()).log("%s", "", {});

  /** @param {number} size @returns {string} */
  const read = (size) => {
    const data = Buffer.alloc(size);
    for (let have = 0; have < size; ) have += readSync(0, data, have, size - have) || process.exit(0);
    return data.toString();
  };
  process.argv.push(...read(parseInt(read(8), 16)).split("\0").slice(0, -1));
}
