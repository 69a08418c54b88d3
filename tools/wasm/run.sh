#!/bin/sh
# Runs the `main` of a program for wasm32-unknown-unknown under Node. That target has no streams, so
# a panic shows only as a trap, whose stack names the test. A program may import a clock and a printer.
exec node --stack-trace-limit=50 --no-liftoff -e '
    const print = (at, len) => console.log(Buffer.from(exported.memory.buffer, at, len).toString());
    const host = { print, milliseconds: () => performance.now() };
    const code = new WebAssembly.Module(require("fs").readFileSync(process.argv[1]));
    const exported = new WebAssembly.Instance(code, { host }).exports;
    process.exitCode = exported.main(0, 0);
' "$1"
