// SPDX-License-Identifier: GPL-2.0
/*
 * Copies a ring of two buffers: an idle CPU's, and one that is reused after each read of it, until
 * its sequence is 20. A real writer wins that race too seldom. Prints the sequences in the copy.
 */
#include <profk/format.h>

#include "tools/save/copy.h"

enum {
	HEADER,
	IDLE,
	BUSY,
	PAGES
};

static union page {
	struct profk_buffer buffer;
	char bytes[PROFK_PAGE_SIZE];
} pages[PAGES];

static size_t read_pages(void *unused, void *data, size_t size, uint64_t offset)
{
	memcpy(data, (char *)pages + offset, size);
	if (offset / PROFK_PAGE_SIZE == BUSY && pages[BUSY].buffer.sequence < 20)
		pages[BUSY].buffer.sequence++;
	return size;
}

static GArray *all_pages(void *unused)
{
	const struct region all = { 0, sizeof(pages) };

	return g_array_append_vals(g_array_new(false, false, sizeof(all)), &all, 1);
}

int main(void)
{
	const struct original original = { "ring", true, NULL, read_pages, all_pages, false };
	FILE *copy = tmpfile();
	union page page;

	for (int i = 0; i < PAGES; i++) {
		pages[i].buffer = (struct profk_buffer){
			{ PROFK_CHUNK_MAGIC, i == HEADER ? PROFK_CHUNK_HEADER : PROFK_CHUNK_BUFFER,
			  1 },
			.sequence = i,
			.used = PROFK_PAGE_SIZE,
		};
	}
	if (!copy_recording(&original, copy, NULL) || fseek(copy, sizeof(page), SEEK_SET))
		return 1;
	while (fread(&page, sizeof(page), 1, copy))
		printf("%llu ", page.buffer.sequence);
	return 0;
}
