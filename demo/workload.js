// SPDX-License-Identifier: MIT
// A day at a small shop: orders are made up, sent as JSON, searched, sorted and summed.
// It gives an interpreter's parser, allocator, strings, regular expressions and calls some work.

var GOODS = ['bolt', 'washer', 'hinge', 'bracket', 'spring', 'pulley', 'rivet', 'gasket'];

function Dice(seed) {
	this.state = seed;
}

Dice.prototype.below = function (limit) {
	this.state = (this.state * 16807) % 2147483647;
	return this.state % limit;
};

function makeOrder(dice, number) {
	var lines = [];

	for (var left = 1 + dice.below(4); left > 0; left--)
		lines.push({ item: GOODS[dice.below(GOODS.length)], cents: 5 + dice.below(995) });
	return { id: 'order-' + number + '/' + dice.below(1000), lines: lines };
}

function totalOf(order) {
	return order.lines.reduce(function (sum, line) { return sum + line.cents; }, 0);
}

function waysToPay(cents, coins) {
	if (cents <= 0 || coins.length === 0)
		return cents === 0 ? 1 : 0;
	return waysToPay(cents - coins[0], coins) + waysToPay(cents, coins.slice(1));
}

// Duktape's own sort() picks its pivots at random, so no two runs would make the same calls.
function sorted(list, compare) {
	if (list.length < 2)
		return list;

	var left = sorted(list.slice(0, list.length >> 1), compare);
	var right = sorted(list.slice(list.length >> 1), compare);
	var merged = [];

	while (left.length && right.length)
		merged.push(compare(left[0], right[0]) <= 0 ? left.shift() : right.shift());
	return merged.concat(left, right);
}

// Returns a checksum, which is the same whenever the day is.
function work(day) {
	var dice = new Dice(day + 1);
	var orders = [];

	for (var number = 0; number < 100; number++)
		orders.push(makeOrder(dice, number));

	var text = JSON.stringify(orders);
	var received = JSON.parse(text.replace(/order-(\d+)\/(\d+)/g, '$2-$1'));

	received = sorted(received, function (a, b) { return totalOf(a) - totalOf(b); });
	return totalOf(received[50]) + text.match(/"(bolt|rivet)"/g).length +
		waysToPay(30 + day % 5, [20, 10, 5, 2]);
}
