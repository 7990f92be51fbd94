/* git_process.h: one running git, whose output is read line by line. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

struct git_process;

/* Unsets the variables that would lead a git that this process starts to another repository than its folder's. */
void git_forget_repository(void);

/* Runs `git WORDS` in the folder, with the lines of `input` on its standard input. `words` ends with NULL. */
MUST_USE struct error *git_start(const char *folder, const char *const *words, struct strings input,
				 struct git_process **out);
/* *line has no line end, and holds until the next call. It is NULL once git has ended well. */
MUST_USE struct error *git_read_line(struct git_process *git, char **line);
/* The same for lines that end with another character. */
MUST_USE struct error *git_read_until(struct git_process *git, char end, char **line);
/* Ends git if it still runs. */
void git_process_free(struct git_process *git);
DEFINE_DROP(git_process, git_process_free)
