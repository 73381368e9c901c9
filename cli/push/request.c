#include "push/request.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "push/pyroscope.h"
#include "record/usage.h"

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define DEFAULT_INTERVAL (15 * SECOND)

enum {
	DEFAULT_FREQUENCY = 19, /* a prime, to avoid sampling in lockstep with periodic work */
	CREDENTIALS_LIMIT = 16384
};

/* Flags that concern the output file, or record data that a pushed profile cannot hold. */
static const int file_flags[] = {
	'o',
	'z',
	'S',
	'd',
	'W',
	'R',
	'b',
	'j',
	'k',
	FLAG_OFF_CPU,
	FLAG_NO_UNWIND,
	FLAG_SAMPLE_CPU,
	FLAG_SWITCH_EVENTS,
	FLAG_MAX_SIZE,
	FLAG_OVERWRITE,
	FLAG_SWITCH_OUTPUT,
	FLAG_SWITCH_OUTPUT_EVENT,
	FLAG_SWITCH_MAX_FILES,
	FLAG_TIMESTAMP_FILENAME,
	FLAG_AIO,
	FLAG_THREADS,
	FLAG_AFFINITY,
};

static const char *name_of_flag(int key)
{
	for (size_t i = 0; i < COUNT_OF(record_usage.flags) && record_usage.flags[i]; i++)
		for (const struct flag *flag = record_usage.flags[i]; flag->key || flag->help;
		     flag++)
			if (flag->key == key)
				return flag->name;
	return "";
}

static bool consists_of(const char *text, const char *characters)
{
	return *text && !text[strspn(text, characters)];
}

static bool has_control(const char *text)
{
	while (*text && !iscntrl((unsigned char)*text))
		text++;
	return *text;
}

/* Both are KEY=VALUE. Pyroscope turns the dots of a key into underscores. */
static bool have_one_key(const char *a, const char *b)
{
	for (; *a != '=' && *b != '='; a++, b++)
		if (*a != *b && !(strchr("._", *a) && strchr("._", *b)))
			return false;
	return *a == *b;
}

/* Returns the number of labels, and reports whether one has the key of `label`. */
static size_t search_labels(const char *labels, const char *label, bool *is_there)
{
	size_t count = 0;

	for (const char *at = labels; at && *at; count++) {
		*is_there |= have_one_key(at, label);
		at += strcspn(at, ",");
		at += *at == ',';
	}
	return count;
}

static bool has_room_for_label(const struct push_request *request, const char *label,
			       const char *equals)
{
	bool is_ours = false, is_repeated = false;

	if (equals - label > PYROSCOPE_LABEL_KEY || strlen(equals + 1) > PYROSCOPE_LABEL_VALUE)
		return refuse("--push-label: that is too long for Pyroscope",
			      "keep the key to 1,024 bytes, and the value to 2,048");
	search_labels("thread=,service_name=,pyroscope_spy=", label, &is_ours);
	if (is_ours)
		return refuse(
			"--push-label: thread, service_name and pyroscope_spy are set already",
			"choose another key; --push-service names the service");
	if (search_labels(request->labels, label, &is_repeated) >= PYROSCOPE_FREE_LABELS)
		return refuse("--push-label: that is too many for Pyroscope", "give at most 24");
	return !is_repeated || refuse("--push-label: a key is given twice",
				      "give each once; Pyroscope takes . for _");
}

/* Pyroscope's SERVICE{KEY=VALUE,...} syntax has no quoting. */
static bool add_label(struct push_request *request, const char *label)
{
	const char *equals = label + strspn(label, WORD ".");
	char *longer;

	if (equals == label || *equals != '=' || isdigit((unsigned char)*label) ||
	    !strncmp(label, "__", 2))
		return refuse(
			"--push-label: that is not KEY=VALUE",
			"start the key with a letter, and go on with letters, digits, _ and .");
	if (!equals[1] || strpbrk(equals + 1, "{},=\"") || has_control(equals))
		return refuse("--push-label: Pyroscope cannot take that value",
			      "give one without { } , = \" and control characters");
	if (!has_room_for_label(request, label, equals))
		return false;
	if (asprintf(&longer, "%s%s%s", request->labels ?: "", request->labels ? "," : "", label) <
	    0)
		return refuse("out of memory", "free some memory");
	free(request->labels);
	request->labels = longer;
	return true;
}

bool push_request_take_flag(struct push_request *request, int key)
{
	for (size_t i = 0; i < COUNT_OF(file_flags); i++)
		if (key == file_flags[i])
			request->file_flag = key;
	if (key > FLAG_PUSH && key <= FLAG_PUSH_CA)
		request->push_flag = key;
	switch (key) {
	case FLAG_PUSH:
		request->url = optarg;
		return true;
	case FLAG_PUSH_INTERVAL:
		return parse_duration("--push-interval", optarg, SECOND, &request->interval) &&
		       (request->interval >= 100 * MILLISECOND ||
			refuse("--push-interval: the least is 100ms", "give a time such as 15s"));
	case FLAG_PUSH_SERVICE:
		request->service = optarg;
		return (consists_of(optarg, WORD ".-") &&
			strlen(optarg) <= PYROSCOPE_LABEL_VALUE) ||
		       refuse("--push-service: Pyroscope cannot take that name",
			      "use up to 2,048 letters, digits, _ . and -");
	case FLAG_PUSH_LABEL:
		return add_label(request, optarg);
	case FLAG_PUSH_TENANT:
		request->tenant = optarg;
		return consists_of(optarg, WORD "!-.*'()") ||
		       refuse("--push-tenant: Pyroscope cannot take that id",
			      "use letters, digits, and any of ! - _ . * ' ( )");
	case FLAG_PUSH_CREDENTIALS:
		request->credentials_path = optarg;
		return true;
	case FLAG_PUSH_CA:
		request->authority_path = optarg;
		return true;
	default:
		return true;
	}
}

static bool is_loopback(const char *authority)
{
	char host[32];
	struct in_addr address;

	snprintf(host, sizeof(host), "%.*s", (int)strcspn(authority, ":/"), authority);
	return !strncmp(authority, "[::1]", strlen("[::1]")) || !strcasecmp(host, "localhost") ||
	       (inet_pton(AF_INET, host, &address) == 1 &&
		ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

static bool uses_tls(const struct push_request *request)
{
	return !strncasecmp(request->url, "https://", strlen("https://"));
}

/* No message quotes the URL, in case it holds a secret. */
static bool check_url(struct push_request *request)
{
	const char *url = request->url;

	if (!uses_tls(request) && strncasecmp(url, "http://", strlen("http://")) != 0)
		return refuse("--push: the URL starts with neither https:// nor http://",
			      "give the server's address, as in http://localhost:4040");
	if (strchr(url, '@'))
		return refuse("--push: credentials in the URL are there for every user to see",
			      "put them in $" CREDENTIALS_VARIABLE ", or use --push-credentials");
	const char *authority = strstr(url, "://") + strlen("://");

	if (strchr(":/", *authority) || strpbrk(url, "?# \\") || has_control(url))
		return refuse("--push: the URL is not a host with an optional port and path",
			      "give the server's address, as in http://localhost:4040");
	request->is_local = is_loopback(authority);
	if (request->authority_path && !uses_tls(request))
		return refuse("--push-ca: an http:// server shows no certificate", "use https://");
	if (request->authority_path && access(request->authority_path, R_OK)) {
		say("--push-ca: cannot read %s: %s", request->authority_path, strerror(errno));
		return false;
	}
	return true;
}

/* No message quotes the path, in case the secret itself was given by mistake. */
static bool read_credentials(struct push_request *request)
{
	FILE *file = fopen(request->credentials_path, "re");
	char *text = file ? calloc(1, CREDENTIALS_LIMIT + 1) : NULL;
	size_t size = text ? fread(text, 1, CREDENTIALS_LIMIT, file) : 0;
	bool was_read = text && !ferror(file);

	request->credentials = text;
	if (!was_read)
		say("--push-credentials: cannot read the file: %s", strerror(errno));
	if (file)
		fclose(file);
	return was_read &&
	       (size < CREDENTIALS_LIMIT || refuse("--push-credentials: the file is too long",
						   "give one line: USER:PASSWORD, or a token"));
}

static bool take_credentials(struct push_request *request)
{
	char *inherited = getenv(CREDENTIALS_VARIABLE);

	if (request->credentials_path && !read_credentials(request))
		return false;
	if (!request->credentials && inherited && *inherited &&
	    !(request->credentials = strdup(inherited)))
		return refuse("out of memory", "free some memory");
	/* Erase the value, since /proc/PID/environ still shows a variable after unsetenv(). */
	if (inherited)
		explicit_bzero(inherited, strlen(inherited));
	unsetenv(CREDENTIALS_VARIABLE);
	if (!request->credentials)
		return true;
	char *text = request->credentials;

	for (size_t size = strlen(text); size && strchr("\r\n", text[size - 1]);)
		text[--size] = '\0';
	if (!*text || has_control(text))
		return refuse("--push: the credentials are not one line of text",
			      "give USER:PASSWORD, or a token");
	return uses_tls(request) || request->is_local ||
	       refuse("--push: http:// would send the credentials in the clear", "use https://");
}

static bool make_name(struct push_request *request, char *const *command)
{
	if (!request->service && !command)
		return refuse("--push: the service has no name", "give one with --push-service");
	const char *service = request->service ?: basename(command[0]);
	char *name;

	if (asprintf(&name, "%s{%s}", service, request->labels ?: "") < 0)
		return refuse("out of memory", "free some memory");
	for (size_t i = 0; service[i]; i++)
		if (!strchr(WORD ".-", name[i]))
			name[i] = '_';
	request->name = name;
	return true;
}

static void set_defaults(struct push_request *request, struct ringtap_session_options *session)
{
	request->interval = request->interval ?: DEFAULT_INTERVAL;
	if (session->frequency || session->period)
		return;
	session->frequency = DEFAULT_FREQUENCY;
	/*
	 * A ring of this size holds two or three seconds of samples, enough to load a program's
	 * symbols.
	 */
	size_t ring_size = (size_t)(sysconf(_SC_NPROCESSORS_ONLN) > 32 ? 2 : 4) << 20;

	session->ring_pages = session->ring_pages ?: ring_size / (size_t)sysconf(_SC_PAGESIZE);
}

bool push_request_settle(struct push_request *request, struct selection *selection,
			 char *const *command)
{
	if (!request->url && request->push_flag) {
		say("--%s has no meaning without --push", name_of_flag(request->push_flag));
		say("add --push URL");
		return false;
	}
	if (!request->url)
		return true;
	if (request->file_flag) {
		say("--%s is for a recording, and --push writes none",
		    name_of_flag(request->file_flag));
		say("leave out one of the two");
		return false;
	}
	set_defaults(request, selection->session);
	/* Pyroscope's views show CPU time, so sample a clock instead of cycles. */
	if (!selection->latest_events &&
	    !selection_add_events(selection, selection->events, "cpu-clock"))
		return false;
	return check_url(request) && make_name(request, command) && take_credentials(request);
}

void push_request_release(struct push_request *request)
{
	free(request->labels);
	free(request->name);
	free(request->credentials);
}
