#include "base/log.h"

#include <pthread.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"

#define WIPE_LINE "\r\033[K"

static bool as_json;
static struct {
	pthread_mutex_t lock;
	double due; /* 0 until the first call. */
	bool shown;
} progress = { .lock = PTHREAD_MUTEX_INITIALIZER };

void log_use_json(void)
{
	as_json = true;
}

static void format_json(enum log_level level, json_t *fields, const char *message, struct buffer *line)
{
	static const char *const names[] = { "info", "warning", "error" };
	AUTO_JSON record = json_pack("{ss ss so}", "time", clock_format(clock_now()).text, "level", names[level],
				     "message", json_text(message));
	json_object_update_missing(record, fields);
	json_write(record, line);
}

static void format_plain(enum log_level level, json_t *fields, const char *message, struct buffer *line)
{
	AUTO_BUFFER raw = { 0 };
	buffer_printf(&raw, "perfledger: %s%s", level == LOG_LEVEL_WARNING ? "warning: " : "", message);
	const char *key;
	json_t *value;
	json_object_foreach(fields, key, value) {
		buffer_printf(&raw, " %s=", key);
		json_write(value, &raw);
	}
	AUTO_FREE char *safe = text_for_terminal(buffer_text(&raw));
	buffer_add_text(line, safe);
}

void log_fields(enum log_level level, json_t *fields, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	AUTO_FREE char *message = xvasprintf(format, args);
	va_end(args);

	AUTO_BUFFER line = { 0 };
	(as_json ? format_json : format_plain)(level, fields, message, &line);
	json_decref(fields);
	buffer_add_byte(&line, '\n');
	log_progress_end();
	fputs(buffer_text(&line), stderr);
}

void log_progress(const char *format, ...)
{
	pthread_mutex_lock(&progress.lock);
	double now = clock_steady();
	if (progress.due == 0) {
		progress.due = now + 0.3;
	} else if (now >= progress.due && !as_json && isatty(STDERR_FILENO)) {
		va_list args;
		va_start(args, format);
		AUTO_FREE char *message = xvasprintf(format, args);
		va_end(args);
		AUTO_FREE char *safe = text_for_terminal(message);
		/* With wrapping off, a long line is clipped and can still be wiped. */
		fprintf(stderr, WIPE_LINE "\033[?7l%s\033[?7h", safe);
		progress.shown = true;
		progress.due = now + 0.1;
	}
	pthread_mutex_unlock(&progress.lock);
}

void log_progress_end(void)
{
	pthread_mutex_lock(&progress.lock);
	if (progress.shown)
		fputs(WIPE_LINE, stderr);
	progress.shown = false;
	pthread_mutex_unlock(&progress.lock);
}
