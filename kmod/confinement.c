// SPDX-License-Identifier: GPL-2.0
#include <linux/security.h>
#include <linux/string.h>

#include "confinement.h"
#include "parameters.h"

static bool is_label(const char *label, u32 length, const char *wanted)
{
	return length == strlen(wanted) && !memcmp(label, wanted, length);
}

static bool unconfined(struct task_struct *task)
{
	u32 id = 0, length;
	char *label;
	bool answer;
	int error;

	security_task_getsecid_obj(task, &id);
	error = security_secid_to_secctx(id, &label, &length);
	if (error)
		return error == -EOPNOTSUPP; /* no security module labels tasks */

	/* AppArmor, with and without the mark of its root namespace. */
	answer = is_label(label, length, "unconfined") || is_label(label, length, "=unconfined");
	security_release_secctx(label, length);
	return answer;
}

bool confinement_allows_deferral(struct task_struct *sender, struct task_struct *victim)
{
	return parameter(defer_confined) || (unconfined(sender) && unconfined(victim));
}
