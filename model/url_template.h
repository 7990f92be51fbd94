/* url_template.h: a suite's links to a commit, with {commit}, and to a range, with {from} and {to}. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* ERR_INPUT unless it is an http(s) URL without a password, with the placeholders of its kind. */
MUST_USE struct error *commit_url_check(const char *pattern);
MUST_USE struct error *range_url_check(const char *pattern);

/* In the arena, or NULL if an argument is. An order that names a commit, such as HASH-dirty, stands for its hash. */
const char *commit_url_fill(struct arena *arena, const char *pattern, const char *order);
const char *range_url_fill(struct arena *arena, const char *pattern, const char *from, const char *to);
