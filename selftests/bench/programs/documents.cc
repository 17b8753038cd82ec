// SPDX-License-Identifier: GPL-2.0
/* Usage: documents DAYS. Each day builds, prints, parses, compares and packs a JSON document. */
#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>

using nlohmann::json;

static const unsigned int ORDERS_A_DAY = 200;

static json make_orders(unsigned int day)
{
	json orders = json::array();

	for (unsigned int i = 0; i < ORDERS_A_DAY; i++) {
		const unsigned int seed = (day * ORDERS_A_DAY + i) * 2654435761U;

		orders.push_back({
			{ "id", seed },
			{ "customer", { { "name", "customer " + std::to_string(seed % 97) } } },
			{ "price", seed % 9973 / 100.0 },
			{ "paid", seed % 3 == 0 },
			{ "tags", { "gift", "caf\u00e9", seed % 211 } },
		});
	}
	return orders;
}

static size_t work(unsigned int day)
{
	const json orders = make_orders(day);
	json parsed = json::parse(orders.dump(2));

	for (json &order : parsed) {
		if (order["paid"].get<bool>())
			order["price"] = 0;
	}
	return json::diff(orders, parsed).size() + json::from_cbor(json::to_cbor(parsed)).size();
}

int main(int argc, char **argv)
{
	if (argc != 2) {
		std::fprintf(stderr, "usage: %s DAYS\n", argv[0]);
		return EXIT_FAILURE;
	}
	for (int day = 0; day < std::atoi(argv[1]); day++)
		std::printf("day %d: %zu\n", day, work(day));
	return EXIT_SUCCESS;
}
