/*
 * read_ahead.h: the next blocks of a file, read by several threads at once. Copying them out of the kernel takes longer
 * than walking their records, which only one thread can do at a time.
 *
 * All calls but file_block_fill() must be made under one lock.
 */
#pragma once

#include "base/buffer.h"

enum { FILE_BLOCK_SIZE = 128 * 1024 };

struct read_ahead;
struct file_block;

struct read_ahead *read_ahead_new(int fd);
/* Waits for the blocks that are being filled. */
void read_ahead_free(struct read_ahead *ahead);

/*
 * The first block of the unread bytes from `start` to `end` that nobody has claimed. NULL if there is none, or enough
 * are waiting. The same thread must fill it next.
 */
struct file_block *read_ahead_claim(struct read_ahead *ahead, uint64_t start, uint64_t end);
/* Takes NULL. If reading fails, the block is as if it had never been claimed. */
void file_block_fill(struct file_block *block);

/*
 * Replaces the buffer with the block at `start`, and moves the bytes from *pos on to just before the block's. False if
 * there is no such block, or too little room. `ahead` may be NULL.
 */
bool read_ahead_take(struct read_ahead *ahead, uint64_t start, struct buffer *buffer, size_t *pos);
