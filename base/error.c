#include "base/error.h"

#include <errno.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"

struct error {
	enum error_kind kind;
	char *text;
	double retry_after;
};

static struct error *error_with_text(enum error_kind kind, char *text)
{
	struct error *err = NEW(struct error);
	*err = (struct error){ .kind = kind, .text = text };
	return err;
}

static void add_context(struct error *err, const char *format, va_list args)
{
	AUTO_FREE char *context = xvasprintf(format, args);
	AUTO_FREE char *cause = err->text;
	err->text = xasprintf("%s: %s", context, cause);
}

static enum error_kind kind_of_errno(int code)
{
	switch (code) {
	case ENOENT:
	case ENOTDIR:
		return ERR_NOT_FOUND;
	case EAGAIN:
	case EDQUOT:
	case EIO:
	case EFBIG:
	case EMFILE:
	case ENFILE:
	case ENOMEM:
	case ENOSPC:
		return ERR_TRANSIENT;
	default:
		return ERR_SYSTEM;
	}
}

struct error *error_create(enum error_kind kind, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	struct error *err = error_with_text(kind, xvasprintf(format, args));
	va_end(args);
	return err;
}

struct error *error_create_from_errno(const char *format, ...)
{
	int code = errno;
	char space[128];
	struct error *err = error_with_text(kind_of_errno(code), xstrdup(strerror_r(code, space, sizeof space)));
	va_list args;
	va_start(args, format);
	add_context(err, format, args);
	va_end(args);
	return err;
}

void error_add_context(struct error *err, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	add_context(err, format, args);
	va_end(args);
}

enum error_kind error_kind(const struct error *err)
{
	return err->kind;
}

const char *error_text(const struct error *err)
{
	return err->text;
}

void error_set_retry_after(struct error *err, double seconds)
{
	if (err)
		err->retry_after = seconds;
}

double error_retry_after(const struct error *err)
{
	return err->retry_after;
}

void error_free(struct error *err)
{
	if (err)
		free(err->text);
	free(err);
}

void error_add_subject(struct error *err, const char *subject)
{
	if (!err || text_after(error_text(err), subject))
		return;
	AUTO_FREE char *old = err->text;
	const char *rest = text_after(old, path_name(subject));
	err->text = xasprintf("%s: %s", subject, text_after(rest ?: "", ": ") ?: old);
}
