_base: {pack: "test/process", program: "cat"} // want conflicting values.*agree with ael.cue:2
calls: a: _base & {program: "wc"}
