#include "model/functions/function_lineages.h"

#include "model/identity.h"

#define NO_LINEAGE SIZE_MAX
/* Of a family's lineages, so many of the latest can go on. That bounds the work where every build has new names. */
enum { MOST_CONTINUED = 1024 };

/* One profile's symbols, and then the latest symbols of their families' lineages. */
struct step {
	struct namesakes namesakes;
	VECTOR(size_t) families; /* By their numbers in this step. */
	VECTOR(size_t) lineages; /* For each of the earlier symbols. */
};

static void add_symbols(struct function_lineages *all, const struct profile *profile, struct step *step)
{
	AUTO_BUFFER name = { 0 };
	vector_for_each(symbol, &profile->symbols) {
		name.size = 0;
		symbol_family(symbol->name, &name);
		size_t number = names_add(&all->families, buffer_text(&name));
		if (number == all->by_family.count)
			vector_add(&all->by_family);
		assert(all->by_family.items);
		struct lineage_family *family = &all->by_family.items[number];
		if (family->seen_in != all->profile_count) {
			family->seen_in = all->profile_count;
			family->number = step->families.count;
			vector_push(&step->families, number);
		}
		vector_push(&step->namesakes, { .side = AFTER,
						.symbol = symbol,
						.binary = &profile->binaries.items[symbol->binary],
						.family = family->number });
	}
}

static void add_earlier(const struct function_lineages *all, const struct lineage_family *family, struct step *step)
{
	vector_for_each(lineage, &family->lineages) {
		vector_for_each(earlier, &all->list.items[*lineage].latest) {
			vector_push(&step->namesakes, { .side = BEFORE,
							.symbol = earlier->symbol,
							.binary = earlier->binary,
							.family = family->number });
			vector_push(&step->lineages, *lineage);
		}
	}
}

static int compare_latest_first(const void *left, const void *right, void *lineages)
{
	const size_t *a = left, *b = right;
	const struct lineage *list = lineages;
	return COMPARE(list[*b].seen_in, list[*a].seen_in) ?: COMPARE(*a, *b);
}

static void continue_lineage(struct function_lineages *all, size_t family, const struct namesake *namesake,
			     size_t *number)
{
	if (*number == NO_LINEAGE) {
		*number = all->list.count;
		vector_push(&all->list, { .family = family });
		vector_push(&all->by_family.items[family].lineages, *number);
	}
	assert(all->list.items);
	struct lineage *lineage = &all->list.items[*number];
	if (lineage->seen_in != all->profile_count)
		lineage->latest.count = 0;
	lineage->seen_in = all->profile_count;
	*vector_add(&lineage->latest) = *namesake;
}

void function_lineages_add(struct function_lineages *all, const struct profile *profile, size_t *lineages)
{
	struct step step = { 0 };
	size_t count = profile->symbols.count;
	all->profile_count++;
	add_symbols(all, profile, &step);
	vector_for_each(family, &step.families)
		add_earlier(all, &all->by_family.items[*family], &step);
	size_t pairs = namesakes_pair(&step.namesakes);
	AUTO_FREE size_t *of_pair = xcalloc(pairs + 1, sizeof *of_pair);
	memset(of_pair, 0xff, pairs * sizeof *of_pair);
	/* Where several add up, the latest goes on. */
	for (size_t i = step.lineages.count; i--;)
		of_pair[step.namesakes.items[count + i].pair] = step.lineages.items[i];
	for (size_t i = 0; i < count; i++) {
		const struct namesake *own = &step.namesakes.items[i];
		continue_lineage(all, step.families.items[own->family], own, &of_pair[own->pair]);
		lineages[i] = of_pair[own->pair];
	}
	vector_for_each(number, &step.families) {
		struct lineage_family *family = &all->by_family.items[*number];
		qsort_r(family->lineages.items, family->lineages.count, sizeof(size_t), compare_latest_first,
			all->list.items);
		family->lineages.count = MIN(family->lineages.count, (size_t)MOST_CONTINUED);
	}
	vector_clear(&step.namesakes);
	vector_clear(&step.families);
	vector_clear(&step.lineages);
}

void function_lineages_clear(struct function_lineages *all)
{
	names_clear(&all->families);
	vector_for_each(family, &all->by_family)
		vector_clear(&family->lineages);
	vector_clear(&all->by_family);
	vector_for_each(lineage, &all->list)
		vector_clear(&lineage->latest);
	vector_clear(&all->list);
}
