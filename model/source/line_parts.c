/* line_parts.c: parts_by_line(), parts_by_line_of() and line_moves_find(). */
#include "base/file.h"
#include "base/text.h"
#include "model/source/file_names.h"
#include "model/source/line_matching.h"
#include "model/source/parts.h"

/* Some code of one line, with or without samples. */
struct mention {
	const char *path;
	size_t file; /* Its number among the file_names. */
	uint32_t line;
	uint64_t columns;
	struct cost cost;
};
struct mentions VECTOR_OF(struct mention);

struct line_sums {
	const struct part_request *request;
	const bool *is_scope; /* By function: those whose lines are wanted. NULL for the innermost line. */
	struct mentions mentions[SIDES];
	struct cost without_line[SIDES];
	struct file_names files;
	struct line_moves *moves; /* NULL if they are not wanted. */
};

static void line_sums_clear(struct line_sums *sums)
{
	vector_clear(&sums->mentions[BEFORE]);
	vector_clear(&sums->mentions[AFTER]);
	file_names_clear(&sums->files);
}

static void mention(struct line_sums *sums, enum side side, struct code_line source, struct cost cost)
{
	if (source.file)
		vector_push(&sums->mentions[side], { .path = source.file,
						     .line = source.line,
						     .columns = source.column ? 1ULL << source.column % 64 : 0,
						     .cost = cost });
	else
		cost_add(&sums->without_line[side], cost);
}

/* Moves out to the line in the wanted function. False if the code is not within that, or is not the owner's. */
static bool move_to_scope(const struct line_sums *sums, const struct source_symbol *symbol, struct code_line *source)
{
	for (;; *source = code_call_of(&symbol->code.frames.items[source->frame])) {
		struct frame_role role = symbol->roles[source->frame];
		if (role.owner != sums->request->owner)
			return false;
		if (!sums->is_scope || sums->is_scope[role.function])
			return true;
		if (!source->frame)
			return false;
	}
}

static void add_symbol(struct line_sums *sums, enum side side, const struct source_symbol *symbol)
{
	uint32_t owner = sums->request->owner;
	vector_for_each(line, &symbol->code.lines)
		if (symbol->roles[line->frame].owner == owner)
			mention(sums, side, *line, (struct cost){ 0 });
	vector_for_each(frame, &symbol->code.frames)
		if (symbol->roles[frame->caller].owner == owner)
			mention(sums, side, code_call_of(frame), (struct cost){ 0 });
	for (size_t i = 0; i < symbol->symbol->hit_count; i++) {
		const struct profile_hit *hit = &symbol->symbol->hits[i];
		struct code_line source = source_of_hit(symbol, hit);
		if (move_to_scope(sums, symbol, &source))
			mention(sums, side, source, event_sum_cost(&sums->request->event[side], hit->costs));
	}
}

static int compare_mentions(const void *left, const void *right)
{
	const struct mention *a = left, *b = right;
	return COMPARE(a->file, b->file) ?: COMPARE(a->line, b->line);
}

/* Leaves one mention of each line, in order. */
static void merge_mentions(struct line_sums *sums, enum side side)
{
	struct mentions *mentions = &sums->mentions[side];
	vector_for_each(at, mentions) {
		if (at > mentions->items && at[-1].path == at->path)
			at->file = at[-1].file;
		else
			file_names_find(&sums->files, side, at->path, &at->file);
	}
	vector_sort(mentions, compare_mentions);
	size_t kept = 0;
	vector_for_each(at, mentions) {
		struct mention *last = kept ? &mentions->items[kept - 1] : NULL;
		if (last && compare_mentions(last, at) == 0) {
			last->columns |= at->columns;
			cost_add(&last->cost, at->cost);
		} else {
			mentions->items[kept++] = *at;
		}
	}
	mentions->count = kept;
}

/* One file's part of the mentions. */
struct file_lines {
	const struct mention *first;
	struct shaped_lines shapes;
};

/* `*next` is an index into the mentions, which it moves past the file. */
static struct file_lines take_file(const struct mentions *mentions, size_t file, size_t *next, struct arena *arena)
{
	size_t first = *next;
	while (*next < mentions->count && mentions->items[*next].file == file)
		++*next;
	struct shaped_lines shapes = { arena_alloc(arena, *next - first + 1, sizeof *shapes.items), *next - first };
	for (size_t i = 0; i < shapes.count; i++)
		shapes.items[i] = (struct shaped_line){ .line = mentions->items[first + i].line,
							.columns = mentions->items[first + i].columns };
	return (struct file_lines){ .first = shapes.count ? mentions->items + first : NULL, .shapes = shapes };
}

/* By file. The caller clears each and frees the array. */
static struct line_anchors *find_anchors(const struct line_sums *sums)
{
	struct line_anchors *anchors = xcalloc(sums->files.names.list.count + 1, sizeof *anchors);
	vector_for_each(function, &sums->request->map->functions) {
		size_t files[SIDES];
		if (function->first_line[BEFORE] && function->first_line[AFTER] &&
		    file_names_find(&sums->files, BEFORE, function->file[BEFORE], &files[BEFORE]) &&
		    file_names_find(&sums->files, AFTER, function->file[AFTER], &files[AFTER]) &&
		    files[BEFORE] == files[AFTER])
			vector_push(&anchors[files[AFTER]],
				    { function->first_line[BEFORE], function->first_line[AFTER] });
	}
	return anchors;
}

static const char *name_of(const struct line_sums *sums, const struct mention *line, struct parts *out)
{
	return arena_printf(&out->arena, "%s:%" PRIu32, sums->files.names.list.items[line->file], line->line);
}

/* Either may be NULL. */
static void add_part(const struct line_sums *sums, const struct mention *earlier, const struct mention *later,
		     struct parts *out)
{
	const struct mention *latest = later ?: earlier;
	struct part part = {
		.present = { earlier, later }, .function = NO_FUNCTION, .path = latest->path, .line = latest->line
	};
	part.own[BEFORE] = part.whole[BEFORE] = earlier ? earlier->cost : (struct cost){ 0 };
	part.own[AFTER] = part.whole[AFTER] = later ? later->cost : (struct cost){ 0 };
	if (cost_is_zero(part.own[BEFORE]) && cost_is_zero(part.own[AFTER]))
		return;
	part.name = name_of(sums, latest, out);
	part.earlier_name = earlier && earlier->line != latest->line ? name_of(sums, earlier, out) : NULL;
	vector_push(&out->list, part);
}

static int compare_line(const void *line, const void *mention)
{
	return COMPARE(*(const uint32_t *)line, ((const struct mention *)mention)->line);
}

static void add_file(const struct line_sums *sums, struct file_lines before, struct file_lines after,
		     struct line_anchors *anchors, struct parts *out)
{
	AUTO_FREE bool *is_paired = xcalloc(after.shapes.count + 1, sizeof *is_paired);
	if (before.first && after.first)
		lines_match(before.shapes, after.shapes, anchors);
	for (size_t i = 0; before.first && i < before.shapes.count; i++) {
		const struct mention *later = after.first ? bsearch(&before.shapes.items[i].later, after.first,
								    after.shapes.count, sizeof *later, compare_line)
							  : NULL;
		if (later)
			is_paired[later - after.first] = true;
		if (later && sums->moves)
			vector_push(
				sums->moves,
				{ .path = before.first[i].path, .line = before.first[i].line, .later = later->line });
		add_part(sums, &before.first[i], later, out);
	}
	for (size_t i = 0; after.first && i < after.shapes.count; i++)
		if (!is_paired[i])
			add_part(sums, NULL, &after.first[i], out);
}

static void sum_lines(const struct part_request *request, const bool *is_scope, struct line_moves *moves,
		      struct parts *out)
{
	__attribute__((cleanup(line_sums_clear))) struct line_sums sums = { .request = request,
									    .is_scope = is_scope,
									    .moves = moves };
	for (enum side side = BEFORE; side < SIDES; side++) {
		vector_for_each(symbol, &request->map->symbols[side])
			add_symbol(&sums, side, symbol);
		vector_for_each(at, &sums.mentions[side])
			if (at == sums.mentions[side].items || at[-1].path != at->path)
				file_names_add(&sums.files, side, at->path);
	}
	file_names_finish(&sums.files);
	merge_mentions(&sums, BEFORE);
	merge_mentions(&sums, AFTER);

	AUTO_ARENA arena = { 0 };
	AUTO_FREE struct line_anchors *anchors = find_anchors(&sums);
	for (size_t file = 0, next[SIDES] = { 0 }; file < sums.files.names.list.count; file++) {
		struct file_lines before = take_file(&sums.mentions[BEFORE], file, &next[BEFORE], &arena);
		add_file(&sums, before, take_file(&sums.mentions[AFTER], file, &next[AFTER], &arena), &anchors[file],
			 out);
		vector_clear(&anchors[file]);
	}
	parts_add_rest(out, NO_LINE_NAME, sums.without_line);
	parts_finish(out);
}

void parts_by_line(const struct part_request *request, struct parts *out)
{
	sum_lines(request, NULL, NULL, out);
}

void parts_by_line_of(const struct part_request *request, uint32_t function, struct parts *out)
{
	AUTO_FREE bool *is_scope = function == NO_FUNCTION ? source_functions_of_owner(request->map, request->owner)
							   : xcalloc(request->map->functions.count, sizeof *is_scope);
	if (function != NO_FUNCTION)
		is_scope[function] = true;
	sum_lines(request, is_scope, NULL, out);
}

static int compare_moves(const void *left, const void *right)
{
	const struct line_move *a = left, *b = right;
	return COMPARE(a->line, b->line) ?: strcmp(path_name(a->path), path_name(b->path));
}

struct line_moves line_moves_find(const struct part_request *request)
{
	struct line_moves moves = { 0 };
	AUTO_PARTS parts = { 0 };
	sum_lines(request, NULL, &moves, &parts);
	vector_sort(&moves, compare_moves);
	return moves;
}

uint32_t line_moved_to(const struct line_moves *moves, struct code_line source)
{
	struct line_move wanted = { .path = source.file, .line = source.line };
	const struct line_move *move =
		source.file && moves->count ? bsearch(&wanted, moves->items, moves->count, sizeof wanted, compare_moves)
					    : NULL;
	return move ? move->later : 0;
}
