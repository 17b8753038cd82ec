/* SPDX-License-Identifier: GPL-2.0 */
/* Lets a traced program see what became of its own code. */
#ifndef SELFTESTS_OWN_CODE_H
#define SELFTESTS_OWN_CODE_H

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "selftests/support/scenario.h"

UNTRACED static size_t changed_in(const Elf64_Phdr *segment, uintptr_t bias, int fd)
{
	const unsigned char *code = (const void *)(bias + segment->p_vaddr);
	unsigned char *original = malloc(segment->p_filesz);
	size_t changed = 0;

	CHECK(pread(fd, original, segment->p_filesz, segment->p_offset) == segment->p_filesz);
	for (size_t i = 0; i < segment->p_filesz; i++)
		changed += code[i] != original[i];
	free(original);
	return changed;
}

/* The bytes of the program's code that differ from its file. */
UNTRACED static size_t changed_bytes(void)
{
	const Elf64_Phdr *segments = (const void *)getauxval(AT_PHDR);
	const int fd = open((const char *)getauxval(AT_EXECFN), O_RDONLY);
	size_t changed = 0;

	for (size_t i = 0; i < getauxval(AT_PHNUM); i++) {
		if (segments[i].p_type == PT_LOAD && segments[i].p_flags & PF_X)
			changed += changed_in(&segments[i], _r_debug.r_map->l_addr, fd);
	}
	close(fd);
	return changed;
}

UNTRACED static int writable_code_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[4200];
	int count = 0;

	while (fgets(line, sizeof(line), maps))
		count += strstr(line, " rwxp ") != NULL;
	fclose(maps);
	return count;
}

#endif
