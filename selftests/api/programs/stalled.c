// SPDX-License-Identifier: GPL-2.0
/* Ends a recording while a hook's store waits in a page fault, which userfaultfd holds open. */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <profk.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "selftests/support/scenario.h"

/* No other mapping has this size. */
#define BUFFER_BYTES (1204UL << 10)
#define OPTIONS "backend=memory:buffer_size=1204k"

LEAF(step)

static atomic_bool done;

UNTRACED static void *keep_stepping(void *unused)
{
	while (!done)
		step();
	return NULL;
}

UNTRACED static unsigned long find_buffer(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	unsigned long start, end;

	do
		CHECK(fscanf(maps, "%lx-%lx%*[^\n]", &start, &end) == 2);
	while (end - start != BUFFER_BYTES);
	fclose(maps);
	return start;
}

UNTRACED static long data_kib(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];
	long kib;

	do
		CHECK(fgets(line, sizeof(line), status));
	while (sscanf(line, "VmData: %ld", &kib) != 1);
	fclose(status);
	return kib;
}

/* The thread shares this one's CPU, and so its buffer. */
UNTRACED static void stall_during(void (*control)(void))
{
	const int faults = syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
	struct uffd_msg fault;
	pthread_t thread;
	cpu_set_t cpus;

	if (faults < 0)
		exit(77);
	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	CHECK(!sched_setaffinity(0, sizeof(cpus), &cpus) && !profk_start(OPTIONS));
	step();

	struct uffdio_register buffer = { { find_buffer(), BUFFER_BYTES },
					  UFFDIO_REGISTER_MODE_MISSING };

	CHECK(!ioctl(faults, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }));
	CHECK(!ioctl(faults, UFFDIO_REGISTER, &buffer));
	CHECK(!pthread_create(&thread, NULL, keep_stepping, NULL));
	CHECK(read(faults, &fault, sizeof(fault)) == sizeof(fault));
	CHECK(fault.arg.pagefault.flags & UFFD_PAGEFAULT_FLAG_WRITE);
	control();
	done = true;
	close(faults);
	CHECK(!pthread_join(thread, NULL));
}

UNTRACED static void release(void)
{
	CHECK(!profk_stop() && !profk_reset());
}

UNTRACED static void replace_by_a_smaller_one(void)
{
	CHECK(!profk_stop() && !profk_start("backend=memory:buffer_size=4k"));
	release();
}

UNTRACED static void released(void)
{
	stall_during(release);
}

UNTRACED static void replaced(void)
{
	stall_during(replace_by_a_smaller_one);
}

/* ulimit -d counts private pages that can be written. */
UNTRACED static void keeps_no_data(void)
{
	CHECK(!profk_start("buffer_size=32M"));
	step();

	const long before = data_kib();

	release();
	CHECK(data_kib() < before + 1024);
}

UNTRACED int main(int argc, char **argv)
{
	SCENARIO(released);
	SCENARIO(replaced);
	SCENARIO(keeps_no_data);
	return 2;
}
