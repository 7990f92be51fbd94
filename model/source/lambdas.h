/* lambdas.h: C++ lambdas among inlined calls, whose names do not say which is which. */
#pragma once

#include "model/code.h"

/* g++ calls most of them just "operator()", as it does that method of a local class. The name may be NULL. */
bool lambda_is_unnamed(const char *raw_name);
/* The others have a mangled name with a number, which changes when one is added above them. The name may be NULL. */
bool lambda_is_numbered(const char *raw_name);
/* Whether it has the number of a lambda other than itself, as a template's instance does. The name may be NULL. */
bool name_depends_on_lambda(const char *raw_name);

/* Gives the unnamed ones that lack a first line, as with -g1, the first line of their code. */
void lambdas_set_first_lines(struct code *code);
