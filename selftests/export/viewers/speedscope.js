// SPDX-License-Identifier: GPL-2.0
// Opens a file in speedscope, and has speedscope save what it understood.
"use strict";
const fs = require("fs");
const tally = require("./tally");

const NS_PER_UNIT = { microseconds: 1000, none: 1 };

function takeProfile({ type, unit, events, samples, weights }, track, frames) {
	const ns = value => Math.round(value * NS_PER_UNIT[unit]);

	if (type === "evented") {
		for (const event of events) {
			if (event.type === "O")
				tally.begin(track, frames[event.frame].name, ns(event.at));
			else
				tally.end(track, ns(event.at));
		}
		return;
	}
	samples.forEach((stack, i) => new Set(stack).forEach(frame => tally.add(frames[frame].name,
		{ total_ns: ns(weights[i]), self_ns: frame === stack.at(-1) ? ns(weights[i]) : 0 })));
}

require("./browser")(async page => {
	await page.goto(`file://${require.resolve("speedscope/dist/release/index.html")}`);
	await page.setInputFiles("input[type=file]", process.argv[2]);
	const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Export").click()]);
	const saved = JSON.parse(fs.readFileSync(await download.path()));

	saved.profiles.forEach((profile, i) => takeProfile(profile, i, saved.shared.frames));
	tally.print();
});
