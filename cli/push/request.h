/* The flags of `record --push`. A function that returns false has printed an error. */
#pragma once

#include "watching/selection.h"

#define CREDENTIALS_VARIABLE "RINGTAP_PUSH_CREDENTIALS"

/* Initialise it to zeros, and release it even after a failure. */
struct push_request {
	const char *url; /* NULL if the recording goes to a file */
	const char *service;
	const char *tenant;
	const char *credentials_path;
	const char *authority_path;
	uint64_t interval; /* nanoseconds */
	char *labels;	   /* as "a=b,c=d" */
	int push_flag;	   /* a flag that was given and needs --push */
	int file_flag;	   /* a flag that was given and conflicts with --push */

	/* These are set by push_request_settle(). */
	char *name;	   /* Pyroscope's SERVICE{LABELS} */
	char *credentials; /* USER:PASSWORD or a token; NULL for none */
	bool is_local;	   /* the host is this machine's loopback */
};

extern const struct flag push_flags[];

/* Handles the flags of --push, and notes the flags of `record` that conflict with it. */
bool push_request_take_flag(struct push_request *request, int key);
/*
 * Checks the flags together and sets the session's defaults. It takes the credentials out of the
 * environment, so call it before the command is spawned. `command` may be NULL.
 */
bool push_request_settle(struct push_request *request, struct selection *selection,
			 char *const *command);
void push_request_release(struct push_request *request);
