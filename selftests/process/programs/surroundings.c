// SPDX-License-Identifier: GPL-2.0
/* Programs that change what the library relies on. Most call `leaf` 100,000 times. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "selftests/support/scenario.h"

#define NOBODY 65534
#define HIGHEST_FD 1023

LEAF(leaf)

UNTRACED static void call_leaf(int times)
{
	while (times--)
		leaf();
}

UNTRACED static void plain(void)
{
	call_leaf(100000);
	puts("done");
}

UNTRACED static void close_all(void)
{
	for (int i = 0; i < 10; i++) {
		call_leaf(10000);
		closefrom(3);
	}
	CHECK(open("/dev/null", O_RDONLY) == 3);
}

UNTRACED static void reuse_numbers(void)
{
	const int own = open("own", O_RDWR | O_CREAT, 0600);
	struct stat status;

	for (int i = 0; i < 10; i++) {
		call_leaf(10000);
		for (int fd = own + 1; fd <= HIGHEST_FD; fd++)
			dup2(own, fd);
		close(own + 1);
	}
	for (int fd = own + 2; fd <= HIGHEST_FD; fd++)
		CHECK(!fstat(fd, &status) && !status.st_size);
}

UNTRACED static void reuse_stderr(void)
{
	close(STDERR_FILENO);
	CHECK(open("own", O_RDWR | O_CREAT, 0600) == STDERR_FILENO);
	plain();
}

UNTRACED static void change_directory(void)
{
	CHECK(!mkdir("elsewhere", 0700) && !chdir("elsewhere"));
	call_leaf(50000);
	if (!fork()) {
		call_leaf(50000);
		_exit(0);
	}
	wait(NULL);
}

UNTRACED static void drop_privileges(void)
{
	call_leaf(1);
	CHECK(!chroot(".") && !setuid(NOBODY));
	call_leaf(99999);
}

UNTRACED static void stay_single_threaded(void)
{
	call_leaf(100000);
	CHECK(!unshare(CLONE_THREAD));
}

TRACED static void *short_thread(void *unused)
{
	leaf();
	return unused;
}

UNTRACED static void many_threads(void)
{
	pthread_t threads[10];

	for (long left = strtol(getenv("THREADS"), NULL, 10); left > 0; left -= 10) {
		for (int i = 0; i < 10; i++)
			CHECK(!pthread_create(&threads[i], NULL, short_thread, NULL));
		for (int i = 0; i < 10; i++)
			CHECK(!pthread_join(threads[i], NULL));
	}
}

static pthread_barrier_t started;

TRACED static void *blocked(void *name)
{
	if (name)
		prctl(PR_SET_NAME, name);
	pthread_barrier_wait(&started);
	pause();
	return NULL;
}

UNTRACED static void name_threads(void)
{
	pthread_t thread;

	pthread_barrier_init(&started, NULL, 3);
	CHECK(!pthread_create(&thread, NULL, blocked, "by itself"));
	CHECK(!pthread_create(&thread, NULL, blocked, NULL));
	pthread_barrier_wait(&started);
	CHECK(!pthread_setname_np(thread, "by another"));
	raise(SIGKILL);
}

#ifdef DEFAULT_OPTIONS
const char *profk_default_options(void)
{
	return DEFAULT_OPTIONS;
}
#endif

UNTRACED int main(int argc, char **argv)
{
	SCENARIO(plain)
	SCENARIO(close_all)
	SCENARIO(reuse_numbers)
	SCENARIO(reuse_stderr)
	SCENARIO(change_directory)
	SCENARIO(drop_privileges)
	SCENARIO(stay_single_threaded)
	SCENARIO(many_threads)
	SCENARIO(name_threads)
	return 0;
}
