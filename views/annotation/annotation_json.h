/* annotation_json.h: the pieces of an annotation's JSON that the graph's JSON has too. */
#pragma once

#include "resolver/disasm/annotation.h"

void annotation_write_address(struct buffer *out, const char *key, uint64_t address);
/* The keys "event" and, for a time, "unit". */
void annotation_write_event(struct buffer *out, const char *name);
void annotation_write_version(struct buffer *out, const char *key, const struct annotated_version *version);
/* An instruction's keys, without braces. */
void annotation_write_instruction(struct buffer *out, const struct instruction *instruction, size_t event);
