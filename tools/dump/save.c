// SPDX-License-Identifier: MIT
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"
#include "tools/output/destination.h"
#include "tools/output/message.h"
#include "tools/reader/inputs.h"
#include "tools/reader/runs.h"
#include "tools/save/target.h"
#include "values.h"

static char *pid_text;

static const GOptionEntry options[] = {
	{ "pid", 'p', 0, G_OPTION_ARG_FILENAME, &pid_text,
	  "This process: in DIR or, without DIR, wherever it records", "PID" },
	{ 0 },
};

static void save(const struct original *original, const char *output)
{
	g_autoptr(GError) error = NULL;

	/* As private as the recording. */
	umask(S_IRWXG | S_IRWXO);

	FILE *file = destination_open(output);

	if (!copy_recording(original, file, &error))
		fail("%s", error->message);
	destination_close(file);
}

static size_t read_source(void *source, void *data, size_t size, uint64_t offset)
{
	return source_read(source, data, size, offset);
}

static GArray *whole_source(void *source)
{
	const struct region whole = { 0, source_size(source) };

	return g_array_append_vals(g_array_new(false, false, sizeof(whole)), &whole, 1);
}

/* Of a process that has made several recordings, the latest. */
static const struct recording *choose(GPtrArray *recordings, const char *path, uint64_t pid)
{
	const struct recording *chosen = NULL;

	runs_drop_copies(recordings);
	if (!pid)
		runs_keep_latest(recordings);
	for (guint i = 0; i < recordings->len; i++) {
		const struct recording *recording = recordings->pdata[i];

		if (pid && recording->header->pid != pid)
			continue;
		if (chosen && chosen->header->pid != recording->header->pid)
			fail("%s holds several processes; pick one of 'profk-dump info' with --pid, or take all with 'profk-dump pack'",
			     path);
		chosen = recording;
	}
	if (!chosen)
		fail("%s holds no recording%s; see 'profk-dump info'", path,
		     pid ? " of that process" : "");
	return chosen;
}

static void save_input(const char *path, uint64_t pid, const char *output)
{
	g_autoptr(GError) error = NULL;
	struct input input;

	if (!input_open(&input, path, &error))
		fail("%s. Name the directory that the run writes to, or the process with --pid",
		     error->message);

	const struct recording *recording = choose(input.recordings, path, pid);

	save(&(struct original){ source_name(recording->source), recording->end.kind == END_RUNNING,
				 recording->source, read_source, whole_source },
	     output);
	input_clear(&input);
}

static void save_process(unsigned int pid, const char *output)
{
	g_autoptr(GError) error = NULL;
	struct target *target = target_open(pid, &error);
	g_autofree char *path = target ? target_find_file(target) : NULL;
	struct original original;

	if (path)
		save_input(path, 0, output);
	else if (target && target_find_in_memory(target, &original, &error))
		save(&original, output);
	else
		fail("%s", error->message);
	target_free(target);
}

static int run(const struct arguments *arguments)
{
	const char *input = arguments->inputs[0];
	const char *output = arguments->output;
	const uint64_t pid = parse_count("--pid", pid_text);

	if (input && arguments->inputs[1])
		fail_usage("it saves one recording at a time, so '%s' is one too many",
			   arguments->inputs[1]);
	if (!output || (g_str_equal(output, "-") && isatty(STDOUT_FILENO)))
		fail_usage("a recording is binary: name a file with -o FILE, or a pipe with -o -");
	if (pid && !input)
		save_process(MIN(pid, UINT_MAX), output);
	else
		save_input(input ?: "profk.data", pid, output);
	return 0;
}

const struct command save_command = {
	.name = "save",
	.summary = "copy one process's recording as it is now, while it goes on",
	.operands = "[DIR] -o FILE",
	.takes = TAKES_OUTPUT,
	.options = options,
	.run = run,
};
