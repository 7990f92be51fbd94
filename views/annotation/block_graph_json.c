/* block_graph_json.c: writes the JSON that views/annotation/block_graph.h describes. */
#include "base/json_stream.h"
#include "views/annotation/annotation_json.h"
#include "views/annotation/block_graph.h"
#include "views/profile_json.h"

/* A block with this percentage of the function shows more of its instructions. */
#define DETAILED_PERCENT 3.0
enum { MOST_SHOWN_IN_DETAIL = 16, MOST_SHOWN = 5 };

struct ranked_instruction {
	uint32_t index;
	bool is_last, is_marked;
	uint64_t period;
};

static int compare_ranks(const void *left, const void *right)
{
	const struct ranked_instruction *a = left, *b = right;
	return COMPARE(b->is_last, a->is_last)		 ?: COMPARE(b->period, a->period)
	       ?: COMPARE(b->is_marked, a->is_marked) ?: COMPARE(a->index, b->index);
}

static int compare_indexes(const void *left, const void *right)
{
	return COMPARE(((const struct ranked_instruction *)left)->index,
		       ((const struct ranked_instruction *)right)->index);
}

/* A sample often lands behind the instruction that took the time, so the one before a hot one is shown too. */
static void write_instructions(const struct annotated_version *version, const struct graph_box *box, struct buffer *out)
{
	const struct instruction *instructions = &version->listing->instructions.items[box->block.first];
	uint32_t count = box->is_folded ? 0 : box->block.count;
	size_t event = version->pick.event;
	AUTO_FREE struct ranked_instruction *ranking = xcalloc(count + 1, sizeof *ranking);
	for (uint32_t i = 0; i < count; i++)
		ranking[i] = (struct ranked_instruction){
			.index = i,
			.is_last = i + 1 == count,
			.is_marked = instructions[i].is_marked,
			.period = MAX(instructions[i].costs[event].period,
				      instructions[MIN(i + 1, count - 1)].costs[event].period / 2)
		};
	bool is_detailed = cost_percent(box->cost, version->pick.symbol->costs[event]) >= DETAILED_PERCENT;
	size_t shown = MIN(count, is_detailed ? MOST_SHOWN_IN_DETAIL : MOST_SHOWN);
	qsort(ranking, count, sizeof *ranking, compare_ranks);
	qsort(ranking, shown, sizeof *ranking, compare_indexes);
	stream_open(out, "instructions", '[');
	for (size_t i = 0; i < shown; i++) {
		stream_open(out, NULL, '{');
		stream_integer(out, "index", ranking[i].index);
		annotation_write_instruction(out, &instructions[ranking[i].index], event);
		stream_close(out, '}');
	}
	stream_close(out, ']');
}

static void write_box(const struct annotated_version *version, const struct graph_box *box, struct buffer *out)
{
	static const char *const exits[] = {
		[EXIT_RETURN] = "return", [EXIT_JUMP] = "jump", [EXIT_STOP] = "stop", [EXIT_UNKNOWN] = "unknown"
	};
	const struct listing *listing = version->listing;
	const struct block *block = &box->block;
	const struct instruction *first = &listing->instructions.items[block->first];
	bool is_last = block->first + block->count == listing->instructions.count;
	stream_open(out, NULL, '{');
	stream_text(out, "kind",
		    box->is_folded     ? "folded"
		    : block->is_filler ? "filler"
		    : block->count     ? "code"
				       : "table");
	annotation_write_address(out, "address", first->address);
	annotation_write_address(out, "end",
				 is_last ? listing_address_at(listing, listing->length) : first[block->count].address);
	profile_json_write_count(out, "block_count", box->block_count);
	profile_json_write_count(out, "instruction_count", block->count);
	profile_json_write_cost(out, box->cost);
	stream_bool(out, "entered", block->is_entered);
	stream_bool(out, "marked", box->is_marked);
	stream_open(out, "exits", '[');
	for (size_t exit = EXIT_RETURN; exit < COUNT_OF(exits); exit++)
		if (box->exits >> exit & 1)
			stream_text(out, NULL, exits[exit]);
	stream_close(out, ']');
	write_instructions(version, box, out);
	stream_close(out, '}');
}

void block_graph_write(const struct block_graph *graph, enum side side, struct buffer *out)
{
	static const char *const kinds[] = { [EDGE_NEXT] = "next", [EDGE_JUMP] = "jump", [EDGE_TABLE] = "table" };
	struct profile_pick pick = graph->version->pick;
	stream_open(out, NULL, '{');
	stream_text(out, "name", pick.symbol->name);
	annotation_write_event(out, pick.profile->events.items[pick.event].name);
	stream_text(out, "side", side == BEFORE ? "before" : "after");
	annotation_write_version(out, "version", graph->version);
	profile_json_write_count(out, "block_count", graph->block_count);
	stream_bool(out, "limited", graph->is_limited);
	stream_open(out, "blocks", '[');
	vector_for_each(box, &graph->boxes)
		write_box(graph->version, box, out);
	stream_close(out, ']');
	stream_open(out, "edges", '[');
	vector_for_each(edge, &graph->edges) {
		stream_open(out, NULL, '{');
		stream_integer(out, "from", edge->from);
		stream_integer(out, "to", edge->to);
		stream_text(out, "kind", kinds[edge->kind]);
		stream_bool(out, "back", edge->is_back);
		stream_close(out, '}');
	}
	stream_close(out, ']');
	stream_close(out, '}');
}
