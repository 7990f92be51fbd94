#include "views/comparison/events_json.h"

#include "base/json_stream.h"
#include "views/json_reading.h"

static void write_symbol(const struct symbol_comparison *symbol, struct buffer *out)
{
	stream_open(out, NULL, '{');
	stream_text(out, "binary", symbol->binary);
	stream_text(out, "name", symbol->name);
	function_names_write(symbol->source_file, symbol->aliases, out);
	stream_number(out, "before", symbol->before);
	stream_number(out, "after", symbol->after);
	stream_text(out, "verdict", verdict_name(symbol->verdict));
	stream_text(out, "finding", finding_name(symbol->finding));
	stream_number(out, "ratio", symbol->ratio);
	stream_number(out, "low", symbol->low);
	stream_number(out, "high", symbol->high);
	stream_number(out, "shift", symbol->shift);
	stream_number(out, "part", symbol->part);
	stream_number(out, "size_before", symbol->size_before);
	stream_number(out, "size_after", symbol->size_after);
	function_code_write(symbol->code_is_known, symbol->same_code, symbol->place, out);
	if (!isnan(symbol->at_most))
		stream_number(out, "at_most", symbol->at_most);
	if (symbol->moved_with)
		stream_text(out, "moved_with", symbol->moved_with);
	if (symbol->cause != CAUSE_UNKNOWN)
		stream_text(out, "cause", cause_name(symbol->cause));
	stream_close(out, '}');
}

static void write_pmus(const struct event_comparison *event, struct buffer *out)
{
	stream_open(out, "pmus", '[');
	vector_for_each(pmu, &event->pmus) {
		stream_open(out, NULL, '{');
		stream_text(out, "name", pmu->name);
		stream_number(out, "before", pmu->before);
		stream_number(out, "after", pmu->after);
		stream_close(out, '}');
	}
	stream_close(out, ']');
}

void event_comparison_write(const struct event_comparison *event, struct buffer *out)
{
	stream_open(out, NULL, '{');
	stream_text(out, "name", event->name);
	if (event->unit)
		stream_text(out, "unit", event->unit);
	stream_bool(out, "main", event->main);
	stream_number(out, "before", event->before);
	stream_number(out, "after", event->after);
	stream_number(out, "ratio", event->ratio);
	stream_text(out, "verdict", verdict_name(event->verdict));
	stream_text(out, "finding", finding_name(event->finding));
	stream_number(out, "shift", event->shift);
	stream_bool(out, "shift_is_real", event->shift_is_real);
	stream_number(out, "unresolved_before", event->unresolved_before);
	stream_number(out, "unresolved_after", event->unresolved_after);
	stream_number(out, "missed_before", event->missed_before);
	stream_number(out, "missed_after", event->missed_after);
	if (event->pmus.count)
		write_pmus(event, out);
	stream_open(out, "symbols", '[');
	vector_for_each(symbol, &event->symbols)
		write_symbol(symbol, out);
	stream_close(out, ']');
	stream_close(out, '}');
}

static struct place read_place(const json_t *object, struct arena *arena)
{
	return (struct place){ .inlined = optional_text_at(object, "inlined", arena),
			       .line = optional_text_at(object, "line", arena) };
}

struct aliases aliases_read(const json_t *object, struct arena *arena)
{
	struct aliases aliases = { 0 };
	READ_LIST(&aliases, object, "aliases", read_text, arena);
	return aliases;
}

struct culprit culprit_read(const json_t *object, struct arena *arena)
{
	if (!json_is_object(object))
		return (struct culprit){ 0 };
	return (struct culprit){
		.binary = text_at(object, "binary", arena),
		.source_file = optional_text_at(object, "source_file", arena),
		.aliases = aliases_read(object, arena),
		.name = text_at(object, "name", arena),
		.event = text_at(object, "event", arena),
		.ratio = number_at(object, "ratio"),
		.part = number_at(object, "part"),
		.code_is_known = json_is_boolean(json_object_get(object, "same_code")),
		.same_code = flag_at(object, "same_code"),
		.place = read_place(object, arena),
	};
}

static struct symbol_comparison read_symbol(const json_t *object, struct arena *arena)
{
	return (struct symbol_comparison){
		.binary = text_at(object, "binary", arena),
		.source_file = optional_text_at(object, "source_file", arena),
		.aliases = aliases_read(object, arena),
		.name = text_at(object, "name", arena),
		.before = number_at(object, "before"),
		.after = number_at(object, "after"),
		.verdict = verdict_named(json_get_text(object, "verdict")),
		.finding = finding_named(json_get_text(object, "finding")),
		.ratio = number_at(object, "ratio"),
		.low = number_at(object, "low"),
		.high = number_at(object, "high"),
		.shift = number_at(object, "shift"),
		.part = number_at(object, "part"),
		.code_is_known = json_is_boolean(json_object_get(object, "same_code")),
		.same_code = flag_at(object, "same_code"),
		.place = read_place(object, arena),
		.size_before = number_at(object, "size_before"),
		.size_after = number_at(object, "size_after"),
		.at_most = number_at(object, "at_most"),
		.moved_with = optional_text_at(object, "moved_with", arena),
		.cause = cause_named(json_get_text(object, "cause")),
	};
}

static struct pmu_comparison read_pmu(const json_t *object, struct arena *arena)
{
	return (struct pmu_comparison){
		.name = text_at(object, "name", arena),
		.before = number_at(object, "before"),
		.after = number_at(object, "after"),
	};
}

struct event_comparison event_comparison_read(const json_t *object, struct arena *arena)
{
	struct event_comparison event = {
		.name = text_at(object, "name", arena),
		.unit = optional_text_at(object, "unit", arena),
		.main = flag_at(object, "main"),
		.before = number_at(object, "before"),
		.after = number_at(object, "after"),
		.ratio = number_at(object, "ratio"),
		.verdict = verdict_named(json_get_text(object, "verdict")),
		.finding = finding_named(json_get_text(object, "finding")),
		.shift = number_at(object, "shift"),
		.shift_is_real = flag_at(object, "shift_is_real"),
		.unresolved_before = number_at(object, "unresolved_before"),
		.unresolved_after = number_at(object, "unresolved_after"),
		.missed_before = number_at(object, "missed_before"),
		.missed_after = number_at(object, "missed_after"),
	};
	READ_LIST(&event.pmus, object, "pmus", read_pmu, arena);
	READ_LIST(&event.symbols, object, "symbols", read_symbol, arena);
	return event;
}
