/* markdown.h: users' text in GitHub's Markdown, where it must become no markup, link or mention. */
#pragma once

#include "base/arena.h"

/* As code. A long one loses its middle. */
const char *markdown_name(struct arena *arena, const char *text);
/* A sentence that has users' names somewhere in it. Each word that is not plainly a word or a number becomes code. */
const char *markdown_sentence(struct arena *arena, const char *text);
/* `title` is our own words. */
const char *markdown_link(struct arena *arena, const char *title, const char *url);
