#include "bot/run/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process/interrupt.h"
#include "base/text.h"

enum { TICK_MICROSECONDS = 50000, KEPT_OUTPUT = 64 << 10, QUOTED_LINES = 4, QUOTED_BYTES = 600 };
/* The most that the child gains between its report and the program's start, with the error of the kernel's count. */
enum { EXEC_KILOBYTES = 320 };
/* Between SIGTERM, which lets a build tool end its jobs, and SIGKILL. */
#define GRACE_SECONDS 0.4
/* A program is a single thread if its first has this share of its processor time. */
#define SINGLE_SHARE 0.98

static void on_tick(int number UNUSED)
{
}

struct error *runner_open(struct runner **out)
{
	SCOPED(runner) runner = NEW(struct runner);
	TRY(scratch_create_temporary(&runner->scratch));
	runner->output_path = scratch_new_path(runner->scratch);
	/* Without SA_RESTART, so that a tick ends a wait. */
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_tick }, NULL);
	signal(SIGCHLD, SIG_DFL);
	/* Programs inherit these. Otherwise a prompt on the terminal would stop one for good. */
	signal(SIGTTIN, SIG_IGN);
	signal(SIGTTOU, SIG_IGN);
	*out = TAKE(runner);
	return NULL;
}

void runner_free(struct runner *runner)
{
	if (!runner)
		return;
	scratch_free(runner->scratch);
	free(runner->output_path);
	free(runner->failure);
	free(runner);
}

struct strings words_joined(struct arena *arena, struct strings first, struct strings rest)
{
	struct strings all = { .items = arena_alloc(arena, first.count + rest.count, sizeof *all.items) };
	vector_for_each(word, &first)
		all.items[all.count++] = *word;
	vector_for_each(word, &rest)
		all.items[all.count++] = *word;
	return all;
}

struct strings words_for_shell(struct arena *arena, const char *script)
{
	return words_joined(arena, WORDS("/bin/sh", "-c"), WORDS(script));
}

struct error *runner_output(const struct runner *runner, struct buffer *out)
{
	AUTO_CLOSE int fd = -1;
	uint64_t size;
	TRY(file_open_regular(runner->output_path, &fd, &size));
	return file_read_range(fd, size - MIN(size, (uint64_t)KEPT_OUTPUT), KEPT_OUTPUT, out);
}

/* Appends the last lines of the output, on one line. */
static struct error *quote_output(const struct runner *runner, struct buffer *out)
{
	AUTO_BUFFER output = { 0 };
	AUTO_VECTOR struct strings lines = { 0 };
	TRY(runner_output(runner, &output));
	AUTO_FREE char *text = buffer_take_text(&output);
	for (char *rest = text, *line; (line = strsep(&rest, "\r\n"));)
		if (line[strspn(line, " \t")])
			vector_push(&lines, line + strspn(line, " \t"));
	for (size_t first = lines.count - MIN(lines.count, QUOTED_LINES), i = first; i < lines.count; i++)
		buffer_printf(out, "%s%.*s", i == first ? ": " : " | ", QUOTED_BYTES / QUOTED_LINES, lines.items[i]);
	return NULL;
}

void program_set_pwd(const struct program *program)
{
	if (program->folder)
		setenv("PWD", program->folder, true);
}

/* What the child writes to its pipe: once before it executes the program, and again if that fails. */
struct start_report {
	long times[4], peak_kilobytes, others[13]; /* The kernel's own struct rusage. */
	long cause;
};

/*
 * A program inherits the peak memory of the process that it replaces. So this forks, which leaves most of our pages
 * behind where posix_spawn() would not, and the child keeps to syscall(), since each further function of the C library
 * would bring 64 kB back. It has a process group of its own, so that all that it starts can be ended with it.
 */
static pid_t start(const struct program *program, const int streams[3], int report_fd)
{
	AUTO_ARENA arena = { 0 };
	struct strings argv = words_joined(&arena, program->words, WORDS(NULL));
	struct start_report report = { 0 };
	assert(argv.items[0]);
	bool is_path = strchr(argv.items[0], '/');
	program_set_pwd(program);
	pid_t pid = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
	if (pid != 0)
		return pid;
	syscall(SYS_setpgid, 0, 0);
	syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		syscall(SYS_dup3, streams[fd], fd, 0);
	syscall(SYS_getrusage, RUSAGE_SELF, &report);
	syscall(SYS_write, report_fd, &report, sizeof report);
	if (!program->folder || syscall(SYS_chdir, program->folder) == 0) {
		if (is_path)
			syscall(SYS_execve, argv.items[0], argv.items, environ);
		/* It searches the PATH, and gives a script without a #! line to the shell. */
		execvp(argv.items[0], (char *const *)argv.items);
	}
	report.cause = errno;
	syscall(SYS_write, report_fd, &report, sizeof report);
	_exit(127);
}

/* Leaves it as a zombie. False if a tick or a signal came first. */
static bool wait_for_end(pid_t pid)
{
	siginfo_t info;
	return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOWAIT) == 0 || errno != EINTR;
}

static void end_group(pid_t pid)
{
	kill(-pid, SIGTERM);
	for (double end = clock_steady() + GRACE_SECONDS; !wait_for_end(pid) && clock_steady() < end;)
		continue;
	kill(-pid, SIGKILL);
	kill(pid, SIGKILL);
}

/* False if it had to be ended. */
static bool supervise(pid_t pid, double deadline)
{
	const struct timeval tick = { .tv_usec = TICK_MICROSECONDS };
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_interval = tick, .it_value = tick }, NULL);
	bool goes_on = true;
	while (goes_on && !wait_for_end(pid)) {
		SCOPED(error) interruption = interrupt_check();
		goes_on = !interruption && clock_steady() < deadline;
	}
	if (!goes_on)
		end_group(pid);
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	return goes_on;
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* The kernel's schedstat starts with the first thread's nanoseconds on a processor, and those of waiting for one. */
static int reap(pid_t pid, struct execution *execution)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/schedstat", pid);
	AUTO_BUFFER figures = { 0 };
	error_free(file_read(path, KEPT_OUTPUT, &figures));
	char *rest;
	double running = strtod(buffer_text(&figures), &rest) / 1e9, waiting = strtod(rest, NULL) / 1e9;

	int status = 0;
	struct rusage usage = { 0 };
	TEMP_FAILURE_RETRY(wait4(pid, &status, 0, &usage));
	execution->user = seconds_of(usage.ru_utime);
	execution->system = seconds_of(usage.ru_stime);
	execution->peak_bytes = 1024 * (double)usage.ru_maxrss;
	bool is_single = running > 0 && running >= SINGLE_SHARE * (execution->user + execution->system);
	execution->waited = is_single && waiting < execution->wall ? waiting : NAN;
	return status;
}

static struct error *run(struct runner *runner, const struct program *program, bool is_tool, double timeout,
			 struct execution *out)
{
	TRY(interrupt_check());
	AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	AUTO_CLOSE int output = open(runner->output_path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
	int ends[2];
	if (nothing < 0 || output < 0 || pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
		return error_errno("starting %s", program->name);
	AUTO_CLOSE int from_child = ends[0];
	AUTO_CLOSE int to_us = ends[1];

	double begin = clock_steady();
	pid_t pid = start(program, (int[]){ nothing, is_tool ? output : nothing, output }, to_us);
	if (pid < 0)
		return error_errno("starting %s", program->name);
	bool has_ended = supervise(pid, timeout ? begin + timeout : INFINITY);
	struct execution execution = { .wall = clock_steady() - begin, .timed_out = !has_ended };
	/* What it left running would disturb the next run. A build may leave a compiler's server. */
	if (!is_tool)
		kill(-pid, SIGKILL);
	int status = reap(pid, &execution);
	struct start_report reports[2] = { 0 };
	bool has_started = read(from_child, reports, sizeof reports) != sizeof reports;
	if (execution.peak_bytes <= 1024.0 * (double)(reports[0].peak_kilobytes + EXEC_KILOBYTES))
		execution.peak_bytes = NAN;
	TRY(interrupt_check());

	AUTO_BUFFER failure = { 0 };
	if (!has_ended)
		buffer_printf(&failure, "did not end within %.3g s", timeout);
	else if (!has_started)
		buffer_printf(&failure, "could not be started: %s: %s",
			      program->folder && !file_is_folder(program->folder) ? program->folder
										  : program->words.items[0],
			      strerror((int)reports[1].cause));
	else if (WIFSIGNALED(status))
		buffer_printf(&failure, "was ended by signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
	else if (status)
		buffer_printf(&failure, "exited with %d", WEXITSTATUS(status));
	if (failure.size) {
		TRY(quote_output(runner, &failure));
		free(runner->failure);
		execution.failure = runner->failure = buffer_take_text(&failure);
	}
	*out = execution;
	return NULL;
}

struct error *runner_run(struct runner *runner, const struct program *program, double timeout, struct execution *out)
{
	return run(runner, program, false, timeout, out);
}

struct error *runner_run_tool(struct runner *runner, const struct program *tool, struct execution *out)
{
	return run(runner, tool, true, 0, out);
}
