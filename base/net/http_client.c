#include "base/net/http_client.h"

#include <curl/curl.h>
#include <fcntl.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/net/protocols.h"
#include "base/net/s3_signature.h"
#include "base/net/url.h"
#include "base/process/interrupt.h"
#include "base/text.h"
#include "base/version.h"

enum {
	MOST_REDIRECTS = 8,
	MOST_ERROR_BYTES = 8 << 20,
	SLOWEST_BYTES_A_SECOND = 1024,
	PROGRESS_FROM_BYTES = 1 << 20,
};

struct http_client {
	CURL *curl;
};

/* One request and its answer. */
struct transfer {
	CURL *curl;
	const struct http_call *call;
	struct http_answer *answer;
	int body_fd, save_fd;
	uint64_t received;
	struct curl_slist *headers;
	struct error *error; /* Why a callback gave up. */
	char detail[CURL_ERROR_SIZE];
};

static void transfer_clear(struct transfer *transfer)
{
	curl_easy_reset(transfer->curl);
	curl_slist_free_all(transfer->headers);
	auto_close(&transfer->body_fd);
	auto_close(&transfer->save_fd);
	error_free(transfer->error);
}

struct http_client *http_client_new(void)
{
	struct http_client *client = NEW(struct http_client);
	client->curl = allocated(curl_easy_init());
	return client;
}

void http_client_free(struct http_client *client)
{
	if (client)
		curl_easy_cleanup(client->curl);
	free(client);
}

void http_answer_clear(struct http_answer *answer)
{
	buffer_clear(&answer->body);
	free(answer->etag);
	*answer = (struct http_answer){ 0 };
}

static unsigned status_of(CURL *curl)
{
	long status = 0;
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
	return (unsigned)status;
}

static struct error *keep_piece(struct transfer *transfer, struct bytes piece)
{
	const struct http_call *call = transfer->call;
	bool success = status_of(transfer->curl) / 100 == 2;
	uint64_t limit = !success ? MOST_ERROR_BYTES : call->limit ? call->limit : HTTP_CLIENT_DEFAULT_LIMIT;
	curl_off_t announced = -1;
	curl_easy_getinfo(transfer->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);
	transfer->received += piece.size;
	if (transfer->received > limit || announced > (curl_off_t)limit)
		return error_new(ERR_LIMIT, "the answer is larger than the limit of %" PRIu64 " MiB", limit >> 20);
	if (success && call->save_path)
		return file_write_fd(transfer->save_fd, call->save_path, piece);
	buffer_add(&transfer->answer->body, piece.data, piece.size);
	return NULL;
}

static size_t on_received(char *data, size_t size, size_t count, void *context)
{
	struct transfer *transfer = context;
	if (!transfer->error)
		transfer->error = keep_piece(transfer, (struct bytes){ (uint8_t *)data, size * count });
	return transfer->error ? 0 : size * count;
}

static size_t on_header(char *data, size_t size, size_t count, void *context)
{
	struct http_answer *answer = context;
	AUTO_FREE char *line = xstrndup(data, size * count);
	/* A proxy's answer, or an interim one, may have come before this status line. */
	if (text_after(line, "HTTP/"))
		free(TAKE(answer->etag));
	if (!answer->etag && strncasecmp(line, "ETag:", strlen("ETag:")) == 0) {
		const char *value = line + strlen("ETag:");
		value += strspn(value, " \t");
		answer->etag = xstrndup(value, strcspn(value, " \t\r\n"));
	}
	return size * count;
}

static size_t on_body_wanted(char *data, size_t size, size_t count, void *context)
{
	const struct transfer *transfer = context;
	ssize_t got = read(transfer->body_fd, data, size * count);
	return got < 0 ? CURL_READFUNC_ABORT : (size_t)got;
}

/* libcurl starts over when a connection that it kept turns out to be closed. */
static int on_rewind(void *context, curl_off_t offset, int origin)
{
	const struct transfer *transfer = context;
	return lseek(transfer->body_fd, offset, origin) < 0 ? CURL_SEEKFUNC_FAIL : CURL_SEEKFUNC_OK;
}

static int on_progress(void *context, curl_off_t down_total UNUSED, curl_off_t down, curl_off_t up_total, curl_off_t up)
{
	struct transfer *transfer = context;
	if (up_total > PROGRESS_FROM_BYTES)
		log_progress("uploading: %.0f of %.0f MB", (double)up / 1e6, (double)up_total / 1e6);
	else if (down > PROGRESS_FROM_BYTES)
		log_progress("downloading: %.0f MB", (double)down / 1e6);
	if (!transfer->error)
		transfer->error = interrupt_check();
	return transfer->error != NULL;
}

static long stall_seconds(const struct http_call *call)
{
	const char *setting = getenv("PERFLEDGER_HTTP_TIMEOUT");
	int64_t seconds;
	if (call->stall)
		return (long)call->stall;
	return setting && text_to_i64(setting, &seconds) && seconds > 0 ? (long)MIN(seconds, 86400)
									: HTTP_CLIENT_STALL_SECONDS;
}

static struct error *set_body(struct transfer *transfer)
{
	const struct http_call *call = transfer->call;
	CURL *curl = transfer->curl;
	if (call->body_path) {
		uint64_t size;
		TRY(file_open_regular(call->body_path, &transfer->body_fd, &size));
		curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
		curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)size);
		curl_easy_setopt(curl, CURLOPT_READFUNCTION, on_body_wanted);
		curl_easy_setopt(curl, CURLOPT_READDATA, transfer);
		curl_easy_setopt(curl, CURLOPT_SEEKFUNCTION, on_rewind);
		curl_easy_setopt(curl, CURLOPT_SEEKDATA, transfer);
	} else if (call->body.size || text_equal(call->method, "POST") || text_equal(call->method, "PUT")) {
		curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)call->body.size);
		curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call->body.size ? (const char *)call->body.data : "");
	}
	return NULL;
}

static void set_headers(struct transfer *transfer)
{
	const struct http_call *call = transfer->call;
	AUTO_ARENA arena = { 0 };
	AUTO_VECTOR struct strings headers = { 0 };
	for (const char *const *header = call->headers; header && *header; header++)
		vector_push(&headers, *header);
	if (call->aws_scope) {
		s3_signature_add(call, &arena, &headers);
	} else {
		curl_easy_setopt(transfer->curl, CURLOPT_USERNAME, call->user);
		curl_easy_setopt(transfer->curl, CURLOPT_PASSWORD, call->password);
	}
	vector_for_each(header, &headers)
		transfer->headers = allocated(curl_slist_append(transfer->headers, *header));
	curl_easy_setopt(transfer->curl, CURLOPT_HTTPHEADER, transfer->headers);
}

static void set_options(struct transfer *transfer, const char *url)
{
	const struct http_call *call = transfer->call;
	CURL *curl = transfer->curl;
	curl_easy_setopt(curl, CURLOPT_URL, url);
	protocols_limit(curl, PROTOCOLS_HTTP);
	curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
	curl_easy_setopt(curl, CURLOPT_NOBODY, (long)text_equal(call->method, "HEAD"));
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "perfledger/" PERFLEDGER_VERSION);
	curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, call->compressed ? "" : NULL);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)call->connect_seconds ?: stall_seconds(call));
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, stall_seconds(call));
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, (long)SLOWEST_BYTES_A_SECOND);
	curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 256L * 1024);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->detail);
	curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
	curl_easy_setopt(curl, CURLOPT_HEADERDATA, transfer->answer);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_received);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
	curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
	curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
}

static enum error_kind kind_of_curl_error(CURLcode code)
{
	switch (code) {
	case CURLE_URL_MALFORMAT:
	case CURLE_UNSUPPORTED_PROTOCOL:
	case CURLE_BAD_CONTENT_ENCODING:
		return ERR_INPUT;
	case CURLE_PEER_FAILED_VERIFICATION:
	case CURLE_SSL_CACERT_BADFILE:
		return ERR_SYSTEM;
	default:
		return ERR_TRANSIENT;
	}
}

static enum error_kind kind_of_refusal(const struct http_answer *answer)
{
	unsigned status = answer->status;
	/* Retry-After makes a 413 temporary by RFC 9110, and GitHub's rate limit is a 403 with it. */
	if (answer->retry_after && (status == 403 || status == 413))
		return ERR_TRANSIENT;
	switch (status) {
	case 401:
		return ERR_NO_TOKEN;
	case 403:
		return ERR_DENIED;
	case 404:
	case 410:
		return ERR_NOT_FOUND;
	case 409:
		return ERR_CONFLICT;
	case 413:
		return ERR_LIMIT;
	case 408:
	case 429:
		return ERR_TRANSIENT;
	default:
		return status >= 500 && status != 501 ? ERR_TRANSIENT : ERR_INPUT;
	}
}

struct error *http_refusal(const struct http_answer *answer, const char *reason)
{
	if (reason && *reason)
		return error_new(kind_of_refusal(answer), "%.2000s (status %u)", reason, answer->status);
	return error_new(kind_of_refusal(answer), "the server answered with status %u", answer->status);
}

/* The body of a failed download is not quoted: it may come from an internal host, or repeat a signed URL. */
static struct error *read_json_refusal(const struct http_call *call, const struct http_answer *answer)
{
	AUTO_JSON body = NULL;
	if (!call->save_path)
		error_free(json_parse(buffer_bytes(&answer->body), &body));
	return http_refusal(answer, json_get_text(body, "error"));
}

static struct error *refusal(const struct http_call *call, const struct http_answer *answer)
{
	struct error *err = (call->read_refusal ?: read_json_refusal)(call, answer);
	return error_is(err, ERR_TRANSIENT) ? error_with_retry_after(err, answer->retry_after) : err;
}

static void read_headers(CURL *curl, struct http_answer *answer)
{
	curl_off_t retry_after = 0, length = -1;
	curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
	curl_easy_getinfo(curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
	answer->status = status_of(curl);
	answer->retry_after = (double)MAX(retry_after, 0);
	answer->length = length;
}

/* Sets *next instead of failing if there is a redirect to follow. */
static struct error *send_once(struct transfer *transfer, const char *url, char **next)
{
	const struct http_call *call = transfer->call;
	TRY(call->allowed ? url_check_allowed(url, *call->allowed) : url_check(url));
	if (call->save_path) {
		transfer->save_fd = open(call->save_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
		if (transfer->save_fd < 0)
			return error_errno("creating %s", call->save_path);
	}
	set_options(transfer, url);
	set_headers(transfer);
	TRY(set_body(transfer));
	CURLcode code = curl_easy_perform(transfer->curl);
	TRY(TAKE(transfer->error));
	if (code != CURLE_OK)
		return error_new(kind_of_curl_error(code), "%s",
				 *transfer->detail ? transfer->detail : curl_easy_strerror(code));

	read_headers(transfer->curl, transfer->answer);
	char *location = NULL;
	curl_easy_getinfo(transfer->curl, CURLINFO_REDIRECT_URL, &location);
	if (call->follow && location)
		*next = xstrdup(location);
	return *next || transfer->answer->status / 100 == 2 ? NULL : refusal(call, transfer->answer);
}

/* Redirects are followed here and not by libcurl, so that each is checked before anything connects to it. */
static struct error *send_and_follow(CURL *curl, const struct http_call *call, struct http_answer *answer)
{
	AUTO_FREE char *url = xstrdup(call->url);
	for (unsigned hop = 0; hop <= MOST_REDIRECTS; hop++) {
		http_answer_clear(answer);
		struct transfer transfer = {
			.curl = curl, .call = call, .answer = answer, .body_fd = -1, .save_fd = -1
		};
		char *next = NULL;
		struct error *err = send_once(&transfer, url, &next);
		transfer_clear(&transfer);
		if (!next)
			return hop ? error_wrap(err, "after a redirect") : err;
		free(url);
		url = next;
	}
	return error_new(ERR_LIMIT, "more than %d redirects", MOST_REDIRECTS);
}

struct error *http_send(struct http_client *client, const struct http_call *call, struct http_answer *answer)
{
	TRY(call->allowed ? url_check_allowed(call->url, *call->allowed) : url_check(call->url));
	AUTO_FREE char *shown = url_for_message(call->url);
	return error_wrap(send_and_follow(client->curl, call, answer), "%s", shown);
}

static struct error *pause_for(double seconds)
{
	for (double end = clock_steady() + seconds; clock_steady() < end;) {
		TRY(interrupt_check());
		clock_sleep(0.05);
	}
	return interrupt_check();
}

struct error *http_pause_after(const struct error *failure, unsigned attempt)
{
	double asked = error_retry_after(failure);
	if (asked > HTTP_CLIENT_LONGEST_PAUSE)
		return error_with_retry_after(error_new(ERR_TRANSIENT,
							"asked to wait %.0f s, which is past the limit of %d s: %s",
							asked, HTTP_CLIENT_LONGEST_PAUSE, error_text(failure)),
					      asked);
	if (asked)
		log_info("%s; trying again in %.0f s, as asked", error_text(failure), asked);
	else
		log_progress("%s; trying again", error_text(failure));
	return pause_for(MAX(clock_backoff(attempt, 0.25, 15), asked));
}

struct error *http_send_with_retries(struct http_client *client, const struct http_call *call, unsigned tries,
				     struct http_answer *answer)
{
	for (unsigned attempt = 1;; attempt++) {
		SCOPED(error) err = http_send(client, call, answer);
		if (!error_is(err, ERR_TRANSIENT) || attempt >= tries)
			return TAKE(err);
		TRY(http_pause_after(err, attempt));
	}
}
