/* A name is "KIND BUILD-ID LENGTH:SCOPE PATH". Stored manifests hold them, so the form must stay. */
#include "ingest/child/symbol_search.h"

#include <stdio.h>

#include "base/file.h"

static char *name_of(const char *kind, const struct wanted *wanted, const char *recording, int scope)
{
	AUTO_FREE char *name = xasprintf("%s %s %d:%.*s %s", kind, build_id_format(&wanted->build_id).text, scope,
					 scope, recording, wanted->path);
	return text_as_utf8(name);
}

char *symbol_search_name(const struct wanted *wanted, const char *recording)
{
	static const char *const kinds[] = { [WANT_BINARY] = "binary",
					     [WANT_DEBUG_FILE] = "debug",
					     [WANT_KALLSYMS] = "kallsyms",
					     [WANT_JIT_MAP] = "jit" };
	/* Without a build id, one recorded path may mean different files for recordings in different folders. */
	int scope = wanted->kind == WANT_KALLSYMS ? (int)strlen(recording)
		    : wanted->build_id.size	  ? 0
						  : (int)(path_name(recording) - recording);
	AUTO_FREE char *kind = wanted->known_functions ? xasprintf("fuller-%zu", wanted->known_functions)
						       : xstrdup(kinds[wanted->kind]);
	return name_of(kind, wanted, recording, scope);
}

char *symbol_search_match_name(const struct wanted *wanted, const char *recording, enum file_match match)
{
	assert(match != MATCH_UNPROVEN);
	return name_of(match == MATCH_PROVEN ? "proven" : "changed", wanted, recording, (int)strlen(recording));
}

const char *symbol_search_path(const char *name)
{
	const char *id = strchr(name, ' '), *length = id ? strchr(id + 1, ' ') : NULL;
	char *colon = NULL;
	size_t scope = length ? strtoul(length, &colon, 10) : 0;
	return length && *colon == ':' && scope < strlen(colon + 1) ? colon + scope + 2 : name;
}

struct build_id_text symbol_search_build_id(const char *name)
{
	struct build_id_text id = { 0 };
	const char *space = strchr(name, ' ');
	if (space && !text_after(name, "kallsyms "))
		snprintf(id.text, sizeof id.text, "%.*s", (int)strcspn(space + 1, " "), space + 1);
	return id;
}
