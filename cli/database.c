#include "cli/database.h"

#include <limits.h>
#include <pwd.h>
#include <stdio.h>

#include "base/file.h"
#include "db/runs/runs.h"

/* An empty variable counts as unset. */
static const char *variable(const char *name)
{
	const char *value = getenv(name);
	return value && *value ? value : NULL;
}

static char *default_data_dir(void)
{
	const char *xdg = variable("XDG_DATA_HOME"), *home = variable("HOME");
	if (xdg && *xdg == '/')
		return path_join(xdg, "perfledger");
	const struct passwd *user = home ? NULL : getpwuid(geteuid());
	home = user ? user->pw_dir : home;
	return home ? path_join(home, ".local/share/perfledger") : NULL;
}

/* An empty option is most likely a script's unset variable, and must not send its runs to the default database. */
struct error *global_setting(const struct args *args, const char *option, const char *name, const char **out)
{
	const char *given = args_text(args, option);
	if (given && !*given)
		return error_new(ERR_USAGE, "--%s is empty", option);
	*out = given ? given : variable(name);
	return NULL;
}

struct error *database_settings(const struct args *args, struct db_settings *out)
{
	static char data_dir[PATH_MAX];
	const char *conninfo = NULL, *named = NULL;
	TRY(global_setting(args, "db", "PERFLEDGER_DB", &conninfo));
	TRY(global_setting(args, "data-dir", "PERFLEDGER_DATA", &named));
	AUTO_FREE char *folder = named ? xstrdup(named) : default_data_dir();
	if (!folder)
		return error_new(ERR_USAGE, "there is no home folder: name a folder with --data-dir");
	AUTO_FREE char *here = *folder == '/' ? NULL : realpath(".", NULL);
	AUTO_FREE char *absolute = here ? path_join(here, folder) : xstrdup(folder);
	if (strlen(absolute) >= sizeof data_dir)
		return error_new(ERR_USAGE, "the data folder's path is too long");
	if (strcmp(data_dir, absolute) != 0)
		snprintf(data_dir, sizeof data_dir, "%s", absolute);
	*out = (struct db_settings){ .conninfo = conninfo, .data_dir = data_dir };
	return NULL;
}

struct error *database_open(const struct args *args, struct db **out)
{
	struct db_settings settings;
	TRY(database_settings(args, &settings));
	return db_open(&settings, out);
}

struct error *database_open_run(const struct args *args, const char *name, struct db **db, struct run_ref *run)
{
	TRY(database_open(args, db));
	return run_find(*db, name, run);
}
