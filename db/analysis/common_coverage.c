#include "db/analysis/common_coverage.h"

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

void totals_keep_common_coverage(const struct metric_matrix *matrix, const struct matrix_test *test)
{
	for (enum event_kind kind = 0; kind < TIMED_KINDS; kind++) {
		size_t measure = measure_of_slot(matrix->measures, kind);
		narrow(test->points + measure * matrix->columns, test->cells, matrix->columns, kind);
	}
}
