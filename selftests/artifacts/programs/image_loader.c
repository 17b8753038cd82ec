// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: image_loader LIBRARY... A loader of its own: it puts each library at the same address,
 * deletes the file, and calls the entry point with 3, then 4, and so on.
 */
#include <assert.h>
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <profk.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ROOM (1 << 20)

static char image[ROOM];
static const Elf64_Ehdr *header = (const void *)image;

static void relocate(char *base, const Elf64_Shdr *sections, const Elf64_Shdr *table)
{
	const Elf64_Shdr *symbols = &sections[table->sh_link];
	const char *names = image + sections[symbols->sh_link].sh_offset;

	for (size_t at = 0; at < table->sh_size; at += sizeof(Elf64_Rela)) {
		const Elf64_Rela *entry = (const void *)(image + table->sh_offset + at);
		const Elf64_Sym *symbol = (const Elf64_Sym *)(image + symbols->sh_offset) +
					  ELF64_R_SYM(entry->r_info);

		*(void **)(base + entry->r_offset) =
			symbol->st_name && !symbol->st_shndx ?
				dlsym(RTLD_DEFAULT, names + symbol->st_name) :
				base + symbol->st_value + entry->r_addend;
	}
}

static void place(char *base)
{
	const Elf64_Shdr *sections = (const void *)(image + header->e_shoff);

	memset(base, 0, ROOM);
	for (const Elf64_Shdr *each = sections; each < sections + header->e_shnum; each++) {
		if (each->sh_flags & SHF_ALLOC && each->sh_type != SHT_NOBITS)
			memcpy(base + each->sh_addr, image + each->sh_offset, each->sh_size);
	}
	for (const Elf64_Shdr *each = sections; each < sections + header->e_shnum; each++) {
		if (each->sh_type == SHT_RELA)
			relocate(base, sections, each);
	}
}

int main(int argc, char **argv)
{
	char *base = mmap(NULL, ROOM, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int i = 1; i < argc; i++) {
		ssize_t size = read(open(argv[i], O_RDONLY), image, ROOM);
		long (*run)(long count) = (void *)(base + header->e_entry);

		unlink(argv[i]);
		place(base);
		assert(profk_add_image(argv[i], image + 1, size - 1, base) == -ENOEXEC);
		assert(profk_add_image(argv[i], image, sizeof(*header), base) == -ENOEXEC);
		assert(profk_add_image(NULL, image, size, base) == -EINVAL);
		assert(profk_add_image(argv[i], image, size, base) == 0);
		memset(image, 0, ROOM);
		run(2 + i);
		assert(profk_remove_image(base) == 0);
		assert(profk_remove_image(base) == -ENOENT);
	}
	return 0;
}
