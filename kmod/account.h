/* SPDX-License-Identifier: GPL-2.0 */
/* One user's share of the module: recordings, pages, and writes in progress. */
#ifndef PROFMOD_ACCOUNT_H
#define PROFMOD_ACCOUNT_H

#include <linux/uidgid.h>
#include <linux/workqueue.h>

struct account;

struct account_job {
	struct work_struct work;
	struct list_head waiting;
};

/* Counts one recording. The account lasts until its last one is closed. */
struct account *account_open(kuid_t user);
void account_close(struct account *account);

int account_charge(struct account *account, unsigned long pages);
void account_overdraw(struct account *account, unsigned long pages);
void account_refund(struct account *account, unsigned long pages);

/*
 * Runs a few of a user's jobs at a time, so that a file system that hangs stalls no other user.
 * Queueing does not sleep. A job calls account_job_done() before it lets go of the account.
 */
void account_queue_job(struct account *account, struct account_job *job);
void account_job_done(struct account *account);

int accounts_init(void);
void accounts_drain(void);
void accounts_exit(void);

#endif
