/*
 * s3_signature.h: AWS's Signature Version 4 for S3. libcurl 7.81 has one too, but it takes an uploaded file for empty,
 * and leaves the x-amz- headers unsigned, which S3 refuses.
 */
#pragma once

#include "base/arena.h"
#include "base/net/http_client.h"

/*
 * Appends the headers that sign the call, which live in the arena. The call's headers must include
 * x-amz-content-sha256, with names in lower case for all x-amz- ones. The URL must be in canonical form: escaped, and
 * with its query sorted.
 */
void s3_signature_add(const struct http_call *call, struct arena *arena, struct strings *headers);
