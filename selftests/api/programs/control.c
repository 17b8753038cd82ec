// SPDX-License-Identifier: GPL-2.0
/* Starts, pauses, resets and stops its own recording. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <profk.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "selftests/support/scenario.h"

#define PAUSE_US 300000

LEAF(before)
LEAF(during)
LEAF(after)

UNTRACED static int count_visit(const void *data, size_t size, void *visits)
{
	++*(int *)visits;
	return 0;
}

TRACED static void start_and_stop(void)
{
	before();
	CHECK(profk_start(NULL) == 0);
	for (int i = 0; i < 1000; i++)
		during();
	CHECK(profk_stop() == 0);
	after();
}

TRACED static void never_start(void)
{
	before();
	CHECK(profk_mark("ignored") == 0);
	CHECK(profk_span_begin("ignored") == 0);
	CHECK(profk_span_end("ignored") == 0);
}

TRACED static void wrong_states(void)
{
	int visits = 0;

	CHECK(profk_stop() == -ENODATA);
	CHECK(profk_pause() == -ENODATA);
	CHECK(profk_resume() == -ENODATA);
	CHECK(profk_reset() == -ENODATA);
	CHECK(profk_snapshot("none.profk") == -ENODATA);
	CHECK(profk_process_buffers(count_visit, &visits) == -ENODATA);

	CHECK(profk_start("") == 0);
	during();
	CHECK(profk_start("output=elsewhere") == -EALREADY);
	CHECK(profk_resume() == -EALREADY);
	CHECK(profk_process_buffers(count_visit, &visits) == -EBUSY);
	during();

	CHECK(profk_pause() == 0);
	CHECK(profk_pause() == -EALREADY);
	CHECK(profk_start(NULL) == -EALREADY);
	CHECK(profk_resume() == 0);
	during();

	CHECK(profk_stop() == 0);
	CHECK(profk_stop() == -EALREADY);
	CHECK(profk_pause() == -ENODATA);
	CHECK(profk_resume() == -ENODATA);
	after();
	CHECK(visits == 0);
}

TRACED static void bad_options(void)
{
	int visits = 0;

	CHECK(profk_start("backend=memory") == 0);
	before();
	CHECK(profk_stop() == 0);
	CHECK(profk_start("output=elsewhere:mode=rnig") == -EINVAL);
	CHECK(profk_process_buffers(count_visit, &visits) == 0);
	CHECK(visits >= 2);
	CHECK(profk_start("backend=file:output=/dev/null/below") == -ENOTDIR);
	before();
	CHECK(profk_start(NULL) == 0);
	after();
}

TRACED static void other_options(void)
{
	CHECK(profk_start("output=first:threshold=1h:buffer_size=4k") == 0);
	before();
	CHECK(profk_stop() == 0);
	CHECK(profk_start("Output = second; Mode = stream") == 0);
	during();
	CHECK(profk_stop() == 0);
	CHECK(profk_start(NULL) == 0);
	after();
}

TRACED static void restart_in_place(void)
{
	for (int i = 0; i < 3; i++) {
		CHECK(profk_stop() == 0);
		CHECK(profk_start(NULL) == 0);
		during();
	}
}

TRACED static void outlive_the_recording(void)
{
	CHECK(profk_stop() == 0);
	usleep(PAUSE_US);
}

TRACED static void pauses(void)
{
	before();
	CHECK(profk_pause() == 0);
	during();
}

TRACED static void resumes(void)
{
	CHECK(profk_resume() == 0);
	after();
	BARRIER();
}

/* When the pause ends, a call that returned during it and one that began lie at the same depth. */
TRACED static void pause_across_calls(void)
{
	pauses();
	resumes();
	after();
	BARRIER();
}

TRACED static void pause_across_pointer_calls(void)
{
	static void (*volatile steps[])(void) = { pauses, resumes };

	for (volatile int i = 0; i < 2; i++)
		steps[i]();
}

TRACED static void sleep_while_paused(void)
{
	CHECK(profk_pause() == 0);
	usleep(PAUSE_US);
	CHECK(profk_resume() == 0);
	after();
	BARRIER();
}

TRACED static void die_while_paused(void)
{
	pauses();
	raise(SIGKILL);
}

static pthread_barrier_t turns;

TRACED static void waits_for_pause(void)
{
	pthread_barrier_wait(&turns);
	pthread_barrier_wait(&turns);
	BARRIER();
}

TRACED static void waits_for_resume(void)
{
	pthread_barrier_wait(&turns);
	pthread_barrier_wait(&turns);
	after();
	BARRIER();
}

TRACED static void *bystander(void *unused)
{
	waits_for_pause();
	waits_for_resume();
	after();
	BARRIER();
	return NULL;
}

TRACED static void pause_another_thread(void)
{
	pthread_t thread;

	pthread_barrier_init(&turns, NULL, 2);
	pthread_create(&thread, NULL, bystander, NULL);
	pthread_barrier_wait(&turns);
	CHECK(profk_pause() == 0);
	pthread_barrier_wait(&turns);
	pthread_barrier_wait(&turns);
	usleep(PAUSE_US);
	CHECK(profk_resume() == 0);
	pthread_barrier_wait(&turns);
	pthread_join(thread, NULL);
}

static ucontext_t outer;

TRACED static void coroutine(void)
{
	CHECK(profk_pause() == 0);
	setcontext(&outer);
}

#define STACK_BYTES (256 << 10)

/* The coroutine's stack lies above the thread's, where its frames seem to be open. */
UNTRACED static void *run_coroutine_and_free_it(void *stack)
{
	ucontext_t inner;

	getcontext(&inner);
	inner.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK_BYTES };
	makecontext(&inner, coroutine, 0);
	swapcontext(&outer, &inner);
	CHECK(!mprotect(stack, STACK_BYTES, PROT_NONE));
	CHECK(profk_resume() == 0);
	after();
	BARRIER();
	return NULL;
}

TRACED static void free_a_stack_while_paused(void)
{
	char *stacks = mmap(NULL, 2UL * STACK_BYTES, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stacks, STACK_BYTES);
	pthread_create(&thread, &attributes, run_coroutine_and_free_it, stacks + STACK_BYTES);
	pthread_join(thread, NULL);
}

TRACED static void reset(void)
{
	for (int i = 0; i < 10000; i++)
		before();
	CHECK(profk_reset() == 0);
	after();
	BARRIER();
}

TRACED static void reset_while_paused(void)
{
	pauses();
	CHECK(profk_reset() == 0);
	during();
	resumes();
}

TRACED static void reset_after_stop(void)
{
	int visits = 0;

	CHECK(profk_stop() == 0);
	CHECK(profk_reset() == 0);
	after();
	CHECK(profk_process_buffers(count_visit, &visits) == -ENODATA);
}

UNTRACED static void in_a_child(void (*work)(void))
{
	int status;

	if (!fork()) {
		work();
		_exit(0);
	}
	CHECK(wait(&status) > 0 && status == 0);
}

UNTRACED static void child_of_recording(void)
{
	before();
	CHECK(profk_stop() == 0);
}

UNTRACED static void child_of_paused(void)
{
	before();
	CHECK(profk_resume() == 0);
	during();
}

UNTRACED static void child_of_stopped(void)
{
	int visits = 0;

	before();
	CHECK(profk_process_buffers(count_visit, &visits) == -ENODATA);
	CHECK(profk_start("output=third") == 0);
	after();
}

UNTRACED static void fork_in_each_state(void)
{
	CHECK(profk_start("output=first") == 0);
	in_a_child(child_of_recording);
	after();
	CHECK(profk_pause() == 0);
	in_a_child(child_of_paused);
	CHECK(profk_stop() == 0);
	in_a_child(child_of_stopped);
}

static volatile sig_atomic_t toggles;

UNTRACED static void toggle(int signal_number)
{
	static int (*const steps[])(void) = { profk_pause, profk_resume, profk_reset };

	CHECK(steps[toggles % 3]() == 0);
	CHECK(profk_snapshot("handler.profk") == 0 || toggles % 3 == 0);
	toggles++;
	if (toggles < 150)
		ualarm(200, 0);
}

TRACED static void control_from_a_handler(void)
{
	signal(SIGALRM, toggle);
	ualarm(200, 0);
	while (toggles < 150)
		during();
	after();
	BARRIER();
}

UNTRACED static void refuse_membarrier(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, code }));
}

TRACED static void start_without_membarrier(void)
{
	refuse_membarrier();
	start_and_stop();
}

TRACED static void lose_membarrier(void)
{
	refuse_membarrier();
	CHECK(profk_stop() == -EPERM);
	after();
	BARRIER();
}

int main(int argc, char **argv)
{
	SCENARIO(start_and_stop)
	SCENARIO(never_start)
	SCENARIO(wrong_states)
	SCENARIO(bad_options)
	SCENARIO(other_options)
	SCENARIO(restart_in_place)
	SCENARIO(outlive_the_recording)
	SCENARIO(pause_across_calls)
	SCENARIO(pause_across_pointer_calls)
	SCENARIO(sleep_while_paused)
	SCENARIO(die_while_paused)
	SCENARIO(pause_another_thread)
	SCENARIO(free_a_stack_while_paused)
	SCENARIO(reset)
	SCENARIO(reset_while_paused)
	SCENARIO(reset_after_stop)
	SCENARIO(fork_in_each_state)
	SCENARIO(control_from_a_handler)
	SCENARIO(start_without_membarrier)
	SCENARIO(lose_membarrier)
	return 2;
}
