// SPDX-License-Identifier: GPL-2.0
/* Usage: orders DAYS. Each day fills, queries and prunes a shop's SQLite database in memory. */
#include <err.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

#define ORDERS_A_DAY 500

static sqlite3 *database;
static unsigned int checksum;

static int add_to_checksum(void *unused, int count, char **values, char **names)
{
	for (int i = 0; i < count; i++) {
		for (const char *c = values[i] ?: ""; *c; c++)
			checksum = checksum * 31 + *c;
	}
	return 0;
}

static void execute(const char *statements)
{
	if (sqlite3_exec(database, statements, add_to_checksum, NULL, NULL))
		errx(EXIT_FAILURE, "%s: %s", statements, sqlite3_errmsg(database));
}

static void take_orders(int day)
{
	sqlite3_stmt *insert;

	execute("BEGIN");
	sqlite3_prepare_v2(database,
			   "INSERT INTO orders (day, customer, item, cents) "
			   "VALUES (?1, ?2 % 97, printf('item-%04d', ?2 % 211), ?2 % 9973)",
			   -1, &insert, NULL);
	for (unsigned int i = 0; i < ORDERS_A_DAY; i++) {
		sqlite3_bind_int(insert, 1, day);
		sqlite3_bind_int64(insert, 2, (day * ORDERS_A_DAY + i) * 2654435761U);
		if (sqlite3_step(insert) != SQLITE_DONE)
			errx(EXIT_FAILURE, "cannot insert: %s", sqlite3_errmsg(database));
		sqlite3_reset(insert);
	}
	sqlite3_finalize(insert);
	execute("COMMIT");
}

int main(int argc, char **argv)
{
	if (argc != 2 || sqlite3_open(":memory:", &database))
		errx(EXIT_FAILURE, "usage: %s DAYS", argv[0]);
	execute("CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT);"
		"CREATE TABLE orders (id INTEGER PRIMARY KEY, day, customer, item TEXT, cents);"
		"CREATE INDEX by_customer ON orders (customer, day);"
		"CREATE INDEX by_item ON orders (item);"
		"WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 96) "
		"INSERT INTO customers SELECT i, 'customer ' || i FROM n");
	for (int day = 0; day < atoi(argv[1]); day++) {
		take_orders(day);
		execute("SELECT name, count(*), sum(cents) FROM customers JOIN orders "
			"ON customers.id = customer GROUP BY name ORDER BY 3 DESC LIMIT 10;"
			"SELECT upper(item), avg(cents) FROM orders WHERE item LIKE '%1_' GROUP BY 1;"
			"UPDATE orders SET cents = cents * 9 / 10 WHERE customer % 10 = 3;"
			"DELETE FROM orders WHERE day < (SELECT max(day) - 3 FROM orders)");
		printf("day %d: %u\n", day, checksum);
	}
	return sqlite3_close(database);
}
