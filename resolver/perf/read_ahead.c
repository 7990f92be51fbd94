#include "resolver/perf/read_ahead.h"

#include <pthread.h>

#include "base/alloc.h"
#include "base/file.h"

enum { MOST_BLOCKS = 3 };
/* Before a block's bytes, for the start of a record that the block before left unfinished. */
enum { HEADROOM = 64 * 1024 };

struct file_block {
	pthread_mutex_t lock; /* Held from its claim until it is filled. */
	int fd;
	uint64_t start;
	size_t size;
	struct buffer buffer;
};

/* A ring of consecutive blocks. */
struct read_ahead {
	struct file_block blocks[MOST_BLOCKS];
	size_t first, count;
};

struct read_ahead *read_ahead_new(int fd)
{
	struct read_ahead *ahead = NEW(struct read_ahead);
	for (size_t i = 0; i < MOST_BLOCKS; i++)
		ahead->blocks[i] = (struct file_block){ .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, .fd = fd };
	return ahead;
}

static struct file_block *take_first(struct read_ahead *ahead)
{
	struct file_block *block = &ahead->blocks[ahead->first];
	pthread_mutex_lock(&block->lock);
	pthread_mutex_unlock(&block->lock);
	ahead->first = (ahead->first + 1) % MOST_BLOCKS;
	ahead->count--;
	return block;
}

void read_ahead_free(struct read_ahead *ahead)
{
	while (ahead && ahead->count)
		take_first(ahead);
	for (size_t i = 0; ahead && i < MOST_BLOCKS; i++)
		buffer_clear(&ahead->blocks[i].buffer);
	free(ahead);
}

struct file_block *read_ahead_claim(struct read_ahead *ahead, uint64_t start, uint64_t end)
{
	if (ahead->count)
		start = ahead->blocks[ahead->first].start + ahead->count * FILE_BLOCK_SIZE;
	if (ahead->count == MOST_BLOCKS || start >= end)
		return NULL;
	struct file_block *block = &ahead->blocks[(ahead->first + ahead->count++) % MOST_BLOCKS];
	pthread_mutex_lock(&block->lock);
	block->start = start;
	block->size = (size_t)MIN(end - start, (uint64_t)FILE_BLOCK_SIZE);
	return block;
}

void file_block_fill(struct file_block *block)
{
	if (!block)
		return;
	block->buffer.size = 0;
	buffer_reserve(&block->buffer, HEADROOM + FILE_BLOCK_SIZE);
	block->buffer.size = HEADROOM;
	error_free(file_read_range(block->fd, block->start, block->size, &block->buffer));
	pthread_mutex_unlock(&block->lock);
}

bool read_ahead_take(struct read_ahead *ahead, uint64_t start, struct buffer *buffer, size_t *pos)
{
	size_t left = buffer->size - *pos;
	while (ahead && ahead->count) {
		struct file_block *block = take_first(ahead);
		if (block->start != start || block->buffer.size == HEADROOM || left > HEADROOM)
			continue;
		if (left)
			memcpy(block->buffer.data + HEADROOM - left, buffer->data + *pos, left);
		*pos = HEADROOM - left;
		struct buffer used = *buffer;
		*buffer = block->buffer;
		block->buffer = used;
		return true;
	}
	return false;
}
