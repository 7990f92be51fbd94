/* programs.h: finding and starting PostgreSQL's own programs. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

/*
 * The path of the program of that major version or, for 0, of the newest. PERFLEDGER_PG_BIN may name the folder. The
 * caller frees it. ERR_SYSTEM says what to install.
 */
MUST_USE struct error *program_find(const char *name, int version, char **path);
/* The same for that version or else the oldest later one, by the --version of each installed copy. */
MUST_USE struct error *program_find_nearest(const char *name, int least_version, char **path, int *version);
/* Runs a client, whose path is the first word, to its end. Its standard output is ours if `output` is NULL. */
MUST_USE struct error *program_run(const char *const *argv, struct buffer *output);

/* The path under which a server program finds its folder, even if its user may not enter the folders above. */
#define SERVER_FOLDER "/proc/self/fd/3"

struct server_program {
	const char *const *argv; /* The first word is its path. */
	int folder_fd, log_fd;	 /* All that it inherits. */
	uid_t uid;		 /* These two apply only if we are root. */
	gid_t gid;
	bool detached; /* Leave it running by itself. */
};

/* Unless it is detached, waits for it to succeed. */
MUST_USE struct error *program_run_server(const struct server_program *program);
/* Reaps the child. ERR_SYSTEM unless it exited with 0. */
MUST_USE struct error *program_wait(pid_t child, const char *name);
