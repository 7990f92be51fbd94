#include "model/functions/hidden_function.h"

#include "model/binary_choice.h"
#include "model/functions/function_choice.h"

double unresolved_in_binary(const struct profile *profile, const struct event_sum *event, const struct profile *other,
			    const char *binary)
{
	AUTO_FREE enum binary_fit *fits = binaries_choose(profile, other, binary);
	double period = 0;
	vector_for_each(part, &profile->unresolved)
		if (part->binary != NO_BINARY && fits[part->binary] != FIT_NONE)
			period += (double)event_sum_cost(event, part->costs).period;
	return period;
}

bool pick_is_hidden(const struct profile_pick picks[SIDES], enum side side)
{
	const struct profile *profile = picks[side].profile;
	const struct profile_pick *other = &picks[!side];
	if (!profile || picks[side].symbol || !other->symbol)
		return false;
	struct event_sum event;
	SCOPED(error) lacks_event = event_sum_choose(profile, other->profile->events.items[other->event].name, &event);
	if (lacks_event)
		return false;
	const char *binary = other->profile->binaries.items[other->symbol->binary].path;
	double total = (double)event_sum_total(profile, &event, COVERS_ALL).period;
	return unresolved_hides(unresolved_in_binary(profile, &event, other->profile, binary),
				total * profile->threshold / 100, (double)other->symbol->costs[other->event].period);
}
