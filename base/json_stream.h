/*
 * json_stream.h: JSON written straight into a buffer, for answers with so many values that building them as a jansson
 * tree would take most of the time. Keys are our own ASCII words; inside an array the key is NULL.
 */
#pragma once

#include "base/json.h"

/* `bracket` is '{' or '[' to open, and '}' or ']' to close. */
void stream_open(struct buffer *out, const char *key, char bracket);
/* Under a key that came from a user. */
void stream_open_named(struct buffer *out, const char *name, char bracket);
void stream_close(struct buffer *out, char bracket);

/* null for NULL; bytes that are not UTF-8 are spelled \xNN. */
void stream_text(struct buffer *out, const char *key, const char *text);
void stream_texts(struct buffer *out, const char *key, const char *const *texts, size_t count);
void stream_integer(struct buffer *out, const char *key, int64_t value);
void stream_bool(struct buffer *out, const char *key, bool value);
/* A short spelling that reads back as the same value. null for NaN and the infinities. */
void stream_number(struct buffer *out, const char *key, double value);
/* The same, to four decimals: for ratios and shares. */
void stream_ratio(struct buffer *out, const char *key, double value);
/* null for NULL. */
void stream_value(struct buffer *out, const char *key, const json_t *value);
