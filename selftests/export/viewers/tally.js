// SPDX-License-Identifier: GPL-2.0
// Adds up what a viewer shows, into rows like those of `profk-dump report`, and prints them.
"use strict";
const assert = require("assert");
const { execFileSync } = require("child_process");

const rows = new Map();
const stacks = new Map();
const seen = { processes: [], threads: [], instants: [] };

// A report's JSON has \xNN only for bytes that are not UTF-8.
const unescaped = name => name.replace(/(\\x[0-9a-f]{2})+/g, run => {
	const text = Buffer.from(run.replaceAll("\\x", ""), "hex").toString();
	return text.includes("\ufffd") ? run : text;
});

// `slices` also counts calls whose entry was not seen.
function add(name, figures) {
	const row = rows.get(unescaped(name)) ?? { function: unescaped(name) };
	for (const [key, value] of Object.entries(figures))
		row[key] = (row[key] ?? 0) + value;
	rows.set(row.function, row);
}

function trackAt(track, ns) {
	const stack = stacks.get(track) ?? Object.assign([], { ns: 0 });
	assert(ns >= stack.ns, `time runs backwards on ${track}`);
	stacks.set(track, Object.assign(stack, { ns }));
	return stack;
}

const begin = (track, name, ns) => trackAt(track, ns).push({ name, ns, inner: 0 });

// Returns the name of the call that ends.
function end(track, ns, remarks) {
	const stack = trackAt(track, ns);
	const call = stack.pop();
	const took = ns - call.ns;

	if (stack.length)
		stack.at(-1).inner += took;
	add(call.name, {
		slices: 1,
		self_ns: took - call.inner,
		total_ns: stack.some(outer => outer.name === call.name) ? 0 : took,
		...remarks && {
			calls: remarks.entry_unseen ? 0 : 1,
			unfinished: remarks.unfinished ? 1 : 0,
			muted: remarks.muted ? 1 : 0,
		},
	});
	return call.name;
}

const output = (program, args, options) =>
	execFileSync(program, args, { encoding: "utf8", maxBuffer: 1 << 30, ...options });

function print() {
	for (const [track, stack] of stacks)
		assert.equal(stack.length, 0, `calls are left open on ${track}`);
	console.log(JSON.stringify({ rows: [...rows.values()], ...seen }));
}

module.exports = { add, begin, end, output, print, seen };
