#include "push/http.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "watching/launch.h"
#include "watching/selection.h"

enum {
	TIMEOUT_SECONDS = 30,
	RETRY_AFTER_LIMIT = 3600
};

struct push_http {
	const struct push_request *request;
	CURL *handle;
	struct curl_slist *headers;
	char *name;		      /* escaped for a URL */
	char body[REASON_BODY_LIMIT]; /* the start of the last response */
	size_t body_size;

	__typeof__(curl_easy_init) *init;
	__typeof__(curl_easy_cleanup) *cleanup;
	__typeof__(curl_easy_setopt) *set;
	__typeof__(curl_easy_getinfo) *get;
	__typeof__(curl_easy_perform) *perform;
	__typeof__(curl_easy_strerror) *describe;
	__typeof__(curl_easy_escape) *escape;
	__typeof__(curl_free) *free_text;
	__typeof__(curl_slist_append) *append;
	__typeof__(curl_slist_free_all) *free_list;
};

static bool load_library(struct push_http *http)
{
	/*
	 * It is never unloaded, because the libraries that it depends on do not survive dlclose().
	 */
	void *library =
		dlopen("libcurl.so.4", RTLD_LAZY) ?: dlopen("libcurl-gnutls.so.4", RTLD_LAZY);

	return library && (http->init = dlsym(library, "curl_easy_init")) &&
	       (http->cleanup = dlsym(library, "curl_easy_cleanup")) &&
	       (http->set = dlsym(library, "curl_easy_setopt")) &&
	       (http->get = dlsym(library, "curl_easy_getinfo")) &&
	       (http->perform = dlsym(library, "curl_easy_perform")) &&
	       (http->describe = dlsym(library, "curl_easy_strerror")) &&
	       (http->escape = dlsym(library, "curl_easy_escape")) &&
	       (http->free_text = dlsym(library, "curl_free")) &&
	       (http->append = dlsym(library, "curl_slist_append")) &&
	       (http->free_list = dlsym(library, "curl_slist_free_all"));
}

static size_t keep_body(const char *bytes, size_t size, size_t count, struct push_http *http)
{
	size_t kept = MIN(size * count, sizeof(http->body) - 1 - http->body_size);

	memcpy(http->body + http->body_size, bytes, kept);
	http->body_size += kept;
	return size * count;
}

static int is_overdue(const _Atomic uint64_t *deadline, curl_off_t to_get, curl_off_t got,
		      curl_off_t to_send, curl_off_t sent)
{
	(void)to_get;
	(void)got;
	(void)to_send;
	(void)sent;
	return monotonic_now() >= *deadline;
}

static bool add_header(struct push_http *http, const char *start, const char *rest)
{
	char *line;

	if (asprintf(&line, "%s%s", start, rest) < 0)
		return false;
	struct curl_slist *longer = http->append(http->headers, line);

	free(line);
	http->headers = longer ?: http->headers;
	return longer;
}

static bool identify(struct push_http *http)
{
	const struct push_request *request = http->request;

	if (request->tenant && !add_header(http, "X-Scope-OrgID: ", request->tenant))
		return false;
	if (!request->credentials)
		return true;
	return strchr(request->credentials, ':')
		       ? !http->set(http->handle, CURLOPT_USERPWD, request->credentials)
		       : add_header(http, "Authorization: Bearer ", request->credentials);
}

/* libcurl's defaults verify certificates and host names, and follow no redirect. */
static bool configure(struct push_http *http, const _Atomic uint64_t *deadline)
{
	const struct push_request *request = http->request;
	CURL *handle = http->handle;

	if (request->authority_path) {
		if (http->set(handle, CURLOPT_CAINFO, request->authority_path))
			return false;
		/*
		 * This may fail, but only if the TLS library has no folder of certificates to turn
		 * off.
		 */
		http->set(handle, CURLOPT_CAPATH, NULL);
	}
	/* Bypass any proxy for a loopback address, which the proxy would take for its own. */
	return (!request->is_local || !http->set(handle, CURLOPT_PROXY, "")) && identify(http) &&
	       add_header(http, "Content-Type: ", "application/octet-stream") &&
	       add_header(http, "Expect:", "") &&
	       !http->set(handle, CURLOPT_HTTPHEADER, http->headers) &&
	       !http->set(handle, CURLOPT_USERAGENT, "ringtap") &&
	       !http->set(handle, CURLOPT_NOSIGNAL, 1L) &&
	       !http->set(handle, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS) &&
	       !http->set(handle, CURLOPT_WRITEFUNCTION, keep_body) &&
	       !http->set(handle, CURLOPT_WRITEDATA, http) &&
	       !http->set(handle, CURLOPT_XFERINFOFUNCTION, is_overdue) &&
	       !http->set(handle, CURLOPT_XFERINFODATA, deadline) &&
	       !http->set(handle, CURLOPT_NOPROGRESS, 0L) &&
	       (http->name = http->escape(handle, request->name, 0));
}

struct push_http *push_http_open(const struct push_request *request,
				 const _Atomic uint64_t *deadline)
{
	struct push_http *http = calloc(1, sizeof(*http));

	if (!http) {
		say("out of memory");
		return NULL;
	}
	http->request = request;
	if (!load_library(http))
		refuse("--push: cannot load libcurl.so.4",
		       "install it (Debian's package is libcurl4), and use a ringtap that is not static");
	else if (!(http->handle = http->init()) || !configure(http, deadline))
		refuse("--push: libcurl does not take the settings", "use libcurl 7.66 or later");
	else
		return http;
	push_http_close(http);
	return NULL;
}

void push_http_close(struct push_http *http)
{
	if (http && http->handle) {
		http->cleanup(http->handle);
		http->free_list(http->headers);
		http->free_text(http->name);
	}
	free(http);
}

static bool aim(struct push_http *http, const struct push_parcel *parcel)
{
	const char *base = http->request->url, *path = "/ingest";
	size_t length = strlen(base);
	char *url;

	while (base[length - 1] == '/')
		length--;
	/* A host that is named "ingest" is not the path. */
	if (!strncmp(base + length - strlen(path), path, strlen(path)) &&
	    base[length - strlen(path) - 1] != '/')
		path = "";
	if (asprintf(&url,
		     "%.*s%s?name=%s&from=%" PRIu64 "&until=%" PRIu64
		     "&format=pprof&spyName=ringtap",
		     (int)length, base, path, http->name, parcel->from, parcel->until) < 0)
		return false;
	bool is_aimed = !http->set(http->handle, CURLOPT_URL, url) &&
			!http->set(http->handle, CURLOPT_POSTFIELDSIZE, (long)parcel->size) &&
			!http->set(http->handle, CURLOPT_POSTFIELDS, parcel->bytes);

	free(url);
	return is_aimed;
}

static const char *advice_for(long status)
{
	if (status == 401 || status == 403)
		return ": check the credentials and the tenant";
	if (status / 100 == 3)
		return ": redirects are not followed, so give the final URL";
	return status == 404 || status == 405 ? ": check the URL" : "";
}

/* A response comes from the proxy itself if its status is 407, or if it answers CONNECT. */
static struct push_answer judge_proxy(long status)
{
	struct push_answer answer = { .verdict = status == 407 ? PUSH_REJECTED : PUSH_DEFERRED };

	snprintf(
		answer.trouble, sizeof(answer.trouble), "the proxy answered %ld: %s", status,
		status == 407
			? "put its USER:PASSWORD@ into $https_proxy or $http_proxy, or the server into $no_proxy"
			: "it gives no tunnel to the server");
	return answer;
}

static struct push_answer judge(struct push_http *http)
{
	struct push_answer answer = { .verdict = PUSH_REJECTED };
	curl_off_t seconds = 0;
	long status = 0;

	http->get(http->handle, CURLINFO_RESPONSE_CODE, &status);
	if (status / 100 == 2)
		return (struct push_answer){ .verdict = PUSH_ACCEPTED };
	if (status == 407)
		return judge_proxy(status);
	answer.is_over_limit = status == 429;
	http->body[http->body_size] = '\0';
	answer.reason = push_reason_of(http->body, http->request->credentials);
	if (status == 408 || status == 429 || status >= 500)
		answer.verdict = PUSH_DEFERRED;
	if (!http->get(http->handle, CURLINFO_RETRY_AFTER, &seconds) && seconds > 0)
		answer.retry_after =
			(uint64_t)(seconds < RETRY_AFTER_LIMIT ? seconds : RETRY_AFTER_LIMIT) *
			SECOND;
	snprintf(answer.trouble, sizeof(answer.trouble), "the server answered %ld%s", status,
		 advice_for(status));
	return answer;
}

struct push_answer push_http_post(struct push_http *http, const struct push_parcel *parcel)
{
	struct push_answer answer = { .verdict = PUSH_DEFERRED, .trouble = "out of memory" };

	if (!aim(http, parcel))
		return answer;
	http->body_size = 0;
	CURLcode code = http->perform(http->handle);
	long tunnel = 0;

	if (!code)
		return judge(http);
	if (!http->get(http->handle, CURLINFO_HTTP_CONNECTCODE, &tunnel) && tunnel >= 300)
		return judge_proxy(tunnel);
	snprintf(answer.trouble, sizeof(answer.trouble), "%s",
		 code == CURLE_ABORTED_BY_CALLBACK ? "the server has not answered"
		 : code == CURLE_PEER_FAILED_VERIFICATION
			 ? "the server's certificate is not trusted for its name: see --push-ca"
			 : http->describe(code));
	return answer;
}
