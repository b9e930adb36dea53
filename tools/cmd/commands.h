/* The subcommands. Each takes the arguments after its name, and returns the exit status. */
#pragma once

int cmd_record(char **argv);
/* `blastrace -- CMD`: records to a temporary trace and prints its report. */
int cmd_record_and_report(char **argv);
int cmd_start(char **argv);
int cmd_stop(char **argv);
int cmd_snapshot(char **argv);
int cmd_inject(char **argv);
int cmd_sweep(char **argv);
int cmd_report(char **argv);
int cmd_log(char **argv);
int cmd_check(char **argv);
int cmd_diff(char **argv);
int cmd_export(char **argv);
int cmd_replay(char **argv);
int cmd_list(char **argv);
int cmd_doctor(char **argv);

struct subcommand {
    const char *name;
    int (*run)(char **argv);
    const char *summary;
};

/* In the order of --help. The last element's name is nullptr. */
extern const struct subcommand subcommands[];

/* Returns nullptr if there is no such subcommand. */
const struct subcommand *subcommand_find(const char *name);
/* Returns the summary for `blastrace --help`, which the caller frees. */
char *subcommands_format_help(void);
