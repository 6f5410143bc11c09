#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <unistd.h>

#include "harness/cli/commands.h"
#include "harness/guest/agent.h"
#include "harness/guest/init.h"
#include "harness/proc/signals.h"
#include "harness/report/report.h"
#include "lib/util/text.h"
#include "loads/loads.h"

static const struct {
	const char *name;
	enum status (*function)(int argc, char **argv);
} commands[] = {
	{ "run", command_run },		{ "report", command_report },
	{ "compare", command_compare }, { "history", command_history },
	{ "list", command_list },	{ "doctor", command_doctor },
	{ "clean", command_clean },	{ "ab", command_ab },
};

static const char help[] =
	"contest times a job, such as a kernel compile, while loads hammer a filesystem.\n"
	"\n"
	"Usage:\n"
	"  contest run [OPTION...] [LOAD...]    take samples and print the table\n"
	"  contest ab [BASE [NEW]]              in a kernel's git tree: does the patch help?\n"
	"  contest report [--format F] PATH...  tables from results files, old logs or mails\n"
	"  contest compare OLD NEW              what changed, and whether it is just noise\n"
	"  contest history PATH...              each cell over time, and where it changed\n"
	"  contest list                         jobs, loads, parameters and filesystems\n"
	"  contest doctor                       what this machine can measure\n"
	"  contest clean                        remove what a crash has left\n"
	"  contest [-k NAME] [-n N] [-t FILE] [-o FILE] [-R FILE] [-rcpbd] [LOAD...]\n"
	"                                       as contest 0.61, in a configured kernel tree\n"
	"  contest COMMAND --help, contest -r --help, contest --version\n"
	"\n"
	"Examples:\n"
	"  contest run                          in this directory; needs no root\n"
	"  contest run --guest uml --fs ext3,reiserfs,jfs,xfs\n"
	"  sudo contest run --fs ext4,xfs,btrfs\n"
	"  sudo contest run --fs ext3,xfs --job kernel --set kernel.target=init/\n";

static enum status dispatch(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "--help";

	if (argc == 1 && classic_tree_is_here())
		return command_classic(argc, argv);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (text_is(name, commands[i].name))
			return commands[i].function(argc - 1, argv + 1);
	if (text_is(name, "--version")) {
		puts("contest " CONTEST_VERSION);
		return STATUS_DONE;
	}
	if (text_is(name, "--help") || text_is(name, "-h") || text_is(name, "help")) {
		fputs(help, stdout);
		return STATUS_DONE;
	}
	if (*name == '-' || load_find(name) || load_is_group(name))
		return command_classic(argc, argv);
	return refuse_because("unknown command or load \"%s\"; see \"contest --help\"", name);
}

/* With a standard descriptor closed, a device or the results file would be printed into. */
static void occupy_standard_descriptors(void)
{
	int fd;

	while ((fd = open("/dev/null", O_RDONLY)) >= 0 && fd <= STDERR_FILENO)
		continue;
	close_at(&fd);
}

/* --bisect is sought before the parser runs, which may stop at an error. */
static bool is_bisecting(int argc, char **argv)
{
	for (int i = 2; i < argc; i++)
		if (text_starts(argv[i], "--bisect"))
			return text_is(argv[1], "ab") || text_is(argv[1], "compare");
	return false;
}

int main(int argc, char **argv)
{
	const bool bisect = is_bisecting(argc, argv);
	/* To git, the usual status of a failure or a refusal would mean that this commit is bad. */
	const enum status failed = bisect ? STATUS_BISECT_ABORT : STATUS_FAILED;
	enum status status;
	struct error err;

	occupy_standard_descriptors();
	exit_when_out_of_memory((int)failed);
	signal(SIGCHLD, SIG_DFL);
	/* The user's locale is never used, so output and parsing are the same everywhere. */
	setlocale(LC_CTYPE, "C.UTF-8");
	if (init_is_guest())
		return agent_main(argv);
	identities_use_options(recorded_option_privacy);
	status = dispatch(argc, argv);
	if (bisect && status == STATUS_REFUSED)
		status = STATUS_BISECT_ABORT;
	if (fflush(stdout) || ferror(stdout)) {
		error_set_errno(&err, "cannot write to standard output");
		error_print(&err);
		status = failed;
	}
	signals_die_if_interrupted();
	return (int)status;
}
