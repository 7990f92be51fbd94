#include "db/profiles/stored_evidence.h"

struct stored_evidence stored_evidence_between(struct db *db, int64_t before, int64_t after)
{
	return (struct stored_evidence){ .db = db, .before = before, .after = after };
}
