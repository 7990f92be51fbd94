/* json.h: jansson, with constructors that cannot fail on odd values. Include this, not jansson.h. */
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"

/* `AUTO_JSON value = json_object();` drops the reference when the scope ends. */
#define AUTO_JSON json_auto_t *

/* null for NULL; bytes that are not UTF-8 are spelled \xNN. */
json_t *json_text(const char *text);
/* null for NaN and the infinities. */
json_t *json_number(double value);
/* An integer, or a real from 2^63 up. */
json_t *json_u64(uint64_t value);

/* Both take over the reference to `value`. The key must be UTF-8. */
void json_put(json_t *object, const char *key, json_t *value);
void json_push(json_t *array, json_t *value);
/* Appends each as json_text() makes it. */
void json_push_texts(json_t *array, struct strings texts);
/* The string under `key`, or NULL. `object` may be NULL. */
const char *json_get_text(const json_t *object, const char *key);
/* The integer under `key`, or 0. */
int64_t json_get_integer(const json_t *object, const char *key);

/* Strict JSON after an optional byte order mark. ERR_INPUT names the line and column. */
MUST_USE struct error *json_parse(struct bytes text, json_t **out);
/* Appends one compact line, without a line end. */
void json_write(const json_t *value, struct buffer *out);
