/* SPDX-License-Identifier: GPL-2.0 */
/* Records programs/scenes.c, and asks the viewers what they make of an export. */
#ifndef SELFTESTS_SCENES_H
#define SELFTESTS_SCENES_H

#include <glib.h>

#include "selftests/support/dump.h"

#define MUTING "PROFK_OPTIONS=mute=auto ./scenes chatty 3000000"
#define SMALL_RING "PROFK_OPTIONS=buffer_size=4096:buffer_max=4 "

static inline void install_scenes(void)
{
	must_run(
		"cp %s scenes",
		compile("profk-cc gcc -O0 -g -pthread -Wl,--build-id -I../include export/programs/scenes.c"));
}

static inline void record(const char *command)
{
	install_scenes();
	run("%s", command);
}

/* Runs viewers/NAME.js, which prints JSON. */
static inline json_t *ask_viewer(const char *name, const char *arguments)
{
	char *text = must_run("NODE_PATH=\"$BUILD_ROOT/deps/viewers/node_modules\" "
			      "node \"$SOURCE_ROOT/selftests/export/viewers/%s.js\" %s",
			      name, arguments);

	return json_loads(text, 0, NULL) ?: (fail_test("%s printed no JSON: %s", name, text), NULL);
}

static inline json_t *view(const char *viewer, const char *format, const char *arguments)
{
	must_run("profk-dump export --format=%s -o out.%s %s", format, format, arguments);
	return ask_viewer(viewer, g_strconcat("out.", format, NULL));
}

#endif
