#include "compare/paired.h"

#include "compare/stats.h"

#define ERROR_RATE 0.05
#define NOTABLE_MEAN_CHANGE 0.1
#define MEAN_DEVIATIONS 3

/*
 * How much likelier `heads` in `count` throws are for a coin of unknown bias than for a fair one, as a logarithm. For a
 * fair coin that ratio is a martingale, so by Ville's inequality it ever reaches 1 / p with a chance of at most p.
 */
static double log_evidence(size_t heads, size_t count)
{
	return (double)count * M_LN2 + lgamma((double)heads + 1) + lgamma((double)(count - heads) + 1) -
	       lgamma((double)count + 2);
}

/* A program that is far slower in some of its runs only has the same median. */
static void judge_mean(struct value_pairs pairs, struct paired_change *change)
{
	double befores = 0, sum = 0, squares = 0;
	vector_for_each(pair, &pairs) {
		befores += pair->before;
		sum += pair->after - pair->before;
		squares += square(pair->after - pair->before);
	}
	if (!(fabs(sum) > NOTABLE_MEAN_CHANGE * befores))
		return;
	change->is_sure = false;
	if (fabs(sum) > MEAN_DEVIATIONS * sqrt(squares))
		change->mean_change = sum / befores;
}

struct paired_change paired_judge(struct value_pairs pairs, double least_change)
{
	size_t count = pairs.count, confused = 0;
	AUTO_FREE double *ratios = xcalloc(count, sizeof *ratios);
	AUTO_FREE double *befores = xcalloc(count, sizeof *befores);
	for (size_t i = 0; i < count; i++)
		ratios[i] = log(pairs.items[i].after / pairs.items[i].before);
	double size = median(ratios, count), least = log1p(least_change);
	for (size_t i = 0; i < count; i++) {
		befores[i] = sqrt(pairs.items[i].before * pairs.items[i].after / exp(size));
		confused += fabs(ratios[i] - size) > fabs(size) / 2;
	}

	/* A ratio is ruled out if fewer than so many pairs lie on one side of it. */
	size_t fewest = count_before(count / 2, heads, log_evidence(heads, count) >= -log(ERROR_RATE));
	double low = fewest ? nth_smallest(ratios, count, fewest - 1) : NAN;
	double high = fewest ? nth_smallest(ratios, count, count - fewest) : NAN;
	double before = median(befores, count);
	struct paired_change change = { .pairs = count,
					.before = before,
					.after = before * exp(size),
					.ratio = exp(size),
					.low = exp(low),
					.high = exp(high),
					.confusion = ((double)confused / 2 + 1) / ((double)count + 2) };
	if (!fewest)
		change.finding = FINDING_TOO_FEW_SAMPLES;
	else if (low > 0 || high < 0)
		change.finding = fabs(size) < least ? FINDING_TOO_SMALL : FINDING_CHANGED;
	if (change.finding == FINDING_CHANGED)
		change.verdict = verdict_of(size);
	change.is_sure = change.verdict ? high - low <= fabs(size) : low > -least && high < least;
	if (!change.verdict)
		judge_mean(pairs, &change);
	return change;
}

double paired_share(const struct paired_change *part, const struct paired_change *whole)
{
	return part->verdict ? log(part->ratio) / log(whole->ratio) : 0;
}
