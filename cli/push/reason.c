#include "push/reason.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define BLANKS " \t\r\n"
#define ELLIPSIS "..."

enum {
	/* Text that has this many consecutive bytes of a secret counts as leaking it. */
	SECRET_PART = 8
};

/* The start of the contents of the JSON string after "message":, or NULL. */
static const char *find_message(const char *json)
{
	const char *at = strstr(json, "\"message\"");

	if (!at)
		return NULL;
	at += strlen("\"message\"");
	at += strspn(at, BLANKS ":");
	return *at == '"' ? at + 1 : NULL;
}

/*
 * Escaped control characters become spaces. Escapes of non-ASCII characters are left as they are.
 */
static void unquote(const char *at, char *text, size_t room)
{
	for (; *at && *at != '"' && room > 1; room--) {
		char digits[5] = "";
		long code = 0;

		if (*at == '\\' && at[1] == 'u') {
			snprintf(digits, sizeof(digits), "%.4s", at + 2);
			code = strspn(digits, "0123456789abcdefABCDEF") == 4
				       ? strtol(digits, NULL, 16)
				       : 0;
		}
		if (code > 0 && code < 0x80) {
			*text++ = (char)MAX(code, ' ');
			at += strlen("\\u0000");
		} else if (*at == '\\' && at[1] && at[1] != 'u') {
			*text++ = (char)(strchr("bfnrt", at[1]) ? ' ' : at[1]);
			at += 2;
		} else {
			*text++ = *at++;
		}
	}
	*text = '\0';
}

static bool repeats(const char *text, const char *secret)
{
	const size_t length = strlen(secret), part = MIN(length, SECRET_PART);

	for (size_t at = 0; part && at + part <= length; at++)
		if (memmem(text, strlen(text), secret + at, part))
			return true;
	return false;
}

/* Basic authentication sends USER:PASSWORD in base 64. */
static bool repeats_encoded(const char *text, const char *credentials)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	const unsigned char *bytes = (const unsigned char *)credentials;
	const size_t count = (strlen(credentials) * 8 + 5) / 6;
	char *encoded = calloc(count + 1, 1);

	for (size_t i = 0; encoded && i < count; i++) {
		const unsigned char *pair = bytes + i * 6 / 8;

		encoded[i] = digits[(pair[0] << 8 | pair[1]) >> (10 - i * 6 % 8) & 63];
	}
	bool is_repeated = !encoded || repeats(text, encoded);

	free(encoded);
	return is_repeated;
}

static bool gives_away(const char *text, const char *credentials)
{
	const char *colon = strchr(credentials, ':');

	/* Some services take the key as the user's name, with no password. */
	return repeats(text, colon && colon[1] ? colon + 1 : credentials) ||
	       (colon && repeats_encoded(text, credentials));
}

struct push_reason push_reason_of(const char *body, const char *credentials)
{
	struct push_reason reason = { "" };
	char text[REASON_BODY_LIMIT] = "";

	body += strspn(body, BLANKS);
	const char *message = *body == '{' ? find_message(body) : NULL;

	if (message)
		unquote(message, text, sizeof(text));
	else if (*body != '<')
		snprintf(text, sizeof(text), "%.*s",
			 (int)MIN(strcspn(body, "\r\n"), sizeof(text) - 1), body);
	if (credentials && gives_away(text, credentials))
		return reason;
	if (strlen(text) >= sizeof(reason.text))
		memcpy(text + sizeof(reason.text) - sizeof(ELLIPSIS), ELLIPSIS, sizeof(ELLIPSIS));
	memcpy(reason.text, text, strlen(text));
	return reason;
}
