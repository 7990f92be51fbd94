/* database.h: the database that the global options and the environment name. */
#pragma once

#include "cli/command.h"
#include "db/pg/db.h"
#include "model/run.h"

/* Both strings last as long as the process. data_dir is absolute, and is set even with --db; it may not exist yet. */
MUST_USE struct error *database_settings(const struct args *args, struct db_settings *out);
/* db_open() with those settings. */
MUST_USE struct error *database_open(const struct args *args, struct db **out);
/* The same, and finds the run of that name. The caller owns *db even if that fails. */
MUST_USE struct error *database_open_run(const struct args *args, const char *name, struct db **db,
					 struct run_ref *run);

/* The global option's value, or else the variable's, or NULL. */
MUST_USE struct error *global_setting(const struct args *args, const char *option, const char *name, const char **out);

#define OPTION_ONLY_MACHINE BRACED(.name = "machine", .value = "NAME", .help = "only this machine")
#define OPTION_ONLY_BRANCH \
	BRACED(.name = "branch", .value = "NAME", .help = "only this branch, or for main the main line")
#define OPTION_ONLY_SUITE BRACED(.name = "suite", .value = "NAME", .help = "only this suite")
#define OPTION_ONLY_ORDER \
	BRACED(.name = "order", .value = "REV", .help = "only this revision, or the commit hashes that start so")
#define OPTION_LAST BRACED(.name = "last", .value = "N", .help = "only each machine's latest N runs")
