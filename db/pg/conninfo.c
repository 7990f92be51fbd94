#include "db/pg/conninfo.h"

#include <libpq-fe.h>

#include "base/alloc.h"
#include "base/text.h"

static bool is_uri(const char *conninfo)
{
	return text_after(conninfo, "postgresql://") || text_after(conninfo, "postgres://");
}

/* libpq treats any other string as the name of a database. */
static bool has_settings(const char *conninfo)
{
	return is_uri(conninfo) || strchr(conninfo, '=');
}

/* After an unescaped @ or / in a URI's password, libpq parses the rest of it as the host, port or database. */
static bool holds_part_of_password(const PQconninfoOption *option)
{
	const char *value = option->val;
	if (!value)
		return false;
	if (text_equal(option->keyword, "port"))
		return value[strspn(value, "0123456789,")] != '\0';
	bool is_name = text_equal(option->keyword, "host") || text_equal(option->keyword, "dbname");
	return is_name && *value != '/' && strchr(value, '@');
}

static bool is_well_formed(const char *conninfo)
{
	if (!has_settings(conninfo))
		return !strpbrk(conninfo, ":@ ");
	PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
	bool well_formed = options != NULL;
	for (const PQconninfoOption *option = options; well_formed && is_uri(conninfo) && option->keyword; option++)
		well_formed = !holds_part_of_password(option);
	PQconninfoFree(options);
	return well_formed;
}

struct error *conninfo_check(const char *conninfo)
{
	if (is_well_formed(conninfo))
		return NULL;
	return error_new(ERR_INPUT,
			 "the database's connection string (--db or PERFLEDGER_DB) is malformed: write "
			 "'host=H dbname=D user=U', or postgresql://U:PASSWORD@H/D with the password percent-encoded");
}

static bool is_secret(const PQconninfoOption *option)
{
	return text_equal(option->dispchar, "*");
}

bool conninfo_has_secret(const char *conninfo)
{
	if (!has_settings(conninfo))
		return false;
	bool has_secret = false;
	PQconninfoOption *options = allocated(PQconninfoParse(conninfo, NULL));
	for (const PQconninfoOption *option = options; option->keyword; option++)
		has_secret |= option->val && is_secret(option);
	PQconninfoFree(options);
	return has_secret;
}

static void add_setting(struct buffer *out, const char *keyword, const char *value)
{
	buffer_printf(out, "%s='", keyword);
	for (; *value; value++)
		buffer_printf(out, "%s%c", strchr("'\\", *value) ? "\\" : "", *value);
	buffer_add_text(out, "' ");
}

char *conninfo_without_password(const char *conninfo, char **password)
{
	*password = NULL;
	if (!has_settings(conninfo))
		return xstrdup(conninfo);
	struct buffer rest = { 0 };
	PQconninfoOption *options = allocated(PQconninfoParse(conninfo, NULL));
	for (const PQconninfoOption *option = options; option->keyword; option++) {
		if (text_equal(option->keyword, "password"))
			*password = xstrdup(option->val);
		else if (option->val && !is_secret(option))
			add_setting(&rest, option->keyword, option->val);
	}
	PQconninfoFree(options);
	return buffer_take_text(&rest);
}
