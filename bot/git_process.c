#include "bot/git_process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text.h"

enum { LONGEST_COMPLAINT = 1000 };

struct git_process {
	pid_t pid; /* 0 once it has been reaped. */
	FILE *output;
	int complaints; /* A file in memory, which unlike a pipe never makes git wait. */
	char *line;
	size_t capacity;
};

/* A hook's variables would name another repository than the folder. */
static const char *const repository_variables[] = { "GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
						    "GIT_OBJECT_DIRECTORY" };

void git_forget_repository(void)
{
	for (size_t i = 0; i < COUNT_OF(repository_variables); i++)
		unsetenv(repository_variables[i]);
}

/* The variable is NAME=VALUE, and the name may have a value too. */
static bool has_name(const char *variable, const char *name)
{
	size_t length = strcspn(name, "=");
	return strncmp(variable, name, length) == 0 && variable[length] == '=';
}

static struct strings git_environment(void)
{
	/* A partial clone would fetch every hash that it is asked about and lacks. */
	static const char *const added[] = { "GIT_NO_REPLACE_OBJECTS=1", "GIT_GRAFT_FILE=/nonexistent",
					     "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_FLUSH=0" };
	struct strings variables = { 0 };
	for (size_t i = 0; i < COUNT_OF(added); i++)
		vector_push(&variables, added[i]);
	for (char **variable = environ; *variable; variable++) {
		/* git has no use for our secrets. */
		bool is_kept = !text_after(*variable, "PERFLEDGER_");
		for (size_t i = 0; i < COUNT_OF(repository_variables); i++)
			is_kept &= !has_name(*variable, repository_variables[i]);
		for (size_t i = 0; i < COUNT_OF(added); i++)
			is_kept &= !has_name(*variable, added[i]);
		if (is_kept)
			vector_push(&variables, *variable);
	}
	vector_push(&variables, NULL);
	return variables;
}

static struct error *spawn(const char *folder, const char *const *words, const int streams[3], pid_t *pid)
{
	AUTO_VECTOR struct strings environment = git_environment();
	AUTO_VECTOR struct strings argv = { 0 };
	vector_push(&argv, "git");
	vector_push(&argv, "-C");
	vector_push(&argv, folder);
	do
		vector_push(&argv, *words);
	while (*words++);
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
	errno = posix_spawnp(pid, "git", &actions, NULL, (char *const *)argv.items, (char *const *)environment.items);
	int failure = errno;
	posix_spawn_file_actions_destroy(&actions);
	if (failure == ENOENT)
		return error_new(ERR_NOT_FOUND, "cannot find git on the PATH: install the package git");
	errno = failure;
	return failure ? error_errno("starting git") : NULL;
}

static struct error *write_input(struct strings lines, int fd)
{
	AUTO_BUFFER text = { 0 };
	vector_for_each(line, &lines)
		buffer_printf(&text, "%s\n", *line);
	TRY(file_write_fd(fd, "git's input", buffer_bytes(&text)));
	return lseek(fd, 0, SEEK_SET) < 0 ? error_errno("starting git") : NULL;
}

struct error *git_start(const char *folder, const char *const *words, struct strings input, struct git_process **out)
{
	SCOPED(git_process) git = NEW(struct git_process);
	git->complaints = memfd_create("git-errors", MFD_CLOEXEC);
	AUTO_CLOSE int input_file = memfd_create("git-input", MFD_CLOEXEC);
	int ends[2];
	if (git->complaints < 0 || input_file < 0 || pipe2(ends, O_CLOEXEC) != 0)
		return error_errno("starting git");
	AUTO_CLOSE int to_us = ends[1];
	git->output = allocated(fdopen(ends[0], "r"));
	TRY(write_input(input, input_file));
	TRY(spawn(folder, words, (int[]){ input_file, to_us, git->complaints }, &git->pid));
	*out = TAKE(git);
	return NULL;
}

static int reap(struct git_process *git)
{
	int status = 0;
	while (git->pid && waitpid(git->pid, &status, 0) < 0 && errno == EINTR)
		continue;
	git->pid = 0;
	return status;
}

/* Its advice, such as that on safe.directory, is kept, on one line. */
static struct error *quote_failure(const struct git_process *git)
{
	AUTO_BUFFER said = { 0 };
	AUTO_BUFFER line = { 0 };
	TRY(file_read_range(git->complaints, 0, LONGEST_COMPLAINT, &said));
	AUTO_FREE char *text = buffer_take_text(&said);
	for (char *rest = text, *word; (word = strsep(&rest, " \t\n"));)
		if (*word && !text_equal(word, "fatal:"))
			buffer_printf(&line, " %s", word);
	return error_new(ERR_INPUT, "git:%s", line.size ? buffer_text(&line) : " failed without a message");
}

struct error *git_read_line(struct git_process *git, char **line)
{
	return git_read_until(git, '\n', line);
}

struct error *git_read_until(struct git_process *git, char end, char **line)
{
	ssize_t length = getdelim(&git->line, &git->capacity, end, git->output);
	*line = NULL;
	if (length <= 0 && ferror(git->output))
		return error_errno("reading from git");
	if (length <= 0)
		return reap(git) ? quote_failure(git) : NULL;
	git->line[length - (git->line[length - 1] == end)] = '\0';
	*line = git->line;
	return NULL;
}

void git_process_free(struct git_process *git)
{
	if (!git)
		return;
	if (git->pid)
		kill(git->pid, SIGKILL);
	if (git->output)
		fclose(git->output);
	reap(git);
	auto_close(&git->complaints);
	free(git->line);
	free(git);
}
