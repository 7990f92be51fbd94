/*
 * deferred_chains.h: joins samples to the user parts of their call chains. For one thread.
 *
 * With `--call-graph fp,defer`, a sample's chain ends in a cookie. The user's frames come in a record of their own with
 * that cookie, when the thread leaves the kernel. One record may serve many samples, may stand before them in the file
 * if another CPU wrote it, and may be lost.
 */
#pragma once

#include "resolver/perf/reader.h"

/* The arguments last for the call. */
typedef void take_sample(void *context, const struct sample *sample, const struct sample_detail *detail);

struct deferred_chains;

/* `take` gets every sample once, in any order. */
struct deferred_chains *deferred_chains_new(const struct reader *reader, take_sample *take, void *context);
void deferred_chains_free(struct deferred_chains *deferred);
DEFINE_DROP(deferred_chains, deferred_chains_free)

/* Takes each entry of a batch in turn. */
MUST_USE struct error *deferred_chains_add(struct deferred_chains *deferred, const struct sample *sample,
					   const struct sample_detail *detail);
/* Passes on the samples that still wait. *unjoined is the number of all those whose user part is not in the file. */
MUST_USE struct error *deferred_chains_finish(struct deferred_chains *deferred, uint64_t *unjoined);
