/* file_names.h: what the name of a file in a run's folder says about it. Names may have folders in front. */
#pragma once

#include "base/util.h"

/* Each of these five gives NULL if the name is not of that kind. The caller frees the result. */

/* The name without .perf_data, .perf.data, .data or .xray; for xray-log.PROGRAM.XXXXXX, the program. */
char *name_without_recording_ending(const char *name);
/* The name without .gz, .bz2, .xz or .zst. */
char *name_without_compression(const char *name);
/* The same for the compressions that cannot be read, such as .lz4. */
char *name_without_other_compression(const char *name);
/* The file that x~, x.bak, #x# and their like are copies of. */
char *name_of_original(const char *name);
/* The same for "x copy.json" and x.old.json, which are copies only if that file is there too. */
char *name_of_likely_original(const char *name);

bool is_recording_name(const char *name);
/* x.data, as benchmarks also call their input files. */
bool is_ambiguous_recording_name(const char *name);
/* report.json or report.plist, which are reports whatever they hold. */
bool is_report_name(const char *name);
/* Such as "results" or "timings". */
bool has_results_word(const char *name);
/* It has such a word, and is no log or source. */
bool is_results_name(const char *name);
/* It ends as the files of results do: .txt, .json, .csv and so on. */
bool is_data_name(const char *name);
/* Such as old.txt or baseline.json, which people keep beside a harness's output to compare with. */
bool is_baseline_name(const char *name);
/* A README or another page of documentation, which may quote results. */
bool is_document_name(const char *name);
bool is_table_name(const char *name);
bool is_log_name(const char *name);
bool is_in_log_folder(const char *name);
bool is_recordings_folder_name(const char *name);
/* A source, an object file or another part of a build tree. */
bool is_build_file_name(const char *name);
/* What lit keeps of one test in its Output folder. */
bool is_lit_output_name(const char *name);
/* It is under a folder of benchmarks' inputs. */
bool is_input_name(const char *name);
/* The summaries that `lnt runtest` writes beside its report, and lit's and Ninja's notes of how long work took. */
bool is_summary_name(const char *name);
bool is_archive_name(const char *name);
/* A program or a document that is a zip archive inside. */
bool is_package_name(const char *name);
/* What an operating system or a version control system leaves in folders. */
bool is_system_file_name(const char *name);
