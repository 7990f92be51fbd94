#include "views/hotspots_json.h"

#include <math.h>

#include "base/json_stream.h"

static void write_symbol(const struct event_change *event, const struct symbol_change *change, struct buffer *out)
{
	stream_open(out, NULL, '{');
	stream_text(out, "binary", change->symbol->binary);
	stream_text(out, "name", change->symbol->name);
	stream_number(out, "before", change->absent[BEFORE] ? NAN : change->cost[BEFORE]);
	stream_number(out, "after", change->absent[AFTER] ? NAN : change->cost[AFTER]);
	stream_text(out, "verdict", verdict_name(change->verdict));
	stream_text(out, "finding", finding_name(change->finding));
	stream_ratio(out, "ratio", change->ratio);
	stream_ratio(out, "low", change->low);
	stream_ratio(out, "high", change->high);
	stream_ratio(out, "part", change->excess / event->total[BEFORE]);
	if (change->absent[BEFORE] || change->absent[AFTER])
		stream_number(out, "at_most", floor(change->cost[change->absent[BEFORE] ? BEFORE : AFTER]));
	if (change->moved_with)
		stream_text(out, "moved_with", change->moved_with);
	if (change->cause)
		stream_text(out, "cause", change->cause);
	stream_close(out, '}');
}

static void write_event(const struct event_change *event, bool is_main, size_t most_symbols, struct buffer *out)
{
	stream_open(out, NULL, '{');
	stream_text(out, "name", event->name);
	if (event_unit(event->name))
		stream_text(out, "unit", event_unit(event->name));
	stream_bool(out, "main", is_main);
	stream_number(out, "before", event->total[BEFORE]);
	stream_number(out, "after", event->total[AFTER]);
	stream_ratio(out, "ratio", event->total[AFTER] / event->total[BEFORE]);
	stream_text(out, "verdict", verdict_name(event->verdict));
	stream_text(out, "finding", finding_name(event->finding));
	stream_ratio(out, "shift", event->shift);
	stream_bool(out, "shift_is_real", event->shift_is_real);
	stream_number(out, "unresolved_before", event->unresolved[BEFORE]);
	stream_number(out, "unresolved_after", event->unresolved[AFTER]);
	stream_open(out, "symbols", '[');
	for (size_t i = 0; i < event->symbol_count; i++)
		if (i < most_symbols || event->symbols[i].verdict != VERDICT_UNCHANGED)
			write_symbol(event, &event->symbols[i], out);
	stream_close(out, ']');
	stream_close(out, '}');
}

void hotspots_write(const struct hotspots *hotspots, size_t most_symbols, struct buffer *out)
{
	stream_open(out, "events", '[');
	for (size_t i = 0; hotspots && i < hotspots->event_count; i++)
		write_event(&hotspots->events[i], &hotspots->events[i] == hotspots->main_event, most_symbols, out);
	stream_close(out, ']');
}

void hotspots_write_culprit(const struct hotspots *hotspots, const struct symbol_change *culprit, const char *key,
			    struct buffer *out)
{
	if (!culprit) {
		stream_value(out, key, NULL);
		return;
	}
	stream_open(out, key, '{');
	stream_text(out, "binary", culprit->symbol->binary);
	stream_text(out, "name", culprit->symbol->name);
	stream_text(out, "event", hotspots->main_event->name);
	stream_ratio(out, "ratio", culprit->ratio);
	stream_ratio(out, "part", culprit->excess / hotspots->main_event->total[BEFORE]);
	stream_close(out, '}');
}
