/* hotspots.h: the functions of each event, for one test of a comparison. */
#pragma once

#include "cli/print/document.h"
#include "views/comparison/result.h"

void test_events_print(struct document *document, const struct test_comparison *test);
/* As place_text(). */
const char *document_place(struct document *document, struct place place);
/* The verdict or, if there is none, the reason. */
const char *conclusion_text(struct document *document, enum verdict verdict, enum finding finding);
