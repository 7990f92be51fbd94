/*
 * warming.h: asks for the comparisons that the daily report and the latest runs' pages will ask for, so that their
 * first visitor finds them kept (views/kept_answers.h). It asks as any reader does, one at a time.
 */
#pragma once

/* Needs a running server. Returns once the descriptor is readable. Failures are left for a visitor to be told of. */
void warm_comparisons_until(int stop_fd);
