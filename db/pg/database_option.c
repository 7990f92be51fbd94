#include "db/pg/database_option.h"

#include <ctype.h>

#include "db/pg/conninfo.h"

static void add_shell_word(struct buffer *out, const char *word)
{
	const char *end = word;
	while (isalnum((unsigned char)*end) || (*end && strchr("/._-+:@", *end)))
		end++;
	const char *quote = *end ? "'" : "";
	buffer_add_text(out, quote);
	for (; *word; word++)
		if (*word == '\'')
			buffer_add_text(out, "'\\''");
		else
			buffer_add_byte(out, (uint8_t)*word);
	buffer_add_text(out, quote);
}

bool database_option_needs_variable(const struct db_settings *settings)
{
	return settings->conninfo && conninfo_has_secret(settings->conninfo);
}

char *database_option(const struct db_settings *settings)
{
	if (database_option_needs_variable(settings))
		return xstrdup("--db \"$PERFLEDGER_DB\"");
	struct buffer option = { 0 };
	buffer_add_text(&option, settings->conninfo ? "--db " : "--data-dir ");
	add_shell_word(&option, settings->conninfo ?: settings->data_dir);
	return buffer_take_text(&option);
}
