/*
 * log.h: messages on standard error, one line each, safe for a terminal. Any thread may log.
 * A failure is logged once, by the top layer; the layers below only return it.
 */
#pragma once

#include "base/json.h"

enum log_level { LOG_LEVEL_INFO, LOG_LEVEL_WARNING, LOG_LEVEL_ERROR };

/* From now on, each line is a JSON object with time, level and message. Call it before starting threads. */
void log_use_json(void);

/* Takes over `fields`, an object or NULL, whose members follow the message. Never pass a secret. */
PRINTF_LIKE(3) void log_fields(enum log_level level, json_t *fields, const char *format, ...);
#define log_info(...) log_fields(LOG_LEVEL_INFO, NULL, __VA_ARGS__)
#define log_warning(...) log_fields(LOG_LEVEL_WARNING, NULL, __VA_ARGS__)
#define log_error(...) log_fields(LOG_LEVEL_ERROR, NULL, __VA_ARGS__)

/* A status line that each call overwrites. Shown only on a terminal, and only once work has gone on for a while. */
PRINTF_LIKE(1) void log_progress(const char *format, ...);
/* Wipes the status line. Call it before printing results. */
void log_progress_end(void);
