// Waits for the call before the program is loaded, and leaves the rest of standard input to it.
/** @param {(descriptor: number, into: Buffer, at: number, size: number) => number} readSync */
function awaitCall(readSync) {
  /** @param {number} size @returns {string} */
  const read = (size) => {
    const data = Buffer.alloc(size);
    for (let have = 0; have < size; ) have += readSync(0, data, have, size - have) || process.exit(0);
    return data.toString();
  };
  process.argv.push(...read(parseInt(read(8), 16)).split("\0").slice(0, -1));
}
