/* SPDX-License-Identifier: MIT */
/* The compilers' built-in functions that sparse does not know. */
unsigned long long __builtin_ia32_rdtsc(void);
void __builtin_ia32_pause(void);
void *__builtin_thread_pointer(void);
