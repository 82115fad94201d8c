// Node drops what a pipe has not yet taken when process.exit is called, unless writes block.
for (const name of ["stdout", "stderr"]) {
  const open = Object.getOwnPropertyDescriptor(process, name).get;
  let stream;
  Object.defineProperty(process, name, {
    get() {
      if (!stream) (stream = open.call(process))._handle?.setBlocking?.(true);
      return stream;
    },
  });
}
