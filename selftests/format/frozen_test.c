// SPDX-License-Identifier: GPL-2.0
/*
 * Recordings of each released format must read as they did, for good. Never renew the files in
 * v1/: add a directory for a new version. programs/sample.c is what ran.
 */
#include <glib.h>
#include <kselftest_harness.h>

#include "selftests/support/dump.h"

/* clang-format off */
FIXTURE(frozen) {};
FIXTURE_VARIANT(frozen) { const char *file; };
FIXTURE_VARIANT_ADD(frozen, v1_ring) { "v1/ring.profk" };
FIXTURE_VARIANT_ADD(frozen, v1_stream) { "v1/stream.profk" };
FIXTURE_VARIANT_ADD(frozen, v1_profile) { "v1/profile.profk" };
FIXTURE_VARIANT_ADD(frozen, v1_device) { "v1/device.profk" };
FIXTURE_VARIANT_ADD(frozen, v1_pack) { "v1/stream.pack" };
/* clang-format on */

FIXTURE_SETUP(frozen)
{
}

FIXTURE_TEARDOWN(frozen)
{
}

/* Later releases may add fields, and nothing else. */
static bool extends(json_t *found, json_t *expected)
{
	const char *key;
	json_t *value;
	size_t i;

	json_object_foreach(expected, key, value) {
		if (!extends(json_object_get(found, key), value))
			return false;
	}
	json_array_foreach(expected, i, value) {
		if (!extends(json_array_get(found, i), value))
			return false;
	}
	if (json_is_array(expected))
		return json_is_array(found) && json_array_size(found) == json_array_size(expected);
	return json_is_object(expected) || json_equal(found, expected);
}

TEST_F(frozen, reads_as_it_did)
{
	char *path = g_strconcat(SOURCE_ROOT "/selftests/format/", variant->file, NULL);
	json_t *outputs = json_load_file(g_strconcat(path, ".json", NULL), 0, NULL), *expected;
	const char *command;

	ASSERT_GE(json_object_size(outputs), 4);
	json_object_foreach(outputs, command, expected) {
		json_t *found = dump("%s '%s'", command, path);

		if (!extends(found, expected))
			fail_test("%s gives %s", command, json_dumps(found, 0));
	}
}

TEST_HARNESS_MAIN
