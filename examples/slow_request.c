// SPDX-License-Identifier: MIT
/*
 * A flight recorder: the ring is always on, in memory, and is saved whenever a request is slow.
 *
 *	./slow_request
 *	profk-dump log slow-700.profk --last 20
 */
#include <profk.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define REQUESTS 1000
#define SLOW_MS 50

const char *profk_default_options(void)
{
	return "backend=memory:buffer_size=64k:buffer_max=64";
}

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void fetch_from_disk(void)
{
	usleep(2 * SLOW_MS * 1000);
}

static void look_up(int request)
{
	if (request != 700)
		return;
	profk_mark("cache miss");
	fetch_from_disk();
}

static void handle_request(int request)
{
	PROFK_SCOPED_SPAN(request % 2 ? "POST" : "GET");

	look_up(request);
}

static void save_evidence(int request)
{
	char path[32];

	snprintf(path, sizeof(path), "slow-%d.profk", request);

	const int error = profk_snapshot(path);

	if (error)
		fprintf(stderr, "cannot save %s: %s\n", path, strerror(-error));
	else
		printf("request %d was slow: see %s\n", request, path);
}

int main(void)
{
	for (int request = 0; request < REQUESTS; request++) {
		const double start_ms = now_ms();

		handle_request(request);
		if (now_ms() - start_ms > SLOW_MS)
			save_evidence(request);
	}
	return 0;
}
