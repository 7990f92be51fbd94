/*
 * scratch_signals.h: has a process remove its scratch folders when a signal ends it. Work is interrupted and gets a
 * moment to clean up by itself. Then the remaining folders are removed, and the signal is raised again.
 */
#pragma once

/* For SIGINT, SIGTERM, SIGHUP and SIGPIPE, unless they are ignored. Call it before starting threads. */
void scratch_catch_signals(void);
/* Ends the process by the signal that was caught, if one was. */
void scratch_reraise_signal(void);

/* For scratch.c. The path must live until it is forgotten. */
void scratch_remember(const char *folder);
void scratch_forget(const char *folder);
