// SPDX-License-Identifier: GPL-2.0
// Reads the Trace Event Format, with the parts that speedscope leaves out.
"use strict";
const assert = require("assert");
const tally = require("./tally");

const text = new TextDecoder("utf-8", { fatal: true }).decode(require("fs").readFileSync(process.argv[2]));

for (const { ph, ts, pid, tid, name, args, s, cat } of JSON.parse(text).traceEvents) {
	const ns = Math.round(ts * 1000);
	if (ph === "B" || cat === "call")
		tally.begin(tid, name, ns);
	if (ph === "B")
		continue;
	if (ph === "E" || cat === "call")
		assert.equal(tally.end(tid, ns, args ?? {}), name);
	else if (ph === "i")
		tally.seen.instants.push({ name, ns, scope: { p: "process", t: "thread" }[s] });
	else
		tally.seen[{ process_name: "processes", thread_name: "threads" }[name]].push({ pid, tid, name: args.name });
}
tally.print();
