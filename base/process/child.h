/*
 * child.h: runs a function in a process of its own, under limits on memory and time, and exchanges messages with it.
 *
 * Children are forked from a fork server, a copy of the process as it was at child_prepare(). So they hold none of the
 * parent's connections, nor a lock that one of its threads had taken, and they learn their task from a message.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct child_limits {
	size_t memory;	/* Bytes that it may allocate. Files mapped for reading do not count. */
	double silence; /* Seconds that the parent waits for one message. */
};

/* One end of the connection. One thread may receive while any number send. */
struct child;

/* Runs in the child. The parent gets its error from child_receive(). */
typedef struct error *child_main(struct child *parent);

/* Call it before starting threads. Later calls do nothing. */
MUST_USE struct error *child_prepare(void);
/* Any thread may call it. */
MUST_USE struct error *child_start(child_main *main, struct child_limits limits, struct child **out);
/* Kills the child if it still runs. */
void child_free(struct child *child);
DEFINE_DROP(child, child_free)

/* The type that the parent receives once the child's function has succeeded. Other types are the caller's to define. */
enum { CHILD_DONE = 0 };

/* If the other end is gone, the next child_receive() reports it. */
void child_send(struct child *other, uint32_t type, struct bytes content);
/*
 * For many small messages, since waking the other end costs more than most of them. The message may wait until a later
 * one is sent, the child's function returns, or child_flush(). It is lost if the child crashes before.
 */
void child_send_soon(struct child *other, uint32_t type, struct bytes content);
void child_flush(struct child *other);
/* Replaces *content. In the parent: the child's own error, ERR_LIMIT past a limit, or ERR_INPUT if it crashed. */
MUST_USE struct error *child_receive(struct child *other, uint32_t *type, struct buffer *content);
/* Whether the last error means that the child crashed or hit a limit, and is not one that it returned. */
bool child_died(const struct child *child);

/* An error as a message's content, and back. */
void child_pack_error(const struct error *err, struct buffer *out);
MUST_USE struct error *child_unpack_error(struct bytes packed);
