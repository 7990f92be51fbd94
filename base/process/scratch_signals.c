#include "base/process/scratch_signals.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process/interrupt.h"
#include "base/vector.h"

#define GRACE_SECONDS 1.0

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct strings folders;
static pid_t catching_process; /* A fork inherits the handlers, but not the thread. */
static atomic_bool has_thread;
static atomic_int caught;
static sem_t signalled;

static void exit_by_signal(int number)
{
	sigset_t only;
	sigemptyset(&only);
	sigaddset(&only, number);
	signal(number, SIG_DFL);
	pthread_sigmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
}

static void on_signal(int number)
{
	if (!has_thread || getpid() != catching_process)
		exit_by_signal(number);
	caught = number;
	interrupt_work();
	sem_post(&signalled);
}

void scratch_catch_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };
	catching_process = getpid();
	sem_init(&signalled, 0, 0);
	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		struct sigaction before, ours = { .sa_handler = on_signal, .sa_flags = SA_RESTART };
		if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
			sigaction(numbers[i], &ours, NULL);
	}
}

void scratch_reraise_signal(void)
{
	if (caught)
		exit_by_signal(caught);
}

/* The work may be stuck in a call that cannot be interrupted, such as a wait for another host. */
static void *clean_up_after_signal(void *argument UNUSED)
{
	while (sem_wait(&signalled) != 0)
		continue;
	pthread_mutex_lock(&lock);
	for (double end = clock_steady() + GRACE_SECONDS; folders.count && clock_steady() < end;) {
		pthread_mutex_unlock(&lock);
		clock_sleep(0.01);
		pthread_mutex_lock(&lock);
	}
	vector_for_each(folder, &folders)
		error_free(folder_remove(*folder));
	exit_by_signal(caught);
	return NULL;
}

/* With all signals blocked, so that it never receives one that another thread waits for. */
static bool start_thread(void)
{
	sigset_t all, before;
	pthread_t thread;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	bool started = pthread_create(&thread, NULL, clean_up_after_signal, NULL) == 0 && pthread_detach(thread) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return started;
}

void scratch_remember(const char *folder)
{
	pthread_mutex_lock(&lock);
	if (!has_thread && getpid() == catching_process)
		has_thread = start_thread();
	vector_push(&folders, folder);
	pthread_mutex_unlock(&lock);
}

void scratch_forget(const char *folder)
{
	pthread_mutex_lock(&lock);
	vector_for_each(known, &folders)
		if (*known == folder)
			*known = folders.items[--folders.count];
	pthread_mutex_unlock(&lock);
}
