/* apk.h: a library inside an APK. Android maps only those that are stored without compression. */
#pragma once

#include "base/error.h"

/* *out points into `zip`. ERR_NOT_FOUND if the archive stores no such member. */
MUST_USE struct error *apk_find_member(struct bytes zip, const char *name, struct bytes *out);
