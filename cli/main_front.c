/*
 * main_front.c: the program that users call. Loading libcurl and libpq takes longer than reading a small recording, so
 * it links only what the offline commands need and executes the service program for the rest.
 */
#include <stdio.h>

#include "base/file.h"
#include "base/process/scratch_signals.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/commands.h"
#include "cli/compressed.h"
#include "cli/stored.h"

#define OFFLINE(name) &name##_command,
#define SERVICE(name)
static const struct command *const offline_commands[] = {
#include "cli/commands.def"
	NULL,
};

/* Returns only on failure. */
static struct error *exec_service(const struct args *args)
{
	static const char *const paths[] = { "perfledger-service", "../libexec/perfledger/perfledger-service" };
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	if (!self)
		return error_errno("finding this program through /proc/self/exe");
	AUTO_FREE char *folder = path_folder(self);
	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		AUTO_FREE char *service = path_join(folder, paths[i]);
		if (file_is_regular(service)) {
			execv(service, args->argv);
			return error_errno("running %s", service);
		}
	}
	return error_new(ERR_SYSTEM, "this needs %s/%s, which is not installed", folder, paths[1]);
}

struct error *stored_profile_load(struct args *args, const char *run UNUSED, enum profile_parts parts UNUSED,
				  struct profile **out UNUSED)
{
	return exec_service(args);
}

struct error *diff_stored(struct args *args)
{
	return exec_service(args);
}

struct error *export_stored_report(struct args *args, struct export_output *out UNUSED)
{
	return exec_service(args);
}

struct error *compressed_prepare(const struct args *args)
{
	return exec_service(args);
}

struct error *compressed_resolve(const char *path, const struct resolve_options *options UNUSED,
				 struct profile **out UNUSED)
{
	return error_new(ERR_CONFLICT, "%s was compressed while it was being read", path);
}

int main(int argc, char **argv)
{
	if (argc == 2 && text_equal(argv[1], "--version"))
		return puts("perfledger " PERFLEDGER_VERSION) < 0;
	scratch_catch_signals();
	atexit(scratch_reraise_signal);
	struct args args;
	struct error *err = args_parse(offline_commands, argv, &args);
	if (error_is(err, ERR_NOT_FOUND)) {
		error_free(err);
		err = exec_service(&args);
	}
	return command_main(&args, err);
}
