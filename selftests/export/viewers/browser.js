// SPDX-License-Identifier: GPL-2.0
// Runs `use` on a page of headless Chromium. Any error in the page fails the run.
"use strict";
const assert = require("assert");
const { chromium } = require("playwright-core");

module.exports = async function withPage(use) {
	const browser = await chromium.launch({ executablePath: "/usr/bin/chromium-headless-shell" });
	try {
		const page = await browser.newPage({ viewport: { width: 1200, height: 700 }, offline: true });
		const errors = [];

		page.setDefaultTimeout(120000);
		page.on("pageerror", error => errors.push(error.stack));
		page.on("console", message => message.type() === "error" && errors.push(message.text()));
		await use(page);
		assert.deepEqual(errors, []);
	} finally {
		await browser.close();
	}
};
