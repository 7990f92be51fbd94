#include "web-hooks/refs.h"

#include "base/text.h"

/* What follows a number and its slash, or NULL. */
static const char *after_number(const char *text)
{
	size_t digits = text ? strspn(text, "0123456789") : 0;
	return digits && text[digits] == '/' ? text + digits + 1 : NULL;
}

static const char *patch_label(struct arena *arena, const char *ref)
{
	const struct {
		const char *label, *number;
	} kinds[] = {
		{ "pr", text_after(ref, "pull/") },			 /* GitHub and Gitea: pull/12/merge */
		{ "pr", text_after(ref, "pull-requests/") },		 /* Bitbucket */
		{ "mr", text_after(ref, "merge-requests/") },		 /* GitLab */
		{ "change", after_number(text_after(ref, "changes/")) }, /* Gerrit: changes/34/1234/PATCH_SET */
	};
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (after_number(kinds[i].number))
			return arena_printf(arena, "%s-%.*s", kinds[i].label, (int)strcspn(kinds[i].number, "/"),
					    kinds[i].number);
	return NULL;
}

struct ref_meaning ref_read(struct arena *arena, const char *ref)
{
	if (!ref || text_equal(ref, "HEAD"))
		return (struct ref_meaning){ 0 };
	const char *tag = text_after(ref, "refs/tags/"), *patch = patch_label(arena, text_after(ref, "refs/") ?: ref);
	return (struct ref_meaning){ .branch = tag ? TAGS_BRANCH : patch ? NULL : ref, .tag = tag, .patch = patch };
}
