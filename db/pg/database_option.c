#include "db/pg/database_option.h"

#include "base/alloc.h"
#include "base/text.h"
#include "db/pg/conninfo.h"

bool database_option_needs_variable(const struct db_settings *settings)
{
	return settings->conninfo && conninfo_has_secret(settings->conninfo);
}

char *database_option(const struct db_settings *settings)
{
	if (database_option_needs_variable(settings))
		return xstrdup("--db \"$PERFLEDGER_DB\"");
	AUTO_FREE char *value = text_shell_word(settings->conninfo ?: settings->data_dir);
	return xasprintf("%s %s", settings->conninfo ? "--db" : "--data-dir", value);
}
