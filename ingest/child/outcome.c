/* A message is the test's name, whether it failed, and then either the error or the result. */
#include "ingest/child/outcome.h"

#include "base/packing.h"
#include "model/profile_pack.h"

static void pack_header(const char *test, const struct error *error, struct buffer *message)
{
	pack_text(message, test);
	buffer_add_varint(message, error != NULL);
	if (error)
		child_pack_error(error, message);
}

struct outcome {
	const char *test;
	bool failed;
	struct bytes content;
};

static struct error *unpack_header(struct bytes message, struct outcome *out)
{
	struct unpacker in = { .cursor = cursor_over(message) };
	out->test = unpack_text(&in);
	out->failed = unpack_number(&in);
	out->content = (struct bytes){ message.data + in.cursor.pos, cursor_left(&in.cursor) };
	return in.error;
}

void outcome_send(struct child *parent, const char *test, struct profile *profile, struct error *error)
{
	AUTO_BUFFER message = { 0 };
	pack_header(test, error, &message);
	if (!error)
		profile_pack(profile, &message);
	child_send_soon(parent, MESSAGE_OUTCOME, buffer_bytes(&message));
	profile_free(profile);
	error_free(error);
}

struct error *outcome_deliver(struct bytes message, struct profile_sink sink)
{
	struct outcome outcome;
	TRY(unpack_header(message, &outcome));
	SCOPED(profile) profile = NULL;
	SCOPED(error)
	err = outcome.failed ? child_unpack_error(outcome.content) : profile_unpack(outcome.content, &profile);
	if (error_is(err, ERR_TRANSIENT))
		return TAKE(err);
	return sink.take(sink.context, outcome.test, profile, err ? error_text(err) : NULL);
}

void outcome_send_summary(struct child *parent, const char *test, bool has_samples, struct error *error)
{
	AUTO_BUFFER message = { 0 };
	pack_header(test, error, &message);
	if (!error)
		buffer_add_byte(&message, has_samples);
	child_send_soon(parent, MESSAGE_SUMMARY, buffer_bytes(&message));
	error_free(error);
}

struct error *outcome_deliver_summary(struct bytes message, struct summary_sink sink)
{
	struct outcome outcome;
	TRY(unpack_header(message, &outcome));
	SCOPED(error) err = outcome.failed ? child_unpack_error(outcome.content) : NULL;
	if (error_is(err, ERR_TRANSIENT))
		return TAKE(err);
	bool has_samples = !err && outcome.content.size && outcome.content.data[0];
	return sink.take(sink.context, outcome.test, has_samples, err ? error_text(err) : NULL);
}
