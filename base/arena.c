#include "base/arena.h"

#include "base/alloc.h"

enum { ALIGNMENT = 8, SMALLEST_BLOCK = 2048, LARGEST_BLOCK = 2 << 20 };

struct arena_block {
	struct arena_block *older;
	size_t used, size;
	_Alignas(ALIGNMENT) uint8_t data[];
};

void *(arena_alloc)(struct arena *arena, size_t count, size_t size)
{
	size_t wanted;
	if (__builtin_mul_overflow(count, size, &wanted) || wanted > SIZE_MAX / 2)
		return allocated(NULL);
	wanted = roundup(wanted, ALIGNMENT);

	struct arena_block *block = arena->newest;
	if (!block || block->size - block->used < wanted) {
		size_t usual = (block ? 2 * MIN(sizeof *block + block->size, LARGEST_BLOCK / 2) : SMALLEST_BLOCK) -
			       sizeof *block;
		usual = usual > LARGEST_BLOCK / 8 ? LARGEST_BLOCK - sizeof *block : usual;
		block = xmalloc_large(sizeof *block + MAX(wanted, usual));
		*block = (struct arena_block){ .older = arena->newest, .size = MAX(wanted, usual) };
		arena->newest = block;
	}
	block->used += wanted;
	return memset(block->data + block->used - wanted, 0, wanted);
}

void *(arena_copy)(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena_alloc(arena, 1, size);
	return size ? memcpy(copy, data, size) : copy;
}

char *(arena_text_n)(struct arena *arena, const char *text, size_t length)
{
	char *copy = arena_alloc(arena, 1, length + 1);
	return length ? memcpy(copy, text, length) : copy;
}

char *(arena_printf)(struct arena *arena, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	AUTO_FREE char *text = xvasprintf(format, args);
	va_end(args);
	return arena_text(arena, text);
}

void arena_clear(struct arena *arena)
{
	while (arena->newest) {
		struct arena_block *block = arena->newest;
		arena->newest = block->older;
		free(block);
	}
}
