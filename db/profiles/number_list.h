/*
 * number_list.h: the lists of the tables `profile` and `symbol_total`: decimal numbers between commas, with nothing
 * where there is no number. The views read them with split_part().
 */
#pragma once

#include "base/buffer.h"

/* The longest list of `symbol_total`: its column `slots` has a bit for each place. */
enum { BLOCK_SLOTS = 64 };

/* A zeroed list is empty. */
struct number_list {
	struct buffer text;
	size_t commas;
};

/* Places count from 0, and each must be greater than the one before. */
void number_list_add(struct number_list *list, size_t place, uint64_t number);
void number_list_clear(struct number_list *list);
#define AUTO_NUMBER_LIST __attribute__((cleanup(number_list_clear))) struct number_list

/* Reads the number at the start of *text, and moves on to the next. An empty place, or one past the end, is 0. */
uint64_t number_list_next(const char **text);
