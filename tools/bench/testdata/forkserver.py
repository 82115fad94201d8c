"""Runs a module's score function in a new process for each line, forked from a server that has imported it."""

import importlib
import json
import multiprocessing
import sys
from multiprocessing.connection import Connection


def work(name: str, claim: dict, answers: Connection) -> None:
    answers.send(importlib.import_module(name).score(claim))


if __name__ == "__main__":
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["__main__", sys.argv[1]])
    for line in sys.stdin:
        ours, theirs = context.Pipe(duplex=False)
        process = context.Process(target=work, args=(sys.argv[1], json.loads(line), theirs))
        process.start()
        result = ours.recv()
        process.join()
        print(json.dumps(result), flush=True)
