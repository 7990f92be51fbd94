#include "resolver/disasm/annotation.h"

#include "base/text.h"
#include "resolver/disasm/excerpt.h"

static bool has_same_layout(const struct annotation *annotation)
{
	uint64_t shift = annotation->after.pick.symbol->address - annotation->before.pick.symbol->address;
	vector_for_each(row, &annotation->rows)
		if (row->change > CHANGE_NONE || !row->before || !row->after ||
		    row->after->address - row->before->address != shift)
			return false;
	return true;
}

/* Where nothing was added, a jump, a load or a case that now leads elsewhere within the function is a change. */
static void compare_inner_places(struct annotation *annotation)
{
	if (!has_same_layout(annotation))
		return;
	vector_for_each(row, &annotation->rows)
		for (size_t i = 0; i < MIN(row->before->field_count, row->after->field_count); i++) {
			enum likeness likeness =
				address_fields_compare_in_place(&row->before->fields[i], &row->after->fields[i]);
			row->change = change_join(row->change, change_of(likeness));
		}
}

static void align_whole(struct annotation *annotation)
{
	instructions_align(instructions_from(annotation->before.listing, 0),
			   instructions_from(annotation->after.listing, 0), &annotation->rows);
	compare_inner_places(annotation);
	annotation->change = CHANGE_NONE;
	vector_for_each(row, &annotation->rows)
		annotation->change = change_join(annotation->change, row->change);
}

/* False, with both listings still empty, if the two versions cannot be compared. */
static bool align(struct annotation *annotation)
{
	struct listing *before = annotation->before.listing, *after = annotation->after.listing;
	if (!before || !after || before->source == LISTING_HITS || after->source == LISTING_HITS)
		return false;
	if (listing_add_all(before) && listing_add_all(after)) {
		align_whole(annotation);
		return true;
	}
	listing_clear(before);
	if (before->source != LISTING_BYTES || after->source != LISTING_BYTES)
		return false;
	annotation->change = excerpts_align(before, after, &annotation->rows);
	if (annotation->change != CHANGE_NONE && before->length == after->length)
		compare_inner_places(annotation);
	return true;
}

static void list_side_by_side(struct annotation *annotation)
{
	struct listing *before = annotation->before.listing, *after = annotation->after.listing;
	if (before)
		listing_add_all_or_excerpt(before);
	if (after)
		listing_add_all_or_excerpt(after);
	instructions_side_by_side(instructions_from(before, 0), instructions_from(after, 0), &annotation->rows);
}

static void finish_version(struct annotated_version *version)
{
	struct listing *listing = version->listing;
	if (!listing)
		return;
	listing_finish(listing);
	vector_for_each(instruction, &listing->instructions) {
		version->omitted_bytes += instruction->omitted;
		if (instruction->omitted)
			cost_add(&version->omitted_cost, instruction->costs[version->pick.event]);
	}
	if (version->omitted_bytes)
		version->omission_note = arena_printf(
			&listing->arena,
			"The function is too large to list whole: %" PRIu64 " bytes are left out, with %" PRIu64
			" sample%s and %.1f%% of its cost. The rows that say \"left out\" carry that cost.",
			version->omitted_bytes, version->omitted_cost.samples, plural(version->omitted_cost.samples),
			cost_percent(version->omitted_cost, listing->symbol->costs[version->pick.event]));
}

struct error *annotation_new(struct profile_pick before, struct profile_pick after, struct annotation **out)
{
	SCOPED(annotation) annotation = NEW(struct annotation);
	*annotation = (struct annotation){ .before = { .pick = before }, .after = { .pick = after } };
	if (before.symbol)
		TRY(listing_open(before.profile, before.symbol, &annotation->before.listing));
	if (after.symbol)
		TRY(listing_open(after.profile, after.symbol, &annotation->after.listing));
	annotation->is_aligned = align(annotation);
	if (!annotation->is_aligned)
		list_side_by_side(annotation);
	finish_version(&annotation->before);
	finish_version(&annotation->after);
	*out = TAKE(annotation);
	return NULL;
}

const struct annotated_version *annotation_latest(const struct annotation *annotation)
{
	return annotation->after.listing ? &annotation->after : &annotation->before;
}

void annotation_free(struct annotation *annotation)
{
	if (!annotation)
		return;
	listing_free(annotation->before.listing);
	listing_free(annotation->after.listing);
	vector_clear(&annotation->rows);
	free(annotation);
}
