// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: forbid WHAT COMMAND... Runs the command where code cannot be written "through_proc", as
 * in a daemon that has changed its user, or "at_all", as under a strict policy.
 */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF_IS(value, skip_if_not) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, skip_if_not)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)

/* Refuses a system call if 32 bits of its arguments pass a test. */
static void refuse(int call, size_t argument_offset, unsigned int test, unsigned int value)
{
	struct sock_filter filter[] = {
		LOAD(nr),
		IF_IS(call, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, argument_offset),
		BPF_JUMP(BPF_JMP | test | BPF_K, value, 0, 1),
		RETURN(SECCOMP_RET_ERRNO | EPERM),
		RETURN(SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(filter) / sizeof(filter[0]), filter };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		err(1, "seccomp");
}

int main(int argc, char **argv)
{
	/* Only the memory of a position-independent program has offsets beyond 4 GiB. */
	refuse(SYS_pwrite64, offsetof(struct seccomp_data, args[3]) + 4, BPF_JGT, 0);
	if (!strcmp(argv[1], "at_all"))
		refuse(SYS_mprotect, offsetof(struct seccomp_data, args[2]), BPF_JEQ,
		       PROT_READ | PROT_WRITE | PROT_EXEC);
	execvp(argv[2], argv + 2);
	err(1, "%s", argv[2]);
}
