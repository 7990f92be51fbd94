#include "ingest/child/outcome.h"

#include "base/packing.h"
#include "model/profile_pack.h"

void outcome_send(struct child *parent, const char *test, struct profile *profile, struct error *error)
{
	AUTO_BUFFER message = { 0 };
	pack_text(&message, test);
	buffer_add_varint(&message, error != NULL);
	if (error)
		child_pack_error(error, &message);
	else
		profile_pack(profile, &message);
	child_send(parent, MESSAGE_OUTCOME, buffer_bytes(&message));
	profile_free(profile);
	error_free(error);
}

struct error *outcome_deliver(struct bytes message, struct profile_sink sink)
{
	struct unpacker in = { cursor_over(message) };
	const char *test = unpack_text(&in);
	bool failed = unpack_number(&in);
	TRY(in.error);
	struct bytes rest = { message.data + in.cursor.pos, cursor_left(&in.cursor) };
	SCOPED(profile) profile = NULL;
	SCOPED(error) err = failed ? child_unpack_error(rest) : profile_unpack(rest, &profile);
	if (error_is(err, ERR_TRANSIENT))
		return TAKE(err);
	return sink.take(sink.context, test, profile, err ? error_text(err) : NULL);
}
