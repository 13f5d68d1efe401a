/* SPDX-License-Identifier: GPL-2.0 */
/* The command line: verbs, their options, and what the common ones set. */
#ifndef BLOODTEST_CLI_H
#define BLOODTEST_CLI_H

#include <stdio.h>

#include "core/table.h"

#define TOOL_VERSION	"1.0"

#define STATUS_OK	0
#define STATUS_FAILED	1
#define STATUS_USAGE	2

/* Groups of options. A verb takes whole groups, and the options that name it. */
#define FOR_CAPTURE	BIT(0)	/* how to measure: -d, --source, --no-profile */
#define FOR_SCOPE	BIT(1)	/* whom to look at: --pid, --cgroup */
#define FOR_JUDGING	BIT(2)	/* what is normal: --range */
#define FOR_REPORT	BIT(3)	/* a report on one checkup: --check */
#define FOR_FORMAT	BIT(4)	/* --format, --all */
#define FOR_OUTPUT	BIT(5)	/* -o */
#define FOR_COMMAND	BIT(6)	/* -- COMMAND */

struct text;

struct verb {
	int order;			/* 10 the default, 20 record, 30 report, then others */
	const char *name;		/* "" for the default */
	const char *usage;		/* what follows the name: "[OPTIONS] OLD NEW" */
	const char *help;		/* one line */
	unsigned int takes;		/* FOR_* */
	int nr_args;
	int (*run)(char **args);	/* returns the exit status */
};

struct cli_option {
	int order;			/* in --help: 1xx common, 2xx profile, 3xx vitals... */
	const char *name;		/* without the dashes */
	char letter;			/* or 0 */
	const char *value;		/* "FILE"; NULL if it takes none */
	const char *help;		/* is wrapped to fit */
	void (*more_help)(struct text *text, int indent);	/* optional */
	unsigned int group;		/* FOR_*, or 0 */
	const char *verb;		/* a verb that takes it whatever its groups, or NULL */
	bool early;			/* is set before any other can be refused */
	/* Returns 0, or fail(), which is bad usage. @value lasts for ever. */
	int (*set)(const char *value);
	/* Optional, and only if it was given: runs once all are set, to refuse a mixture. */
	int (*verify)(void);
};

DECLARE_TABLE(verb);
DECLARE_TABLE(cli_option);

/* DEFINE_VERB(diff_verb) = { .order = 40, ... }; */
#define DEFINE_VERB(name) \
	static const struct verb name; TABLE_ENTRY(verb, name); static const struct verb name
#define DEFINE_OPTION(name) \
	static const struct cli_option name; TABLE_ENTRY(cli_option, name); \
	static const struct cli_option name

enum source { SOURCE_AUTO, SOURCE_KERNEL, SOURCE_PROC };

/* What the common options set. Any other keeps its value in its own file. */
struct settings {
	const struct verb *verb;
	u64 duration_ns;		/* 0 if not given */
	enum source source;
	bool no_cmdline;
	char **command;			/* after "--", or NULL */
	const char *cgroup;		/* from the root, as "/a/b"; or NULL */
	u32 pid;			/* or 0 */
	bool all;
	const struct format *format;	/* NULL if not given, which means text */
	const char *output;		/* NULL for standard output */
};

extern struct settings settings;

/* Parses the command line and runs its verb. Returns the exit status. */
int cli_run(int argc, char **argv);
/* The exit status after a failure: @status, unless the format has its own. */
int cli_failed(int status);
/* Sets one option as the command line would. */
int cli_set(const char *name, const char *value);
void cli_help(FILE *out, const struct verb *verb);

/* The bytes in "512", "1.5G", "20 MB" or "64kiB", by powers of 1024. NAN for anything else. */
double read_size(const char *text);

/* These fail() with a message that begins with @option, such as "--every". */
int parse_duration(const char *option, const char *text, u64 least, u64 most, u64 *ns);
int parse_number(const char *option, const char *text, u64 least, u64 most, u64 *number);

#endif
