/* The flags of `ringtap record --push`. */
#include "record/usage.h"
#include "push/request.h"

const struct flag push_flags[] = {
	{ 0, NULL, NULL, "Sending to Pyroscope, in place of writing a file" },
	{ FLAG_PUSH, "push", "URL", "Sample at 19 Hz, and send profiles to this server" },
	{ FLAG_PUSH_INTERVAL, "push-interval", "TIME", "Send one so often (default: 15s)" },
	{ FLAG_PUSH_SERVICE, "push-service", "NAME",
	  "The service's name (default: the command's)" },
	{ FLAG_PUSH_LABEL, "push-label", "KEY=VALUE", "Add a label; give it once for each" },
	{ FLAG_PUSH_TENANT, "push-tenant", "ID", "The tenant, on a server that has several" },
	{ FLAG_PUSH_CREDENTIALS, "push-credentials", "FILE",
	  "Read USER:PASSWORD or a token from this file\n(default: $" CREDENTIALS_VARIABLE ")" },
	{ FLAG_PUSH_CA, "push-ca", "FILE", "Trust these certificates, and not the system's" },
	{ 0 },
};
