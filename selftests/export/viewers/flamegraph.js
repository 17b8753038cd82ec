// SPDX-License-Identifier: GPL-2.0
// Usage: flamegraph.js PAGE [CHECK]. Prints what the page shows, after one of the checks below.
"use strict";
const assert = require("assert");
const path = require("path");
const tally = require("./tally");

const frame = (page, name) => page.getByRole("treeitem", { name, exact: true }).first();
const widthOf = async (page, name) => (await frame(page, name).boundingBox()).width;
const named = page => page.textContent("#name");

const CHECKS = {
	async zoom(page) {
		const [whole, part] = [await widthOf(page, "main"), await widthOf(page, "branch")];
		const share = Number(/\(([\d.]+)%\)/.exec(await frame(page, "branch").hover()
			.then(() => page.textContent("#figures")))[1]);

		assert(Math.abs(100 * part / whole - share) < 0.3, `${part} of ${whole} is not ${share}%`);
		assert.match(await page.textContent("#figures"), /1 call · scenes/);
		await frame(page, "branch").click();
		assert.equal(await widthOf(page, "branch"), whole);
		assert.equal(await frame(page, "recurse").count(), 0);
		await page.reload();
		assert.equal(await named(page), "branch");
		await page.goBack();
		await page.waitForSelector("#reset:disabled");
		assert.equal(await widthOf(page, "branch"), part);
		await frame(page, "branch").click();
		await page.click("#reset");
		assert.equal(await widthOf(page, "branch"), part);
	},

	async search(page) {
		const matches = async text => (await page.fill("#search", text), page.textContent("#matches"));

		assert.match(await matches("MAIN"), /^1 match, .*\(100\.0%\)/);
		assert.deepEqual(await page.locator(".match").allTextContents(), ["main"]);
		assert.match(await matches("/^(main|recurse)$/"), /^5 matches, .*\(100\.0%\)/);
		assert.match(await matches("ma.n"), /^0 matches/);
		assert.match(await matches("/(/"), /Not a valid/);
		await matches("recurse");
		await page.keyboard.press("Enter");
		assert.equal(await page.getAttribute("[aria-selected=true]", "aria-label"), "recurse");
		await page.keyboard.press("Escape");
		assert.equal(await page.locator(".match").count(), 0);
	},

	async keyboard(page) {
		const after = async (...keys) => {
			for (const key of keys)
				await page.keyboard.press(key);
			return named(page);
		};

		assert.equal(await after("ArrowDown"), "main");
		assert.notEqual(await after("ArrowDown", "Enter"), "main");
		assert.equal(await widthOf(page, await named(page)), await widthOf(page, "main"));
		assert.equal(await after("Backspace"), "main");
		assert.equal(await after("ArrowDown", "ArrowLeft"), "branch");
		assert.equal(await after("ArrowRight"), await frame(page, "recurse").count() ? "recurse" : "branch");
		assert.equal(await after("ArrowUp"), "main");
		assert.equal(await after("Escape"), "all");
		assert.equal(await after("/", "l", "e", "a", "Enter"), "leaf");
	},

	async dark(page) {
		const paper = () => page.evaluate(() => parseInt(getComputedStyle(document.body).backgroundColor.slice(4)));

		assert(await paper() > 200);
		await page.emulateMedia({ colorScheme: "dark" });
		await page.waitForSelector("#theme[aria-pressed=true]");
		assert(await paper() < 50);
		await page.click("#theme");
		assert(await paper() > 200);
	},

	async stack(page) {
		await page.locator("#stacks .row", { hasText: "die_here" }).click();
		assert.equal(await page.getAttribute("[aria-selected=true]", "aria-label"), "die_here");
	},

	async muted(page) {
		await page.click(".frame.muted");
	},

	async big(page) {
		assert(await page.locator(".frame").count() < 12000);
		await page.fill("#search", "/^(leaf|right)$/");
		await page.keyboard.press("Enter");
		assert(await page.locator(".match[aria-selected=true]").isVisible());
	},
};

// In the page: the tree from which it draws.
function readRows() {
	const rows = profile.functions.map(({ name }) => ({ name, calls: 0, self_ns: 0, total_ns: 0, until: 0 }));
	for (let node = 1; node < tree.size; node++) {
		const row = rows[tree.callee[node]];
		row.calls += tree.calls[node];
		row.self_ns += tree.self[node];
		row.total_ns += node >= row.until ? tree.total[node] : 0;
		row.until = Math.max(row.until, tree.next[node]);
	}
	return rows.filter(row => row.until).map(({ until, ...row }) => row);
}

require("./browser")(async page => {
	const requests = [];

	page.on("request", request => requests.push(request.url()));
	await page.goto(`file://${path.resolve(process.argv[2])}`);
	assert.equal(requests.length, 1);
	if (process.argv[3])
		await CHECKS[process.argv[3]](page);
	assert.equal(await page.locator("img, script, mark, b b").count(), 2);
	for (const { name, ...figures } of await page.evaluate(readRows))
		tally.add(name, figures);
	tally.seen.text = await page.innerText("body");
	tally.seen.stacks = await page.locator(".stack").allInnerTexts();
	tally.print();
});
