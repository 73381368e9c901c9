/* What the commands share: their entry points, exit statuses and messages. */
#pragma once

#include <getopt.h>
#include <stdio.h>

#include <ringtap/error.h>

enum {
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	/* `record` returns its command's status, so its own failures need a distinct one. */
	STATUS_RECORD_FAILED = 125,
};

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* argv[0] is the command's name. Each returns the exit status. */
int command_record(int argc, char **argv);
int command_top(int argc, char **argv);
int command_stat(int argc, char **argv);
int command_trace(int argc, char **argv);
int command_sched(int argc, char **argv);
int command_lock(int argc, char **argv);
int command_kvm(int argc, char **argv);
int command_report(int argc, char **argv);
int command_annotate(int argc, char **argv);
int command_export(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_info(int argc, char **argv);
int command_script(int argc, char **argv);
int command_dump(int argc, char **argv);
int command_embed(int argc, char **argv);
int command_list(int argc, char **argv);

/* Prints one line to stderr after "ringtap: ", with control characters escaped. */
PRINTF_LIKE(1) void say(const char *format, ...);
/* If set, say() calls it first, to clear whatever is drawn on the terminal. */
extern void (*before_saying)(void);
/* Prints what is wrong and what to do, and returns false. */
bool refuse(const char *what, const char *cure);
/* Prints the error and its advice, and frees it. Returns whether there was an error. */
bool failed(struct ringtap_error *error);
/* The same, with the flag that caused it before the message. */
bool failed_for(const char *flag, struct ringtap_error *error);
/* Flushes stdout. If any write to it failed, prints an error and returns false. */
bool output_arrived(void);
/* A ringtap_log_fn that passes each line to say(). */
void say_logged(void *context, enum ringtap_log_level level, const char *message);

/* Formatted numbers. The result is valid until the end of the calling statement. */
struct figure {
	char text[32];
};

struct figure figure_count(uint64_t count);		   /* 1,234,567 */
struct figure figure_bytes(uint64_t bytes);		   /* 11.8 MB */
struct figure figure_duration(uint64_t nanoseconds);	   /* 7.52 s */
struct figure figure_share(uint64_t part, uint64_t whole); /* 99.8%, rounded down */
