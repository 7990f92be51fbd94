/* version.h: the version that LNT's current reports and schemas carry, for their readers and writers. */
#pragma once

#define LNT_VERSION_KEY "format_version"
#define LNT_FORMAT_VERSION "2"
