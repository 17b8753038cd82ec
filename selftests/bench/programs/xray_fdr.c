// SPDX-License-Identifier: GPL-2.0
/* XRay's flight recorder starts and flushes only when the program asks. Its header is C++. */
#include <stdlib.h>

int __xray_log_select_mode(const char *mode);
int __xray_log_init_mode(const char *mode, const char *options);
int __xray_patch(void);
int __xray_log_finalize(void);
int __xray_log_flushLog(void);

static __attribute__((constructor, xray_never_instrument)) void start(void)
{
	if (!getenv("XRAY_FDR_OPTIONS"))
		return;
	__xray_log_select_mode("xray-fdr");
	__xray_log_init_mode("xray-fdr", getenv("XRAY_FDR_OPTIONS"));
	__xray_patch();
}

static __attribute__((destructor, xray_never_instrument)) void flush(void)
{
	if (!getenv("XRAY_FDR_OPTIONS"))
		return;
	__xray_log_finalize();
	__xray_log_flushLog();
}
