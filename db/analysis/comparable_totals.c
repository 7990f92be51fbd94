#include "db/analysis/comparable_totals.h"

static void narrow(struct point *totals, const struct matrix_cell *cells, size_t columns, enum event_kind kind)
{
	enum coverage common = COVERS_ALL;
	for (size_t column = columns; column--;)
		if (totals[column].samples && common & cells[column].coverage[kind].covers)
			common &= cells[column].coverage[kind].covers;
	for (size_t column = 0; column < columns; column++) {
		if (!totals[column].samples || cells[column].coverage[kind].covers == common)
			continue;
		totals[column].best *= total_share_in(cells[column].coverage[kind], common);
		if (totals[column].best == 0)
			totals[column] = (struct point){ 0 };
	}
}

/* The others stay unknown: a program's checksum also changes when one of its binaries is sampled more, or less. */
static void mark_last_program(struct point *totals, const struct matrix_cell *cells, size_t columns)
{
	uint32_t last = 0;
	for (size_t column = 0; column < columns; column++) {
		if (totals[column].binary)
			return;
		last = cells[column].program ?: last;
	}
	for (size_t column = 0; column < columns; column++)
		if (totals[column].samples && cells[column].program == last)
			totals[column].binary = last;
}

void totals_make_comparable(const struct metric_matrix *matrix, const struct matrix_test *test)
{
	bool has_profile = false;
	for (size_t column = 0; column < matrix->columns; column++)
		has_profile |= test->cells[column].has_profile;
	for (enum event_kind kind = 0; has_profile && kind < TIMED_KINDS; kind++) {
		struct point *totals = test->points + measure_of_slot(matrix->measures, kind) * matrix->columns;
		narrow(totals, test->cells, matrix->columns, kind);
		mark_last_program(totals, test->cells, matrix->columns);
	}
}
