#include "base/packing.h"
#include "model/functions/frame_functions.h"
#include "model/profile_pack.h"
#include "tests/support/unit.h"

enum { FLUSH_A, FLUSH_B, PARSE, FUNCTIONS };
static const char *const names[FUNCTIONS] = { "flush", "flush", "parse" };
static const char *const files[FUNCTIONS] = { "a.c", "b.c", "a.c" };

/* It lists the three statics, and has a frame for each in stacks of that stored version. */
static struct profile *stored_profile(unsigned version)
{
	struct profile *profile = profile_new("test", ORIGIN_PERF);
	vector_push(&profile->events, { .name = "cycles" });
	vector_push(&profile->binaries, { .path = "app", .costs = profile_new_costs(profile) });
	AUTO_BUFFER packed = { 0 };
	buffer_add_varint(&packed, version);
	buffer_add_varint(&packed, FUNCTIONS);
	for (size_t i = 0; i < FUNCTIONS; i++) {
		vector_push(&profile->symbols, { .name = names[i],
						 .raw_name = names[i],
						 .source_file = files[i],
						 .costs = profile_new_costs(profile) });
		pack_text(&packed, "app");
		pack_text(&packed, names[i]);
		pack_text(&packed, NULL);
		if (version > 0) {
			pack_text(&packed, files[i]);
			buffer_add_varint(&packed, false);
		}
	}
	buffer_add_varint(&packed, 0);
	assert_ok(profile_unpack_stacks((struct bytes){ (const uint8_t *)packed.data, packed.size }, profile));
	return profile;
}

TEST(namesakes_add_up_only_beside_stacks_without_source_files)
{
	for (unsigned version = 0; version <= 1; version++) {
		SCOPED(profile) before = stored_profile(version);
		SCOPED(profile) after = stored_profile(1);
		AUTO_PAIRING pairing = { 0 };
		pairing_init(&pairing, before, after);
		struct frame_functions functions = frame_functions_of(&pairing);
		const uint32_t *later = functions.of_frame[AFTER];
		assert_memory_equal(functions.of_frame[BEFORE], later, FUNCTIONS * sizeof *later);
		assert_non_null(functions.list.items[later[PARSE]].symbol);
		assert_null(functions.list.items[later[PARSE]].source_file);
		const struct frame_function *flush = &functions.list.items[later[FLUSH_B]];
		assert_int_equal(later[FLUSH_A] == later[FLUSH_B], version == 0);
		assert_int_equal(flush->symbol == NULL, version == 0);
		assert_string_equal(flush->source_file ?: "", version ? "b.c" : "");
	}
}

RUN_TESTS(cmocka_unit_test(namesakes_add_up_only_beside_stacks_without_source_files))
