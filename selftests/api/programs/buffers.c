// SPDX-License-Identifier: GPL-2.0
/* Hands out its recording: to a visitor, as a snapshot, or to whoever saves it from outside. */
#include <errno.h>
#include <profk.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "audit.h"
#include "workers.h"

#define CALLS (1 << 20)

LEAF(counted)
LEAF(later)

UNTRACED static void make_calls(int count)
{
	while (count--)
		counted();
	BARRIER();
}

UNTRACED static int print(const void *data, size_t size, void *visits)
{
	++*(int *)visits;
	later();
	return fwrite(data, size, 1, stdout) == 1 ? 0 : -EIO;
}

/* The recording goes to standard output, and the number of visits to standard error. */
UNTRACED static void visit(void)
{
	int visits = 0;

	make_calls(CALLS);
	CHECK(profk_stop() == 0);
	CHECK(profk_process_buffers(print, &visits) == 0);
	fprintf(stderr, "%d visits\n", visits);
}

UNTRACED static int keep_address(const void *data, size_t size, void *addresses)
{
	const void **kept = addresses;

	kept[kept[0] != NULL] = data;
	return 0;
}

UNTRACED static void visit_in_place(void)
{
	const void *kept[2] = { NULL };

	counted();
	CHECK(profk_pause() == 0);
	CHECK(profk_process_buffers(keep_address, kept) == 0);

	const volatile struct profk_header *header = kept[0];
	const volatile struct profk_buffer *buffer = kept[1];
	const uint32_t used = buffer->used;

	CHECK(profk_resume() == 0);
	counted();
	CHECK(buffer->used > used);
	CHECK(!header->stop_tsc && profk_stop() == 0 && header->stop_tsc);
}

UNTRACED static int meddle(const void *data, size_t size, void *visits)
{
	CHECK(profk_resume() == -EBUSY);
	CHECK(profk_reset() == -EBUSY);
	CHECK(profk_snapshot("inside.profk") == 0);
	CHECK(profk_stop() == 0);
	CHECK(profk_start(NULL) == -EBUSY);
	CHECK(((const struct profk_chunk *)data)->magic == PROFK_CHUNK_MAGIC);
	++*(int *)visits;
	return 7;
}

UNTRACED static void visitor_that_meddles(void)
{
	int visits = 0;

	counted();
	CHECK(profk_pause() == 0);
	CHECK(profk_process_buffers(NULL, NULL) == -EINVAL);
	CHECK(profk_process_buffers(meddle, &visits) == 7 && visits == 1);
	CHECK(profk_start(NULL) == 0);
}

UNTRACED static int fork_and_stop_visiting(const void *data, size_t size, void *child)
{
	*(pid_t *)child = fork();
	return 1;
}

UNTRACED static void visitor_that_forks(void)
{
	pid_t child = -1;
	int status;

	counted();
	CHECK(profk_stop() == 0);
	CHECK(profk_process_buffers(fork_and_stop_visiting, &child) == 1);
	CHECK(profk_start(NULL) == 0);
	CHECK(!child || (waitpid(child, &status, 0) == child && status == 0));
}

TRACED static void snapshot_midway(void)
{
	make_calls(10000);
	CHECK(profk_snapshot("midway.profk") == 0);
	later();
	BARRIER();
}

TRACED static void snapshot_to_bad_places(void)
{
	struct rlimit limit;

	make_calls(10000);
	CHECK(profk_snapshot(NULL) == -EINVAL);
	CHECK(profk_snapshot("") == -EINVAL);
	CHECK(profk_snapshot("missing/file") == -ENOENT);
	CHECK(profk_snapshot(".") == -EISDIR);
	CHECK(profk_snapshot("link") == -EEXIST);
	CHECK(profk_snapshot("pipe") == -EEXIST);
	getrlimit(RLIMIT_FSIZE, &limit);
	limit.rlim_cur = 65536;
	setrlimit(RLIMIT_FSIZE, &limit);
	CHECK(profk_snapshot("earlier") == -EFBIG);
	CHECK(profk_snapshot("earlier/below") == -ENOTDIR);
	later();
	BARRIER();
}

UNTRACED static void run_workers_for(uint64_t rounds)
{
	uint64_t from = 0, now;

	for (int i = 0; i < WORKERS; i++)
		from += workers[i].rounds;
	do {
		usleep(1000);
		now = 0;
		for (int i = 0; i < WORKERS; i++)
			now += workers[i].rounds;
	} while (now - from < rounds);
}

/* The threads lap the ring many times while one snapshot is written. */
UNTRACED static void snapshot_under_load(void)
{
	start_workers(0);
	run_workers_for(100000);
	for (int i = 0; i < 10; i++) {
		CHECK(profk_snapshot("loaded.profk") == 0);

		const struct audit audit = audit_file("loaded.profk", true);

		CHECK(audit.buffers == audit.header.buffer_max);
		for (int serial = 0; serial < AUDIT_MAX_THREADS; serial++)
			CHECK(audit.threads[serial].next_event <= audit.threads[serial].made + 1);
	}
}

UNTRACED static void wait_to_be_saved(void)
{
	fclose(fopen("ready", "w"));
	for (;;)
		pause();
}

TRACED static void idle(void)
{
	make_calls(10000);
	wait_to_be_saved();
}

TRACED static void idle_without_descriptors(void)
{
	closefrom(3);
	make_calls(10000);
	closefrom(3);
	wait_to_be_saved();
}

UNTRACED static void busy(void)
{
	start_workers(0);
	run_workers_for(100000);
	wait_to_be_saved();
}

/* Prints how many events and gaps the file has. */
UNTRACED static void audit(void)
{
	const struct audit audit = audit_file("saved.profk", true);
	uint64_t events = 0, gaps = 0;

	for (int i = 0; i < AUDIT_MAX_THREADS; i++) {
		events += audit.threads[i].events;
		gaps += audit.threads[i].gaps;
	}
	printf("%lu %lu\n", events, gaps);
}

UNTRACED int main(int argc, char **argv)
{
	SCENARIO(visit)
	SCENARIO(visit_in_place)
	SCENARIO(visitor_that_meddles)
	SCENARIO(visitor_that_forks)
	SCENARIO(snapshot_midway)
	SCENARIO(snapshot_to_bad_places)
	SCENARIO(snapshot_under_load)
	SCENARIO(idle)
	SCENARIO(idle_without_descriptors)
	SCENARIO(busy)
	SCENARIO(audit)
	return 2;
}
