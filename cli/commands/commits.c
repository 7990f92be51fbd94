/* commits.c: the command that teaches a repository's history. */
#include "base/text.h"
#include "bot/git.h"
#include "cli/checkout.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/print/print.h"
#include "cli/remote.h"

static struct error *find_tips(const char *folder, struct strings revisions, struct arena *arena, struct strings *out)
{
	const char **hashes = arena_alloc(arena, revisions.count, sizeof *hashes);
	TRY(git_resolve(folder, revisions, arena, hashes));
	for (size_t i = 0; i < revisions.count; i++)
		if (!hashes[i])
			return error_new(ERR_NOT_FOUND, "%s has no commit %s", folder, revisions.items[i]);
	*out = (struct strings){ hashes, revisions.count };
	return NULL;
}

static struct error *add(struct args *args)
{
	const char *folder = args_text(args, "repo") ?: ".", *server = args_text(args, "server"), *head = "HEAD";
	AUTO_ARENA arena = { 0 };
	struct strings tips;
	TRY(checkout_check(folder));
	TRY(find_tips(folder, args->operands.count ? args->operands : (struct strings){ &head, 1 }, &arena, &tips));

	SCOPED(db) db = NULL;
	SCOPED(remote) remote = NULL;
	TRY(server ? remote_open(server, &remote) : database_open(args, &db));
	struct commit_target target = { .db = db, .remote = remote };
	struct teaching_summary summary;
	size_t reordered;
	TRY(teach_commits(target, folder, tips, &summary));
	TRY(teaching_place_runs(target, &reordered));
	if (args_flag(args, "json")) {
		AUTO_JSON result =
			json_pack("{sI sI}", "added", (json_int_t)summary.added, "reordered", (json_int_t)reordered);
		print_json(result);
	} else {
		print_line("%zu new commit%s; the runs of %zu series changed places", summary.added,
			   plural(summary.added), reordered);
	}
	return NULL;
}

const struct command commits_add_command = {
	.name = "commits add",
	.operands = "[REV...]",
	.most_operands = ANY_NUMBER,
	.summary = "teach a git history, and put the stored runs in its order",
	.details =
		"It sends the hashes, parents, times and subjects of each REV (default: HEAD) and its ancestors, as far as "
		"they are new, and fills the gaps that shallow clones have left. It is for bots that send only a hash, "
		"such as LNT's clients: run it whenever the clone has been fetched. Name the branches that have runs too.\n\n"
		"Runs that move are analysed again. Entries that were confirmed or triaged are kept.",
	.example = "perfledger commits add --repo llvm-project origin/main origin/release/18.x\n"
		   "perfledger commits add --repo llvm-project --server https://perf.example.org",
	.options = OPTIONS({ .name = "repo", .value = "DIR", .help = "the repository (default: the current folder)" },
			   { .name = "server",
			     .value = "URL",
			     .help = "teach this server, with the token in PERFLEDGER_TOKEN, and use no database" },
			   OPTION_JSON),
	.run = add,
};
