/*
 * The flags that choose the target and the events, for `record`, `top` and `stat`. A function that
 * returns false has printed an error.
 */
#pragma once

#include <ringtap/session.h>

#include "flags/flags.h"

#define MILLISECOND UINT64_C(1000000)
#define SECOND (1000 * MILLISECOND)

enum {
	FLAG_CALL_GRAPH = FLAG_LONG_ONLY,
	FLAG_FILTER,
	FLAG_ALL_USER,
	FLAG_ALL_KERNEL,
	FLAG_AS_USER,
	FLAG_AFTER_SELECTION /* a command's own keys start here */
};

/* It owns the memory that it makes the session's options point to. */
struct selection {
	struct ringtap_session_options *session;
	struct ringtap_events *events;
	struct ringtap_events *latest_events; /* the events that --filter applies to, or NULL */
	char *lists[4];			      /* of pids, tids, cgroups and CPUs */
	const char *as_user;		      /* for the command; may be NULL */
};

extern const struct flag target_flags[];
extern const struct flag sampling_flags[];

/* Release the selection even after a failure. */
bool selection_init(struct selection *selection, struct ringtap_session_options *session);
void selection_release(struct selection *selection);

/* Handles the target's flags, -e and --filter, and ignores any other key. */
bool selection_take_flag(struct selection *selection, int key);
/* Likewise for the rate and the kind of stacks. */
bool selection_take_sampling_flag(struct selection *selection, int key);
bool selection_add_events(struct selection *selection, struct ringtap_events *events,
			  const char *text);

/* `command` is the rest of argv, or NULL. */
bool selection_check_user(const struct selection *selection, char *const *command);
/* Under sudo, suggests --as-user if the command is the target and no user was chosen for it. */
void selection_offer_user(const struct selection *selection, char *const *command);

/* Copies what comes before the first comma, and returns what follows it, or NULL. */
const char *split_at_comma(const char *text, char *first, size_t size);

/* Whether a flag has named a target. A command then only sets how long to watch it. */
bool selection_has_target(const struct selection *selection);
