/* store_read.h: reading a blob in one layout, for the rest of store/. A missing file leaves the blob's state alone. */
#pragma once

#include "store/backend.h"

/* Sets the state by stored_file_check(). */
MUST_USE struct error *store_check_key(struct store_session *session, enum layout layout, struct blob *blob);
/* Sets the state by the content's hash, and gives an intact blob a compressed copy in the session's scratch folder. */
MUST_USE struct error *store_copy_key(struct store_session *session, enum layout layout, struct blob *blob);
