/* util.h: what the generator's files share. Failures end the process. */
#pragma once

#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* The address of the array's next item, which `count` then includes. */
#define APPEND(array, count) (&(array)[next_index(&(count), sizeof(array) / sizeof *(array), #array)])

static inline size_t next_index(size_t *count, size_t capacity, const char *array)
{
	if (*count == capacity)
		errx(1, "%s is full", array);
	return (*count)++;
}

static inline bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static inline FILE *open_file(const char *path, const char *mode)
{
	FILE *file = fopen(path, mode);
	if (!file)
		err(1, "%s", path);
	return file;
}

static inline void close_file(FILE *file, const char *path)
{
	if (ferror(file) || fclose(file) != 0)
		err(1, "%s", path);
}
