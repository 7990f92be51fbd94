#include "db/profiles/profile_writer.h"

#include "db/frames.h"
#include "db/id_pool.h"
#include "db/pg/db.h"
#include "db/profiles/number_list.h"
#include "model/profile_pack.h"

enum { COPY_BYTES = 8 << 20 };

static const char copy_details[] = "COPY profile_detail (profile_id, hits, stacks) FROM STDIN (FORMAT binary)";

/* The small parts of a profile, which wait for the ids of its run and test. */
struct waiting_profile {
	size_t test;
	int32_t test_id;
	int64_t id;
	const char *origin, *file, *error;
	bool incomplete, has_stacks;
	double threshold;
	uint64_t lost;
	struct db_array notes, binaries, build_ids;
	struct number_list checksums, binary_samples, binary_periods;
	VECTOR(struct profile_event) events;
	VECTOR(struct profile_unresolved) unresolved;
};

struct profile_writer {
	struct db *db;
	struct arena arena;
	VECTOR(struct waiting_profile) profiles;
	struct totals_writer *totals;
	struct id_pool ids;
	struct frame_compressor compressor;
	struct buffer detail_rows;
};

struct profile_writer *profile_writer_new(struct db *db)
{
	struct profile_writer *writer = NEW(struct profile_writer);
	*writer = (struct profile_writer){ .db = db, .totals = totals_writer_new(db), .ids.sequence = "profile_ids" };
	return writer;
}

void profile_writer_free(struct profile_writer *writer)
{
	if (!writer)
		return;
	vector_for_each(waiting, &writer->profiles) {
		db_array_clear(&waiting->notes);
		db_array_clear(&waiting->binaries);
		db_array_clear(&waiting->build_ids);
		number_list_clear(&waiting->checksums);
		number_list_clear(&waiting->binary_samples);
		number_list_clear(&waiting->binary_periods);
		vector_clear(&waiting->events);
		vector_clear(&waiting->unresolved);
	}
	vector_clear(&writer->profiles);
	arena_clear(&writer->arena);
	totals_writer_free(writer->totals);
	id_pool_clear(&writer->ids);
	frame_compressor_clear(&writer->compressor);
	buffer_clear(&writer->detail_rows);
	free(writer);
}

static void keep_binaries(const struct profile *profile, struct waiting_profile *waiting)
{
	size_t place = 0;
	vector_for_each(binary, &profile->binaries) {
		db_array_add(&waiting->binaries, db_text(binary->path));
		db_array_add(&waiting->build_ids, db_text(binary->build_id));
		if (binary->checksum)
			number_list_add(&waiting->checksums, (size_t)(binary - profile->binaries.items),
					binary->checksum);
		for (size_t event = 0; event < profile->events.count; event++, place++) {
			if (!cost_is_zero(binary->costs[event])) {
				number_list_add(&waiting->binary_samples, place, binary->costs[event].samples);
				number_list_add(&waiting->binary_periods, place, binary->costs[event].period);
			}
		}
	}
}

static void keep_small_parts(struct arena *arena, const struct profile *profile, struct waiting_profile *waiting)
{
	waiting->origin = profile_origin_name(profile->origin);
	waiting->file = arena_text(arena, profile->file);
	waiting->incomplete = profile->incomplete;
	waiting->has_stacks = profile->calls.count > 0;
	waiting->threshold = profile->threshold;
	waiting->lost = profile->lost;
	waiting->notes = db_array_of_texts(profile->notes);
	keep_binaries(profile, waiting);
	vector_for_each(event, &profile->events)
		vector_push(&waiting->events, { .name = arena_text(arena, event->name),
						.total = event->total,
						.below_threshold = event->below_threshold,
						.missed = event->missed });
	vector_for_each(part, &profile->unresolved)
		vector_push(&waiting->unresolved,
			    { .binary = part->binary,
			      .reason = part->reason,
			      .costs = arena_copy(arena, part->costs, profile->events.count * sizeof *part->costs) });
}

/* Hits and stacks may be large, so they do not wait. */
static struct error *write_detail(struct profile_writer *writer, const struct waiting_profile *waiting,
				  const struct profile *profile)
{
	AUTO_BUFFER packed = { 0 };
	AUTO_BUFFER hits = { 0 };
	profile_pack_hits(profile, &packed);
	struct bytes frame = frame_compress(&writer->compressor, buffer_bytes(&packed));
	buffer_add(&hits, frame.data, frame.size);
	struct db_value stacks = db_null(DB_BYTES);
	if (waiting->has_stacks) {
		packed.size = 0;
		profile_pack_stacks(profile, &packed);
		stacks = db_bytes(frame_compress(&writer->compressor, buffer_bytes(&packed)));
	}
	db_copy_row(&writer->detail_rows, DB_ARGS(db_i64(waiting->id), db_bytes(buffer_bytes(&hits)), stacks));
	return writer->detail_rows.size >= COPY_BYTES ? db_copy(writer->db, copy_details, &writer->detail_rows) : NULL;
}

struct error *profile_writer_add(struct profile_writer *writer, size_t test, const struct profile *profile,
				 const char *error)
{
	struct waiting_profile *waiting = vector_add(&writer->profiles);
	*waiting = (struct waiting_profile){ .test = test,
					     .error = arena_text(&writer->arena, error),
					     .notes.type = DB_TEXT,
					     .binaries.type = DB_TEXT,
					     .build_ids.type = DB_TEXT };
	TRY(id_pool_next(writer->db, &writer->ids, &waiting->id));
	if (!profile)
		return NULL;
	keep_small_parts(&writer->arena, profile, waiting);
	TRY(totals_writer_add(writer->totals, test, profile));
	return write_detail(writer, waiting, profile);
}

static void add_profile_row(int64_t run, struct waiting_profile *waiting, struct buffer *rows)
{
	db_copy_row(rows,
		    DB_ARGS(db_i64(run), db_i32(waiting->test_id), db_i64(waiting->id), db_text(waiting->origin),
			    db_text(waiting->file), db_text(waiting->error), db_bool(waiting->incomplete),
			    db_bool(waiting->has_stacks), db_double(waiting->threshold), db_u64(waiting->lost),
			    waiting->notes.count ? db_array(&waiting->notes) : db_null(DB_TEXT),
			    db_array(&waiting->binaries), db_array(&waiting->build_ids),
			    db_text(buffer_text(&waiting->binary_samples.text)),
			    db_text(buffer_text(&waiting->binary_periods.text)),
			    db_text(waiting->checksums.text.size ? buffer_text(&waiting->checksums.text) : NULL)));
}

static void add_event_rows(int64_t run, struct waiting_profile *waiting, struct buffer *rows)
{
	vector_for_each(event, &waiting->events)
		db_copy_row(rows, DB_ARGS(db_i64(run), db_i32(waiting->test_id),
					  db_i16((int16_t)(event - waiting->events.items)), db_text(event->name),
					  db_i64((int64_t)event->total.samples), db_u64(event->total.period),
					  db_i64((int64_t)event->below_threshold.samples),
					  db_u64(event->below_threshold.period),
					  event->missed == 0 ? db_null(DB_DOUBLE) : db_double(event->missed)));
}

/* The first event always has its row, so that no position goes missing. */
static void add_unresolved_rows(int64_t run, struct waiting_profile *waiting, struct buffer *rows)
{
	vector_for_each(part, &waiting->unresolved)
		for (size_t event = 0; event < waiting->events.count; event++)
			if (event == 0 || !cost_is_zero(part->costs[event]))
				db_copy_row(rows, DB_ARGS(db_i64(run), db_i32(waiting->test_id),
							  db_i32((int32_t)(part - waiting->unresolved.items)),
							  db_i16((int16_t)event),
							  part->binary == NO_BINARY ? db_null(DB_I32)
										    : db_i32((int32_t)part->binary),
							  db_text(unresolved_reason_name(part->reason)),
							  db_i64((int64_t)part->costs[event].samples),
							  db_u64(part->costs[event].period)));
}

static int compare_test_ids(const void *a, const void *b)
{
	return COMPARE(((const struct waiting_profile *)a)->test_id, ((const struct waiting_profile *)b)->test_id);
}

struct error *profile_writer_finish(struct profile_writer *writer, const struct profile_target *target)
{
	static const struct {
		void (*add_rows)(int64_t run, struct waiting_profile *waiting, struct buffer *rows);
		const char *sql;
	} tables[] = {
		{ .add_rows = add_profile_row,
		  .sql = "COPY profile (run_id, test_id, id, origin, file, error, incomplete, has_stacks, threshold, lost,"
			 "  notes, binaries, build_ids, binary_samples, binary_periods, checksums)"
			 " FROM STDIN (FORMAT binary)" },
		{ .add_rows = add_event_rows,
		  .sql = "COPY profile_event (run_id, test_id, position, name, samples, period, below_samples, below_period,"
			 " missed)"
			 " FROM STDIN (FORMAT binary)" },
		{ .add_rows = add_unresolved_rows,
		  .sql = "COPY profile_unresolved (run_id, test_id, position, event, binary_position, reason, samples, period)"
			 " FROM STDIN (FORMAT binary)" },
	};
	if (!writer->profiles.count)
		return NULL;
	vector_for_each(waiting, &writer->profiles)
		waiting->test_id = (int32_t)target->test_ids[waiting->test];
	/* Rows that arrive in the order of their index leave its pages full. */
	vector_sort(&writer->profiles, compare_test_ids);
	AUTO_BUFFER rows = { 0 };
	for (size_t table = 0; table < COUNT_OF(tables); table++) {
		vector_for_each(waiting, &writer->profiles)
			tables[table].add_rows(target->run, waiting, &rows);
		TRY(db_copy(writer->db, tables[table].sql, &rows));
	}
	TRY(db_copy(writer->db, copy_details, &writer->detail_rows));
	return totals_writer_finish(writer->totals, target);
}
