/* archive_input.h: gives libarchive an open file to read. */
#pragma once

#include "base/util.h"

struct archive;

/*
 * As archive_read_open_fd(), which on Debian 12's 32-bit hosts fails for a file that is dated after 2038. `fd` must be
 * a regular file, and stay open as long as the reader. False on failure, whose cause the reader then has.
 */
MUST_USE bool archive_input_open(struct archive *reader, int fd, size_t piece_size);
